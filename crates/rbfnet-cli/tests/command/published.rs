//! Files as they were published, from the folder that `RBFNET_REFERENCE_DATA` names.

use crate::shell::Shell;

fn with(file: &str) -> Shell {
    let folder = std::path::PathBuf::from(std::env::var_os("RBFNET_REFERENCE_DATA").unwrap());
    let shell = Shell::new();
    shell.write("data", std::fs::read(folder.join(file)).unwrap());
    shell
}

#[test]
#[ignore = "needs RBFNET_REFERENCE_DATA"]
fn each_fits_and_predicts_with_no_reading_option() {
    for (file, target, rows, fitted) in [
        ("AirQualityUCI.csv", "C6H6(GT)", 9357, 9357),
        ("GLB.Ts+dSST.csv", "Jan", 138, 138),
        ("airfoil_self_noise.dat", "spl", 1503, 1503),
        ("airquality.csv", "Ozone", 153, 116),
        ("ecoli.data", "9", 336, 336),
        ("horse-colic.csv", "24 --task classification", 300, 300),
        ("ENB2012_data.xlsx", "Y1,Y2", 768, 768),
        ("daily-min-temperatures.csv", "Temp", 3650, 3650),
        ("penguins_raw.csv", "Species", 344, 344),
    ] {
        let shell = with(&format!("as-saved/{file}"));
        let report = shell.json(&format!("fit data --target {target} --centers 30 -o model.json"));
        assert_eq!(report["rows"], fitted, "{file}");
        assert_eq!(shell.ok("predict model.json data").lines().count(), 1 + rows, "{file}");
    }
}

#[test]
#[ignore = "needs RBFNET_REFERENCE_DATA"]
fn a_grid_of_hours_fills_the_gaps_in_a_year() {
    let shell = with("scattered/jfk_hourly_temperature.csv");
    shell.ok("fit data --features datetime --kernel linear --centers 500 --ridge 0 -o model.json");
    let filled = shell.ok("predict model.json --grid datetime=2013-01-02:2013-12-30:1h");
    assert_eq!(filled.lines().count(), 1 + 362 * 24 + 1);
    assert!(filled.lines().nth(2).unwrap().starts_with("2013-01-02T01:00:00Z,"));
    let degrees = |line: &str| line.split_once(',').unwrap().1.parse::<f64>().unwrap();
    assert!(filled.lines().skip(1).all(|line| (5.0..105.0).contains(&degrees(line))));
}

#[test]
#[ignore = "needs RBFNET_REFERENCE_DATA"]
fn the_error_bar_of_a_temperature_far_ahead_is_near_the_spread_about_the_season() {
    let shell = with("as-saved/daily-min-temperatures.csv");
    shell.ok("fit data --uncertainty -o model.json");
    shell.write("ahead.csv", "Date\n1991-07-19\n");
    let predicted = shell.ok("predict model.json ahead.csv --std");
    let std: f64 = predicted.trim().rsplit_once(',').unwrap().1.parse().unwrap();
    // The temperatures end with 1990. Their standard deviation is 4.1, and about the mean of their month 2.8.
    assert!((2.4..4.1).contains(&std), "{std}");
}

#[test]
#[ignore = "needs RBFNET_REFERENCE_DATA"]
fn a_season_a_trend_and_a_log_forecast_two_years_of_passengers() {
    let shell = with("scattered/airline_passengers.csv");
    let table = shell.read("data");
    let lines = Vec::from_iter(table.lines());
    shell.write("past.csv", lines[..=120].join("\n"));
    shell.write("future.csv", [&lines[..1], &lines[121..]].concat().join("\n"));
    shell.ok("fit past.csv --periodic Month=1y --tail linear --transform log -o model.json");
    // A straight line through the logarithms, with an indicator for each month, has 46.9.
    assert!(shell.json("evaluate model.json future.csv")["rmse"].as_f64().unwrap() < 50.0);
}

#[test]
#[ignore = "needs RBFNET_REFERENCE_DATA"]
fn under_log_zinc_is_positive_all_over_its_box() {
    let shell = with("scattered/meuse.csv");
    for options in ["", "--transform log"] {
        shell.ok(&format!("fit data {options} -o model.json"));
        let grid = shell.ok("predict model.json --grid x=178600:181400:50,y=329700:333650:50");
        let zinc = grid.lines().skip(1).map(|line| line.rsplit(',').next().unwrap().parse::<f64>());
        let zinc: Vec<f64> = zinc.collect::<Result<_, _>>().unwrap();
        // The data run from 113 to 1,839.
        assert!(zinc.len() == 57 * 80 && zinc.iter().all(|zinc| (50.0..3000.0).contains(zinc)));
    }
}
