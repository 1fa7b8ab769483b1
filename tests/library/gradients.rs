//! Fits to values and their derivatives.

use proptest::prelude::*;
use rbfnet::centers::Random;
use rbfnet::{Column, Comparison, Dataset, Matrix, Network};

use crate::fixtures::*;
use crate::hessians::{assert_differences, configured};

/// The gradient of [`waves`], with this much noise.
fn slopes(x: &Matrix, noise: f64) -> Matrix {
    let mut random = Random::new(7);
    Matrix::from_fn(x.rows(), 2, |i, j| {
        let ((sin_a, cos_a), (sin_b, cos_b)) =
            ((3.0 * x[(i, 0)]).sin_cos(), (2.0 * x[(i, 1)]).sin_cos());
        [3.0 * cos_a * cos_b, -2.0 * sin_a * sin_b][j] + noise * random.normal()
    })
}

fn fit(options: &str, x: &Matrix, y: &[f64], gradients: &Matrix) -> Network {
    configured(options).fit_dataset(&Dataset::regression(x, y).gradients(gradients)).unwrap()
}

fn error(model: &Network) -> f64 {
    let new = cube(400, 2, 99);
    rmse_at(model, &new, &waves(&new, 0.0))
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 4, ..seeded() })]

    /// The numbers are random, so no smoothness can help.
    #[test]
    fn an_interpolant_has_the_values_and_the_derivatives_that_it_was_given(seed in 0..1000_u64) {
        let (mut x, y) = (cube(9, 3, seed), cube(9, 1, seed + 1).into_vec());
        let mut given = cube(9, 3, seed + 2);
        given.as_mut_slice().iter_mut().filter(|it| **it < 0.3).for_each(|it| *it = f64::NAN);
        x.scale_columns(&[100.0, 50.0, 0.01]);
        given.scale_columns(&[0.01, 0.02, 100.0]);
        for options in [
            "",
            "kernel=gaussian epsilon=1 scale=standard",
            "kernel=cubic scale=standard",
            "kernel=quintic scale=standard",
            "kernel=multiquadric tail=linear",
            "kernel=wendland solver=qr",
            "kernel=formula:1/(1+s^2) epsilon=1 scale=standard",
            "kernel=matern32 transform=log",
            "kernel=matern52 periodic=x3=0.011 geographic=x1,x2",
        ] {
            println!("{options}");
            let model = fit(&format!("centers=all ridge=0 {options}"), &x, &y, &given);
            let model = Network::from_json(&model.to_json()).unwrap();
            assert_close(model.predict(&x).unwrap().as_slice(), &y, 1e-6);
            for (got, given) in model.gradient(&x).unwrap().as_slice().iter().zip(given.as_slice()) {
                prop_assert!(given.is_nan() || (got / given - 1.0).abs() < 1e-5, "{got} {given}");
            }
            let mut between = cube(4, 3, seed + 3);
            between.scale_columns(&[100.0, 50.0, 0.01]);
            assert_differences(&between, &model.gradient(&between).unwrap(), |it| model.predict(it).unwrap());
            assert_differences(&between, &model.hessian(&between).unwrap(), |it| model.gradient(it).unwrap());
        }
    }
}

#[test]
fn a_cubic_between_two_points_is_hermites() {
    // Through (0, 0) with slope 1 and (1, 0) with slope 0, that is `x (1 - x)²`.
    let x = Matrix::from_rows(&[[0.0], [1.0]]).unwrap();
    let model = fit(
        "kernel=cubic centers=all ridge=0",
        &x,
        &[0.0, 0.0],
        &Matrix::from_rows(&[[1.0], [0.0]]).unwrap(),
    );
    assert_close(model.predict(&[0.25, 0.5]).unwrap().as_slice(), &[0.140625, 0.125], 1e-13);
    assert_close(model.predictor().predict(&[0.5]).unwrap(), &[0.125], 1e-13);
}

#[test]
fn gradients_cut_the_error_with_any_centers() {
    let x = cube(14, 2, 1);
    let (y, given) = (waves(&x, 0.0), slopes(&x, 0.0));
    let alone = error(&configured("").fit(&x, &y).unwrap());
    let model = fit("", &x, &y, &given);
    assert!(
        error(&model) < 0.1 * alone && codes(&model).is_empty(),
        "{alone} {} {}",
        error(&model),
        model.report()
    );

    let (x, options) = (cube(30, 2, 1), "centers=grid:7");
    let alone = error(&configured(options).fit(&x, &waves(&x, 0.0)).unwrap());
    let model = fit(options, &x, &waves(&x, 0.0), &slopes(&x, 0.0));
    assert_eq!(model.weights().unwrap().rows(), 49);
    assert!(error(&model) < 0.2 * alone, "{alone} {} {}", error(&model), model.report());
}

#[test]
fn each_kind_of_observation_has_a_noise_of_its_own() {
    let x = cube(60, 2, 2);
    let ratio = |model: &Network| {
        model.report().components[0].gradient_ridge.unwrap() / model.report().ridge
    };
    let noisy_values = fit("", &x, &waves(&x, 0.1), &slopes(&x, 0.0));
    assert!(
        ratio(&noisy_values) < 1e-4 && error(&noisy_values) < 0.03,
        "{}",
        noisy_values.report()
    );
    let noisy_slopes = fit("", &x, &waves(&x, 0.0), &slopes(&x, 1.0));
    assert!(ratio(&noisy_slopes) > 1e4 && error(&noisy_slopes) < 1e-3, "{}", noisy_slopes.report());
}

#[test]
fn one_failed_gradient_at_most_triples_the_error_of_values_alone() {
    let x = cube(40, 2, 2);
    let (y, mut given) = (waves(&x, 0.0), slopes(&x, 0.0));
    given.row_mut(3).copy_from_slice(&[90.0, -60.0]);
    let (alone, model) = (error(&configured("").fit(&x, &y).unwrap()), fit("", &x, &y, &given));
    assert!(error(&model) < 3.0 * alone, "{alone} {} {}", error(&model), model.report());
}

#[test]
fn a_row_is_left_out_with_its_gradient() {
    let x = cube(12, 2, 3);
    let (y, given) = (waves(&x, 0.05), slopes(&x, 0.05));
    for centers in ["all", "grid:3"] {
        let mut builder =
            configured(&format!("kernel=matern52 epsilon=2 ridge=1e-3 centers={centers}"));
        let model = builder
            .clone()
            .estimate_error(true)
            .fit_dataset(&Dataset::regression(&x, &y).gradients(&given))
            .unwrap();
        if centers != "all" {
            builder = builder.centers(rbfnet::Centers::given(model.centers().unwrap()));
        }
        // A weight of zero would change the features' deviations, which the derivatives' noise is measured in.
        let miss = |row: usize| {
            let weights = Vec::from_iter((0..12).map(|it| if it == row { 1e-14 } else { 1.0 }));
            let without = builder
                .fit_dataset(&Dataset::regression(&x, &y).gradients(&given).weights(&weights))
                .unwrap();
            without.predict(&x).unwrap()[(row, 0)] - y[row]
        };
        let expected = ((0..12).map(|row| miss(row).powi(2)).sum::<f64>() / 12.0).sqrt();
        let reported = model.report().cross_validated.as_ref().unwrap().rmse.unwrap();
        assert!((reported / expected - 1.0).abs() < 0.03, "{centers}: {reported} {expected}");
    }
}

#[test]
fn error_bars_cover_new_rows_and_survive_the_file() {
    let (x, new) = (cube(80, 2, 4), cube(500, 2, 5));
    // With no budget, only some of the derivatives get functions.
    for (options, is_square) in [("", true), ("centers=25", false), ("budget=0", false)] {
        let model =
            fit(&format!("uncertainty=true {options}"), &x, &waves(&x, 0.1), &slopes(&x, 0.3));
        assert_eq!(model.report().solver.columns == 240, is_square, "{options}");
        let [predicted, std] = [model.predict(&new), model.std(&new)].map(Result::unwrap);
        let within = waves(&new, 0.1)
            .into_iter()
            .enumerate()
            .filter(|&(i, y)| (y - predicted[(i, 0)]).abs() < 1.96 * std[(i, 0)]);
        let share = within.count() as f64 / 500.0;
        assert!(
            (0.89..0.99).contains(&share) && error(&model) < 0.03,
            "{options}: {share} {}",
            error(&model)
        );
        assert_eq!(Network::from_json(&model.to_json()).unwrap().std(&new).unwrap(), std);
    }
}

#[test]
fn named_columns_give_each_target_its_own_derivatives() {
    let x = cube(16, 2, 6);
    let (y, given) = (waves(&x, 0.0), slopes(&x, 0.0));
    let features = [Column::numbers("a", x.column(0)), Column::numbers("b", x.column(1))];
    let targets = [Column::numbers("plain", y.clone()), Column::numbers("y", y)];
    let columns = [
        Column::numbers("d(Y)/d(b)", given.column(1)),
        Column::numbers("d(y)/d(a)", given.column(0)),
    ];
    let groups = Column::numbers("run", Vec::from_iter((0..16).map(|row| f64::from(row / 2))));
    let dataset =
        Dataset::regression(&features[..], &targets[..]).gradients(&columns[..]).groups(&groups);
    let model = configured("search=plain").fit_dataset(&dataset).unwrap();
    let counts = Vec::from_iter(
        model.report().components.iter().map(|it| (&*it.targets[0], it.derivatives)),
    );
    assert!(counts.contains(&("y", 32)) && counts.contains(&("plain", 0)), "{counts:?}");
    let got = model.gradient(&x).unwrap();
    assert_close(
        &[got.column(2), got.column(3)].concat(),
        &[given.column(0), given.column(1)].concat(),
        1e-3,
    );
    assert!(model.report().cross_validated.as_ref().unwrap().groups.is_some());
}

#[test]
fn the_threads_change_no_bit() {
    let x = cube(50, 2, 8);
    let json = || fit("", &x, &waves(&x, 0.01), &slopes(&x, 0.01)).to_json();
    assert_eq!(on_threads(1, json), on_threads(3, json));
}

#[test]
fn one_row_and_a_constant_are_fitted() {
    let one = Matrix::from_rows(&[[1.0, 2.0]]).unwrap();
    for options in ["", "kernel=cubic", "uncertainty=true"] {
        let model = fit(options, &one, &[3.0], &one);
        assert_close(model.gradient(&one).unwrap().as_slice(), &[1.0, 2.0], 1e-2);
    }
    let x = cube(20, 2, 0);
    assert_close(
        fit("", &x, &[5.0; 20], &Matrix::zeros(20, 2)).predict(&[[0.3, 0.3]]).unwrap().as_slice(),
        &[5.0],
        1e-12,
    );
}

#[test]
fn what_cannot_take_gradients_says_so() {
    let x = cube(10, 2, 0);
    let (y, given, narrow) = (waves(&x, 0.0), slopes(&x, 0.0), cube(10, 1, 0));
    let (values, mut infinite) = (Dataset::regression(&x, &y), given.clone());
    infinite[(4, 1)] = f64::INFINITY;
    let (misnamed, labels) =
        ([Column::numbers("d(y)/d(z)", y.clone())], Column::numbers("class", y.clone()));
    let (dataset, mut lacking) = (values.gradients(&given), y.clone());
    lacking[2] = f64::NAN;
    for (options, dataset, cause) in [
        ("kernel=thin-plate", dataset, "too rough for a fit to gradients"),
        ("width=spacing", dataset, "a width that is auto"),
        ("normalized=true", dataset, "not normalized"),
        ("distance=manhattan", dataset, "Euclidean"),
        ("basis=stable", dataset, "kernel basis"),
        ("summation=fast", dataset, "functions for gradients"),
        ("", values.gradients(&narrow), "expected 2 columns of gradients, found 1"),
        ("", values.gradients(&[[1.0, 2.0]]), "expected 10 rows of gradients"),
        ("", values.gradients(&infinite), "inf in row 5, column 2"),
        ("", Dataset::regression(&x, &lacking).gradients(&given), "NaN in row 3"),
        ("", values.gradients(&misnamed[..]), "is none of d(y)/d(x1)"),
        ("", Dataset::classification(&x, &labels).gradients(&given), "not for classes"),
    ] {
        let message = configured(options).fit_dataset(&dataset).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
    let builder = configured("centers=4");
    assert!(
        builder
            .compare(&dataset, &Comparison::default())
            .unwrap_err()
            .to_string()
            .contains("gradients")
    );
    assert!(builder.fit_incrementally(&values).unwrap().add(&dataset).is_err());
}
