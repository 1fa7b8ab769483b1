//! The reported error, beside the error on new rows from the same source.

use rbfnet::centers::{KMeans, Random};
use rbfnet::{Centers, Column, Dataset, Evaluation, Matrix, Network, Width};

use crate::fixtures::*;

fn reported_rmse(model: &Network) -> f64 {
    model.report().cross_validated.as_ref().unwrap().rmse.unwrap()
}

fn reported_accuracy(model: &Network) -> f64 {
    model.report().cross_validated.as_ref().unwrap().accuracy.unwrap()
}

/// Only the first two of the `features` matter, and the noise is 0.3.
fn sparse(rows: usize, features: usize, seed: u64) -> (Matrix, Vec<f64>) {
    let x = cube(rows, features, seed);
    let mut random = Random::new(!seed);
    let target = |row: &[f64]| (4.0 * row[0]).sin() + row[1] + 0.3 * random.normal();
    let y = x.iter_rows().map(target).collect();
    (x, y)
}

#[test]
fn many_features_on_few_rows_do_not_flatter_the_accuracy() {
    let classes = |rows, seed| {
        let (x, y) = sparse(rows, 30, seed);
        (x, Column::text("class", y.iter().map(|&y| if y > 1.0 { "high" } else { "low" })))
    };
    let (new, new_labels) = classes(1000, 100);
    let excess = |seed| {
        let (x, labels) = classes(100, seed);
        let model = Network::builder().fit_dataset(&Dataset::classification(&x, &labels)).unwrap();
        let test = model.evaluate(&Dataset::classification(&new, &new_labels));
        let Ok(Evaluation::Classification(test)) = test else { panic!("{test:?}") };
        reported_accuracy(&model) - test.accuracy
    };
    let mean = (0..8).map(excess).sum::<f64>() / 8.0;
    assert!(mean.abs() < 0.05, "{mean}");
}

#[test]
fn as_many_features_as_rows_flatter_neither_the_rmse_nor_the_error_bars() {
    let (new, truth) = sparse(500, 100, 100);
    let mut ratio = 0.0;
    let mut covered = 0;
    for seed in 0..8 {
        let (x, y) = sparse(100, 100, seed);
        let model = Network::builder().uncertainty(true).fit(&x, &y).unwrap();
        ratio += reported_rmse(&model) / rmse_at(&model, &new, &truth) / 8.0;
        let predicted = model.predict(&new).unwrap();
        let std = model.std(&new).unwrap();
        let is_covered = |&i: &usize| (predicted[(i, 0)] - truth[i]).abs() < 1.96 * std[(i, 0)];
        covered += (0..500).filter(is_covered).count();
    }
    assert!((0.85..1.15).contains(&ratio) && covered > 3600, "{ratio} {covered}");
}

#[test]
fn centers_that_were_picked_to_fit_twenty_rows_are_judged_on_others() {
    let (x, y) = sparse(20, 3, 1);
    let builder = Network::builder().centers(Centers::forward(None)).width(Width::learn());
    let model = builder.ridge(1e-10).uncertainty(true).fit(&x, &y).unwrap();
    let std = model.std(&[[0.5; 3]]).unwrap()[(0, 0)];
    assert!(reported_rmse(&model) > 0.25 && std > 0.2, "{std} {}", model.report());
}

#[test]
fn a_large_table_is_judged_on_rows_that_the_search_did_not_see() {
    let x = cube(4000, 2, 1);
    let model = Network::builder().budget(1.0).fit(&x, &waves(&x, 0.1)).unwrap();
    let reported = model.report().cross_validated.as_ref().unwrap();
    assert_eq!((&*reported.method, reported.rows), ("holdout", 800));
    assert_close(&[reported_rmse(&model)], &[0.1], 0.008);
}

#[test]
fn the_error_of_a_center_on_every_row_is_that_of_all_rows_and_not_of_a_sample() {
    let x = cube(4000, 5, 1);
    let new = cube(1000, 5, 2);
    let ripples =
        |x: &Matrix| Vec::from_iter(x.iter_rows().map(|row| (3.0 * row.iter().sum::<f64>()).sin()));
    let builder = kernel("matern32").centers(Centers::all()).budget(1.0);
    let model = builder.fit(&x, &ripples(&x)).unwrap();
    let ratio = reported_rmse(&model) / rmse_at(&model, &new, &ripples(&new));
    assert!((0.75..1.33).contains(&ratio), "{ratio}");
}

#[test]
fn balanced_noise_is_guessed_half_of_the_time() {
    let x = cube(200, 3, 1);
    let labels = Column::text("class", (0..200).map(|row| ["a", "b"][row % 2]));
    let model = Network::builder().fit_dataset(&Dataset::classification(&x, &labels)).unwrap();
    assert_close(&[reported_accuracy(&model)], &[0.5], 0.1);
    assert!(codes(&model).contains(&"no-skill"));
}

#[test]
fn tiny_targets_have_a_tiny_error_and_not_none() {
    let x = cube(200, 2, 1);
    let y = Vec::from_iter(waves(&x, 0.1).iter().map(|y| y * 1e-170));
    let model = Network::builder().fit(&x, &y).unwrap();
    assert_close(&[reported_rmse(&model) * 1e170], &[0.1], 0.02);
}

#[test]
fn repeats_that_differ_in_a_late_digit_count_as_repeats() {
    let sites = cube(30, 2, 1);
    let y = waves(&sites, 0.1).repeat(4);
    let new = cube(300, 2, 2);
    let [exact, jittered] = [0.0, 1e-8].map(|jitter| {
        let mut random = Random::new(3);
        let x = Matrix::from_fn(120, 2, |i, j| sites[(i % 30, j)] + jitter * random.normal());
        let model = Network::builder().fit(&x, &y).unwrap();
        [reported_rmse(&model), rmse_at(&model, &new, &waves(&new, 0.0))]
    });
    assert!(exact[0] > 0.07, "{exact:?}");
    assert_close(&jittered, &exact, 0.01);
}

#[test]
fn rows_on_tracks_get_the_error_between_the_tracks_too() {
    let x = Matrix::from_fn(200, 2, |i, j| [(i % 5) as f64 / 2.0, (i / 5) as f64 / 40.0][j]);
    let model = Network::builder().fit(&x, &waves(&x, 0.0)).unwrap();
    let tested = model.report().cross_validated.as_ref().unwrap();
    assert_eq!(tested.groups.as_deref(), Some("5 clusters or tracks"));
    assert!(tested.rmse.unwrap() > 10.0 * tested.new_row.unwrap(), "{tested}");
}

#[test]
fn near_repeats_in_different_categories_get_the_error_between_them_too() {
    let (points, jitter) = (cube(50, 2, 3), cube(150, 2, 4));
    let y = waves(&points, 0.1);
    let column = |j: usize| {
        let values = (0..150).map(|i| points[(i / 3, j)] + 1e-6 * jitter[(i, j)]);
        Column::numbers(format!("x{j}"), Vec::from_iter(values))
    };
    let table = [column(0), column(1), Column::text("kind", ["a", "b", "c"].repeat(50))];
    let model =
        Network::builder().fit(&table, &Vec::from_iter((0..150).map(|i| y[i / 3]))).unwrap();
    // The noise of 0.1 is the same in all three, so only a new point shows it.
    assert!(reported_rmse(&model) > 0.08, "{}", model.report());
}

#[test]
fn the_levels_of_an_experiment_are_no_groups() {
    // Each of twelve shapes is run at 32 settings of five switches.
    let shapes = cube(12, 2, 1);
    let x = Matrix::from_fn(384, 7, |i, j| match j {
        0 | 1 => shapes[(i / 32, j)],
        _ => ((i >> (j - 2)) & 1) as f64,
    });
    let model = Network::builder().budget(1.0).fit(&x, &waves(&x, 0.05)).unwrap();
    assert_eq!(model.report().cross_validated.as_ref().unwrap().groups, None);
}

#[test]
fn named_groups_give_the_error_on_a_new_group_and_intervals_that_hold_for_it() {
    // A subject shows only in a feature that means nothing else.
    let draw = |subjects: usize, seed: u64| {
        let (marks, mut random) = (cube(subjects, 1, seed), Random::new(seed + 10));
        let offsets = Vec::from_iter((0..subjects).map(|_| 0.5 * random.normal()));
        let x = Matrix::from_fn(8 * subjects, 3, |i, j| match j {
            2 => marks[(i / 8, 0)],
            _ => random.uniform(),
        });
        let y = Vec::from_iter(waves(&x, 0.02).iter().enumerate().map(|(i, y)| y + offsets[i / 8]));
        (x, y)
    };
    let ((x, y), (new, actual)) = (draw(40, 1), draw(400, 2));
    let subjects = Column::text("subject", (0..320).map(|row| format!("s{}", row / 8)));
    let dataset = Dataset::regression(&x, &y).groups(&subjects);
    let model = Network::builder().uncertainty(true).fit_dataset(&dataset).unwrap();
    assert_close(&[reported_rmse(&model) / rmse_at(&model, &new, &actual)], &[1.0], 0.25);
    let [lower, upper] = model.interval(&new, 0.9).unwrap();
    let held = (0..3200).filter(|&i| (lower[(i, 0)]..upper[(i, 0)]).contains(&actual[i])).count();
    assert_close(&[held as f64 / 3200.0], &[0.9], 0.1);

    let one = Column::text("subject", ["s"; 320]);
    let error =
        Network::builder().fit_dataset(&Dataset::regression(&x, &y).groups(&one)).unwrap_err();
    assert!(error.to_string().contains("all rows are in one"), "{error}");
}

#[test]
fn a_category_of_one_row_does_not_blow_up_the_error() {
    let x = cube(120, 2, 5);
    let kinds = (0..120).map(|row| if row == 7 { "rare" } else { ["u", "v"][row % 2] });
    let table = [
        Column::numbers("a", x.column(0)),
        Column::numbers("b", x.column(1)),
        Column::text("kind", kinds),
    ];
    for builder in [with(Network::builder(), "tail", "linear"), kernel("thin-plate")] {
        let model = builder.fit(&table, &waves(&x, 0.2)).unwrap();
        assert_close(&[reported_rmse(&model)], &[0.2], 0.06);
        let worst = &model.largest_residuals()[0];
        assert!((worst.actual - worst.predicted).abs() < 1.0, "{}", model.report());
    }
}

#[test]
fn the_row_with_a_slip_heads_the_largest_residuals() {
    let x = cube(100, 2, 1);
    let mut y = waves(&x, 0.01);
    let truth = y[41];
    y[41] += 0.5;
    let model = Network::builder().fit(&x, &y).unwrap();
    let worst = &model.largest_residuals()[0];
    assert_eq!((worst.row, worst.actual), (41, y[41]));
    assert_close(&[worst.predicted], &[truth], 0.1);
    assert!(worst.to_string().starts_with("row 42: "));
}

#[test]
fn a_slip_is_found_among_more_rows_than_the_error_is_measured_on() {
    for (rows, builder) in [
        (12_000, Network::builder().centers(KMeans::new(30))),
        (2700, Network::builder().centers(Centers::all())),
    ] {
        let x = cube(rows, 2, 2);
        let mut y = waves(&x, 0.05);
        let slipped = [100, 1100, 2100];
        slipped.iter().zip([0.9, 0.7, 0.5]).for_each(|(&row, slip)| y[row] += slip);
        let model = builder.width(Width::sigma(0.3)).budget(0.2).fit(&x, &y).unwrap();
        assert_eq!(Vec::from_iter(model.largest_residuals()[..3].iter().map(|it| it.row)), slipped);
    }
}
