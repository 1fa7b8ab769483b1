//! Tables on which a fit could flatter itself: in its error, its intervals, or what it calls far.

use serde_json::Value;

use crate::cases::{column, fit, fit_case, predicted, reported, rmse};
use crate::shell::Shell;

fn accuracies(shell: &Shell, report: &Value) -> [f64; 2] {
    let tested = shell.json("evaluate model.json query.csv");
    [&report["cross_validated"], &tested].map(|it| it["accuracy"].as_f64().unwrap())
}

/// How many rows of `query.csv` are masked.
fn masked(shell: &Shell) -> usize {
    let written = shell.ok("predict model.json query.csv --mask --append");
    written.lines().filter(|line| line.ends_with(',')).count()
}

#[test]
fn scans_of_one_subject_are_left_out_together() {
    let (shell, report) = fit_case("scans_of_subjects", "");
    let [reported, tested] = accuracies(&shell, &report);
    assert!((reported - tested).abs() < 0.2, "{reported} for {tested}");
    let first_line = shell.ok("fit data.csv").lines().next().unwrap().to_owned();
    assert!(first_line.starts_with("new groups") && first_line.contains("100.0% on a new row"));
}

#[test]
fn a_named_group_is_no_feature_and_cannot_go_with_a_holdout() {
    let shell = Shell::new();
    let rows = (0..60).map(|i| format!("{},s{},{}\n", i, i / 5, (i / 5 * 7) % 5));
    shell.write("data.csv", format!("x,subject,y\n{}", String::from_iter(rows)));
    let report = shell.json("fit data.csv --group subject");
    assert_eq!(report["features"], serde_json::json!(["x"]));
    assert_eq!(report["cross_validated"]["groups"], "12 groups");
    shell.fails("fit data.csv --group subject --holdout 0.2", 2, "--holdout");
}

#[test]
fn the_error_between_tracks_stands_beside_that_along_them() {
    let (shell, report) = fit_case("tracks", "");
    let along = report["cross_validated"]["new_row"].as_f64().unwrap();
    assert!(along < 0.15 && (2.0 * along..reported(&report)).contains(&rmse(&shell)));
}

#[test]
fn hubers_loss_reports_the_error_of_the_given_targets() {
    let (shell, report) = fit_case("growing_noise", "--loss huber");
    assert!((reported(&report) / rmse(&shell) - 1.0).abs() < 0.2);
}

#[test]
fn centers_that_move_on_few_rows_do_no_harm() {
    let [(moved, report), (fixed, _)] =
        ["--centers learn:8", "--centers 8"].map(|options| fit_case("few_rows", options));
    assert!(rmse(&moved) <= 1.01 * rmse(&fixed) && rmse(&moved) < 1.5 * reported(&report));
}

#[test]
fn the_intervals_of_a_cheap_sensor_are_wider() {
    let (shell, _) = fit_case("uneven_noise", "--uncertainty");
    let query = shell.read("query.csv");
    let [lower, upper] = [1, 2].map(|place| predicted(&shell, "--interval 0.9", place));
    let rows = query.lines().skip(1).zip(column(&query, 2)).enumerate();
    let cheap = rows.filter(|(_, (line, _))| line.contains("cheap"));
    let outside = Vec::from_iter(cheap.map(|(i, (_, y))| y < lower[i] || y > upper[i]));
    assert!(4 * outside.iter().filter(|&&it| it).count() < outside.len());
}

#[test]
fn the_intervals_of_a_blend_hold() {
    let (shell, report) = fit_case("growing_noise", "--loss huber --uncertainty");
    assert!(report["components"].as_array().unwrap().len() > 1);
    let coverage = shell.json("evaluate model.json query.csv")["coverage"].as_f64().unwrap();
    assert!((coverage - 0.9).abs() < 0.06, "{coverage}");
}

#[test]
fn no_interval_of_a_count_reaches_below_zero() {
    let (shell, _) = fit_case("negative_bounds", "--uncertainty");
    assert!(predicted(&shell, "--interval 0.9", 1).iter().all(|&lower| lower >= 0.0));
}

#[test]
fn far_is_judged_in_the_geometry_of_the_data() {
    let (shell, _) = fit_case("gap", "--warp quantile");
    assert_eq!(masked(&shell), shell.read("query.csv").lines().count() - 1);
    assert_eq!(masked(&fit_case("two_years", "--periodic d=1y").0), 0);
}

#[test]
fn fits_with_different_options_are_tested_on_the_same_rows() {
    let options = ["", "--centers 10", "--transform log", "--centers all --kernel cubic"];
    let baselines = options.map(|options| {
        fit("log_factor", "log_factor", options).1["cross_validated"]["baseline"].as_f64().unwrap()
    });
    assert!(baselines.iter().all(|it| (it / baselines[0] - 1.0).abs() < 1e-12), "{baselines:?}");
}
