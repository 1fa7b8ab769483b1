//! A workbook's cells keep their types.

use serde_json::json;

use crate::shell::{LINEAR, Shell};

#[test]
fn typed_cells_give_the_model_of_their_text() {
    let shell = Shell::with(&["types.xlsx"]);
    shell.write(
        "types.csv",
        "flag,wait,clock,moment,code,y
False,0,1970-01-01 00:01,2024-01-01 06:30,02134,0.5
False,90000,1970-01-01 01:01,2024-01-02 06:30,10001,1.5
True,180000,1970-01-01 02:01,2024-01-03 06:30,02134,2.5
True,270000,1970-01-01 03:01,2024-01-04 06:30,10001,3.5
",
    );
    shell.ok("fit types.xlsx --centers 2 --width spacing -o sheet.json");
    shell.ok("fit types.csv --centers 2 --width spacing -o text.json --categorical code");
    assert_eq!(shell.read("sheet.json"), shell.read("text.json"));
    assert_eq!(
        shell.json("inspect sheet.json")["columns"],
        json!(["flag", "wait", "clock", "moment", "code=02134", "code=10001"])
    );
    let report = shell.json("fit types.xlsx --target flag --centers 2 --width spacing");
    assert_eq!(report["training"]["classes"], json!(["False", "True"]));
}

#[test]
fn numbers_in_text_cells_follow_the_decimal_mark() {
    let shell = Shell::with(&["text_commas.xlsx"]);
    shell.fails("fit text_commas.xlsx", 1, "--decimal comma");
    shell.ok(&format!("fit text_commas.xlsx --decimal comma {LINEAR} -o model.json"));
    shell.write("new.csv", "x\n1.125\n1.25\n");
    shell.predicts("predict model.json new.csv", &[1.5, 2.5]);
}

#[test]
fn merged_cells_repeat_within_the_table() {
    let shell = Shell::with(&["merged.xlsx", "wide_cells.xlsx"]);
    shell.ok("fit merged.xlsx --centers 4 -o sites.json");
    assert_eq!(shell.json("inspect sites.json")["features"], json!(["site", "rep"]));
    assert_eq!(shell.repeated("sites.json", "merged.xlsx")[2], "A,1,10.27");

    shell.ok(&format!("fit wide_cells.xlsx {LINEAR} -o wide.json"));
    let rows = shell.repeated("wide.json", "wide_cells.xlsx");
    assert_eq!(rows, ["a,b,y", "1,1,5", "2,3,6", "2,4,7"]);
}

#[test]
fn a_formula_with_no_result_and_an_empty_sheet_are_named() {
    let shell = Shell::with(&["formula_nocache.xlsx", "empty_first.xlsx"]);
    let cause = "a formula on line 2 with no saved result";
    shell.remarks(&format!("fit formula_nocache.xlsx {LINEAR}"), cause);
    for options in ["--features x,z", "--target z", "--ignore y"] {
        shell.fails(&format!("fit formula_nocache.xlsx {options}"), 1, cause);
    }
    shell.fails("fit empty_first.xlsx", 1, "--sheet takes another: Data");
    shell.ok(&format!("fit empty_first.xlsx --sheet data {LINEAR}"));
}
