//! Designs, Sobol's indices, optima and next runs, against closed forms.

use std::collections::BTreeSet;
use std::f64::consts::PI;

use proptest::prelude::*;
use rbfnet::optimize::{Minimizer, Optimizer, Points, Sensitivity, Space};
use rbfnet::{Column, Dataset, Matrix, Monitor, Network};

use crate::fixtures::seeded;

fn square() -> Space {
    Space::default().range("a", 0.0..=1.0).range("b", 0.0..=1.0)
}

type Target = (&'static str, fn(&[f64]) -> f64);

fn fitted(design: &Points, targets: &[Target]) -> Network {
    let column = |(name, function): &Target| {
        Column::numbers(*name, Vec::from_iter(design.values().iter_rows().map(function)))
    };
    let targets = Vec::from_iter(targets.iter().map(column));
    Network::builder().uncertainty(true).fit(&design.columns(), &targets).unwrap()
}

fn least_distance(first: &Matrix, second: &Matrix) -> f64 {
    let pairs = first.iter_rows().flat_map(|a| second.iter_rows().map(move |b| (a, b)));
    let distances =
        pairs.filter(|(a, b)| !std::ptr::eq(*a, *b)).map(|(a, b)| (a[0] - b[0]).hypot(a[1] - b[1]));
    distances.fold(f64::INFINITY, f64::min)
}

fn message<T: std::fmt::Debug>(result: rbfnet::Result<T>) -> String {
    result.unwrap_err().to_string()
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_design_has_a_run_in_each_stratum_and_each_level_equally_often(sixes in 1..8_usize, seed: u64) {
        let count = 6 * sixes;
        let space = square().steps("n", 0.1..=0.3, 0.1).categories("kind", ["u", "v"]);
        let design = space.sample(count, seed).unwrap();
        for j in 0..2 {
            let strata = design.values().column(j).into_iter().map(|x| ((x * count as f64) as usize).min(count - 1));
            prop_assert_eq!(BTreeSet::from_iter(strata).len(), count);
        }
        for level in [0.1, 0.2, 0.3] {
            prop_assert_eq!(design.values().column(2).iter().filter(|&&n| n == level).count(), count / 3);
        }
        prop_assert_eq!(design.categories(3).unwrap().iter().filter(|&&it| it == "v").count(), count / 2);
    }

    #[test]
    fn a_design_keeps_its_runs_apart(count in 10..60_usize, seed: u64) {
        // A grid's spacing is about `1 / sqrt(count)`, and the nearest of random points are about `1 / count` apart.
        let design = square().sample(count, seed).unwrap();
        prop_assert!(least_distance(design.values(), design.values()) > 0.6 / (count as f64).sqrt());

        let few = Space::default().steps("a", 1.0..=8.0, 1.0).steps("b", 1.0..=8.0, 1.0).sample(count, seed).unwrap();
        prop_assert!(least_distance(few.values(), few.values()) >= 1.0);
    }
}

#[test]
fn the_indices_of_ishigamis_function_are_those_of_its_closed_form() {
    let space =
        ["a", "b", "c"].iter().fold(Space::default(), |space, name| space.range(name, -PI..=PI));
    let ishigami = |x: &[f64]| x[0].sin() * (1.0 + 0.1 * x[2].powi(4)) + 7.0 * x[1].sin().powi(2);
    let model = fitted(&space.sample(300, 0).unwrap(), &[("y", ishigami)]);
    let found = Sensitivity::of(&model, &Space::default()).unwrap();

    let (a, b, both) =
        ((1.0 + PI.powi(4) / 50.0).powi(2) / 2.0, 49.0 / 8.0, 0.08 * PI.powi(8) / 225.0);
    for (index, [first, total]) in found.indices.iter().zip([[a, a + both], [b, b], [0.0, both]]) {
        let variance = a + b + both;
        assert!((index.first - first / variance).abs() < 0.015, "{index:?}");
        assert!((index.total - total / variance).abs() < 0.015, "{index:?}");
    }
}

#[test]
fn a_category_is_one_feature_and_a_fixed_feature_explains_nothing() {
    let space = square().categories("kind", ["u", "v"]);
    let model = fitted(&space.sample(30, 0).unwrap(), &[("y", |x| 1e6 + x[0] + x[1] + x[2])]);
    let found = Sensitivity::of(&model, &Space::default().range("b", 0.5..=0.5)).unwrap();
    // The variances are 1/12, 0 and 1/4.
    for (index, share) in found.indices.iter().zip([0.25, 0.0, 0.75]) {
        assert!((index.first - share).abs() + (index.total - share).abs() < 0.01, "{index:?}");
    }
    let wide = Sensitivity::of(&model, &Space::default().range("a", 0.0..=10.0)).unwrap();
    assert!(found.far_share == 0.0 && wide.far_share > 0.7);
}

#[test]
fn the_optimum_lies_on_its_constraint_and_impossible_ones_are_errors() {
    let targets: [Target; 2] =
        [("sum", |x| x[0] + 2.0 * x[1]), ("circle", |x| x[0] * x[0] + x[1] * x[1])];
    let model = fitted(&square().sample(25, 0).unwrap(), &targets);
    let highest = Optimizer::maximize(&model, "sum");
    let optimum = highest.clone().at_most("circle", 0.8).optimum().unwrap();
    let point = optimum.point.values().row(0);
    assert!((point[0] - 0.4).hypot(point[1] - 0.8) < 1e-3, "{optimum:?}");
    assert!(optimum.predictions[1] <= 0.8 && !optimum.is_far && optimum.at_ends.is_empty());

    let beyond = highest.clone().within(Space::default().range("a", 0.0..=5.0)).optimum().unwrap();
    assert!(beyond.is_far && beyond.at_ends == ["a", "b"]);
    assert!(beyond.std.unwrap()[1] > 10.0 * optimum.std.unwrap()[1]);

    let impossible = highest.clone().at_least("circle", 3.0);
    assert!(message(impossible.optimum()).contains("nowhere in the box; at best, \"circle\" is"));
    assert!(message(impossible.next_runs(1)).contains("should be at least 3"));
    assert!(message(impossible.at_most("circle", 1.0).optimum()).contains("leaves no room"));
    let within = |space: Space| message(highest.clone().within(space).optimum());
    assert!(within(Space::default().range("a", 1.0..=0.0)).contains("\"a\" is empty"));
    assert!(within(Space::default().range("c", 0.0..=1.0)).contains("no feature \"c\""));
    assert!(within(Space::default().categories("a", ["u"])).contains("needs a range"));
}

#[test]
fn the_optimum_keeps_to_counts_and_categories_but_not_to_the_nodes_of_a_grid() {
    let space = Space::default()
        .range("a", 0.0..=1.0)
        .steps("n", 1.0..=9.0, 1.0)
        .categories("kind", ["u", "v", "w"]);
    let cost = |x: &[f64]| {
        (x[0] - 0.1 * x[1]).powi(2) + 0.05 * (x[1] - 4.3).powi(2) + 0.2 * (x[2] - 1.0).abs()
    };
    let model = fitted(&space.sample(60, 0).unwrap(), &[("y", cost)]);
    let best = Optimizer::minimize(&model, "y").optimum().unwrap().point;
    assert!((best.values()[(0, 0)] - 0.4).abs() < 0.02, "{best:?}");
    assert_eq!((best.values()[(0, 1)], best.categories(2).unwrap()), (4.0, vec!["v"]));

    let grid = Space::default().steps("a", -2.0..=2.0, 1.0).steps("b", -2.0..=2.0, 1.0);
    let model =
        fitted(&grid.sample(25, 0).unwrap(), &[("y", |x| (x[0] - 0.4).powi(2) + x[1] * x[1])]);
    let optimizer = Optimizer::minimize(&model, "y");
    assert!((optimizer.optimum().unwrap().point.values()[(0, 0)] - 0.4).abs() < 0.02);
    assert!(
        message(optimizer.within(grid).next_runs(1)).contains("only 0 of the box's points are new")
    );
}

#[test]
fn a_batch_is_of_different_new_runs_and_keeps_away_from_a_failed_one() {
    let design = square().sample(12, 0).unwrap().values().clone();
    let bowl = |x: &[f64]| (x[0] - 0.6).powi(2) + (x[1] - 0.3).powi(2);
    let batch = |rows: &Matrix| {
        let failed = Vec::from_iter((0..rows.rows()).map(|row| row >= design.rows()));
        let weights = Vec::from_iter(failed.iter().map(|&failed| f64::from(!failed)));
        let targets = Vec::from_iter(rows.iter_rows().map(bowl));
        let dataset = Dataset::regression(rows, &targets).weights(&weights).failed(&failed);
        let stored = Network::builder().uncertainty(true).fit_dataset(&dataset).unwrap().to_json();
        let model = Network::from_json(&stored).unwrap();
        Optimizer::minimize(&model, "y").next_runs(5).unwrap().values().clone()
    };
    let first = batch(&design);
    assert!(bowl(first.row(0)) < 1e-3, "{first:?}");
    assert!(least_distance(&first, &first) > 0.019 && least_distance(&first, &design) > 1e-4);

    let failure = Matrix::from_rows(&[first.row(0)]).unwrap();
    let second =
        batch(&Matrix::from_rows(&[design.to_rows(), failure.to_rows()].concat()).unwrap());
    assert!(least_distance(&second, &failure) > 0.03, "{second:?}");
}

#[test]
fn the_loop_finds_the_minima_of_branin_and_forrester() {
    let branin = |x: &[f64]| {
        let valley = x[1] - 5.1 * (x[0] / (2.0 * PI)).powi(2) + 5.0 * x[0] / PI - 6.0;
        valley * valley + 10.0 * (1.0 - 1.0 / (8.0 * PI)) * x[0].cos() + 10.0
    };
    let found = rbfnet::minimize(branin, &[[-5.0, 10.0], [0.0, 15.0]], 30).unwrap();
    assert!(found.runs.len() == 30 && found.best.unwrap().value < 5.0 / (4.0 * PI) + 1e-3);

    let forrester = |x: &[f64]| (6.0 * x[0] - 2.0).powi(2) * (12.0 * x[0] - 4.0).sin();
    assert!(rbfnet::minimize(forrester, &[[0.0, 1.0]], 16).unwrap().best.unwrap().value < -6.02);
}

#[test]
fn the_loop_never_repeats_a_run_and_finds_a_small_region_that_does_not_fail() {
    let slope = rbfnet::minimize(|x| x[0] + x[1], &[[0.0, 1.0]; 2], 25).unwrap();
    let points =
        Matrix::from_rows(&Vec::from_iter(slope.runs.iter().map(|run| &run.point))).unwrap();
    assert!(least_distance(&points, &points) > 1e-7);

    let island = |x: &[f64]| {
        Some((x[0] - 0.7).hypot(x[1] - 0.3)).filter(|&it| it < 0.2).map_or(f64::NAN, |it| it * it)
    };
    assert!(rbfnet::minimize(island, &[[0.0, 1.0]; 2], 45).unwrap().best.unwrap().value < 1e-4);
}

#[test]
fn the_loop_takes_categories_and_gives_the_same_runs_on_any_threads() {
    let runs_on = |threads: usize| {
        let space = Space::default().range("a", 0.0..=1.0).categories("kind", ["u", "v", "w"]);
        let function =
            |x: &[f64]| Ok::<_, String>(vec![(x[0] - 0.2 * x[1]).powi(2) - 0.1 * x[1], 0.5 - x[0]]);
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| Minimizer::new(space, 20, 3).unwrap().run(function))
    };
    let found = runs_on(1);
    assert_eq!(found, runs_on(3));
    let best = found.best.unwrap();
    assert!(best.point[1] == 2.0 && (0.5..0.501).contains(&best.point[0]), "{best:?}");
}

#[test]
fn an_error_or_a_cancellation_leaves_the_runs_so_far() {
    for (is_cancelled, runs, cause) in [(false, 7, "no license"), (true, 8, "cancelled")] {
        let (monitor, mut calls) = (Monitor::default(), 0);
        let found = Minimizer::new(square(), 20, 0).unwrap().monitor(monitor.clone()).run(|x| {
            calls += 1;
            match calls {
                8 if is_cancelled => monitor.cancel(),
                8 => return Err("no license"),
                _ => {}
            }
            Ok(vec![x[0]])
        });
        assert_eq!((found.runs.len(), found.stopped.as_deref()), (runs, Some(cause)));
    }
}
