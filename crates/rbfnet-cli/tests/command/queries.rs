//! `predict` reads a table by what the model knows, and gives a row for each of its rows.

use crate::shell::{LINEAR, Shell};

/// A model of the plane `a + 10 b`, under this `header`. The medians are 2 and 1.
fn plane(header: &str) -> Shell {
    let shell = Shell::new();
    shell.write("plane.csv", format!("{header}0,0,0\n4,0,4\n0,3,30\n5,2,25\n2,1,12\n"));
    let has_header = if header.is_empty() { "no" } else { "yes" };
    shell.ok(&format!("fit plane.csv --header {has_header} {LINEAR} -o model.json"));
    shell
}

/// A model of the line `2 x`, under this `name`. The median is 3.
fn line(name: &str) -> Shell {
    let shell = Shell::new();
    shell.write("line.csv", format!("{name},y\n1,2\n3,6\n7,14\n"));
    shell.ok(&format!("fit line.csv {LINEAR} -o model.json"));
    shell
}

#[test]
fn a_header_is_known_by_the_names_of_the_model() {
    let shell = plane("0,1,target\n");
    for table in ["0,1\n3,2\n0,1\n", "New points\n1,0\n2,3\n1,0\n", "3,2\n0,1\n"] {
        shell.write("new.csv", table);
        shell.predicts("predict model.json new.csv", &[23.0, 10.0]);
    }
    shell.write("new.csv", "0,1\n3,2\n");
    shell.predicts("predict model.json new.csv --header no", &[10.0, 23.0]);
}

#[test]
fn the_numbers_of_columns_are_no_names() {
    let shell = plane("");
    shell.write("new.csv", "1,2\n3,2\n");
    shell.predicts("predict model.json new.csv", &[21.0, 23.0]);
}

#[test]
fn the_name_of_a_single_feature_shows_that_there_is_no_delimiter() {
    let shell = line("net weight");
    for table in ["net weight\n1,5\n2,5\n", "net weight\n1.5 €\n2.5 €\n"] {
        shell.write("new.csv", table);
        shell.predicts("predict model.json new.csv", &[3.0, 5.0]);
    }
}

#[test]
fn a_row_with_no_values_gets_a_prediction_and_the_warning() {
    let shell = plane("a,b,y\n");
    shell.write("gap.xlsx", include_bytes!("../files/gap.xlsx"));
    shell.predicts("predict model.json gap.xlsx", &[23.0, 12.0, 10.0]);
    for (table, expected) in [
        ("a,b\n3,2\n,\n0,1\n", &[23.0, 12.0, 10.0][..]),
        ("a\tb\n\t\n3\t2\n\n\t\n\n", &[12.0, 23.0, 12.0]),
        (",\n3,2\n", &[12.0, 23.0]),
        ("a,b\n,\n", &[12.0]),
        ("a,b,,\n,,,\n3,2,,\n,,,\n,,,\n", &[12.0, 23.0]),
    ] {
        shell.write("new.csv", table);
        shell.predicts("predict model.json new.csv", expected);
        shell.remarks("predict model.json new.csv", "in \"a\"");
    }
    shell.write("padded.csv", shell.read("plane.csv").replace('\n', "\n,,\n"));
    assert_eq!(shell.json(&format!("fit padded.csv {LINEAR}"))["rows"], 5);
}

#[test]
fn in_a_single_column_an_empty_line_between_rows_is_a_missing_value() {
    let shell = line("x");
    for (table, expected) in [
        ("x\n1\n\n5\n\n\n", &[2.0, 6.0, 10.0][..]),
        ("x\n\n1\n5\n\"\"\n", &[6.0, 2.0, 10.0, 6.0]),
        ("x\r\r\n1\r\r\n5\r\r\n", &[2.0, 10.0]),
    ] {
        shell.write("new.csv", table);
        shell.predicts("predict model.json new.csv", expected);
    }
}

#[test]
fn a_row_of_units_is_refused_as_in_a_fit_even_if_no_feature_has_one() {
    let shell = plane("a,b,y\n");
    shell.write("new.csv", "a,b,y\n-,,$\n3,2,20\n0,1,9\n");
    for line in ["fit new.csv", "predict model.json new.csv"] {
        shell.fails(line, 1, "line 2, column \"y\": \"$\" is not a number");
    }
    shell.predicts("predict model.json new.csv --drop-lines 2", &[23.0, 10.0]);
    shell.predicts("predict model.json new.csv --keep-lines 2", &[12.0, 23.0, 10.0]);

    shell.write("new.csv", "a,b,y\n1,1,unknown\n3,2,20\n0,1,9\n");
    shell.predicts("predict model.json new.csv", &[11.0, 23.0, 10.0]);
}
