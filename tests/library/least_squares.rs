//! Fits with fewer centers than rows minimize what the model says they do.

use proptest::prelude::*;
use rbfnet::centers::{Grid, KMeans};
use rbfnet::{Centers, Comparison, Dataset, Matrix, Network, Penalty, Tail, Width};

use crate::fixtures::*;

const METHODS: [&str; 3] = ["normal", "qr", "svd"];

/// `A'(y - A w)`, which at the minimum is the ridge times the penalty's gradient.
fn pull(model: &Network, x: &Matrix, y: &[f64]) -> Vec<f64> {
    let (design, predicted) = (model.design_matrix(x).unwrap(), model.predict(x).unwrap());
    let along = |j| (0..x.rows()).map(|i| design[(i, j)] * (y[i] - predicted[(i, 0)])).sum();
    (0..design.columns()).map(along).collect()
}

fn times(matrix: &Matrix, vector: &[f64]) -> Vec<f64> {
    matrix.iter_rows().map(|row| row.iter().zip(vector).map(|(a, b)| a * b).sum()).collect()
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_weight_of_two_is_a_repeated_row(seed: u64, name in prop::sample::select(&KERNELS[..]), all: bool) {
        let x = cube(40, 2, seed);
        let y = waves(&x, 0.1);
        let weights: Vec<f64> = (0..40).map(|row| (row % 3) as f64).collect();
        let repeats: Vec<usize> = (0..40).rev().flat_map(|row| vec![row; row % 3]).collect();
        let repeated_x = Matrix::from_fn(repeats.len(), 2, |i, j| x[(repeats[i], j)]);
        let repeated_y: Vec<f64> = repeats.iter().map(|&row| y[row]).collect();
        let centers = if all { Centers::all() } else { KMeans::new(10).into() };
        let builder = kernel(name).centers(centers).width(rbfnet::widths::Spacing).ridge(0.01);
        for builder in with_each(&builder, &METHODS) {
            let weighted = builder.fit_dataset(&Dataset::regression(&x, &y).weights(&weights))?;
            let repeated = builder.fit(&repeated_x, &repeated_y)?;
            assert_close(weighted.predict(&x)?.as_slice(), repeated.predict(&x)?.as_slice(), 1e-6);
            assert_close(&[weighted.report().training.rmse], &[repeated.report().training.rmse], 1e-6);
        }
    }

    #[test]
    fn each_penalty_meets_its_stationarity_condition(seed: u64, ridge in 0.001..10.0, refine: bool) {
        let x = cube(80, 2, seed);
        let y = waves(&x, 0.1);
        let base = kernel("matern32").centers(KMeans::new(12)).width(Width::epsilon(3.0)).tail(Tail::Linear).ridge(ridge).refine(refine);
        for penalty in [Penalty::Weights, Penalty::Kernel] {
            for builder in with_each(&base.clone().penalty(penalty), &METHODS) {
                let model = builder.fit(&x, &y)?;
                let mut expected = model.weights().unwrap().into_vec();
                if penalty == Penalty::Kernel {
                    expected = times(&model.activations(model.centers().unwrap())?, &expected);
                }
                let expected: Vec<f64> = expected.iter().map(|entry| ridge * entry).chain([0.0; 3]).collect();
                assert_close(&pull(&model, &x, &y), &expected, 1e-10);
                prop_assert_eq!(model.report().solver.refined, refine);
            }
        }
    }

    #[test]
    fn the_side_condition_makes_centers_on_all_rows_the_smoothing_spline(seed: u64, refine: bool) {
        let (x, queries) = (cube(25, 2, seed), cube(10, 2, !seed));
        let y = waves(&x, 0.1);
        for name in ["linear", "thin-plate"] {
            let expected = interpolant(name).ridge(0.05).fit(&x, &y)?.predict(&queries)?;
            for builder in with_each(&kernel(name).centers(Centers::given(&x)).ridge(0.05).refine(refine), &METHODS) {
                let model = builder.fit(&x, &y)?;
                assert_close(model.predict(&queries)?.as_slice(), expected.as_slice(), 1e-8);
                prop_assert_eq!(model.report().solver.refined, refine);
            }
        }
    }
}

#[test]
fn several_targets_equal_separate_fits() {
    let x = cube(100, 2, 1);
    let columns = [waves(&x, 0.1), x.column(0)];
    let builder = Network::builder().centers(KMeans::new(15)).width(Width::sigma(0.3)).ridge(0.01);
    let together = builder
        .fit(&x, &Matrix::from_rows(&columns).unwrap().transposed())
        .unwrap()
        .predict(&x)
        .unwrap();
    for (j, y) in columns.iter().enumerate() {
        assert_close(
            &together.column(j),
            builder.fit(&x, y).unwrap().predict(&x).unwrap().as_slice(),
            1e-10,
        );
    }
}

#[test]
fn a_huge_ridge_leaves_only_the_tail_even_if_the_kernel_matrix_is_singular() {
    let x = cube(300, 2, 2);
    let y = waves(&x, 0.3);
    let mean = y.iter().sum::<f64>() / 300.0;
    let builder = Network::builder().centers(KMeans::new(60)).width(Width::sigma(1.0)).ridge(1e9);
    for builder in with_each(&builder, &["auto", "qr", "svd"]) {
        assert_close(
            builder.fit(&x, &y).unwrap().predict(&x).unwrap().as_slice(),
            &[mean; 300],
            1e-6,
        );
    }
}

#[test]
fn the_textbook_inverse_fails_where_the_svd_fits_and_fit_never_uses_it() {
    let (x, y) = sine();
    let builder =
        Network::builder().centers(Grid::new(40)).width(Width::sigma(3.0 / 39.0)).tail(Tail::None);
    for trial in builder.compare(&Dataset::regression(&x, &y), &Comparison::default()).unwrap() {
        match &*trial.solver {
            "inverse" => assert!(trial.rmse.unwrap() > 1.0),
            "normal" | "cg" => assert!(!trial.ok && trial.message.unwrap().contains("condition")),
            _ => assert_close(&[trial.rmse.unwrap()], &[0.092], 0.001),
        }
    }
    let model = builder.ridge(0.0).fit(&x, &y).unwrap();
    assert_close(&[model.report().training.rmse], &[0.092], 0.001);
    assert!(model.report().solver.passed_over[0].starts_with("normal"));
}

#[test]
fn a_sweep_shows_the_normal_equations_losing_digits_twice_as_fast() {
    let (x, y) = sine();
    let builder =
        Network::builder().centers(Grid::new(20)).backend(rbfnet::backends::Faer::default());
    let trials =
        builder.compare(&Dataset::regression(&x, &y), &Comparison::default().sweep(true)).unwrap();
    assert_eq!(trials.len(), 13 * 5);
    let factorizes = |solver: &str| ["normal", "qr", "svd"].contains(&solver);
    let judged: Vec<_> =
        trials.iter().filter(|trial| factorizes(&trial.solver) && trial.digits.is_some()).collect();
    assert!(judged.len() > 15);
    for trial in judged {
        let lost =
            trial.condition.unwrap().log10() * if trial.solver == "normal" { 2.0 } else { 1.0 };
        assert!((trial.digits.unwrap() - (16.0 - lost)).abs() < 4.0, "{trial:?}");
    }
}
