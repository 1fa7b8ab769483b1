//! Parquet columns keep their types.
#![cfg(feature = "parquet")]

use serde_json::json;

use crate::shell::{LINEAR, Shell};

#[test]
fn each_type_has_its_value_and_a_null_is_missing() {
    let shell = Shell::with(&["types.parquet"]);
    shell.write("line.csv", "x,y\n0,0\n1,1\n2,2\n");
    shell.ok(&format!("fit line.csv {LINEAR} -o model.json"));
    assert_eq!(
        shell.repeated("model.json", "types.parquet")[1..],
        [
            "9007199254740993,255,0.5,10.50,0.10000000000000000000,True,1.5,1969-12-31,\
             1970-01-01T12:30:00,2013-01-31T18:30:00,2013-01-31T18:30:00Z,2024-02-01,2024-01-08,oak,,1.0",
            ",,,,,,,,,,,,,,,",
        ]
    );
    shell.remarks("predict model.json types.parquet --append", "\"list\" has the type List");
}

#[test]
fn the_index_of_a_frame_is_neither_target_nor_feature_unless_named() {
    let files = ["filtered.parquet", "named_index.parquet", "dask.parquet", "brotli.parquet"];
    let shell = Shell::with(&files);
    for file in files {
        let report = shell.json(&format!("fit {file} {LINEAR}"));
        assert_eq!([&report["features"], &report["targets"]], [&json!(["x"]), &json!(["y"])]);
    }
    let report = shell.json(&format!("fit named_index.parquet --features sample,x {LINEAR}"));
    assert_eq!(report["features"], json!(["sample", "x"]));
}

#[test]
fn a_duration_is_seconds_in_any_unit() {
    let shell = Shell::with(&["duration_ns.parquet", "duration_us.parquet"]);
    shell.ok(&format!("fit duration_ns.parquet {LINEAR} -o model.json"));
    let minutes = Vec::from_iter((0..40).map(|minute| f64::from(minute) + 0.5));
    shell.predicts("predict model.json duration_us.parquet", &minutes);
    shell.write("seconds.csv", "wait\n60\n");
    shell.predicts("predict model.json seconds.csv", &[1.5]);
}

#[test]
fn a_column_of_another_type_matters_only_if_it_is_used() {
    let shell = Shell::with(&["interval.parquet"]);
    shell.ok(&format!("fit interval.parquet --ignore gap {LINEAR} -o model.json"));
    shell.write("new.csv", "x\n3\n");
    shell.predicts("predict model.json new.csv", &[5.0]);
    shell.remarks(&format!("fit interval.parquet {LINEAR}"), "left out \"gap\" (the type Interval");
    shell.fails("fit interval.parquet --features x,gap", 1, "\"gap\" cannot be used");
}

#[test]
fn text_stays_text() {
    let shell = Shell::with(&["text.parquet", "later.parquet"]);
    shell.ok("fit text.parquet --centers 2 --width spacing -o model.json");
    assert_eq!(
        shell.json("inspect model.json")["columns"],
        json!([
            "code=02134",
            "code=NA",
            "version=1.1",
            "version=1.2",
            "grade=3",
            "grade=10",
            "day"
        ])
    );
    shell.remarks("predict model.json later.parquet", "\"1.10\"");
}

#[test]
fn the_categories_of_a_model_are_found_in_delimited_text() {
    let shell = Shell::with(&["text.parquet"]);
    shell.ok(&format!("fit text.parquet --features code {LINEAR} -o model.json"));
    shell.write("new.csv", "code\nNA\n02134\n");
    shell.predicts("predict model.json new.csv", &[3.0, 1.5]);
}

#[test]
fn a_folder_is_one_table_with_columns_from_the_names_of_its_folders() {
    let shell = Shell::with(&["duration_ns.parquet", "duration_us.parquet", "brotli.parquet"]);
    shell.write("all/town=S%C3%A3o%20Paulo/part.10.parquet", shell.bytes("duration_ns.parquet"));
    shell.write("all/town=Oslo/part.0.parquet", shell.bytes("duration_us.parquet"));
    shell.write("all/_SUCCESS", "");
    shell.ok(&format!("fit all {LINEAR} -o model.json"));
    let rows = shell.repeated("model.json", "all");
    assert_eq!(
        [&rows[0], &rows[2], &rows[80]],
        ["town,wait,y", "Oslo,60,1.5", "São Paulo,2340,39.5"]
    );

    // The error names the later part, so it also shows their order.
    shell.write("mixed/part.2.parquet", shell.bytes("duration_us.parquet"));
    shell.write("mixed/part.10.parquet", shell.bytes("brotli.parquet"));
    shell.fails("fit mixed", 1, "in its part \"part.10.parquet\", the columns are x, y");
}
