//! What `predict` writes.

use std::io::Write;
use std::process::Stdio;

use crate::shell::Shell;

/// A model of the plane `z = x + 10 y`.
fn plane() -> Shell {
    let shell = Shell::new();
    shell.write("plane.csv", "x,y,z\n0,0,0\n2,0,2\n0,1,10\n2,1,12\n1,0.5,6\n");
    shell.ok(
        "fit plane.csv --kernel thin-plate --centers all --ridge 0 --uncertainty -o model.json",
    );
    shell
}

/// The lines of `text`, with numbers rounded to six decimals.
fn rounded(text: &str) -> Vec<String> {
    let round = |cell: &str| {
        cell.parse()
            .map_or(cell.into(), |number: f64| ((number * 1e6).round() / 1e6 + 0.0).to_string())
    };
    text.lines().map(|line| Vec::from_iter(line.split([',', ' ']).map(round)).join(" ")).collect()
}

#[test]
fn columns_are_found_by_name_and_kept_on_request() {
    let shell = plane();
    shell.write("new.csv", "note,y,x\n=1+1,0.5,1\n");
    assert_eq!(rounded(&shell.ok("predict model.json new.csv")), ["z", "6"]);
    assert_eq!(
        rounded(&shell.ok("predict model.json new.csv --append --std --gradient")),
        ["note y x predicted(z) std(z) d(z)/d(x) d(z)/d(y)", "'=1+1 0.5 1 6 0 1 10"]
    );
    assert!(shell.ok("predict model.json new.csv --activations").starts_with("z,phi(1),phi(2),"));
}

#[test]
fn a_grid_goes_to_csv_or_to_a_raster_with_north_on_top() {
    let shell = plane();
    let table = shell.ok("predict model.json --grid x=0:2:2,y=0:1:1");
    assert_eq!(rounded(&table), ["x y z", "0 0 0", "0 1 10", "2 0 2", "2 1 12"]);
    shell.ok("predict model.json --grid x=0:2:1,y=0:1:1 -o map.asc");
    assert_eq!(
        rounded(&shell.read("map.asc")),
        [
            "ncols 3",
            "nrows 2",
            "xllcenter 0",
            "yllcenter 0",
            "cellsize 1",
            "NODATA_value -9999",
            "10 11 12",
            "0 1 2"
        ]
    );
    shell.fails("predict model.json --grid x=0:2:2,y=0:1:1 -o map.asc", 2, "same step");
    shell.fails("predict model.json --grid x=0:2:2", 2, "one axis for each feature");
}

#[test]
fn far_rows_are_counted_and_still_predicted() {
    let (status, stdout, stderr) = plane().run("predict model.json --grid x=1:41:20,y=0:0:1");
    assert_eq!((status, stdout.lines().count()), (Some(0), 4));
    assert!(stderr.contains("2 of 3 rows lie far outside"), "{stderr}");
}

#[test]
fn standard_input_is_read_and_a_closed_pipe_is_no_error() {
    let shell = plane();
    let mut command = shell.command("predict model.json -");
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    drop(child.stdout.take());
    child
        .stdin
        .take()
        .unwrap()
        .write_all(format!("x,y\n{}", "1,1\n".repeat(50_000)).as_bytes())
        .unwrap();
    let output = child.wait_with_output().unwrap();
    let notes = String::from_utf8(output.stderr).unwrap();
    assert!(
        output.status.success() && notes.lines().all(|line| line.starts_with("note: read")),
        "{notes}"
    );
}
