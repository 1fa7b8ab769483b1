//! One message for all that is wrong with a table, and what a model remembers of the answer.

use crate::cases::with;
use crate::shell::{LINEAR, Shell};

#[test]
fn one_message_lists_every_problem_and_its_command_line_settles_them() {
    let shell = with(&["sales.csv"]);
    let (status, _, told) = shell.run("fit sales.csv --centers 5 -o model.json");
    assert_eq!(status, Some(1));
    for words in
        ["5 problems", "line 402", "\"Notes\"", "line 177", "258, 369", "line 251", "line 330"]
    {
        assert!(told.contains(words), "{words}: {told}");
    }
    let words = shlex::split(told.rsplit_once("run: ").unwrap().1).unwrap();
    assert!(shell.command("").args(&words[1..]).output().unwrap().status.success(), "{told}");

    // Next month's sheet has its totals on another line.
    let sales = shell.read("sales.csv");
    let lines = Vec::from_iter(sales.lines());
    shell.write("next.csv", [&lines[..300], &lines[401..]].concat().join("\n"));
    assert_eq!(shell.ok("predict model.json next.csv").lines().count(), 300);
    assert_eq!(shell.ok("predict model.json next.csv --keep-lines 301").lines().count(), 301);
}

#[test]
fn a_message_is_bounded_however_much_is_wrong() {
    let shell = Shell::empty();
    let cell =
        |i: usize, j: usize| if i % 10 == 5 { format!("bad{j}") } else { (i * j).to_string() };
    let row = |i| Vec::from_iter((0..500).map(|j| cell(i, j))).join(",") + "\n";
    let names = Vec::from_iter((0..500).map(|j| format!("c{j}"))).join(",");
    shell.write("data.csv", format!("{names}\n{}", String::from_iter((1..400).map(row))));
    let (_, _, told) = shell.run("fit data.csv --header yes");
    assert!(told.contains("500 problems") && told.len() < 5000, "{told}");
}

#[test]
fn units_repeated_headers_and_footnotes_are_dropped_as_lines() {
    let shell = Shell::empty();
    shell.write("data.csv", "x,y\nm,kg\n1,2\n2,4\n3,6\nx,y\n4,8\n5,10\n6,12\n7,14\nSource: us\n");
    shell.fails("fit data.csv", 1, "fit data.csv --drop-lines '2,6,11'\n");
    shell.ok(&format!("fit data.csv --drop-lines 2,6,11 {LINEAR} -o model.json"));
    shell.write("new.csv", "x,y\nm,kg\n1,2\n2,4\n8,16\nSource: them\n");
    shell.predicts("predict model.json new.csv", &[2.0, 4.0, 16.0]);
}

#[test]
fn a_last_row_that_is_rated_average_is_data() {
    let shell = Shell::empty();
    shell.write("data.csv", "rating,x,y\nAverage,1,5\nGood,3,7\nPoor,2,1\nAverage,2,4\n");
    assert_eq!(shell.json(&format!("fit data.csv {LINEAR}"))["rows"], 4);
}

#[test]
fn a_model_remembers_the_decimal_mark_for_a_file_that_does_not_show_its_own() {
    let shell = Shell::empty();
    shell.write("data.csv", "x;y\n1.000;1\n2.000;2\n4.000;4\n");
    shell.ok(&format!("fit data.csv --decimal comma {LINEAR} -o model.json"));
    for (cell, expected) in [("3.000", 3.0), ("3000.0", 3.0)] {
        shell.write("new.csv", format!("x\n{cell}\n"));
        shell.predicts("predict model.json new.csv", &[expected]);
    }
}

#[test]
fn no_output_replaces_a_file_by_surprise() {
    let shell = Shell::new();
    shell.write("mine.csv", "x,y\n1,2\n");
    shell.fails("demo sine --data mine.csv", 2, "holds other data");
    assert_eq!(shell.read("mine.csv"), "x,y\n1,2\n");
    shell.ok("demo sine --data sine.csv");
    shell.write("sub/other", "");
    shell.fails("fit sine.csv -o p.svg --plot sub/../p.svg", 2, "two outputs");
}

#[test]
fn a_raster_of_large_whole_numbers_has_a_decimal_point() {
    let shell = Shell::empty();
    shell.write("data.csv", "x,y,z\n0,0,5e9\n0,1,5e9\n1,0,5e9\n1,1,5e9\n");
    shell.ok(&format!("fit data.csv {LINEAR} -o model.json"));
    shell.ok("predict model.json --grid x=0:1:1,y=0:1:1 -o map.asc");
    assert!(shell.read("map.asc").ends_with("5000000000.0 5000000000.0\n"));
}

#[test]
fn a_png_says_which_characters_it_cannot_show() {
    let shell = Shell::empty();
    shell.write("data.csv", "größe,高\n0,0\n1,1\n2,4\n");
    shell.remarks(&format!("fit data.csv {LINEAR} --plot p.png"), "font lacks 高, which");
}

#[cfg(target_os = "linux")]
#[test]
fn a_limit_on_the_address_space_gives_an_error_and_no_abort() {
    let shell = Shell::empty();
    let rows = (0..14_000).map(|i| format!("{},{},{}\n", i % 120, i / 120, i % 7));
    shell.write("data.csv", format!("a,b,y\n{}", String::from_iter(rows)));
    let fit = shell.command("");
    let script = "ulimit -v 1200000; exec \"$0\" fit data.csv --threads 2 --centers all --epsilon 1 --ridge 1 --solver normal";
    let mut limited = std::process::Command::new("sh");
    limited.current_dir(fit.get_current_dir().unwrap()).args(["-c", script]).arg(fit.get_program());
    let output = limited.output().unwrap();
    let told = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.code() == Some(1) && told.contains("--memory"), "{told}");
}
