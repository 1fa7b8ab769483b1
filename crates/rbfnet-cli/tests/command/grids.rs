//! Maps and series: automatic grids, months, the spelling of dates, masks and rasters.

use crate::shell::{LINEAR, Shell};

fn first_column(table: &str) -> Vec<&str> {
    table.lines().skip(1).map(|line| line.rsplit_once(',').unwrap().0).collect()
}

#[test]
fn dates_step_by_the_calendar_and_are_spelled_as_in_the_file() {
    let shell = Shell::new();
    for (dates, grid, expected) in [
        (
            ["1949-01", "1949-02", "1949-04"],
            "1949-11:1950-01:1mo",
            &["1949-11", "1949-12", "1950-01"][..],
        ),
        (["1949-01", "1949-02", "1949-04"], "auto", &["1949-01", "1949-02", "1949-03", "1949-04"]),
        (
            ["1949-01", "1949-02", "1949-04"],
            "1949-01:1949-01-02:1d",
            &["1949-01-01T00:00:00", "1949-01-02T00:00:00"],
        ),
        (
            ["2024-01-01", "2024-01-02", "2024-01-05"],
            "2024-01-31:2024-04-29:1mo",
            &["2024-01-31", "2024-02-29", "2024-03-31"],
        ),
        (
            ["2024-01-01", "2024-01-02", "2024-01-05"],
            "auto:3",
            &["2024-01-01", "2024-01-03", "2024-01-05"],
        ),
        (
            ["13.01.2024", "14.01.2024", "16.01.2024"],
            "29.02.2024:2025-03-01:1y",
            &["29.02.2024", "28.02.2025"],
        ),
        (
            ["13.01.2024", "14.01.2024", "16.01.2024"],
            "13.01.2024:2024-01-13T12:00:12h",
            &["13.01.2024 00:00", "13.01.2024 12:00"],
        ),
    ] {
        shell.write("data.csv", format!("day,y\n{},1\n{},2\n{},4\n", dates[0], dates[1], dates[2]));
        shell.ok(&format!("fit data.csv {LINEAR} -o model.json"));
        let name = if grid.starts_with("auto") { "" } else { "day=" };
        assert_eq!(
            first_column(&shell.ok(&format!("predict model.json --grid {name}{grid}"))),
            expected
        );
    }
    shell.fails("predict model.json --grid day=2024-01-01:2025-01-01:1m", 2, "whole mo or y");
}

#[test]
fn endless_or_backward_grids_are_refused() {
    let shell = Shell::new();
    shell.ok(&format!("fit sine.csv {LINEAR} -o model.json"));
    for grid in
        ["x=0:1:0", "x=1:0:1", "x=0:1e300:1e-300", "x=0:1", "0:1:1", "auto:1", "auto:900000000"]
    {
        shell.fails(&format!("predict model.json --grid {grid}"), 2, "grid");
    }
}

/// A model of a strip along the diagonal of 10 degrees east and 5 north, with the latitude first.
fn strip() -> Shell {
    let shell = Shell::new();
    let row =
        |i: i32| format!("{},{},{}\n", f64::from(i) / 20.0, f64::from(i + i % 2) / 10.0, i % 7);
    shell.write("strip.csv", format!("lat,lon,depth\n{}", String::from_iter((0..=100).map(row))));
    shell.ok("fit strip.csv --centers 5 --width spacing --uncertainty -o model.json");
    shell
}

#[test]
fn an_automatic_raster_has_square_cells_and_the_longitude_running_east() {
    let shell = strip();
    let (_, _, warnings) = shell.run("predict model.json --grid auto:11 -o map.asc");
    assert!(
        shell
            .read("map.asc")
            .starts_with("ncols 11\nnrows 6\nxllcenter 0\nyllcenter 0\ncellsize 1\n")
    );
    assert!(warnings.contains("\"lon\" runs east in 11 columns"), "{warnings}");
    for names in ["Northing (m),Easting (m)", "latitude_deg,longitude_deg", "Y_UTM,X_UTM", "N,E"] {
        shell.write("named.csv", format!("{names},z\n50,0,1\n51,40,2\n50,20,4\n"));
        shell.ok(&format!("fit named.csv {LINEAR} -o named.json"));
        shell.ok("predict named.json --grid auto -o named.asc");
        assert!(shell.read("named.asc").contains("xllcenter 0\nyllcenter 50\n"), "{names}");
    }
    shell.ok("predict model.json --grid lat=0:5:1,lon=0:10:1 -o given.asc");
    assert_eq!(shell.read("given.asc"), shell.read("map.asc"));
    shell.fails(
        "predict model.json --grid auto --crs EPSG:32632 -o map.tif",
        2,
        "projects nothing",
    );
    shell.fails(
        "predict model.json --grid auto --crs EPSG:4326 -o map.asc",
        2,
        "--crs is for a .tif",
    );
}

#[test]
fn a_mask_empties_the_far_corners_and_a_raster_can_hold_the_std() {
    let shell = strip();
    let table = shell.ok("predict model.json --grid auto:11 --mask --std");
    let std_at = |place: &str| {
        table.lines().find(|line| line.starts_with(place)).unwrap().rsplit(',').next().unwrap()
    };
    assert!(
        table.contains("\n0,5,,\n") && table.contains("\n10,0,,\n") && !std_at("10,5,").is_empty(),
        "{table}"
    );

    shell.remarks("predict model.json --grid auto:11 --mask --std -o std.asc", "of 66 rows");
    let raster = shell.read("std.asc");
    let north = Vec::from_iter(raster.lines().nth(6).unwrap().split(' '));
    assert_eq!([north[0], north[10]], ["-9999", std_at("10,5,")]);
    let far =
        "predict model.json --grid lon=1e300:1e300:1,lat=0:0:1 --mask --interval 0.5 --gradient";
    assert!(shell.ok(far).ends_with(",0,,,,,\n"));
    shell.fails("predict model.json --grid auto --gradient --std -o map.asc", 2, "nothing else");
}
