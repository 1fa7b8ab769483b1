//! From bytes to the fields of delimited text.

use serde_json::json;

use crate::shell::{LINEAR, Shell};

#[test]
fn a_guessed_encoding_names_the_option_that_overrules_it() {
    let shell = Shell::with(&["pounds.csv"]);
    shell.remarks(&format!("fit pounds.csv {LINEAR}"), "by a guess that --encoding overrules");
    shell.ok(&format!("fit pounds.csv --encoding windows-1252 {LINEAR} -o model.json"));
    assert_eq!(shell.json("inspect model.json")["columns"], json!(["x", "price"]));
}

#[test]
fn text_in_another_encoding_than_it_seems_is_refused_with_its_line() {
    let shell = Shell::new();
    let table = "size,y\n1.5,2\n2.5,4\n3.5,7\n";
    shell.write("wide.csv", Vec::from_iter(table.encode_utf16().flat_map(u16::to_le_bytes)));
    shell.fails("fit wide.csv", 1, "--encoding utf-16le");
    shell.ok(&format!("fit wide.csv --encoding utf-16le {LINEAR}"));

    let rows = "a,1\r\n".repeat(150_000);
    shell.write("late.csv", [b"k,y\r\n", rows.as_bytes(), b"\xfc,2\r\n"].concat());
    shell.fails("fit late.csv", 1, "line 150002 is not UTF-8");
}

#[test]
fn the_delimiter_is_the_one_that_makes_a_table() {
    let shell = Shell::new();
    for (contents, features) in [
        // Numbers aligned with spaces, then a tab and a quoted name.
        (
            "18.0   8  307.0\t\"ford torino\"\n15.5   6   50.0\t\"saab 99\"\n16.0   4   90.5\t\"saab 99\"\n",
            json!(["1", "2", "3"]),
        ),
        ("t\ty\n2024-01-01 10:00\t1\n2024-01-02 11:00\t2\n2024-01-03 11:00\t4\n", json!(["t"])),
        ("2024-01-01 10:00\t1\n2024-01-02 11:00\t2\n2024-01-03 11:00\t4\n", json!(["1"])),
        ("1,5;2,5\n2,5;3,5\n4,5;1,5\n", json!(["1"])),
        ("Notes\nof one kind, or another\nand more\n\nx|y\n1|2\n2|4\n3|7\n", json!(["x"])),
        ("\"a, b\"  y\n1  2\n2  4\n3  7\n", json!(["a, b"])),
    ] {
        shell.write("data", contents);
        assert_eq!(shell.json(&format!("fit data {LINEAR}"))["features"], features, "{contents}");
    }
}

#[test]
fn a_quote_that_is_never_closed_is_refused_with_its_line() {
    let shell = Shell::new();
    shell.write("data.csv", "k,y\n\"a\nb\",1\n\"c,2\nd,3\n");
    shell.fails("fit data.csv", 1, "line 4 opens a quote that is never closed");
}

#[test]
fn names_in_a_comment_stand_above_their_own_columns() {
    let shell = Shell::new();
    for end in ["\n", " \n"] {
        let rows = ["0 0 100", "1 2 101", "2 4 104", "3 6 109", ""].join(end);
        shell.write("data.txt", format!("# A wing\n# alpha lift drag\n{rows}"));
        shell.ok(&format!("fit data.txt --target lift {LINEAR} -o named.json"));
        shell.predicts("predict named.json data.txt", &[0.0, 2.0, 4.0, 6.0]);

        shell.ok(&format!("fit data.txt --header no --target 2 {LINEAR} -o numbered.json"));
        shell.predicts("predict numbered.json data.txt", &[0.0, 2.0, 4.0, 6.0]);
    }
    shell.write("data.txt", "# x y\n1 5 2\n2 3 4\n3 8 5\n");
    assert_eq!(shell.json(&format!("fit data.txt {LINEAR}"))["features"], json!(["x"]));
}
