//! Uses the library with whichever features it was built with, for `cargo xtask features`.
//!
//! `probe fit MODEL [OPTION VALUE]` fits the sine, saves it, and prints the solver and the backend.
//! `probe evaluate MODEL` prints a saved model's RMSE on the sine.

use rbfnet::{Dataset, Evaluation, Network, Registry, Tail, centers, kernels, widths};

const SINE: &str = include_str!("../../crates/rbfnet-cli/data/sine.csv");

fn main() {
    let arguments = Vec::from_iter(std::env::args().skip(1));
    let arguments = Vec::from_iter(arguments.iter().map(String::as_str));
    let x = sine_column(0);
    let y = sine_column(1);
    let sine = Dataset::regression(&x, &y);
    let outcome = match arguments.as_slice() {
        ["fit", model, option @ ..] => fit(&sine, model, option),
        ["evaluate", model] => evaluate(&sine, model),
        _ => panic!("usage: probe fit MODEL [OPTION VALUE], or probe evaluate MODEL"),
    };
    if let Err(error) = outcome {
        eprintln!("{error}");
        std::process::exit(1);
    }
}

fn sine_column(column: usize) -> Vec<f64> {
    let cell = |line: &str| line.split(',').nth(column)?.parse().ok();
    SINE.lines().skip(1).map(|line| cell(line).expect("the sine has only numbers")).collect()
}

fn fit(sine: &Dataset, path: &str, option: &[&str]) -> rbfnet::Result<()> {
    let mut builder = Network::builder()
        .kernel(kernels::Gaussian)
        .centers(centers::Grid::new(10))
        .width(widths::Spacing)
        .tail(Tail::None)
        .ridge(0.0);
    if let [option, value] = option {
        builder = Registry::default().configure(builder, option, value)?;
    }
    let model = builder.fit_dataset(sine)?;
    let solver = &model.report().solver;
    println!("{} {}", solver.used, solver.backend);
    model.save(path)
}

fn evaluate(sine: &Dataset, path: &str) -> rbfnet::Result<()> {
    if let Evaluation::Regression(errors) = Network::load(path)?.evaluate(sine)? {
        println!("{}", errors.rmse);
    }
    Ok(())
}
