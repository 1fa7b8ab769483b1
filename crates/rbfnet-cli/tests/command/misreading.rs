//! Files as other programs write them, which could be read wrongly without a word.

use serde_json::json;

use crate::cases::with;
use crate::shell::{LINEAR, Shell};

/// The least and the greatest text in the first column of a case, as `predict --append` repeats it.
fn ends(name: &str) -> [String; 2] {
    let shell = with(&[name]);
    assert!(shell.json(&format!("fit {name} {LINEAR} -o model.json"))["rows"].as_u64() > Some(9));
    let lines = shell.repeated("model.json", name);
    let firsts = lines[1..].iter().map(|line| line.split(',').next().unwrap().to_owned());
    [firsts.clone().min().unwrap(), firsts.max().unwrap()]
}

#[test]
fn dates_at_the_ends_of_the_calendar_and_of_the_day_keep_their_values() {
    assert_eq!(ends("old_dates.xlsx"), ["1850-01-01", "2020-01-01"]);
    assert_eq!(ends("hour24.xlsx"), ["1970-01-01T01:00:00", "1970-01-02"]);
    let shell = with(&["last_day.csv", "old_dates.xlsx"]);
    assert_eq!(shell.json(&format!("fit last_day.csv {LINEAR}"))["features"], json!(["end", "x"]));
    shell.ok(&format!("fit old_dates.xlsx {LINEAR} -o model.json"));
    assert!(shell.repeated("model.json", "old_dates.xlsx")[51].starts_with("1900-01-01,"));
}

#[test]
fn a_zero_that_stands_in_for_a_formulas_result_is_no_value() {
    with(&["formula_zero.xlsx"]).fails(
        "fit formula_zero.xlsx --features twice",
        1,
        "no saved result",
    );
}

#[test]
fn zeros_may_follow_gzip() {
    assert_eq!(ends("padded.csv.gz"), ["0", "9"]);
}

#[test]
fn a_format_of_dates_that_reads_nothing_is_an_error() {
    let shell = Shell::empty();
    shell.write("data.csv", "day,x,y\n13.01.2024,0,1\n14.01.2024,1,2\n15.01.2024,3,3\n");
    shell.fails("fit data.csv --date-format %m/%d/%Y", 1, "reads no cell, such as \"13.01.2024\"");
}

#[test]
fn names_stay_over_their_columns() {
    let shell = Shell::empty();
    let rows = "  1.5   10   3.5 \n  2.5   30   5.0 \n  4.0   20   9.5 \n  5.0   50   7.5 \n";
    shell.write("data.txt", format!("Height (ft)   Age   Mass\n{rows}"));
    assert_eq!(
        shell.json(&format!("fit data.txt {LINEAR}"))["features"],
        json!(["Height (ft)", "Age"])
    );
    shell.write("data.txt", format!("Body height   Age   Mass\n{rows}"));
    shell.fails("fit data.txt", 1, "quotes around a name");

    for targets in [["1.5", "2", "4", "3"], ["oak", "elm", "oak", "elm"]] {
        let rows = targets.iter().enumerate().map(|(i, y)| format!("{i}.5,{}.25,{y}\n", i * i));
        shell.write("data.csv", format!("0,1,target\n{}", String::from_iter(rows)));
        assert_eq!(shell.json(&format!("fit data.csv {LINEAR}"))["targets"], json!(["target"]));
    }
}

#[test]
fn labels_that_differ_in_case_are_one_class() {
    let shell = with(&["typed_labels.csv"]);
    shell.remarks("fit typed_labels.csv --centers 8 -o model.json", "\"Yes\" as \"yes\"");
    let tested = shell.json("evaluate model.json typed_labels.csv");
    assert!(tested["classes"] == json!(["no", "yes"]) && tested["accuracy"].as_f64() > Some(0.9));
}

#[test]
fn measurements_among_limits_of_detection_are_never_classes() {
    let shell = with(&["detection_limit.csv"]);
    shell.fails("fit detection_limit.csv", 1, "limit of detection");
    shell.write("marked.csv", shell.read("detection_limit.csv").replace("<1.5", "ND"));
    shell.fails("fit marked.csv", 1, "\"ND\" is not a number");
}

#[test]
fn a_column_may_go_by_its_number_in_a_period() {
    let report = with(&["angle.csv"]).json("fit angle.csv --periodic 1=360 --centers 5");
    assert_eq!(report["components"][0]["periodic"], json!(["angle=360"]));
}

#[test]
fn a_delta_table_is_refused_by_name() {
    let shell = Shell::empty();
    shell.write("table/_delta_log/0.json", "{}");
    shell.write("table/town=Oslo/0.parquet", "");
    shell.fails("fit table", 1, "Delta table");
    shell.fails("fit table/town=Oslo", 1, "Delta table");
}

#[cfg(feature = "parquet")]
#[test]
fn parquet_of_other_writers_keeps_its_values() {
    assert_eq!(ends("int96.parquet"), ["0001-01-01", "9999-12-31"]);
    assert_eq!(ends("fastparquet_duration.parquet"), ["0", "972000"]);
    let shell = with(&["int128.parquet", "single.parquet"]);
    shell.remarks(&format!("fit int128.parquet {LINEAR}"), "left out \"v\"");
    shell
        .remarks(&format!("fit single.parquet --na -999.9 {LINEAR}"), "missing values: 1 in \"x\"");

    for region in ["NA", "EU"] {
        shell.write(&format!("table/region={region}/0.parquet"), shell.bytes("single.parquet"));
    }
    shell.ok(&format!("fit table {LINEAR} -o model.json"));
    assert_eq!(shell.json("inspect model.json")["columns"], json!(["region=EU", "region=NA", "x"]));
}
