//! The worked examples, against R and NumPy.

use serde_json::Value;

use crate::shell::Shell;

fn assert_weights(shell: &Shell, example: &str) {
    let expected: Value = serde_json::from_str(include_str!("../../data/expected.json")).unwrap();
    let (got, expected) =
        (shell.json("inspect model.json"), expected[example]["weights"].as_array().unwrap());
    assert_eq!(got["weights"].as_array().unwrap().len(), expected.len());
    for (k, weight) in expected.iter().enumerate() {
        assert!((got["weights"][k][0].as_f64().unwrap() - weight.as_f64().unwrap()).abs() < 1e-9);
    }
}

#[test]
fn the_sine_has_its_weights_by_each_solver() {
    let shell = Shell::new();
    for solver in ["normal", "qr", "svd"] {
        let options = "--kernel gaussian --centers grid:10 --width spacing --tail none --ridge 0";
        let report = shell.json(&format!("fit sine.csv {options} --solver {solver} -o model.json"));
        assert_weights(&shell, "sine");
        assert_eq!(report["solver"]["used"], solver);
        assert!((report["training"]["rmse"].as_f64().unwrap() - 0.094643).abs() < 1e-6);
    }
}

#[test]
fn the_irises_have_their_weights_and_labels() {
    let shell = Shell::new();
    shell.ok("demo iris --data two.csv");
    shell.write("centers.csv", "Petal.Length,Sepal.Length\n1.5,5\n4,6\n3.3,5\n4.7,6.5\n");
    let options = "--centers file:centers.csv --alpha 0.5 --tail none --ridge 0 --labels ordinal";
    shell.ok(&format!("fit two.csv --features Sepal.Length,3 {options} -o model.json"));
    assert_weights(&shell, "iris");
    assert_eq!(
        shell.ok("predict model.json two.csv"),
        format!("Species\n{}{}", "setosa\n".repeat(50), "versicolor\n".repeat(50))
    );
    assert_eq!(shell.json("evaluate model.json two.csv")["accuracy"], 1.0);
}

#[test]
fn each_demo_prints_commands_that_repeat_it() {
    for (demo, result) in
        [("sine", "RMSE 0.094643"), ("iris", "accuracy 100.00%"), ("stability", "0.093755")]
    {
        let shell = Shell::empty();
        let story = shell.ok(&format!("demo {demo}"));
        let commands = story.lines().filter_map(|line| line.strip_prefix("  rbfnet "));
        let repeated = commands.map(|command| shell.ok(command)).collect::<Vec<_>>();
        assert!(
            story.contains(result) && repeated.len() == 2 && repeated[1].contains(result),
            "{story}"
        );
    }
}
