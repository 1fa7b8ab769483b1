//! Comparisons in single, double and extended precision, and their sweeps.

use proptest::prelude::*;
use rbfnet::backends::Faer;
use rbfnet::centers::Grid;
use rbfnet::results::Trial;
use rbfnet::{
    Builder, Centers, Comparison, Dataset, Kernel, Matrix, Network, Precision, Sweep, Tail, Width,
};

use crate::fixtures::*;

const ALL: [Precision; 3] = [Precision::Single, Precision::Double, Precision::Extended];

fn in_all_precisions() -> Comparison {
    Comparison::default().precisions(ALL)
}

fn on_faer(builder: Builder) -> Builder {
    builder.backend(Faer::default())
}

fn gaussian_interpolant(epsilon: f64) -> Builder {
    let builder = Network::builder().centers(Centers::all()).tail(Tail::None);
    on_faer(builder).width(Width::epsilon(epsilon))
}

fn find<'a>(trials: &'a [Trial], solver: &str, precision: &str) -> &'a Trial {
    trials.iter().find(|trial| trial.solver == solver && trial.precision == precision).unwrap()
}

#[test]
fn extended_precision_finds_the_true_interpolant_of_a_flat_kernel() {
    let runge =
        [include_str!("../data/flat/runge.csv"), include_str!("../data/flat/runge_exact.csv")];
    let halton =
        [include_str!("../data/flat/halton.csv"), include_str!("../data/flat/halton_exact.csv")];
    // The conditions are from mpmath's eigenvalues at 60 digits.
    for (files, epsilon, condition) in [(runge, 0.75, 4.5248e24), (halton, 1.0, 1.8243e24)] {
        let [(x, y), (at, exact)] = files.map(features_and_target);
        let (sites, test) = (Dataset::regression(&x, &y), Dataset::regression(&at, &exact));
        let trials = gaussian_interpolant(epsilon)
            .compare_with_test(&sites, &test, &in_all_precisions())
            .unwrap();
        for solver in ["normal", "qr", "svd"] {
            let trial = find(&trials, solver, "extended");
            assert!(trial.test_max.unwrap() < 1e-9, "{trial:?}");
            assert!((trial.condition.unwrap() / condition - 1.0).abs() < 1e-3, "{trial:?}");
        }
        let [single, double] =
            ["single", "double"].map(|precision| find(&trials, "svd", precision));
        assert!(single.test_max > double.test_max && double.test_max > Some(1e-8));
        assert_eq!(double.digits, Some(0.0));
    }
}

#[test]
fn cg_reports_the_condition_of_the_system() {
    let x = cube(60, 2, 0);
    let rows = waves(&x, 0.0);
    let trials =
        gaussian_interpolant(5.0).compare(&Dataset::regression(&x, &rows), &Comparison::default());
    let trials = trials.unwrap();
    let [iterated, exact] =
        ["cg", "svd"].map(|solver| find(&trials, solver, "double").condition.unwrap());
    assert!((0.1..2.0).contains(&(iterated / exact)), "{iterated:e} for {exact:e}");
}

#[test]
fn digits_and_singular_values_agree_with_arithmetic_of_80_digits() {
    // For each epsilon, the condition and the weights by mpmath.
    let exact: [(f64, f64, [f64; 9]); 3] = [
        (
            4.0,
            1425.0829918728625,
            [
                1.728001917960273,
                -1.9430656772758312,
                2.6368246226156424,
                -2.1187637997620783,
                2.2633781944788596,
                -1.6104153925259133,
                1.6177359135839673,
                -0.9339697484527838,
                0.764299773191021,
            ],
        ),
        (
            1.0,
            2753834387508.171,
            [
                27142.306086684508,
                -185363.5588244704,
                572894.9432025525,
                -1046119.2098713694,
                1234016.7192702289,
                -962708.4705698644,
                484993.2861164512,
                -144241.441198308,
                19390.01277689783,
            ],
        ),
        (
            0.5,
            1.9867034421712528e17,
            [
                270853415.8857,
                -2083009680.8937232,
                7064408588.7039385,
                -13799668994.207005,
                16981852682.80718,
                -13481006426.986347,
                6741833048.672725,
                -1941921860.087408,
                246659340.0214813,
            ],
        ),
    ];
    let x = Vec::from_iter((0..9).map(|i| f64::from(i) / 8.0));
    let y = Vec::from_iter(x.iter().map(|x| 1.0 / (1.0 + x)));
    for (epsilon, condition, weights) in exact {
        let sites = Dataset::regression(&x, &y);
        let trials = gaussian_interpolant(epsilon).compare(&sites, &in_all_precisions()).unwrap();
        assert!((trials[0].singular_values[8] * condition - 1.0).abs() < 1e-12);
        for trial in trials.iter().filter(|trial| trial.ok) {
            let errors =
                trial.weights.iter().zip(weights).map(|(got, exact)| (got / exact - 1.0).abs());
            let digits = (-errors.fold(1e-14, f64::max).log10()).max(0.0);
            assert!((trial.digits.unwrap().min(14.0) - digits).abs() < 0.05, "{trial:?}");
        }
        // The reference is no more precise than these trials, but it must not flatter them.
        let lost = 31.5 - find(&trials, "svd", "extended").digits.unwrap();
        assert!((lost - condition.log10()).abs() < 2.0, "{lost} digits lost at {condition:e}");
    }
}

#[test]
fn only_a_stable_method_keeps_its_backward_error_near_the_roundoff() {
    let (x, y) = sine();
    let builder = on_faer(Network::builder()).centers(Grid::new(40)).tail(Tail::None);
    let builder = builder.width(Width::sigma(3.0 / 39.0));
    let trials = builder.compare(&Dataset::regression(&x, &y), &in_all_precisions()).unwrap();
    for (precision, roundoff) in [("single", 6e-8), ("double", 1.1e-16), ("extended", 2.5e-32)] {
        let error = |solver| find(&trials, solver, precision).backward_error.unwrap() / roundoff;
        assert!(error("qr") < 100.0 && error("svd") < 100.0, "{trials:?}");
        assert!(error("inverse") > 100.0, "{trials:?}");
    }
}

#[test]
fn the_backward_error_is_the_change_in_the_problem_that_rounding_made() {
    // Single precision rounds the target 1 + 2^-30 to 1. With a = 1, the least change of the two in
    // Euclidean length that makes the weight 1 exact is 2^-30 / sqrt(2).
    let y = [1.0 + 2_f64.powi(-30)];
    let comparison = Comparison::default().linear(true).precisions([Precision::Single]);
    let trials = Network::builder().compare(&Dataset::regression(&[1.0], &y), &comparison).unwrap();
    let expected = 2_f64.powi(-30) / 2_f64.sqrt();
    assert!((find(&trials, "qr", "single").backward_error.unwrap() / expected - 1.0).abs() < 1e-6);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 60, ..seeded() })]

    /// The solvers of a fit and those of the other precisions share no arithmetic.
    #[test]
    fn the_precisions_solve_the_same_problem(
        name in prop::sample::select(&["gaussian", "matern12", "thin-plate", "multiquadric", "logistic"][..]),
        centers in prop::sample::select(&["all", "farthest:8"][..]),
        tail in prop::sample::select(&["auto", "none", "quadratic"][..]),
        option in prop::sample::select(&[("penalty", "auto"), ("penalty", "weights"), ("scale", "standard"), ("normalized", "true")][..]),
        ridge in prop::sample::select(&[0.0, 0.05][..]),
        seed in 0..100_u64,
    ) {
        let x = cube(20, 2, seed);
        let y = Matrix::from_rows(&[waves(&x, 0.1), x.column(0)]).unwrap().transposed();
        let weights = Vec::from_iter((0..20).map(|row| f64::from(row % 4)));
        let options = [("centers", centers), ("tail", tail), option];
        let builder = options.iter().fold(kernel(name), |builder, (key, value)| with(builder, key, value));
        let builder = on_faer(builder).width(Width::epsilon(3.0)).ridge(ridge);
        prop_assume!(builder.check().is_ok());
        let rows = Dataset::regression(&x, &y).weights(&weights);
        let trials = builder.compare_with_test(&rows, &rows, &in_all_precisions()).unwrap();

        let [single, double, extended] = ALL.map(|precision| find(&trials, "qr", &precision.to_string()));
        let close = |a: Option<f64>, b: Option<f64>, limit: f64| (a.unwrap() - b.unwrap()).abs() < limit;
        prop_assert!(close(double.rmse, extended.rmse, 1e-9) && close(double.rmse, single.rmse, 1e-2));
        prop_assert!(close(double.rmse, double.test_rmse, 1e-9));
        prop_assert_eq!(double.rank, extended.rank);
        prop_assert!(double.backward_error.unwrap() < 1e-13 && single.backward_error.unwrap() < 1e-4);
        if double.rank == Some(double.weights.len() / 2) || double.digits.is_some() {
            prop_assert!(double.digits.unwrap() > 5.0, "{:?}", double);
            prop_assert!(extended.digits > double.digits);
        }
    }
}

#[test]
fn each_epsilon_of_a_sweep_gives_the_same_problem_as_an_option() {
    for (features, scale) in [(1, "none"), (3, "standard")] {
        let x = Matrix::from_fn(60, features, |i, j| ((i * (7 + j)) % 60 * (1 + 9 * j)) as f64);
        let y = Vec::from_iter(x.iter_rows().map(|row| (row[0] / 9.0).sin()));
        let rows = Dataset::regression(&x, &y);
        let builder = with(on_faer(Network::builder()), "solver", "qr");
        let swept = builder.compare(&rows, &Comparison::default().sweep(true)).unwrap();
        for trial in swept.iter().filter(|trial| trial.solver == "qr").step_by(4) {
            assert_eq!(trial.scale.as_deref(), Some(scale));
            let again = builder.clone().width(Width::epsilon(trial.epsilon.unwrap()));
            let again = if features == 1 { again } else { with(again, "scale", scale) };
            assert_eq!(
                again.compare(&rows, &Comparison::default()).unwrap()[1].weights,
                trial.weights
            );
        }
    }
}

#[test]
fn an_epsilon_is_in_the_units_of_the_scale_that_was_asked_for() {
    let (x, y) = sine();
    let builder = with(on_faer(Network::builder()), "scale", "standard");
    let comparison = Comparison::default().range(8.0, 8.0, 1);
    let trials = builder.compare(&Dataset::regression(&x, &y), &comparison).unwrap();
    assert_eq!((trials[0].epsilon, trials[0].scale.as_deref()), (Some(8.0), Some("standard")));
}

#[test]
fn a_sweep_takes_the_steps_of_its_range() {
    let (x, y) = sine();
    let builder = with(on_faer(Network::builder()), "solver", "svd").centers(Grid::new(8));
    let sweep = |over, from, to| {
        let comparison = Comparison::default().over(over).range(from, to, 3);
        let trials = builder.compare(&Dataset::regression(&x, &y), &comparison).unwrap();
        [1, 3, 5].map(|place| trials[place].clone())
    };
    assert_eq!(
        sweep(Sweep::Epsilon, 9.0, 1.0).map(|trial| trial.epsilon.unwrap()),
        [9.0, 3.0, 1.0]
    );
    assert_eq!(sweep(Sweep::Centers, 3.0, 12.0).map(|trial| trial.centers.unwrap()), [3, 6, 12]);
    let ridges = sweep(Sweep::Ridge, 1e-2, 1e2);
    assert_eq!(ridges.each_ref().map(|trial| trial.ridge), [1e-2, 1.0, 1e2]);
    assert!(ridges.is_sorted_by(|a, b| a.rmse < b.rmse));
}

#[test]
fn beyond_the_budget_extended_is_refused_and_digits_come_from_refinement() {
    let (x, y) = sine();
    let builder = on_faer(Network::builder()).centers(Grid::new(10)).budget(0.0);
    let trials = builder.compare(&Dataset::regression(&x, &y), &in_all_precisions()).unwrap();
    assert!(find(&trials, "qr", "extended").message.as_ref().unwrap().contains("budget"));
    let double = find(&trials, "qr", "double");
    assert!(double.digits > Some(10.0) && double.backward_error.is_none());
}

#[test]
fn degenerate_problems_give_trials_in_every_precision() {
    let linear = in_all_precisions().linear(true);
    for (x, y) in [([0.0; 3], [1.0; 3]), ([1.0; 3], [0.0; 3]), ([1e100, 2e100, 3e100], [1.0; 3])] {
        let trials = Network::builder().compare(&Dataset::regression(&x, &y), &linear).unwrap();
        assert!(find(&trials, "svd", "extended").ok, "{trials:?}");
        assert!(trials.iter().all(|trial| trial.ok || trial.message.is_some()));
    }
    // The tail alone passes through these sites, so that no system is left to solve.
    let sites = Dataset::regression(&[0.0, 1.0], &[1.0, 3.0]);
    for trial in interpolant("cubic").compare(&sites, &in_all_precisions()).unwrap() {
        assert!(trial.rmse.unwrap() < 1e-6, "{trial:?}");
    }
}

#[test]
fn what_cannot_be_compared_is_refused_with_its_cause() {
    struct Bare;

    impl Kernel for Bare {
        fn name(&self) -> &str {
            "bare"
        }

        fn value(&self, s: f64) -> f64 {
            (-s).exp()
        }
    }

    let (x, y) = sine();
    let rows = Dataset::regression(&x, &y);
    let plain = Comparison::default;
    for (builder, comparison, cause) in [
        (Network::builder().kernel(Bare), in_all_precisions(), "gives no expression"),
        (Network::builder(), plain().range(0.0, 1.0, 3), "above 0"),
        (Network::builder(), plain().range(1.0, 2.0, 201), "1 to 200 steps"),
        (
            Network::builder().centers(Centers::cv()),
            plain().over(Sweep::Centers),
            "cannot be given the count",
        ),
        (kernel("formula:s^3"), plain().sweep(true), "no width to sweep"),
    ] {
        let message = builder.compare(&rows, &comparison).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
    let wide = cube(5, 2, 0);
    let test = Dataset::regression(&wide, &y[..5]);
    let message =
        Network::builder().compare_with_test(&rows, &test, &plain()).unwrap_err().to_string();
    assert!(message.contains("test rows"), "{message}");
    let trials = Network::builder().kernel(Bare).compare(&rows, &plain()).unwrap();
    assert!(find(&trials, "qr", "double").digits > Some(8.0));
}
