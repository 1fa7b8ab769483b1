//! Tables on which a fit must find the remedy unasked.

use serde_json::{Value, json};

use crate::cases::{column, fit, predicted, reported, rmse};

fn weighed_down(report: &Value) -> Vec<u64> {
    let rows = report["weighed_down"].as_array().unwrap().iter();
    let mut rows = Vec::from_iter(rows.map(|row| row.as_u64().unwrap()));
    rows.sort_unstable();
    rows
}

#[test]
fn wild_targets_are_weighed_down_and_listed() {
    // The clean table has 0.11.
    for (case, rows) in [("one_wild_target", vec![5]), ("slipped_decimals", vec![5, 6, 7, 8, 9])] {
        let (shell, report) = fit(case, "one_wild_target_query", "");
        assert!(rmse(&shell) < 1.5 * 0.11, "{case}");
        assert_eq!(weighed_down(&report), rows);
        assert!(reported(&report) < 1.5 * 0.11, "{case}");
    }
    let (shell, report) = fit("one_wild_target", "one_wild_target_query", "--loss squared");
    assert!(rmse(&shell) > 1.0 && weighed_down(&report).is_empty());
}

#[test]
fn a_fill_value_of_any_size_leaves_no_trace() {
    let (shell, _) = fit("fill_value", "fill_value_query", "");
    let predicted = predicted(&shell, "", 0);
    assert!((predicted[0] - 22.0).abs() < 0.01, "{predicted:?}");
}

#[test]
fn two_wild_targets_side_by_side_do_not_vouch_for_each_other() {
    for options in ["", "--loss huber"] {
        let (shell, report) = fit("wild_pair", "wild_pair_query", options);
        assert!(rmse(&shell) < 0.05);
        assert_eq!(weighed_down(&report), [0, 1]);
    }
}

#[test]
fn a_feature_that_spans_decades_is_warped() {
    let (shell, report) = fit("five_decades", "five_decades_query", "");
    assert!(rmse(&shell) < 0.17);
    assert_eq!(report["components"][0]["warped"][0], "a");

    let (shell, _) = fit("decades", "decades_query", "");
    let predicted = predicted(&shell, "", 0);
    for (x, predicted) in column(&shell.read("query.csv"), 0).into_iter().zip(predicted) {
        assert!((x.log10() - predicted).abs() < 0.1, "{predicted} at {x}");
    }
}

#[test]
fn a_season_is_carried_forward_unless_it_is_ruled_out() {
    let (shell, report) = fit("season", "season_query", "");
    assert!(rmse(&shell) < 1.3);
    assert_eq!(report["components"][0]["periodic"], json!(["d=1y"]));
    for options in ["--periodic none", "--search plain"] {
        let (_, report) = fit("season", "season_query", options);
        assert_eq!(report["components"][0]["periodic"], json!([]));
    }
}

#[test]
fn an_interpolant_of_a_wide_search_passes_through_its_targets() {
    for options in ["--search wide", "--transform log"] {
        let options = format!("{options} --centers all --ridge 0");
        let (shell, _) = fit("log_interpolant", "log_interpolant", &options);
        assert!(rmse(&shell) < 1e-3, "{options}: {}", rmse(&shell));
    }
}

#[test]
fn a_wave_of_four_points_a_period_is_not_taken_for_noise() {
    let (shell, report) = fit("fast_wave", "fast_wave_query", "");
    assert!(rmse(&shell) < 0.01 && reported(&report) < 0.1);
    assert_eq!(report["warning_codes"], json!([]));
}
