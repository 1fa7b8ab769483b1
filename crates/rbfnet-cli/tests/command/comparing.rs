//! `rbfnet compare` and `rbfnet kernel`

use serde_json::json;

use crate::shell::Shell;

#[test]
fn the_stability_demo_names_every_line_and_marks_truncated_solves() {
    let shell = Shell::new();
    assert!(shell.ok("demo stability --plot picture.svg").contains("* A truncated solve"));
    // The entries name their backends only in a build with several.
    let picture = shell.read("picture.svg").replace("faer, ", "");
    for entry in [
        "the true fit",
        "inverse, double",
        "qr, double",
        "qr, extended",
        "qr, stable",
        "truncated solve",
    ] {
        assert!(picture.contains(entry), "{entry}");
    }
}

#[test]
fn one_problem_has_digits_and_draws_both_curves() {
    let shell = Shell::new();
    let results = shell.json(
        "compare sine.csv --centers grid:40 --sigma 0.0769230769 --tail none --plot picture.svg",
    );
    let picture = shell.read("picture.svg");
    assert!(
        ["Worst: inverse", "Best: ", "double cutoff"].iter().all(|words| picture.contains(words))
    );
    let solved = results["results"].as_array().unwrap().iter().filter(|trial| trial["ok"] == true);
    assert!(solved.clone().count() >= 3);
    assert!(
        solved
            .into_iter()
            .all(|trial| trial["digits"].is_f64() && trial["backward_error"].is_f64())
    );
}

#[test]
fn a_sweep_is_one_table_that_explains_each_refusal_once() {
    let shell = Shell::new();
    let table = shell.ok("compare sine.csv --centers grid:20 --sweep --backend faer -o sweep.csv");
    assert!(table.matches("failed").count() > 2);
    for once in ["seconds", "cannot be solved", "Epsilon is per unit of the data"] {
        assert_eq!(table.matches(once).count(), 1, "{table}");
    }
    let csv = shell.read("sweep.csv");
    assert!(csv.starts_with("solver,backend,precision,epsilon,"));
    assert_eq!(csv.lines().count(), 1 + 13 * 5);
    let table = shell.ok("compare iris.csv --target 1 --features 2,3 --centers 5");
    assert!(table.contains("per standard deviation: --scale standard and --epsilon"), "{table}");
}

#[test]
fn test_rows_are_read_as_the_training_rows_were() {
    let shell = Shell::new();
    shell.write("a.csv", "kind,x,y\n1,0,0\n1,1,1\nb,0,5\nb,1,6\n");
    shell.write("b.csv", "y;other;x;kind\n1,25;9;1;1\n;9;0;1\n0;9;0;1\n");
    let line =
        "compare a.csv --categorical kind --centers all --epsilon 1 --precision extended --test";
    let trial = &shell.json(&format!("{line} b.csv"))["results"][2];
    assert!((trial["test_max"].as_f64().unwrap() - 0.25).abs() < 1e-15);
    assert!((trial["test_rmse"].as_f64().unwrap() - 0.25 / 2_f64.sqrt()).abs() < 1e-15);
    shell.fails(&format!("{line} iris.csv"), 1, "cannot take test rows");
}

#[test]
fn bad_options_of_a_comparison_are_named() {
    let shell = Shell::new();
    for (options, cause) in [
        ("--precision quad", "the choices are double, single, extended"),
        ("--sweep --range 1:2", "as in 8:0.5:17"),
        ("--sweep --range 0:2:5", "above 0"),
        ("--over ridge", "--sweep"),
        ("--linear --sweep", "no width to sweep"),
        ("--test iris.csv -o iris.csv", "also an input"),
        ("-o table.png", "written as CSV"),
    ] {
        shell.fails(&format!("compare sine.csv {options}"), 2, cause);
    }
}

#[test]
fn a_kernel_is_checked_and_its_dimensions_are_found() {
    let shell = Shell::new();
    let found = shell.json("kernel formula:max(0,1-s) cubic --plot picture.svg");
    let [triangle, cubic] = [0, 1].map(|place| &found["kernels"][place]);
    assert_eq!(triangle["seen"], json!([{"definiteness": "positive", "highest_dimension": 1}]));
    assert_eq!(cubic["seen"], json!([{"definiteness": "conditional=1", "highest_dimension": 16}]));
    assert!(cubic["ok"] == true && cubic["scale_free"] == true);
    assert!(shell.read("picture.svg").contains("max(0,1-s)"));

    let (status, findings, _) = shell.run("kernel formula:exp(-s^4);positive");
    assert!(status == Some(1) && findings.contains("Positive is claimed, but"), "{findings}");
    shell.fails("kernel formula:exp(-x)", 2, "at character 6");
    shell.fails("fit sine.csv --kernel formula:exp(-s^4);positive", 1, "is false");
}
