//! Bad data exit with 1 and bad usage with 2, each with its cause, and no file is lost.

use crate::shell::Shell;

#[test]
fn bad_data_are_named_with_their_place() {
    let shell = Shell::new();
    for (contents, options, words) in [
        ("", "", "no rows"),
        ("x,y\n", "", "no rows"),
        ("y\n1\n2\n", "", "at least one other column"),
        ("x,y\n1,2\n3\n", "", "line 3 has 1 fields"),
        ("x,x,y\n1,2,3\n", "", "two columns are named \"x\""),
        ("x,y\n1,2\ninf,3\n", "", "line 3, column \"x\": \"inf\" is not a finite number"),
        ("x,y\n1,2\n2,3\n3,four\n", "", "line 4, column \"y\": \"four\" is not a number"),
        ("x,y\n1,2\n", "--target z", "no column \"z\"; the columns are x, y"),
        ("u,x,y\n1,1,2\n-1,2,3\n", "--weights u", "line 3, column \"u\": \"-1\" is negative"),
    ] {
        shell.write("data.csv", contents);
        shell.fails(&format!("fit data.csv {options}"), 1, words);
    }
    shell.fails("fit absent.csv", 1, "cannot read \"absent.csv\"");
    shell.fails("inspect sine.csv", 1, "not a valid model file");
    shell.fails(
        "fit sine.csv --centers grid:40 --sigma 0.08 --ridge 0 --solver normal",
        1,
        "hint: use --solver qr",
    );
}

#[test]
fn bad_usage_is_named() {
    let shell = Shell::new();
    for (options, words) in [
        ("--sigma 0", "sigma must be positive"),
        ("--sigma 1 --width spacing", "cannot be used with"),
        ("--kernel gauss", "the choices are gaussian"),
        ("--centers kmeans:0", "whole number above 0"),
        ("--ridge -1", "not negative"),
        ("--tail huge", "the choices are auto, none"),
        ("-o ./sine.csv", "is also an input"),
    ] {
        shell.fails(&format!("fit sine.csv {options}"), 2, words);
    }
    if !cfg!(feature = "lapack") {
        shell.fails("fit sine.csv --backend lapack", 2, "cargo feature `lapack`");
    }
}

#[test]
fn a_failed_or_killed_fit_leaves_the_old_model() {
    let shell = Shell::new();
    shell.write("model.json", "precious");
    shell.fails(
        "fit sine.csv --centers grid:40 --sigma 1 --ridge 0 --solver normal -o model.json",
        1,
        "condition",
    );
    let mut child =
        shell.command("fit - -o model.json").stdin(std::process::Stdio::piped()).spawn().unwrap();
    std::thread::sleep(std::time::Duration::from_millis(100));
    child.kill().unwrap();
    child.wait().unwrap();
    assert_eq!(shell.read("model.json"), "precious");
}

#[test]
fn names_and_labels_cannot_drive_the_terminal() {
    let shell = Shell::new();
    shell.write("data.csv", "x\u{1b}[2J,c\u{7}\n1,a\u{1b}]0;\n2,b\n3,b\n");
    for line in [
        "fit data.csv -o model.json",
        "inspect model.json",
        "evaluate model.json data.csv",
        "fit data.csv --target z",
    ] {
        let (_, stdout, stderr) = shell.run(line);
        let printed = stdout + &stderr;
        assert!(printed.contains("\\u{1b}") && !printed.contains(['\u{1b}', '\u{7}']), "{line}");
    }
}
