//! Properties of interpolants, smoothers and their gradients.

use proptest::prelude::*;
use rbfnet::centers::KMeans;
use rbfnet::widths::Neighbors;
use rbfnet::{Centers, Matrix, Network, Scale, Tail, Width};

use crate::fixtures::*;

fn moved(points: &Matrix, angle: f64, shift: f64) -> Matrix {
    let (sin, cos) = angle.sin_cos();
    Matrix::from_fn(points.rows(), 2, |i, j| {
        shift + [cos, sin][j] * points[(i, 0)] + [-sin, cos][j] * points[(i, 1)]
    })
}

fn assert_gradient_matches_differences(model: &Network, queries: &Matrix) {
    let gradient = model.gradient(queries).unwrap();
    let size = gradient.as_slice().iter().fold(1e-3, |size, slope| slope.abs().max(size));
    for feature in 0..queries.columns() {
        let step = 1e-5 / model.scale().unwrap()[feature];
        let nudged = |by: f64| {
            Matrix::from_fn(queries.rows(), queries.columns(), |i, j| {
                queries[(i, j)] + by * f64::from(j == feature)
            })
        };
        let (above, below) =
            (model.predict(&nudged(step)).unwrap(), model.predict(&nudged(-step)).unwrap());
        for output in 0..above.columns() {
            let differences = Vec::from_iter(
                (0..queries.rows())
                    .map(|i| (above[(i, output)] - below[(i, output)]) / (2.0 * step)),
            );
            assert_close(
                &gradient.column(output * queries.columns() + feature),
                &differences,
                1e-5 * size,
            );
        }
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn every_solver_passes_through_the_data(seed: u64) {
        let x = cube(30, 3, seed);
        let y = waves(&x, 0.1);
        for name in KERNELS.into_iter().filter(|&name| name != "logistic") {
            for builder in with_each(&interpolant(name).width(Width::epsilon(2.0)).refine(seed % 2 == 0), &["normal", "qr", "svd"]) {
                let model = builder.fit(&x, &y)?;
                assert_close(model.predict(&x)?.as_slice(), &y, 1e-9);
                prop_assert!(codes(&model).is_empty(), "{name}: {:?}", codes(&model));
            }
        }
    }

    #[test]
    fn shifting_and_rotating_change_nothing(seed: u64, angle in 0.0..6.3, shift in -1e3..1e3, all: bool) {
        let (x, centers, queries) = (cube(40, 2, seed), cube(12, 2, seed ^ 1), cube(9, 2, !seed));
        let y = waves(&x, 0.1);
        for name in KERNELS {
            let predict = |angle, shift| {
                let centers = if all { Centers::all() } else { Centers::given(&moved(&centers, angle, shift)) };
                let builder = kernel(name).centers(centers).width(Width::epsilon(2.0)).ridge(0.01);
                builder.fit(&moved(&x, angle, shift), &y)?.predict(&moved(&queries, angle, shift))
            };
            assert_close(predict(angle, shift)?.as_slice(), predict(0.0, 0.0)?.as_slice(), 1e-8);
        }
    }

    #[test]
    fn polynomials_up_to_the_tails_degree_are_reproduced(seed: u64, degree in 0..4_usize, all: bool) {
        let (x, queries) = (cube(40, 2, seed), moved(&cube(9, 2, !seed), 0.0, 0.5));
        let polynomial = |x: &Matrix| Vec::from_iter(x.iter_rows().map(|p| (0.3 + p[0] - 2.0 * p[1]).powi(degree as i32)));
        let tail = [Tail::Constant, Tail::Linear, Tail::Quadratic, Tail::Cubic][degree];
        for name in KERNELS {
            let centers = if all { Centers::all() } else { KMeans::new(12).into() };
            let model = kernel(name).centers(centers).width(Width::epsilon(3.0)).tail(tail).ridge(0.01).fit(&x, &polynomial(&x))?;
            assert_close(model.predict(&queries)?.as_slice(), &polynomial(&queries), 1e-7);
        }
    }

    #[test]
    fn a_huge_ridge_gives_the_regression_line(seed: u64, all: bool) {
        let points = cube(30, 2, seed);
        let (x, y) = (points.column(0), waves(&points, 0.1));
        let mean = |values: &[f64]| values.iter().sum::<f64>() / 30.0;
        let covariance = |a: &[f64], b: &[f64]| mean(&Vec::from_iter(a.iter().zip(b).map(|(a, b)| a * b))) - mean(a) * mean(b);
        let line = Vec::from_iter(x.iter().map(|at| mean(&y) + (at - mean(&x)) * covariance(&x, &y) / covariance(&x, &x)));
        for name in KERNELS {
            let centers = if all { Centers::all() } else { KMeans::new(8).into() };
            let model = kernel(name).centers(centers).width(Width::epsilon(2.0)).tail(Tail::Linear).ridge(1e14).fit(&x, &y)?;
            assert_close(model.predict(&x)?.as_slice(), &line, 1e-8);
        }
    }

    #[test]
    fn gradients_equal_finite_differences(seed: u64, tail in prop::sample::select(&[Tail::None, Tail::Linear, Tail::Cubic][..])) {
        let stretch = |points: Matrix| Matrix::from_fn(points.rows(), 2, |i, j| points[(i, j)] * [1.0, 40.0][j]);
        let unit = cube(60, 2, seed);
        let y = Matrix::from_rows(&[waves(&unit, 0.05), unit.column(1)])?.transposed();
        let (x, queries) = (stretch(unit), stretch(cube(8, 2, !seed)));
        for name in KERNELS {
            let signed = ["linear", "thin-plate", "quintic", "multiquadric"].contains(&name);
            for normalized in [false, !signed] {
                let builder = kernel(name).centers(KMeans::new(12)).width(Neighbors::new(2)).scale(Scale::Standard);
                assert_gradient_matches_differences(&builder.tail(tail).normalized(normalized).ridge(0.01).fit(&x, &y)?, &queries);
            }
        }
    }
}

#[test]
fn normalized_activations_sum_to_one_and_replace_the_constant() {
    let x = cube(50, 2, 4);
    let model = Network::builder()
        .centers(KMeans::new(7))
        .normalized(true)
        .tail(Tail::Linear)
        .fit(&x, &waves(&x, 0.0))
        .unwrap();
    let sums: Vec<f64> =
        model.activations(&x).unwrap().iter_rows().map(|row| row.iter().sum()).collect();
    assert_close(&sums, &[1.0; 50], 1e-14);
    assert_eq!(model.coefficients().unwrap().rows(), 7 + 2);
}

#[test]
fn a_tail_below_the_minimum_interpolates_with_a_warning() {
    let x = cube(30, 2, 5);
    let y = waves(&x, 0.1);
    for builder in with_each(&interpolant("cubic").tail(Tail::None), &["normal", "qr", "svd"]) {
        let model = builder.fit(&x, &y).unwrap();
        assert_close(model.predict(&x).unwrap().as_slice(), &y, 1e-9);
        assert_eq!(codes(&model), ["low-tail"]);
    }
}

#[test]
#[ignore = "takes about a minute"]
fn a_thousand_centers_carry_one_surface_through_a_million_points() {
    let (x, queries) = (cube(1_000_000, 2, 6), cube(2000, 2, 7));
    let model = kernel("thin-plate").centers(KMeans::new(1000)).fit(&x, &waves(&x, 0.1)).unwrap();
    assert_close(model.predict(&queries).unwrap().as_slice(), &waves(&queries, 0.0), 0.02);
    assert!(codes(&model).is_empty());
}
