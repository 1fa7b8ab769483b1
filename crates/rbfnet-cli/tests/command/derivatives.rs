//! Hessians in the output, and gradients in the input.

use crate::shell::Shell;

/// `p = a² b` and `q = a + b` on a grid, with some of their derivatives.
fn runs() -> Shell {
    let row = |i: u8| {
        let (a, b) = (f64::from(i / 3), f64::from(i % 3));
        let by_b = if i == 4 { String::new() } else { (a * a).to_string() };
        format!("{a},{b},{},{},{},{by_b},1\n", a * a * b, a + b, 2.0 * a * b)
    };
    let shell = Shell::empty();
    shell.write(
        "runs.csv",
        format!("a,b,p,q,d(p)/d(a),d(p)/d(B),d(q)/d(b)\n{}", String::from_iter((0..9).map(row))),
    );
    shell
}

#[test]
fn the_derivatives_name_the_targets_and_are_no_features() {
    let shell = runs();
    let report = shell.json("fit runs.csv --gradients");
    assert_eq!(
        report["targets"].to_string() + &report["features"].to_string(),
        r#"["p","q"]["a","b"]"#
    );
    let report = shell.json("fit runs.csv --gradients --target p");
    assert_eq!(report["features"].to_string(), r#"["a","b"]"#);
    assert_eq!(report["components"][0]["derivatives"], 17);
    assert!(
        shell
            .ok("fit runs.csv --gradients --target p --holdout 0.2")
            .contains(" derivatives, with a ridge of")
    );
    assert!(
        shell.json("cv runs.csv --gradients --target p --folds 9")["rmse"].as_f64().unwrap() < 0.1
    );
    shell.remarks("fit runs.csv --target p", "to fit to derivatives, use --gradients");
}

#[test]
fn the_hessian_has_a_column_for_each_pair_in_order() {
    let shell = runs();
    shell.ok(
        "fit runs.csv --gradients --target p --kernel cubic --tail cubic --ridge 0 -o model.json",
    );
    shell.write("new.csv", "a,b\n0.5,1.5\n");
    let written = shell.ok("predict model.json new.csv --hessian");
    let (names, numbers) = written.trim().split_once('\n').unwrap();
    assert_eq!(names, "p,d2(p)/d(a)d(a),d2(p)/d(a)d(b),d2(p)/d(b)d(b)");
    for (got, expected) in numbers.split(',').zip([0.375, 3.0, 1.0, 0.0]) {
        assert!((got.parse::<f64>().unwrap() - expected).abs() < 1e-9, "{numbers}");
    }
}

#[test]
fn derivatives_that_cannot_be_used_are_refused() {
    let shell = runs();
    shell.fails("fit runs.csv --gradients --target q --features a", 1, r#"such as "d(q)/d(a)""#);
    shell.fails("compare runs.csv --gradients --target p --centers 3", 1, "no comparison");
    shell.write("typo.csv", shell.read("runs.csv").replace("d(p)/d(a)", "d(p)/d(z)"));
    shell.fails("fit typo.csv --gradients", 1, "is named as a derivative");
}
