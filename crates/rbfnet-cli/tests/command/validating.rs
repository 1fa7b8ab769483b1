//! Cross-validation, holdouts and probabilities.

use crate::shell::{LINEAR, Shell};

#[test]
fn every_iris_is_predicted_once_in_cross_validation() {
    let report = Shell::new().json("cv iris.csv --folds 3");
    let actual =
        |class: usize| (0..3).map(|j| report["confusion"][class][j].as_f64().unwrap()).sum::<f64>();
    assert_eq!([0, 1, 2].map(actual), [50.0; 3]);
    assert!(
        report["accuracy"].as_f64().unwrap() > 0.92 && report["log_loss"].as_f64().unwrap() < 0.25
    );
}

#[test]
fn blocks_and_groups_hold_out_whole_species() {
    let shell = Shell::new();
    assert_eq!(shell.json("cv iris.csv --folds 3 --blocks")["accuracy"], 0.0);
    assert_eq!(
        shell.json("cv iris.csv --folds 3 --group Species --target 4 --centers 5")["rows"],
        150
    );
    shell.fails("cv iris.csv --group Species --target 4", 1, "the 3 rows or groups");
}

#[test]
fn cross_validation_gives_each_fold_and_their_spread() {
    // A line through either half is exact there, and misses the other half by the step of 3.
    let shell = Shell::new();
    let row = |i: i32| format!("{i},{}\n", i + 3 * (i / 10));
    shell.write("step.csv", format!("x,y\n{}", String::from_iter((0..20).map(row))));
    let report = shell.json(&format!("cv step.csv --folds 2 --blocks {LINEAR}"));
    for (got, expected) in
        [(&report["folds"][0], 3.0), (&report["folds"][1], 3.0), (&report["spread"], 0.0)]
    {
        assert!((got.as_f64().unwrap() - expected).abs() < 1e-6, "{report}");
    }
    assert!(shell.ok("cv iris.csv --folds 3 --centers 6").contains("by fold: accuracy from"));
}

#[test]
fn a_holdout_is_kept_out_of_the_fit() {
    let report = Shell::new().json("fit iris.csv --holdout 0.2");
    assert_eq!(
        [&report["rows"], &report["training"]["rows"], &report["holdout"]["rows"]],
        [120, 120, 30]
    );
}

#[test]
fn the_last_rows_can_be_set_aside_and_should_be_the_latest() {
    // The line through the first 15 days misses each of the last 5 by 2.
    let shell = Shell::new();
    let row = |day: i32| format!("2024-03-{day:02},{}\n", day + 2 * i32::from(day > 15));
    shell.write("rising.csv", format!("day,y\n{}", String::from_iter((1..=20).map(row))));
    shell.write("falling.csv", format!("day,y\n{}", String::from_iter((1..=20).rev().map(row))));
    let holdout = &shell.json(&format!("fit rising.csv --holdout last:0.25 {LINEAR}"))["holdout"];
    assert!(holdout["rows"] == 5 && (holdout["rmse"].as_f64().unwrap() - 2.0).abs() < 1e-6);
    assert!(!shell.run("fit rising.csv --holdout last:0.25").2.contains("not the latest"));
    shell.remarks("fit falling.csv --holdout last:0.25", "not the latest");
    shell.fails("fit rising.csv --holdout last:5", 2, "between 0 and 1");
}

#[test]
fn text_features_are_encoded_and_probabilities_are_named() {
    let shell = Shell::new();
    shell.ok("fit iris.csv --target Petal.Width -o width.json");
    assert_eq!(shell.json("inspect width.json")["columns"][3], "Species=setosa");
    shell.write("new.csv", "Species,Petal.Length,Sepal.Width,Sepal.Length\nrosa,1.4,3.5,5.1\n");
    let (_, stdout, stderr) = shell.run("predict width.json new.csv --gradient");
    assert!(
        stderr.contains("\"rosa\"") && stdout.lines().all(|line| line.split(',').count() == 4),
        "{stdout}{stderr}"
    );

    shell.ok("fit iris.csv -o species.json");
    assert!(
        shell
            .ok("predict species.json iris.csv --proba")
            .starts_with("Species,p(setosa),p(versicolor),p(virginica)\nsetosa,0.9")
    );
}

#[test]
fn the_silhouette_finds_the_clusters_of_the_data_and_not_those_of_one_rounded_feature() {
    assert_eq!(Shell::new().json("fit iris.csv --centers silhouette")["centers"], 2);
}

#[test]
fn the_report_lists_the_rows_that_are_missed_the_most() {
    let shell = Shell::new();
    let row = |i: i32| format!("{i},{}\n", i + if i == 11 { 5 } else { 0 });
    shell.write("line.csv", format!("x,y\n{}", String::from_iter((0..30).map(row))));
    assert!(shell.ok("fit line.csv").contains("row 12: y is 16, predicted 1"));
    assert_eq!(shell.json("fit line.csv")["largest_residuals"][0]["row"], 11);
}

#[test]
fn the_report_leads_with_new_rows_and_its_table_is_not_of_the_training_rows() {
    // The labels are noise, which an interpolant learns by heart.
    let shell = Shell::new();
    let mut random = rbfnet::centers::Random::new(0);
    let row = |i: u64| format!("{i},{}\n", if random.uniform() < 0.5 { "no" } else { "yes" });
    shell.write("noise.csv", format!("x,label\n{}", String::from_iter((0..200).map(row))));
    let line = "fit noise.csv --kernel linear --centers all --ridge 0";
    let report = shell.json(line);
    assert_eq!(report["training"]["recall"][0], 1.0);
    assert!(report["left_out"]["recall"][0].as_f64().unwrap() < 0.7);
    let accuracy = |key: &str| report[key]["accuracy"].as_f64().unwrap();
    assert!((accuracy("left_out") - accuracy("cross_validated")).abs() < 1e-12);

    let text = shell.ok(line);
    let places =
        ["new rows", "for the most common class", "no-skill", "kernel", "On 200 left-out rows"];
    assert!(
        text.starts_with(places[0]) && places.map(|words| text.find(words).unwrap()).is_sorted(),
        "{text}"
    );
    assert!(!text.split("On 200").nth(1).unwrap().contains("100.0%"), "{text}");
}

#[test]
fn the_coverage_is_the_share_of_rows_within_the_written_bounds() {
    let shell = Shell::new();
    shell.ok("fit sine.csv --centers 8 --uncertainty -o model.json");
    let written = shell.ok("predict model.json sine.csv --append --interval 0.8");
    assert!(written.starts_with("x,y,predicted(y),lower(y),upper(y)\n"), "{written}");
    let holds = |line: &&str| {
        let cells = Vec::from_iter(line.split(',').map(|cell| cell.parse::<f64>().unwrap()));
        (cells[3]..=cells[4]).contains(&cells[1])
    };
    let share = written.lines().skip(1).filter(holds).count() as f64 / 400.0;
    assert_eq!(shell.json("evaluate model.json sine.csv --interval 0.8")["coverage"], share);
    assert!(
        (share - 0.8).abs() < 0.05
            && shell.ok("evaluate model.json sine.csv").contains("90% intervals")
    );
    let pooled = shell.json("cv sine.csv --centers 8 --width spacing --uncertainty");
    assert!((pooled["coverage"].as_f64().unwrap() - 0.9).abs() < 0.04);

    shell.ok("fit sine.csv --centers 8 -o bare.json");
    assert!(shell.json("evaluate bare.json sine.csv")["coverage"].is_null());
    shell.fails("predict bare.json sine.csv --interval 0.9", 1, "--uncertainty");
    shell.fails("predict model.json sine.csv --interval 90", 2, "between 0 and 1");
    shell.fails("predict model.json sine.csv --interval 0.9999", 1, "at most 0.997");
}
