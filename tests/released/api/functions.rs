//! The functions and methods.

use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;

use rbfnet::backends::{EigenFactors, LuFactors, MatrixViewMut, SvdFactors};
use rbfnet::centers::{
    Context, FarthestPoint, Grid, KMeans, KMeansPerClass, Random, RandomRows, Selection, Uniform,
};
use rbfnet::conformance::{self, Violation};
use rbfnet::kernels::{Definiteness, Logistic, Parameters};
use rbfnet::results::{CrossValidation, Trial};
use rbfnet::solvers::System;
use rbfnet::widths::Neighbors;
use rbfnet::{
    Backend, Builder, CenterSelector, Centers, ClassWeight, Column, Comparison, Data, Dataset,
    Error, Evaluation, Folds, Incremental, Kernel, Labels, Matrix, MatrixView, Monitor, Network,
    Penalty, Predictor, Progress, Registry, Report, Result, Ridge, Scale, Solver, Tail, Warning,
    Width, WidthRule,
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
        fn monitor(this: Builder, monitor: Monitor) -> Builder;
        fn check(this: &Builder) -> Result<()>;
        fn fit<'a>(this: &Builder, x: impl Into<Data<'a>>, y: impl Into<Data<'a>>) -> Result<Network>;
        fn fit_classes<'a>(
            this: &Builder, x: impl Into<Data<'a>>, labels: impl IntoIterator<Item: ToString>
        ) -> Result<Network>;
        fn fit_dataset(this: &Builder, dataset: &Dataset) -> Result<Network>;
        fn fit_incrementally(this: &Builder, first: &Dataset) -> Result<Incremental>;
        fn compare(this: &Builder, dataset: &Dataset, comparison: &Comparison) -> Result<Vec<Trial>>;
        fn cross_validate(this: &Builder, dataset: &Dataset, folds: Folds) -> Result<CrossValidation>;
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
        fn activations<'a>(this: &Network, rows: impl Into<Data<'a>>) -> Result<Matrix>;
        fn design_matrix<'a>(this: &Network, rows: impl Into<Data<'a>>) -> Result<Matrix>;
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
        fn hint(this: &Error) -> Option<&'static str>;
    }
    Monitor {
        fn new(listener: impl Fn(Progress) + Send + Sync + 'static) -> Monitor;
        fn cancel(this: &Monitor);
        fn check(this: &Monitor) -> Result<()>;
        fn report(this: &Monitor, stage: &str, done: usize, total: usize) -> Result<()>;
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
    Folds {
        fn shuffled<'a>(count: usize) -> Folds<'a>;
        fn blocks<'a>(count: usize) -> Folds<'a>;
        fn grouped(count: usize, groups: &Column) -> Folds<'_>;
    }
    FarthestPoint { fn new(count: usize) -> FarthestPoint; }
    Grid { fn new(steps: usize) -> Grid; }
    KMeans { fn new(count: usize) -> KMeans; }
    KMeansPerClass { fn new(count: usize) -> KMeansPerClass; }
    RandomRows { fn new(count: usize) -> RandomRows; }
    Uniform { fn new(count: usize) -> Uniform; }
    Neighbors { fn new(count: usize) -> Neighbors; }
    Logistic { fn new(theta: f64) -> Result<Logistic>; }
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
    Data {
        fn rows(this: &Data) -> Result<usize>;
        fn from<'a>(matrix: impl Into<MatrixView<'a>>) -> Data<'a>;
    }
    Dataset {
        fn regression<'a>(x: impl Into<Data<'a>>, y: impl Into<Data<'a>>) -> Dataset<'a>;
        fn classification<'a>(x: impl Into<Data<'a>>, labels: &'a Column) -> Dataset<'a>;
        fn weights<'a>(this: Dataset<'a>, weights: &'a [f64]) -> Dataset<'a>;
        fn split(this: &Dataset, share: f64, seed: u64) -> Result<[Vec<f64>; 2]>;
    }
    Matrix {
        fn zeros(rows: usize, columns: usize) -> Matrix;
        fn identity(size: usize) -> Matrix;
        fn from_fn(rows: usize, columns: usize, entry: impl FnMut(usize, usize) -> f64) -> Matrix;
        fn from_vec(rows: usize, columns: usize, data: Vec<f64>) -> Result<Matrix>;
        fn from_rows(rows: &[impl AsRef<[f64]>]) -> Result<Matrix>;
        fn rows(this: &Matrix) -> usize;
        fn columns(this: &Matrix) -> usize;
        fn row(this: &Matrix, row: usize) -> &[f64];
        fn row_mut(this: &mut Matrix, row: usize) -> &mut [f64];
        fn iter_rows(this: &Matrix) -> impl ExactSizeIterator<Item = &[f64]> + Send + Sync;
        fn column(this: &Matrix, column: usize) -> Vec<f64>;
        fn as_slice(this: &Matrix) -> &[f64];
        fn as_mut_slice(this: &mut Matrix) -> &mut [f64];
        fn into_vec(this: Matrix) -> Vec<f64>;
        fn view(this: &Matrix) -> MatrixView<'_>;
        fn view_mut(this: &mut Matrix) -> MatrixViewMut<'_>;
        fn transposed(this: &Matrix) -> Matrix;
    }
    MatrixView {
        fn from_row_major(data: &[f64], rows: usize, columns: usize) -> Result<MatrixView<'_>>;
        fn from_column_major(data: &[f64], rows: usize, columns: usize) -> Result<MatrixView<'_>>;
        fn rows(this: &MatrixView) -> usize;
        fn columns(this: &MatrixView) -> usize;
        fn get(this: &MatrixView, row: usize, column: usize) -> f64;
        fn t(this: MatrixView) -> MatrixView;
        fn to_matrix(this: MatrixView) -> Matrix;
        fn is_row_major(this: &MatrixView) -> bool;
        fn storage<'a>(this: &MatrixView<'a>) -> (&'a [f64], usize);
    }
    MatrixViewMut {
        fn rows(this: &MatrixViewMut) -> usize;
        fn columns(this: &MatrixViewMut) -> usize;
        fn row_mut<'a>(this: &'a mut MatrixViewMut, row: usize) -> &'a mut [f64];
        fn into_storage(this: MatrixViewMut<'_>) -> (&mut [f64], usize);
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
    Definiteness { fn minimum_degree(this: Definiteness) -> Option<usize>; }
    Context {
        fn rows(this: &Context) -> &Matrix;
        fn weights(this: &Context) -> &[f64];
        fn targets(this: &Context) -> &Matrix;
        fn classes(this: &Context) -> Option<&[usize]>;
        fn random(this: &Context) -> Random;
        fn monitor(this: &Context) -> &Monitor;
        fn squared_distances(this: &Context, from: &Matrix, to: &Matrix) -> Result<Matrix>;
        fn nearest(this: &Context, points: &Matrix) -> Result<Vec<(usize, f64)>>;
        fn select_rows(this: &Context, rows: &[usize]) -> Result<Selection>;
        fn select_points(this: &Context, points: &Matrix) -> Result<Selection>;
        fn select_in_box(
            this: &Context, count: usize, share: impl FnMut(usize, usize) -> f64
        ) -> Selection;
    }
    Selection { fn into_centers(this: Selection) -> Matrix; }
    Random {
        fn new(seed: u64) -> Random;
        fn uniform(this: &mut Random) -> f64;
        fn normal(this: &mut Random) -> f64;
        fn subset(this: &mut Random, len: usize, count: usize) -> Vec<usize>;
        fn weighted_subset(this: &mut Random, weights: &[f64], count: usize) -> Vec<usize>;
    }
    System {
        fn matrix(this: &System) -> &Matrix;
        fn into_matrix(this: System) -> Matrix;
        fn right(this: &System) -> &Matrix;
        fn scales(this: &System) -> &[f64];
        fn is_indefinite(this: &System) -> bool;
        fn rank_cutoff(this: &System) -> f64;
        fn backend(this: &System) -> &Arc<dyn Backend>;
        fn monitor(this: &System) -> &Monitor;
    }
    EigenFactors { fn new(values: Vec<f64>, vectors: Matrix) -> EigenFactors; }
    LuFactors { fn new(packed: Matrix, order: Vec<usize>) -> LuFactors; }
    SvdFactors { fn new(left: Matrix, values: Vec<f64>, right: Matrix) -> SvdFactors; }
    Registry {
        fn solver(this: Registry, summary: &str, solver: impl Solver + 'static) -> Registry;
        fn backend(this: Registry, summary: &str, backend: impl Backend + 'static) -> Registry;
        fn configure(this: &Registry, builder: Builder, option: &str, value: &str) -> Result<Builder>;
        fn load(this: &Registry, path: impl AsRef<Path>) -> Result<Network>;
        fn load_json(this: &Registry, json: &str) -> Result<Network>;
    }
}

// These four have type parameters that a caller may name.

fn shuffle<T>(random: &mut Random, items: &mut [T]) {
    random.shuffle::<T>(items)
}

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
