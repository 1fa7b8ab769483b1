//! Tables whose right model has a trend, a spline, a gap, a bound or a kernel for each target.

use serde_json::json;

use crate::cases::{column, fit, fit_case, predicted, rmse};
use crate::shell::Shell;

fn rmse_of_first_target(shell: &Shell) -> f64 {
    shell.json("evaluate model.json query.csv")["per_target"][0]["rmse"].as_f64().unwrap()
}

#[test]
fn a_trend_goes_on_beyond_the_rows() {
    for case in ["plain_trend", "trend_under_waves"] {
        let error = rmse(&fit_case(case, "").0);
        assert!(error < 1.5, "{case}: {error}");
    }
}

#[test]
fn four_landmarks_give_their_affine_map() {
    assert!(rmse(&fit_case("few_landmarks", "--target east,north").0) < 1e-3);
}

#[test]
fn a_gap_may_mean_that_there_is_no_such_thing() {
    assert!(rmse(&fit_case("absent_category", "").0) < 3.0);
    let (shell, report) = fit_case("absent_number", "");
    assert!(rmse(&shell) < 2.5);
    assert_eq!(report["components"][0]["gaps"], json!(["garage_built"]));
}

#[test]
fn an_exact_target_is_not_smoothed_like_the_noisy_one_beside_it() {
    assert!(rmse_of_first_target(&fit_case("unlike_targets", "--target a,b").0) < 0.005);
}

#[test]
fn a_target_keeps_the_rows_that_lack_another() {
    let (shell, report) = fit_case("partial_targets", "--target charge,energy");
    assert!(rmse_of_first_target(&shell) < 0.04);
    assert_eq!(report["rows"], 120);
    for job in ["evaluate model.json data.csv", "explain model.json data.csv --plot e.svg"] {
        assert_eq!(shell.json(job)["rows"], 120, "{job}");
    }
    shell.ok("plot model.json data.csv --kind errors -o errors.svg");
    assert!(!shell.read("errors.svg").contains("NaN") && !shell.read("e.svg").contains("NaN"));
}

#[test]
fn the_axes_turn_to_follow_slanted_layers() {
    assert!(rmse(&fit_case("slanted_layers", "").0) < 0.13);
}

#[test]
fn a_signed_distance_keeps_its_sign_far_from_the_outline() {
    let (shell, _) = fit_case("signed_distance", "");
    let actual = column(&shell.read("query.csv"), 2);
    let wrong = predicted(&shell, "", 0).iter().zip(&actual).filter(|(a, b)| *a * *b < 0.0).count();
    assert!(50 * wrong < actual.len(), "{wrong}");
}

#[test]
fn a_mesh_moves_no_more_than_twice_as_far_as_the_body_in_it() {
    let (shell, _) = fit_case("mesh_motion", "--target dx,dy");
    let farthest =
        |x: Vec<f64>, y: Vec<f64>| x.iter().zip(y).map(|(x, y)| x.hypot(y)).fold(0.0, f64::max);
    let body = farthest(column(&shell.read("data.csv"), 2), column(&shell.read("data.csv"), 3));
    assert!(farthest(predicted(&shell, "", 0), predicted(&shell, "", 1)) < 2.0 * body);
}

#[test]
fn one_outage_leaves_a_curve_smooth() {
    assert!(rmse(&fit_case("outage", "").0) < 0.003);
}

#[test]
fn a_surface_lies_between_its_few_curves() {
    let (shell, _) = fit_case("few_curves", "");
    let [a, b, z] = [0, 1, 2].map(|place| column(&shell.read("data.csv"), place));
    let on_curve = |curve: f64, at: f64| {
        let mut rows = Vec::from_iter((0..a.len()).filter(|&row| b[row] == curve));
        rows.sort_by(|&i, &j| a[i].total_cmp(&a[j]));
        let &[i, j] = rows.windows(2).find(|pair| a[pair[1]] >= at).unwrap() else { panic!() };
        z[i] + (z[j] - z[i]) * (at - a[i]) / (a[j] - a[i])
    };
    for (at, got) in column(&shell.read("query.csv"), 0).into_iter().zip(predicted(&shell, "", 0)) {
        // The parabola in `log2(b)` through the three nearest curves, at the queries' `b`.
        let ([below, middle, above], t) =
            ([0.5, 1.0, 2.0].map(|it| on_curve(it, at)), 1.2_f64.log2());
        let parabola =
            middle + t * (above - below) / 2.0 + t * t * (above + below - 2.0 * middle) / 2.0;
        assert!((got - parabola).abs() < 0.005, "{got} at {at}");
    }
}

#[test]
fn a_fraction_that_piles_up_at_its_ends_stays_between_them() {
    let (shell, _) = fit_case("overshoot", "--uncertainty");
    for place in 0..3 {
        let shares = predicted(&shell, "--interval 0.9", place);
        assert!(shares.iter().all(|share| (0.0..=1.0).contains(share)));
    }
}

#[test]
fn named_bounds_hold_and_none_lifts_those_that_were_found() {
    let ends = |options: &str| {
        let (shell, report) = fit_case("overshoot", &format!("--transform none {options}"));
        let values = predicted(&shell, "", 0).into_iter();
        (values.fold([f64::MAX, f64::MIN], |[a, b], it| [a.min(it), b.max(it)]), report)
    };
    let ([least, greatest], report) = ends("--bounds none");
    assert!(least < 0.0 && greatest > 1.0 && report["bounds"] == json!([[null, null]]));
    let ([least, greatest], report) = ends("--kernel gaussian --bounds 0:");
    assert!(least == 0.0 && greatest > 1.0 && report["bounds"] == json!([[0.0, null]]));
    Shell::new().fails("fit sine.csv --bounds 2:1", 2, "bounds");
}

#[test]
fn quiet_rows_are_not_lifted_by_the_noise_of_large_ones_under_the_log() {
    let (shell, _) = fit_case("log_factor", "--transform log");
    let actual = column(&shell.read("query.csv"), 2);
    let ratios =
        predicted(&shell, "", 0).into_iter().zip(&actual).map(|(got, actual)| got / actual);
    assert!((ratios.sum::<f64>() / actual.len() as f64 - 1.0).abs() < 0.15);
}

#[test]
fn a_term_that_the_sites_barely_determine_is_dropped() {
    let (shell, report) = fit_case("nearly_flat", "--kernel thin-plate --centers all --ridge 0");
    assert!((predicted(&shell, "", 0)[0] - 1.497).abs() < 0.005);
    assert_eq!(report["warning_codes"], json!(["dropped-terms"]));
}

#[test]
fn an_angle_has_a_trend_only_under_a_named_tail() {
    let drift = |tail: &str| {
        let options = format!("--periodic angle=360 --kernel thin-plate {tail}");
        let turns =
            fit("angle", "angle", &options).0.ok("predict model.json --grid angle=0:720:720");
        (column(&turns, 1)[1] - column(&turns, 1)[0]).abs()
    };
    assert!(drift("") < 1e-9 && drift("--tail linear") > 0.01);
}
