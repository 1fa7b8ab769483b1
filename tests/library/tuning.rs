//! What the fit chooses when it is not told.

use std::sync::{Arc, Mutex, OnceLock};

use rbfnet::centers::{KMeans, KMeansPerClass, Random, Silhouette};
use rbfnet::results::ClassMetrics;
use rbfnet::{
    Builder, Centers, ClassWeight, Column, Dataset, Error, Evaluation, Folds, Labels, Matrix,
    Monitor, Network, Width,
};

use crate::fixtures::*;

fn rmse(evaluation: rbfnet::Result<Evaluation>) -> f64 {
    let Ok(Evaluation::Regression(metrics)) = evaluation else { panic!("{evaluation:?}") };
    metrics.rmse
}

fn class_metrics(model: &Network, (x, labels): &(Matrix, Column)) -> ClassMetrics {
    let Ok(Evaluation::Classification(metrics)) =
        model.evaluate(&Dataset::classification(x, labels))
    else {
        panic!()
    };
    metrics
}

/// The error against `truth` on new points, after a fit to it with noise.
fn error_on(
    builder: &Builder,
    rows: usize,
    columns: usize,
    noise: f64,
    truth: fn(&[f64]) -> f64,
) -> (Network, f64) {
    let (x, new, mut random) = (cube(rows, columns, 1), cube(2000, columns, 2), Random::new(3));
    let model = builder
        .fit(&x, &Vec::from_iter(x.iter_rows().map(|row| truth(row) + noise * random.normal())))
        .unwrap();
    let error = rmse(
        model.evaluate(&Dataset::regression(&new, &Vec::from_iter(new.iter_rows().map(truth)))),
    );
    (model, error)
}

fn wave(point: &[f64]) -> f64 {
    (6.0 * point[0]).sin() * (4.0 * point[1]).cos()
}

/// Round classes in the plane, each given by its middle on the first axis, spread and rows.
fn blobs(classes: &[(f64, f64, usize)], seed: u64) -> (Matrix, Column) {
    let mut random = Random::new(seed);
    let of_row: Vec<usize> =
        (0..classes.len()).flat_map(|class| vec![class; classes[class].2]).collect();
    let x = Matrix::from_fn(of_row.len(), 2, |i, j| {
        [classes[of_row[i]].0, 0.0][j] + classes[of_row[i]].1 * random.normal()
    });
    (x, Column::text("class", of_row.iter().map(usize::to_string)))
}

fn fit_blobs(builder: Builder, (x, labels): &(Matrix, Column)) -> Network {
    builder.fit_dataset(&Dataset::classification(x, labels)).unwrap()
}

#[test]
fn the_units_of_a_feature_do_not_matter() {
    let y: Vec<f64> = (0..100).map(|i| (f64::from(i) / 3.0).sin()).collect();
    let truth: Vec<f64> = (0..99).map(|i| ((f64::from(i) + 0.5) / 3.0).sin()).collect();
    let between = |unit: f64| {
        let x: Vec<f64> = (0..100).map(|i| unit * f64::from(i)).collect();
        Network::builder()
            .fit(&x, &y)
            .unwrap()
            .predict(&Vec::from_iter(x[..99].iter().map(|x| x + unit / 2.0)))
            .unwrap()
    };
    assert_close(between(1.0).as_slice(), &truth, 0.02);
    assert_close(between(1000.0).as_slice(), between(1.0).as_slice(), 1e-6);
}

#[test]
fn tiny_and_degenerate_data_give_a_sensible_model_under_every_search() {
    let centers = ["auto", "all", "cv", "forward", "forward:3", "silhouette", "2"];
    let widths = ["auto", "cv", "learn", "learn-centers", "learn-features", "spacing"];
    for (centers, width) in centers.iter().flat_map(|centers| widths.map(|width| (centers, width)))
    {
        let builder = with(with(Network::builder(), "centers", centers), "width", width);
        let fitted = |x: &Matrix, y: &[f64]| {
            let model =
                builder.fit(x, y).unwrap_or_else(|error| panic!("{centers}, {width}: {error}"));
            model.predict(x).unwrap().into_vec()
        };
        assert_close(&fitted(&cube(1, 2, 0), &[7.0]), &[7.0], 1e-9);
        assert_close(&fitted(&Matrix::zeros(3, 2), &[1.0, 2.0, 6.0]), &[3.0; 3], 1e-9);
        for (x, y) in [(cube(2, 1, 0), &[1.0, 3.0][..]), (cube(4, 50, 0), &[1.0, 2.0, 3.0, 2.0])] {
            // With a free constant, least squares leaves residuals `r` that sum to zero, and a penalty
            // can only shrink the fit `f` toward the mean, so that `r'f` is not negative.
            let fit = fitted(&x, y);
            let residuals = Vec::from_iter(y.iter().zip(&fit).map(|(y, fit)| y - fit));
            let sum: f64 = residuals.iter().sum();
            let overlap: f64 = residuals.iter().zip(&fit).map(|(r, fit)| r * fit).sum();
            assert!(sum.abs() < 1e-6 && overlap > -1e-6, "{centers}, {width}: {fit:?}");
            // The units and the origin of the target do not matter.
            let moved = fitted(&x, &Vec::from_iter(y.iter().map(|y| 8.0 - 4.0 * y)));
            assert_close(&moved, &Vec::from_iter(fit.iter().map(|fit| 8.0 - 4.0 * fit)), 1e-6);
        }

        let x = [0.0, 1.0, 2.0, 3.0, 9.0];
        assert_eq!(builder.fit_classes(&x, ["a"; 5]).unwrap().classify(&[4.0]).unwrap(), ["a"]);
        assert_eq!(
            builder.fit_classes(&x, ["a", "a", "a", "a", "b"]).unwrap().classify(&[1.0]).unwrap(),
            ["a"]
        );
    }
    assert_eq!(
        Network::builder()
            .fit_classes(&[0.0, 1.0], ["a", "b"])
            .unwrap()
            .classify(&[0.1, 0.9])
            .unwrap(),
        ["a", "b"]
    );
}

#[test]
fn every_search_gets_under_the_noise() {
    let choices = [
        ("centers", "auto"),
        ("centers", "cv"),
        ("centers", "forward"),
        ("centers", "40"),
        ("width", "cv"),
        ("width", "learn"),
        ("width", "spacing"),
        ("kernel", "thin-plate"),
        ("kernel", "logistic"),
    ];
    let builders = choices.map(|(option, value)| with(Network::builder(), option, value));
    for builder in builders.into_iter().chain([
        Network::builder().normalized(true),
        Network::builder().centers(KMeans::new(30)).ridge(0.0),
    ]) {
        let (model, error) = error_on(&builder, 400, 2, 0.1, wave);
        assert!(error < 0.06, "{error} from\n{}", model.report());
    }
}

#[test]
fn what_the_user_fixes_stays_fixed() {
    let fit = |builder: Builder| error_on(&builder, 150, 2, 0.1, wave).0;
    assert_eq!(fit(Network::builder().ridge(0.37)).report().ridge, 0.37);
    assert_eq!(fit(kernel("wendland")).kernel().unwrap().name(), "wendland");
    assert_eq!(fit(Network::builder().centers(KMeans::new(17))).centers().unwrap().rows(), 17);
    assert_eq!(fit(Network::builder().scale(rbfnet::Scale::None)).scale().unwrap(), [1.0; 2]);
    let given = fit(Network::builder().width(Width::epsilon(2.5)));
    assert_eq!(
        (given.epsilon().unwrap()[0], given.scale().unwrap(), given.kernel().unwrap().name()),
        (2.5, &[1.0; 2][..], "gaussian")
    );
}

#[test]
fn a_chosen_width_still_interpolates() {
    let (model, error) =
        error_on(&Network::builder().centers(Centers::all()).ridge(0.0), 900, 2, 0.0, wave);
    assert!(error < 1e-3 && codes(&model).is_empty(), "{error} from\n{}", model.report());
}

#[test]
fn centers_grow_only_while_they_pay_and_within_the_budget() {
    let (smooth, error) = error_on(&Network::builder(), 4000, 2, 0.1, wave);
    assert!(smooth.report().centers <= 500 && error < 0.02, "{error} from\n{}", smooth.report());

    let ripples = |point: &[f64]| (60.0 * point[0]).sin() * (60.0 * point[1]).sin();
    let builder = Network::builder().width(Width::sigma(0.025));
    let ((rich, low), (frugal, high)) = (
        error_on(&builder, 4000, 2, 0.01, ripples),
        error_on(&builder.budget(0.0), 4000, 2, 0.01, ripples),
    );
    assert!(rich.report().centers > frugal.report().centers && low < high / 5.0, "{low} {high}");
}

#[test]
fn the_silhouette_finds_planted_clusters() {
    for count in [2, 5, 9] {
        let classes: Vec<_> = (0..count).map(|k| (10.0 * k as f64, 0.7, 40)).collect();
        let builder = Network::builder().centers(Silhouette::default()).scale(rbfnet::Scale::None);
        assert_eq!(fit_blobs(builder, &blobs(&classes, 1)).centers().unwrap().rows(), count);
    }
}

#[test]
fn a_width_for_each_center_beats_one_for_all_on_classes_of_different_spread() {
    let classes = [(0.0, 0.1, 200), (1.0, 1.0, 200), (4.0, 8.0, 200)];
    let metrics = |width| {
        class_metrics(
            &fit_blobs(
                Network::builder().centers(KMeansPerClass::new(1)).width(width),
                &blobs(&classes, 1),
            ),
            &blobs(&classes, 2),
        )
    };
    let (each, shared) = (metrics(Width::learn_centers()), metrics(Width::cv()));
    assert!(
        each.accuracy > shared.accuracy + 0.03 && each.log_loss < shared.log_loss,
        "{each:?} {shared:?}"
    );
}

#[test]
fn learnt_scales_ignore_noise_columns() {
    let (model, learnt) =
        error_on(&Network::builder().width(Width::learn_features()), 400, 8, 0.1, wave);
    let relevance = model.report().relevance.as_ref().unwrap();
    assert!(
        relevance[..2].iter().all(|&share| share > 0.4)
            && relevance[2..].iter().all(|&share| share < 0.05),
        "{relevance:?}"
    );
    assert!(learnt < error_on(&Network::builder().width(Width::cv()), 400, 8, 0.1, wave).1 / 4.0);
}

#[test]
fn forward_selection_beats_k_means_on_a_bump() {
    let bump =
        |point: &[f64]| (-((point[0] - 0.3).powi(2) + (point[1] - 0.6).powi(2)) / 0.005).exp();
    let (forward, error) =
        error_on(&Network::builder().centers(Centers::forward(Some(20))), 800, 2, 0.02, bump);
    assert_eq!(forward.centers().unwrap().rows(), 20);
    assert!(
        error < error_on(&Network::builder().centers(KMeans::new(20)), 800, 2, 0.02, bump).1 / 2.0
    );
}

#[test]
fn probabilities_agree_with_the_labels_and_come_near_the_best_log_loss() {
    // Unit normals two apart have a least log loss of 0.356.
    let classes = [(0.0, 1.0, 300), (2.0, 1.0, 300)];
    let new = blobs(&classes.map(|(middle, spread, _)| (middle, spread, 3000)), 2);
    for builder in [
        Network::builder(),
        Network::builder().labels(Labels::Ordinal),
        Network::builder().centers(KMeans::new(8)).width(Width::sigma(2.0)).ridge(0.0),
    ] {
        let model = fit_blobs(builder, &blobs(&classes, 1));
        for (chances, label) in
            model.probabilities(&new.0).unwrap().iter_rows().zip(model.classify(&new.0).unwrap())
        {
            assert!(
                (chances[0] + chances[1] - 1.0).abs() < 1e-12
                    && (chances[1] > chances[0]) == (label == "1")
            );
        }
        assert_close(&[class_metrics(&model, &new).log_loss], &[0.356], 0.03);
    }
}

#[test]
fn balanced_weights_find_a_rare_class() {
    let classes = [(0.0, 1.0, 475), (1.5, 1.0, 25)];
    let new = blobs(&[(0.0, 1.0, 500), (1.5, 1.0, 500)], 2);
    let recall = |weight| {
        class_metrics(
            &fit_blobs(Network::builder().class_weight(weight), &blobs(&classes, 1)),
            &new,
        )
        .recall[1]
            .unwrap()
    };
    let (plain, balanced) = (recall(ClassWeight::None), recall(ClassWeight::Balanced));
    assert!(plain < 0.4 && balanced > 0.6, "{plain} {balanced}");
}

#[test]
fn weighted_and_repeated_rows_are_tuned_alike() {
    let x = cube(60, 2, 5);
    let (y, weights) = (waves(&x, 0.1), Vec::from_iter((0..60).map(|row| f64::from(row % 3))));
    let repeats: Vec<usize> = (0..60).rev().flat_map(|row| vec![row; row % 3]).collect();
    let repeated = (
        Matrix::from_fn(repeats.len(), 2, |i, j| x[(repeats[i], j)]),
        Vec::from_iter(repeats.iter().map(|&row| y[row])),
    );
    let weighted =
        Network::builder().fit_dataset(&Dataset::regression(&x, &y).weights(&weights)).unwrap();
    assert_close(
        weighted.predict(&x).unwrap().as_slice(),
        Network::builder().fit(&repeated.0, &repeated.1).unwrap().predict(&x).unwrap().as_slice(),
        1e-7,
    );
}

#[test]
fn grouped_folds_keep_near_copies_from_flattering_the_error() {
    // Each group is one random target, seen four times at nearly one point.
    let (points, jitter) = (cube(50, 3, 6), cube(200, 2, 7));
    let x = Matrix::from_fn(200, 2, |i, j| points[(i / 4, j)] + 1e-4 * jitter[(i, j)]);
    let y: Vec<f64> = (0..200).map(|i| points[(i / 4, 2)]).collect();
    let groups = Column::numbers("group", Vec::from_iter((0..200).map(|i| f64::from(i / 4))));
    let error = |folds| {
        rmse(
            interpolant("linear")
                .cross_validate(&Dataset::regression(&x, &y), folds)
                .map(|found| found.evaluation),
        )
    };
    assert!(
        error(Folds::shuffled(5)) < 0.1
            && error(Folds::grouped(5, &groups)) > 0.25
            && error(Folds::blocks(5)) > 0.25
    );
}

#[test]
fn a_tuned_fit_has_the_same_bytes_on_any_number_of_threads() {
    let fit = || error_on(&Network::builder(), 700, 3, 0.1, wave).0.to_json();
    assert!(on_threads(1, fit) == on_threads(7, fit));
}

#[test]
fn a_search_reports_its_stages_and_can_be_cancelled_in_the_middle() {
    let (stages, handle) = (Arc::new(Mutex::new(Vec::new())), Arc::new(OnceLock::<Monitor>::new()));
    let (seen, canceller) = (stages.clone(), handle.clone());
    let monitor = handle.get_or_init(|| {
        Monitor::new(move |progress| {
            seen.lock().unwrap().push(progress.stage.to_owned());
            canceller.get().filter(|_| progress.done == 3).inspect(|monitor| monitor.cancel());
        })
    });
    let x = cube(200, 3, 8);
    assert_eq!(
        Network::builder().monitor(monitor.clone()).fit(&x, &waves(&x, 0.1)).unwrap_err(),
        Error::Cancelled
    );
    // The five searches for scales run side by side, and none goes beyond its fourth step.
    let stages = stages.lock().unwrap();
    assert!((4..=20).contains(&stages.len()), "{stages:?}");
    assert!(stages.iter().all(|stage| stage == "learning feature scales"), "{stages:?}");
}

#[test]
fn widths_are_chosen_so_that_the_solver_can_cope() {
    for (solver, centers) in
        [("normal", "150"), ("auto", "150"), ("normal", "auto"), ("auto", "auto")]
    {
        let builder = with(with(Network::builder(), "solver", solver), "centers", centers);
        let (model, error) = error_on(&builder, 3000, 2, 0.0, wave);
        assert!(error < 0.01 && codes(&model).is_empty(), "{error} from\n{}", model.report());
    }
}

#[test]
fn exact_values_of_a_smooth_function_are_fitted_to_many_digits() {
    // The logarithm of these targets is a plane, which a tail would fit with no kernel.
    let builder = Network::builder().transform(rbfnet::Transform::None);
    let (model, error) = error_on(&builder, 80, 4, 0.0, |x| (x[0] + x[1] / 3.0).exp());
    assert!(error < 2e-5 && model.report().ridge < 1e-9, "{error} {}", model.report());
}

#[test]
fn a_trend_under_rough_detail_is_carried_on_by_a_linear_tail() {
    let x = cube(300, 3, 1);
    let truth = |x: &[f64]| 30.0 * x[1] - 20.0 * x[2] + (25.0 * x[0]).sin();
    let model = Network::builder().fit(&x, &Vec::from_iter(x.iter_rows().map(truth))).unwrap();
    let beyond = [0.5, 2.0, 0.5];
    assert_close(model.predict(&[beyond]).unwrap().as_slice(), &[truth(&beyond)], 0.5);
}
