//! Fitting the small tables in the workspace's `tests/data/cases`.

use serde_json::Value;

use crate::shell::Shell;

/// A directory with these files of the cases.
pub fn with(names: &[&str]) -> Shell {
    let shell = Shell::empty();
    names.iter().for_each(|name| shell.write(name, bytes(name)));
    shell
}

fn bytes(name: &str) -> Vec<u8> {
    let folder = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/data/cases");
    std::fs::read(folder.join(name)).unwrap()
}

/// Fits one case, as `data.csv`, into `model.json`. The rows of another are in `query.csv`.
pub fn fit(case: &str, query: &str, options: &str) -> (Shell, Value) {
    let shell = Shell::new();
    for (name, source) in [("data.csv", case), ("query.csv", query)] {
        shell.write(name, bytes(&format!("{source}.csv")));
    }
    let report = shell.json(&format!("fit data.csv {options} -o model.json"));
    (shell, report)
}

/// The same beside the case's own new rows.
pub fn fit_case(case: &str, options: &str) -> (Shell, Value) {
    fit(case, &format!("{case}_query"), options)
}

/// On the rows of `query.csv`.
pub fn rmse(shell: &Shell) -> f64 {
    shell.json("evaluate model.json query.csv")["rmse"].as_f64().unwrap()
}

pub fn reported(report: &Value) -> f64 {
    report["cross_validated"]["rmse"].as_f64().unwrap()
}

/// The numbers at one `place` in each line of a CSV `table`.
pub fn column(table: &str, place: usize) -> Vec<f64> {
    table.lines().skip(1).map(|line| line.split(',').nth(place).unwrap().parse().unwrap()).collect()
}

/// One column of what `predict` writes for `query.csv`.
pub fn predicted(shell: &Shell, options: &str, place: usize) -> Vec<f64> {
    column(&shell.ok(&format!("predict model.json query.csv {options}")), place)
}
