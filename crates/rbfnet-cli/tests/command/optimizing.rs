//! `sample`, `explain --sobol` and `optimize`.

use crate::shell::Shell;

/// A design with the results of `y = (a - 0.3)² + n / 10`, which is lower by 1 for `kind` v. The last run failed.
fn with_runs() -> Shell {
    let shell = Shell::empty();
    let design = shell.ok("sample --box a=-1:1,n=2:5:1,kind=u/v --count 32");
    let mut runs = String::from("a,n,kind,y\n");
    for line in design.lines().skip(1) {
        let cells = Vec::from_iter(line.split(','));
        let (a, n): (f64, u8) = (cells[0].parse().unwrap(), cells[1].parse().unwrap());
        runs += &format!(
            "{line},{}\n",
            (a - 0.3).powi(2) + f64::from(n) / 10.0 - f64::from(cells[2] == "v")
        );
    }
    shell.write("runs.csv", runs + "0.3,2,v,\n");
    shell.ok("fit runs.csv --uncertainty -o model.json");
    shell
}

#[test]
fn the_best_point_has_its_predictions_and_a_failed_run_is_not_proposed_again() {
    let shell = with_runs();
    let written = shell.ok("optimize model.json --minimize Y --plot progress.svg");
    let (header, row) = written.trim().split_once('\n').unwrap();
    let cells = Vec::from_iter(row.split(','));
    assert_eq!((header, &cells[1..3]), ("a,n,kind,y,function_std(y)", &["2", "v"][..]));
    assert!((cells[3].parse::<f64>().unwrap() + 0.8).abs() < 0.01, "{written}");
    assert!(shell.read("progress.svg").contains("failed, so no value"));
    assert!(shell.ok("optimize model.json --maximize y --box a=0.5,KIND=v").contains("\n0.5,5,v,"));
    shell.remarks("optimize model.json --maximize y --box a=-9:1", "far from the training rows");

    let next = shell.ok("optimize model.json --minimize y --next 4");
    assert!(next.starts_with("a,n,kind\n") && next.lines().count() == 5, "{next}");
    for a in next.lines().filter_map(|line| line.strip_suffix(",2,v")) {
        assert!((a.parse::<f64>().unwrap() - 0.3).abs() > 0.03, "{next}");
    }
}

#[test]
fn the_indices_need_no_table() {
    let shell = with_runs();
    // With `a` fixed, the variances are 1/80 and 1/4.
    let indices = &shell.json("explain model.json --sobol --box a=0 --plot indices.svg")["sobol"];
    assert_eq!(indices[2]["feature"], "kind");
    assert!((indices[2]["total"].as_f64().unwrap() - 20.0 / 21.0).abs() < 0.01, "{indices}");
    assert!(shell.read("indices.svg").contains("The variance of y"));
    shell.fails("explain model.json --sobol --box a=0,n=2,kind=u", 1, "constant");
}

#[test]
fn a_request_that_cannot_be_met_names_its_cause() {
    let shell = Shell::new();
    shell.fails("sample --box a=2:1 --count 5", 2, "\"a\" is empty");
    shell.fails("sample --box a=0:x --count 5", 2, "not of the form");
    shell.fails("sample --box a=0:1,a=0:2 --count 5", 2, "given twice");
    shell.fails("sample --box a=0:1:1 --count 5", 2, "only 2 different points");
    shell.fails("sample --box a=0:1 --count 99999999999", 2, "from 1 to 65536");
    shell.ok("fit sine.csv --centers 10 -o sine.json");
    shell.remarks("optimize sine.json --minimize y", "RMSE of 0.0");
    shell.fails("optimize sine.json --minimize y --next 2", 1, "--uncertainty");
    shell.fails("optimize sine.json --minimize y --subject-to y>=2", 1, "nowhere in the box");
    shell.fails("optimize sine.json --minimize y --subject-to y=2", 2, "TARGET<=VALUE");
    shell.fails("optimize sine.json --minimize x", 1, "no target \"x\"");
    shell.ok("fit iris.csv --centers 10 -o iris.json");
    shell.fails("optimize iris.json --minimize Species", 1, "model of classes");
}
