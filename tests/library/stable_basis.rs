//! Flat Gaussians in the stable basis, in fits and in comparisons.

use std::f64::consts::TAU;

use proptest::prelude::*;
use rbfnet::backends::Faer;
use rbfnet::centers::FarthestPoint;
use rbfnet::results::Trial;
use rbfnet::solvers::Qr;
use rbfnet::{
    BasisKind, Builder, Centers, Comparison, Dataset, Matrix, Network, Sweep, Tail, Width,
};

use crate::fixtures::*;

macro_rules! flat {
    ($name:literal) => {
        [concat!($name, ".csv"), concat!($name, "_exact.csv")].map(|file| {
            std::fs::read_to_string(format!("{}/data/flat/{file}", env!("CARGO_MANIFEST_DIR")))
                .unwrap()
        })
    };
}

const EPSILONS: [f64; 4] = [2.0, 1.0, 0.1, 0.001];

fn flat_interpolant(epsilon: f64) -> Builder {
    interpolant("gaussian").tail(Tail::None).width(Width::epsilon(epsilon))
}

fn stable(builder: Builder) -> Builder {
    builder.basis(BasisKind::Stable)
}

#[test]
fn it_gives_the_true_interpolant_with_every_solver_and_backend() {
    for ([sites, exact], epsilons) in [
        (flat!("runge"), &[0.75][..]),
        (flat!("halton"), &[1.0]),
        (flat!("plane"), &EPSILONS),
        (flat!("grid"), &EPSILONS),
        (flat!("space"), &EPSILONS),
    ] {
        let ((x, y), exact) = (features_and_target(&sites), matrix_in(&exact));
        let at = first_columns(&exact, x.columns());
        for (k, &epsilon) in epsilons.iter().enumerate() {
            let all = ["qr", "normal", "svd", "cg"];
            let methods = if epsilons.len() == 1 { &all[..] } else { &all[k..=k] };
            for builder in with_each(&stable(flat_interpolant(epsilon)), methods) {
                let predicted = builder.fit(&x, &y).unwrap().predict(&at).unwrap();
                assert_close(predicted.as_slice(), &exact.column(x.columns() + k), 1e-10);
            }
        }
    }
}

#[test]
fn least_squares_equals_a_solve_with_450_digits() {
    let (x, y) = sine();
    let centers = Vec::from_iter((0..20).map(|k| f64::from(k) / 19.0));
    let builder =
        stable(Network::builder().centers(Centers::given(&centers)).width(Width::sigma(2.0)));
    // By the normal equations in FLINT.
    for (tail, expected) in [
        (
            Tail::None,
            [
                0.02193523702366317,
                0.7177631873594779,
                0.019169567877692233,
                -0.9520207261817255,
                0.06681634193752939,
            ],
        ),
        (
            Tail::Linear,
            [
                -0.015945239412493904,
                0.7261821024095294,
                0.014944639681596351,
                -0.9573775435477738,
                0.07628983610752753,
            ],
        ),
    ] {
        let model = builder.clone().tail(tail).estimate_error(true).fit(&x, &y).unwrap();
        assert_close(
            model.predict(&[0.0, 0.13, 0.5, 0.77, 1.0]).unwrap().as_slice(),
            &expected,
            1e-10,
        );
        // The noise is 0.1.
        assert!(
            (model.report().cross_validated.as_ref().unwrap().rmse.unwrap() - 0.1).abs() < 0.01
        );
    }
}

/// Sites that are scattered, on a line, on a grid or on a circle, far from the origin.
fn sites(layout: usize, seed: u64) -> Matrix {
    let (random, count) = (cube(1, 2, seed), [14, 7, 16, 12][layout]);
    let scattered = cube(count, 2, seed);
    Matrix::from_fn(count, 2, |i, j| {
        let along = i as f64 / count as f64;
        5.0 + match layout {
            0 => scattered[(i, j)],
            1 => along * (0.5 + random[(0, j)]),
            2 => [i % 4, i / 4][j] as f64 * (0.25 + 0.1 * random[(0, j)]),
            _ => 0.5 * (TAU * (along + random[(0, 0)] + j as f64 / 4.0)).sin(),
        }
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 32, ..seeded() })]

    #[test]
    fn both_bases_agree_where_the_kernels_are_well_conditioned(
        layout in 0..4_usize,
        tail in prop::sample::select(&[Tail::None, Tail::Constant, Tail::Linear, Tail::Quadratic][..]),
        interpolates: bool,
        epsilon in 2.0..3.5,
        seed: u64,
    ) {
        let centers = sites(layout, seed);
        let around = |rows, seed| {
            let unit = cube(rows, 2, seed);
            Matrix::from_fn(rows, 2, |i, j| centers[(i % centers.rows(), j)] + 0.3 * (unit[(i, j)] - 0.5))
        };
        let builder = flat_interpolant(epsilon).tail(tail).solver(Qr::default());
        let (builder, x) = match interpolates {
            true => (builder, centers.clone()),
            false => (builder.centers(Centers::given(&centers)), around(60, 1)),
        };
        let (y, weights) = (cube(x.rows(), 2, 2), cube(x.rows(), 1, 3).into_vec());
        let rows = Dataset::regression(&x, &y).weights(&weights);
        let [kernels, series] = [builder.clone(), stable(builder)].map(|it| it.fit_dataset(&rows).unwrap());
        prop_assert_eq!([&kernels.report().basis, &series.report().basis], ["kernel", "stable"]);
        let at = around(20, 4);
        for quantity in [Network::predict, Network::gradient] {
            let [expected, got] = [&kernels, &series].map(|model| quantity(model, &at).unwrap());
            assert_close(got.as_slice(), expected.as_slice(), 1e-8 * expected.max_abs());
        }
    }
}

#[test]
fn auto_takes_it_only_for_an_interpolant_that_needs_it() {
    let [sites, exact] = flat!("halton");
    let [(x, y), (at, exact)] = [&sites, &exact].map(|text| features_and_target(text));
    let model = flat_interpolant(1.0).fit(&x, &y).unwrap();
    assert_close(model.predict(&at).unwrap().as_slice(), &exact, 1e-10);
    assert!(model.report().to_string().contains("not the kernel basis: its condition is"));
    assert!(codes(&model).is_empty() && model.centers().is_ok());
    assert!(model.weights().unwrap_err().to_string().contains("stable basis"));

    for builder in [
        flat_interpolant(6.0),
        flat_interpolant(1.0).solver(Qr::default()),
        flat_interpolant(1.0).basis(BasisKind::Kernel),
        flat_interpolant(1.0).centers(FarthestPoint::new(60)),
    ] {
        assert_eq!(builder.fit(&x, &y).unwrap().report().basis, "kernel");
    }
}

#[test]
fn an_open_tail_is_left_out_where_it_would_make_the_interpolant_swing() {
    let x = Matrix::from_fn(64, 2, |i, j| [i % 8, i / 8][j] as f64 / 7.0);
    let bump =
        |x: &Matrix| Vec::from_iter(x.iter_rows().map(|p| 1.0 / (1.0 + p[0] * p[0] + p[1] * p[1])));
    let (y, at) = (bump(&x), cube(30, 2, 0));
    let builder = stable(flat_interpolant(0.005));
    let open = builder.clone().tail(Tail::Auto).fit(&x, &y).unwrap();
    assert!(open.report().tail == "none" && rmse_at(&open, &at, &bump(&at)) < 1e-3);
    assert!(
        warning(&builder.tail(Tail::Constant).fit(&x, &y).unwrap(), "swings").contains("times")
    );
}

#[test]
fn its_file_and_its_single_rows_give_the_same_bits() {
    let (x, at) = (cube(30, 2, 0), cube(5, 2, 1));
    let fit = || stable(flat_interpolant(0.3).tail(Tail::Linear)).fit(&x, &waves(&x, 0.0)).unwrap();
    let model = on_threads(1, fit);
    assert_eq!(model.to_json(), on_threads(3, fit).to_json());
    let loaded = Network::from_json(&model.to_json()).unwrap();
    assert_eq!((loaded.report(), loaded.gradient(&at)), (model.report(), model.gradient(&at)));
    assert_eq!(loaded.predictor().predict(at.row(0)).unwrap(), model.predict(&at).unwrap().row(0));
    let damaged =
        model.to_json().replace(char::is_whitespace, "").replace("[[0,0],", "[[99999,0],");
    assert!(Network::from_json(&damaged).unwrap_err().to_string().contains("wrong degrees"));
}

#[test]
fn what_it_cannot_do_is_refused_with_the_reason() {
    let (few, line) = (cube(30, 2, 0), cube(150, 1, 0));
    let base = stable(flat_interpolant(1.0));
    for (builder, x, cause) in [
        (stable(kernel("cubic")), &few, "the Gaussian kernel"),
        (base.clone().ridge(0.1), &few, "a ridge of 0"),
        (base.clone().uncertainty(true), &few, "without uncertainty"),
        (base.clone().normalized(true), &few, "not normalized"),
        (with(base.clone(), "width", "neighbors:2"), &few, "one width"),
        (with(base.clone(), "basis", "kernel,stable"), &few, "only a comparison"),
        (base.clone().width(Width::epsilon(1e4)), &few, "too narrow"),
        (base.clone(), &line, "even its functions have condition"),
        (base.clone(), &cube(3000, 2, 0), "3000 centers in 2 columns need more than"),
        (base.clone(), &cube(30, 200, 0), "30 centers in 200 columns need more than"),
    ] {
        let message = builder.fit(x, &x.column(0)).unwrap_err().to_string();
        assert!(message.replace(',', "").contains(cause), "{message}");
    }
    let beyond = flat_interpolant(1.0).fit(&line, &cube(150, 1, 1)).unwrap();
    assert!(beyond.report().to_string().contains("not the stable basis"));
    assert_eq!(codes(&beyond), ["missed-sites"]);
}

#[test]
fn a_comparison_marks_truncated_solves_and_knows_the_true_fit_past_double_double() {
    let [sites, exact] = flat!("grid");
    let ((x, y), exact) = (features_and_target(&sites), matrix_in(&exact));
    let (at, truth) = (first_columns(&exact, 2), exact.column(4));
    let comparison = Comparison::default().bases([BasisKind::Kernel, BasisKind::Stable]);
    let builder = flat_interpolant(0.1).solver(Qr::default()).backend(Faer::default());
    let (rows, test) = (Dataset::regression(&x, &y), Dataset::regression(&at, &truth));
    let trials = builder.compare_with_test(&rows, &test, &comparison).unwrap();
    let [_, kernels, _, series] = &trials[..] else { panic!("{trials:?}") };
    assert!(kernels.truncated && kernels.reference.as_deref() == Some("stable"));
    assert!(kernels.true_rmse.unwrap() < 1e-12);
    assert!((0.2..5.0).contains(&(kernels.deviation.unwrap() / kernels.test_max.unwrap())));
    assert!(
        !series.truncated && series.test_max.unwrap() < 1e-12 && series.deviation.unwrap() < 1e-12
    );
}

#[test]
fn a_convergence_study_finds_the_order_of_a_spline() {
    let x = Vec::from_iter((0..=64).map(|i| f64::from(i) / 64.0));
    let at = cube(200, 1, 0).into_vec();
    // Its second derivative vanishes at the ends, as that of a natural cubic spline does.
    let [y, truth] = [&x, &at].map(|x| Vec::from_iter(x.iter().map(|x| (TAU * x).sin())));
    let study = Comparison::default().over(Sweep::Centers).range(9.0, 65.0, 4);
    for (name, order) in [("linear", 2.0), ("cubic", 4.0)] {
        let builder = interpolant(name).solver(Qr::default()).backend(Faer::default());
        let (rows, test) = (Dataset::regression(&x, &y), Dataset::regression(&at, &truth));
        let tested = builder.compare_with_test(&rows, &test, &study).unwrap();
        let Trial { centers, order: observed, .. } = tested.last().unwrap();
        assert!(*centers == Some(65) && (observed.unwrap() - order).abs() < 0.4, "{observed:?}");
        let alone = builder.compare(&rows, &study).unwrap();
        assert!(
            alone.last().unwrap().centers == Some(52) && alone[0].test_rmse > alone[7].test_rmse
        );
    }
}
