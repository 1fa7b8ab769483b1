//! A model of very many targets.

use serde_json::json;

use crate::shell::Shell;

/// Forty targets, of which `t27` alone is noise. The model has been fitted to them, with this report.
fn fitted(features: &str) -> (Shell, String) {
    let shell = Shell::empty();
    let row = |i: u32| {
        let [a, b, c] = [0.618, 0.755, 0.414].map(|step| (f64::from(i) * step).fract());
        let target =
            |j: u32| if j == 27 { f64::from(i * i % 11) } else { (a + f64::from(j) / 9.0).sin() };
        format!("{a},{b},{c}{}\n", String::from_iter((1..=40).map(|j| format!(",{}", target(j)))))
    };
    let names = String::from_iter((1..=40).map(|j| format!(",t{j}")));
    shell.write("data.csv", format!("a,b,c{names}\n{}", String::from_iter((0..60).map(row))));
    let options = "--target t1:t40 --centers 10 -o model.json --plot fit.svg";
    let report = shell.ok(&format!("fit data.csv --features {features} {options}"));
    (shell, report)
}

#[test]
fn reports_and_pictures_show_the_worst_targets_and_a_summary() {
    for features in ["a", "a:b", "1:3"] {
        let (shell, report) = fitted(features);
        let worst = report.split_once("5 worst of 40 targets").unwrap().1.lines().nth(2).unwrap();
        assert!(worst.starts_with("t27") && report.lines().count() < 35, "{report}");
        let picture = shell.read("fit.svg");
        assert!(picture.contains("t27") && picture.contains("The error of every target"));
    }
}

#[test]
fn an_explanation_is_of_the_whole_field() {
    let (shell, _) = fitted("a:c");
    let told = shell.ok("explain model.json data.csv --plot effects.svg");
    assert!(told.contains("mean of all 40 targets") && told.contains("\nt27"), "{told}");
    let picture = shell.read("effects.svg");
    assert!(picture.contains("mean of all") && picture.contains("t27"));
    assert_eq!(shell.json("explain model.json data.csv")["outputs"].as_array().unwrap().len(), 40);
}

#[test]
fn a_range_has_both_ends_and_runs_forward() {
    let (shell, _) = fitted("b:c");
    assert_eq!(shell.json("inspect model.json")["features"], json!(["b", "c"]));
    shell.fails("fit data.csv --target t9:t2", 2, "ends before it starts");
    shell.fails("fit data.csv --target t1:t99", 1, "no column \"t99\"");
}
