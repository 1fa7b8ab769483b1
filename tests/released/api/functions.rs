//! The functions and methods.

use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;

use rbfnet::centers::{Context, Grid, KMeans, Selection};
use rbfnet::conformance::{self, Violation};
use rbfnet::kernels::Parameters;
use rbfnet::results::Trial;
use rbfnet::solvers::System;
use rbfnet::{
    Backend, Builder, CenterSelector, Centers, ClassWeight, Column, Comparison, Data, Dataset,
    Error, Evaluation, Incremental, Kernel, Labels, Matrix, MatrixView, Network, Penalty,
    Predictor, Registry, Report, Result, Ridge, Scale, Solver, Tail, Warning, Width, WidthRule,
};

// Fitting and predicting.
functions! {
    rbfnet_cli { fn run(registry: Registry) -> ExitCode; }
    Builder {
        fn kernel(this: Builder, kernel: impl Kernel + 'static) -> Builder;
        fn centers(this: Builder, centers: impl Into<Centers>) -> Builder;
        fn width(this: Builder, width: impl Into<Width>) -> Builder;
        fn scale(this: Builder, scale: Scale) -> Builder;
        fn tail(this: Builder, tail: Tail) -> Builder;
        fn ridge(this: Builder, ridge: impl Into<Ridge>) -> Builder;
        fn penalty(this: Builder, penalty: Penalty) -> Builder;
        fn normalized(this: Builder, normalized: bool) -> Builder;
        fn labels(this: Builder, labels: Labels) -> Builder;
        fn class_weight(this: Builder, class_weight: ClassWeight) -> Builder;
        fn budget(this: Builder, seconds: f64) -> Builder;
        fn solver(this: Builder, solver: impl Solver + 'static) -> Builder;
        fn backend(this: Builder, backend: impl Backend + 'static) -> Builder;
        fn refine(this: Builder, refine: bool) -> Builder;
        fn uncertainty(this: Builder, uncertainty: bool) -> Builder;
        fn estimate_error(this: Builder, estimate: bool) -> Builder;
        fn seed(this: Builder, seed: u64) -> Builder;
        fn memory(this: Builder, bytes: u64) -> Builder;
        fn check(this: &Builder) -> Result<()>;
        fn fit<'a>(this: &Builder, x: impl Into<Data<'a>>, y: impl Into<Data<'a>>) -> Result<Network>;
        fn fit_classes<'a>(
            this: &Builder, x: impl Into<Data<'a>>, labels: impl IntoIterator<Item: ToString>
        ) -> Result<Network>;
        fn fit_dataset(this: &Builder, dataset: &Dataset) -> Result<Network>;
        fn fit_incrementally(this: &Builder, first: &Dataset) -> Result<Incremental>;
        fn compare(this: &Builder, dataset: &Dataset, comparison: &Comparison) -> Result<Vec<Trial>>;
    }
    Incremental {
        fn add(this: &mut Incremental, batch: &Dataset) -> Result<()>;
        fn rows(this: &Incremental) -> usize;
        fn network(this: &Incremental) -> Result<Network>;
    }
    Network {
        fn builder() -> Builder;
        fn predict<'a>(this: &Network, rows: impl Into<Data<'a>>) -> Result<Matrix>;
        fn classify<'a>(this: &Network, rows: impl Into<Data<'a>>) -> Result<Vec<&str>>;
        fn probabilities<'a>(this: &Network, rows: impl Into<Data<'a>>) -> Result<Matrix>;
        fn gradient<'a>(this: &Network, rows: impl Into<Data<'a>>) -> Result<Matrix>;
        fn std<'a>(this: &Network, rows: impl Into<Data<'a>>) -> Result<Matrix>;
        fn warnings_for<'a>(this: &Network, rows: impl Into<Data<'a>>) -> Result<Vec<Warning>>;
        fn evaluate(this: &Network, dataset: &Dataset) -> Result<Evaluation>;
        fn predictor(this: &Network) -> Predictor<'_>;
        fn report(this: &Network) -> &Report;
        fn kernel(this: &Network) -> Result<&dyn Kernel>;
        fn centers(this: &Network) -> Result<&Matrix>;
        fn epsilon(this: &Network) -> Result<&[f64]>;
        fn scale(this: &Network) -> Result<&[f64]>;
        fn weights(this: &Network) -> Result<Matrix>;
        fn coefficients(this: &Network) -> Result<Matrix>;
        fn columns(this: &Network) -> Vec<String>;
        fn categories<'a>(this: &'a Network, feature: &str) -> Option<&'a [String]>;
        fn classes(this: &Network) -> Option<&[String]>;
        fn outputs(this: &Network) -> &[String];
        fn save(this: &Network, path: impl AsRef<Path>) -> Result<()>;
        fn load(path: impl AsRef<Path>) -> Result<Network>;
        fn to_json(this: &Network) -> String;
        fn from_json(json: &str) -> Result<Network>;
    }
    Predictor { fn predict<'a>(this: &'a mut Predictor, row: &[f64]) -> Result<&'a [f64]>; }
    Warning { fn code(this: &Warning) -> &str; }
    Error {
        fn invalid(what: impl Into<String>, reason: impl Into<String>) -> Error;
    }
}

// Options.
functions! {
    Centers {
        fn auto() -> Centers;
        fn all() -> Centers;
        fn cv() -> Centers;
        fn forward(count: Option<usize>) -> Centers;
        fn given<'a>(centers: impl Into<MatrixView<'a>>) -> Centers;
        fn from(selector: impl CenterSelector + 'static) -> Centers;
    }
    Width {
        fn auto() -> Width;
        fn cv() -> Width;
        fn learn() -> Width;
        fn learn_centers() -> Width;
        fn learn_features() -> Width;
        fn epsilon(epsilon: f64) -> Width;
        fn sigma(sigma: f64) -> Width;
        fn alpha(alpha: f64) -> Width;
        fn spread(spread: f64) -> Width;
        fn from(rule: impl WidthRule + 'static) -> Width;
    }
    Comparison {
        fn sweep(this: Comparison, sweep: bool) -> Comparison;
        fn linear(this: Comparison, linear: bool) -> Comparison;
        fn registry(this: Comparison, registry: Registry) -> Comparison;
    }
    Grid { fn new(steps: usize) -> Grid; }
    KMeans { fn new(count: usize) -> KMeans; }
}

// Data.
functions! {
    Column {
        fn numbers(name: impl Into<String>, values: impl Into<Vec<f64>>) -> Column;
        fn dates(name: impl Into<String>, seconds: impl Into<Vec<f64>>) -> Column;
        fn text(name: impl Into<String>, values: impl IntoIterator<Item: AsRef<str>>) -> Column;
        fn name(this: &Column) -> &str;
        fn rows(this: &Column) -> usize;
    }
    Dataset {
        fn regression<'a>(x: impl Into<Data<'a>>, y: impl Into<Data<'a>>) -> Dataset<'a>;
        fn classification<'a>(x: impl Into<Data<'a>>, labels: &'a Column) -> Dataset<'a>;
        fn weights<'a>(this: Dataset<'a>, weights: &'a [f64]) -> Dataset<'a>;
        fn split(this: &Dataset, share: f64, seed: u64) -> Result<[Vec<f64>; 2]>;
    }
    Matrix {
        fn zeros(rows: usize, columns: usize) -> Matrix;
        fn from_fn(rows: usize, columns: usize, entry: impl FnMut(usize, usize) -> f64) -> Matrix;
        fn from_vec(rows: usize, columns: usize, data: Vec<f64>) -> Result<Matrix>;
        fn from_rows(rows: &[impl AsRef<[f64]>]) -> Result<Matrix>;
        fn rows(this: &Matrix) -> usize;
        fn columns(this: &Matrix) -> usize;
        fn row(this: &Matrix, row: usize) -> &[f64];
        fn iter_rows(this: &Matrix) -> impl ExactSizeIterator<Item = &[f64]> + Send + Sync;
        fn column(this: &Matrix, column: usize) -> Vec<f64>;
        fn as_slice(this: &Matrix) -> &[f64];
        fn into_vec(this: Matrix) -> Vec<f64>;
    }
}

// What an implementation of a trait uses.
functions! {
    conformance {
        fn backend(backend: impl Backend + 'static) -> Result<(), Violation>;
        fn center_selector(selector: &dyn CenterSelector) -> Result<(), Violation>;
        fn kernel(kernel: &dyn Kernel) -> Result<(), Violation>;
        fn solver(solver: &dyn Solver) -> Result<(), Violation>;
        fn width_rule(rule: &dyn WidthRule) -> Result<(), Violation>;
    }
    Parameters {
        fn with(this: Parameters, key: impl Into<String>, value: f64) -> Parameters;
        fn get(this: &Parameters, key: &str) -> Option<f64>;
        fn iter(this: &Parameters) -> impl Iterator<Item = (&str, f64)> + Send + Sync;
    }
    Context {
        fn rows(this: &Context) -> &Matrix;
        fn weights(this: &Context) -> &[f64];
        fn targets(this: &Context) -> &Matrix;
        fn classes(this: &Context) -> Option<&[usize]>;
        fn select_rows(this: &Context, rows: &[usize]) -> Result<Selection>;
        fn select_points(this: &Context, points: &Matrix) -> Result<Selection>;
        fn select_in_box(
            this: &Context, count: usize, share: impl FnMut(usize, usize) -> f64
        ) -> Selection;
    }
    System {
        fn matrix(this: &System) -> &Matrix;
        fn into_matrix(this: System) -> Matrix;
        fn right(this: &System) -> &Matrix;
        fn rank_cutoff(this: &System) -> f64;
        fn backend(this: &System) -> &Arc<dyn Backend>;
    }
    Registry {
        fn solver(this: Registry, summary: &str, solver: impl Solver + 'static) -> Registry;
        fn backend(this: Registry, summary: &str, backend: impl Backend + 'static) -> Registry;
        fn load(this: &Registry, path: impl AsRef<Path>) -> Result<Network>;
        fn load_json(this: &Registry, json: &str) -> Result<Network>;
    }
}

// These have type parameters that a caller may name.

fn register_kernel<K: Kernel + 'static>(
    text: &str,
    make: impl Fn(&Parameters) -> Result<K> + Send + Sync + 'static,
) -> Registry {
    Registry::default().kernel::<K>(text, text, make)
}

fn register_centers<C: Into<Centers>>(
    text: &str,
    make: impl Fn(Option<&str>) -> Result<C> + Send + Sync + 'static,
) -> Registry {
    Registry::default().centers::<C>(text, text, make)
}

fn register_width<W: Into<Width>>(
    text: &str,
    make: impl Fn(Option<&str>) -> Result<W> + Send + Sync + 'static,
) -> Registry {
    Registry::default().width::<W>(text, text, make)
}
