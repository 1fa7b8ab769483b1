//! Data and assertions that the tests share.

use proptest::test_runner::{Config, RngSeed};
use rbfnet::centers::Random;
use rbfnet::{Builder, Centers, Column, Matrix, Network, Registry};
use rbfnet_table::{Gatherer, ReadOptions, Table};

pub const KERNELS: [&str; 13] = [
    "gaussian",
    "linear",
    "thin-plate",
    "logistic",
    "cubic",
    "quintic",
    "multiquadric",
    "inverse-multiquadric",
    "inverse-quadratic",
    "matern12",
    "matern32",
    "matern52",
    "wendland",
];

pub fn seeded() -> Config {
    Config {
        cases: 12,
        rng_seed: RngSeed::Fixed(11),
        failure_persistence: None,
        ..Config::default()
    }
}

/// Sets an option by the command's words.
pub fn with(builder: Builder, option: &str, value: &str) -> Builder {
    Registry::default().configure(builder, option, value).unwrap()
}

pub fn kernel(name: &str) -> Builder {
    with(Network::builder(), "kernel", name)
}

pub fn interpolant(name: &str) -> Builder {
    kernel(name).centers(Centers::all()).ridge(0.0)
}

pub fn backends() -> &'static [&'static str] {
    if cfg!(feature = "all-backends") { &["faer", "nalgebra", "lapack"] } else { &["faer"] }
}

/// `builder` with each of these methods on each backend.
pub fn with_each(builder: &Builder, methods: &[&str]) -> Vec<Builder> {
    let on = |method| {
        backends()
            .iter()
            .map(move |backend| with(with(builder.clone(), "solver", method), "backend", backend))
    };
    methods.iter().copied().flat_map(on).collect()
}

/// Points drawn evenly from the unit cube.
pub fn cube(rows: usize, columns: usize, seed: u64) -> Matrix {
    let mut random = Random::new(seed);
    Matrix::from_fn(rows, columns, |_, _| random.uniform())
}

/// A smooth function of the first two columns, with this much noise.
pub fn waves(x: &Matrix, noise: f64) -> Vec<f64> {
    let mut random = Random::new(x.rows() as u64);
    x.iter_rows()
        .map(|row| (3.0 * row[0]).sin() * (2.0 * row[1]).cos() + noise * random.normal())
        .collect()
}

/// A table of numbers, with a header.
pub fn matrix_in(text: &str) -> Matrix {
    let row = |line: &str| line.split(',').map(|cell| cell.parse().unwrap()).collect();
    Matrix::from_rows(&text.lines().skip(1).map(row).collect::<Vec<Vec<f64>>>()).unwrap()
}

pub fn first_columns(matrix: &Matrix, count: usize) -> Matrix {
    Matrix::from_fn(matrix.rows(), count, |i, j| matrix[(i, j)])
}

pub fn features_and_target(text: &str) -> (Matrix, Vec<f64>) {
    let table = matrix_in(text);
    (first_columns(&table, table.columns() - 1), table.column(table.columns() - 1))
}

pub fn sine() -> (Vec<f64>, Vec<f64>) {
    let columns = columns(
        &Table::spool(
            &include_bytes!("../../crates/rbfnet-cli/data/sine.csv")[..],
            &ReadOptions::default(),
        )
        .unwrap(),
    );
    (numbers(&columns[0]), numbers(&columns[1]))
}

pub fn columns(table: &Table) -> Vec<Column> {
    let column = |j: usize| {
        let field = table.field(j, table.census(j).content(), None).unwrap();
        let mut gatherer = Gatherer::new(&field);
        table
            .for_each_batch(|batch| {
                gatherer
                    .take(&batch, &Vec::from_iter(0..batch.rows()))
                    .map_err(|error| table.failure(&error))
            })
            .unwrap();
        gatherer.finish()
    };
    table.columns().map(column).collect()
}

pub fn numbers(column: &Column) -> Vec<f64> {
    let (levels, codes) = column.categories();
    codes.iter().map(|&code| levels[code].parse().unwrap()).collect()
}

pub fn codes(model: &Network) -> Vec<&str> {
    model.report().warnings.iter().map(|warning| warning.code()).collect()
}

/// The text of the model's warning with this `code`.
#[track_caller]
pub fn warning(model: &Network, code: &str) -> String {
    let warnings = &model.report().warnings;
    let found = warnings.iter().find(|warning| warning.code() == code);
    found.unwrap_or_else(|| panic!("no {code} in {warnings:?}")).to_string()
}

/// The RMSE of the model's predictions at `x`.
pub fn rmse_at(model: &Network, x: &Matrix, truth: &[f64]) -> f64 {
    let predicted = model.predict(x).unwrap().into_vec();
    let squares = predicted.iter().zip(truth).map(|(got, truth)| (got - truth).powi(2));
    (squares.sum::<f64>() / truth.len() as f64).sqrt()
}

pub fn on_threads<T: Send>(threads: usize, work: impl FnOnce() -> T + Send) -> T {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(work)
}

#[track_caller]
pub fn assert_close(got: &[f64], expected: &[f64], tolerance: f64) {
    assert_eq!(got.len(), expected.len());
    for (place, (got, expected)) in got.iter().zip(expected).enumerate() {
        assert!(
            (got - expected).abs() <= tolerance,
            "at {place}: {got} is not within {tolerance:e} of {expected}"
        );
    }
}
