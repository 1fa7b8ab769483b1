//! The types: their fields, their variants, and the traits that they implement.

use std::fmt::{Debug, Display};
use std::ops::IndexMut;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::path::PathBuf;
use std::str::FromStr;

use rbfnet::backends::{EigenFactors, Faer, LuFactors, MatrixViewMut, SvdFactors};
use rbfnet::centers::{
    Context, FarthestPoint, Grid, KMeans, KMeansPerClass, Random, RandomRows, Selection,
    Silhouette, Uniform,
};
use rbfnet::conformance::Violation;
use rbfnet::kernels::{
    Cubic, Definiteness, Gaussian, InverseMultiquadric, InverseQuadratic, Linear, Logistic,
    Matern12, Matern32, Matern52, Multiquadric, Parameters, Quintic, ThinPlate, Wendland,
};
use rbfnet::results::{
    ClassMetrics, CrossValidation, HeldOutFit, RegressionMetrics, Requested, SolverReport,
    TargetMetrics, TrainingFit, Trial,
};
use rbfnet::solvers::{Auto, Form, Normal, Qr, Svd, System};
use rbfnet::widths::{Cluster, Lengths, Neighbors, Spacing};
use rbfnet::{
    Backend, Builder, CenterSelector, Centers, ClassWeight, Column, Comparison, Data, Dataset,
    Error, Evaluation, Folds, Incremental, Kernel, Labels, Matrix, MatrixView, Monitor, Network,
    Penalty, Predictor, Progress, Registry, Report, Ridge, Scale, Solver, Tail, Warning, Width,
    WidthRule,
};
use serde::Serialize;
use serde::de::DeserializeOwned;

fields! {
    Report {
        task: String, rows: usize, features: Vec<String>, targets: Vec<String>, kernel: String,
        centers: usize, epsilon_range: [f64; 2], scale: String, relevance: Option<Vec<f64>>,
        tail: String, ridge: f64, penalty: String, normalized: bool, requested: Requested,
        solver: SolverReport, training: TrainingFit, cross_validated: Option<HeldOutFit>,
        warnings: Vec<Warning>,
    }
    Requested {
        kernel: String, centers: String, width: String, scale: String, tail: String, ridge: String,
        penalty: String, class_weight: String, seed: u64,
    }
    SolverReport {
        requested: String, used: String, backend: String, rank: usize, columns: usize,
        condition: f64, refined: bool, passed_over: Vec<String>,
    }
    TrainingFit { rmse: f64, r2: f64 }
    HeldOutFit { method: String, rows: usize, rmse: Option<f64>, accuracy: Option<f64> }
    RegressionMetrics { rows: usize, rmse: f64, mae: f64, r2: f64, per_target: Vec<TargetMetrics> }
    TargetMetrics { target: String, rmse: f64, mae: f64, r2: f64 }
    ClassMetrics {
        rows: usize, accuracy: f64, classes: Vec<String>, confusion: Vec<Vec<f64>>,
        recall: Vec<Option<f64>>, log_loss: f64,
    }
    CrossValidation { evaluation: Evaluation, warnings: Vec<Warning> }
    Trial {
        solver: String, backend: String, epsilon: Option<f64>, refined: bool, ok: bool,
        message: Option<String>, seconds: f64, rank: Option<usize>, condition: Option<f64>,
        rmse: Option<f64>, weight_norm: Option<f64>, digits: Option<f64>, weights: Vec<f64>,
    }
    Progress { stage: &str, done: usize, total: usize }
    EigenFactors { values: Vec<f64>, vectors: Matrix }
    LuFactors { packed: Matrix, order: Vec<usize> }
    SvdFactors { left: Matrix, values: Vec<f64>, right: Matrix }
}

struct_variants! {
    Error:
    Empty { what: &'static str }
    Shape { what: &'static str, expected: usize, found: usize }
    NotFinite { what: &'static str, row: usize, column: usize, value: f64 }
    NegativeWeight { row: usize, value: f64 }
    Invalid { what: String, reason: String }
    Unknown { what: &'static str, name: String, known: Vec<String> }
    MissingFeature { what: String, feature: &'static str }
    TooLarge { what: String, bytes: u64, limit: u64 }
    IllConditioned { what: &'static str, condition: f64 }
    Factorization { what: &'static str, backend: String, reason: String }
    Overflow { what: String }
    ModelFile { reason: String }
    NewerModelFile { found: u64, supported: u64 }
    Io { action: &'static str, path: PathBuf, reason: String }
}

// Variants and structs without fields.
const _: &[Error] = &[Error::NotPositiveDefinite, Error::Cancelled];
const _: &[ClassWeight] = &[ClassWeight::None, ClassWeight::Balanced];
const _: &[Definiteness] = &[Definiteness::Unknown, Definiteness::Positive];
const _: &[Form] = &[Form::Gram, Form::Triangular];
const _: &[Labels] = &[Labels::OneHot, Labels::Ordinal];
const _: &[Penalty] = &[Penalty::Auto, Penalty::Kernel, Penalty::Weights];
const _: &[Ridge] = &[Ridge::Auto];
const _: &[Scale] = &[Scale::Auto, Scale::Standard, Scale::None];
const _: &[Tail] = &[Tail::Auto, Tail::None, Tail::Constant, Tail::Linear];
const _: &[Tail] = &[Tail::Quadratic, Tail::Cubic, Tail::Quartic, Tail::Quintic];
const _: &[&dyn Kernel] = &[&Linear, &ThinPlate, &Cubic, &Quintic, &Multiquadric];
const _: &[&dyn Kernel] = &[&Gaussian, &InverseMultiquadric, &InverseQuadratic];
const _: &[&dyn Kernel] = &[&Matern12, &Matern32, &Matern52];
const _: &[&dyn WidthRule] = &[&Cluster, &Spacing];

// Tuple variants.
const _: fn(MatrixView<'static>) -> Data<'static> = Data::Matrix;
const _: fn(&'static [Column]) -> Data<'static> = Data::Columns;
const _: fn(usize) -> Definiteness = Definiteness::Conditional;
const _: fn(RegressionMetrics) -> Evaluation = Evaluation::Regression;
const _: fn(ClassMetrics) -> Evaluation = Evaluation::Classification;
const _: fn(f64) -> Lengths = Lengths::Shared;
const _: fn(Vec<f64>) -> Lengths = Lengths::PerCenter;
const _: fn(f64) -> Ridge = Ridge::Fixed;

const _: fn(rbfnet::Result<u8>) -> Result<u8, Error> = |result| result;
const _: fn(rbfnet::Result<u8, bool>) -> Result<u8, bool> = |result| result;

/// What every type but `MatrixViewMut` has.
trait Shared: Clone + Debug + Send + Sync + Unpin {}
impl<T: Clone + Debug + Send + Sync + Unpin> Shared for T {}

/// What a type has besides if it holds no trait object.
trait Plain: Shared + UnwindSafe + RefUnwindSafe {}
impl<T: Shared + UnwindSafe + RefUnwindSafe> Plain for T {}

implements!([Context, Incremental, Network, Predictor, System]: Shared);
implements!([Builder, Comparison, Monitor, Registry]: Shared + Default);
implements!([Centers, Width]: Shared + Default + Display);
implements!([MatrixViewMut]: Debug + Send + Sync + Unpin + RefUnwindSafe);
implements!([EigenFactors, LuFactors, Random, SvdFactors]: Plain);
implements!([Data, Dataset, Folds, MatrixView]: Plain + Copy);
implements!([Column, CrossValidation, Lengths, Selection]: Plain + PartialEq);
implements!([Matrix, Parameters]: Plain + PartialEq + Default);
implements!([Matrix]: IndexMut<(usize, usize), Output = f64>);
implements!([Definiteness, Form, Progress]: Plain + Copy + Eq);
implements!([ClassWeight, Labels, Penalty, Scale, Tail]:
    Plain + Copy + Eq + Default + Display + FromStr<Err = Error>);
implements!([Ridge]:
    Plain + Copy + PartialEq + Default + Display + FromStr<Err = Error> + From<f64>);
implements!([Error]: Plain + PartialEq + std::error::Error);
implements!([Violation]: Plain + Eq + std::error::Error + From<Error>);

// Results.
implements!([ClassMetrics, Evaluation, RegressionMetrics, TargetMetrics, Trial]:
    Plain + PartialEq + Serialize);
implements!([HeldOutFit, Report, Requested, SolverReport, TrainingFit, Warning]:
    Plain + PartialEq + Serialize + DeserializeOwned);
implements!([Evaluation, HeldOutFit, Report, SolverReport, Warning]: Display);
implements!([SolverReport, TrainingFit, Trial]: Default);
implements!([Warning]: Eq);

// The built-in implementations of the traits.
implements!([
    Cubic, Gaussian, InverseMultiquadric, InverseQuadratic, Linear, Logistic, Matern12, Matern32,
    Matern52, Multiquadric, Quintic, ThinPlate, Wendland,
]: Kernel + Plain + Copy + Default);
implements!([FarthestPoint, Grid, KMeans, KMeansPerClass, RandomRows, Silhouette, Uniform]:
    CenterSelector + Plain + Copy);
implements!([Cluster, Neighbors, Spacing]: WidthRule + Plain + Copy);
implements!([Cluster, Silhouette, Spacing]: Default);
implements!([Auto, Normal, Qr, Svd]: Solver + Plain + Copy + Default);
implements!([Faer]: Backend + Plain + Copy + Default);
#[cfg(feature = "all-backends")]
implements!([rbfnet::backends::Lapack, rbfnet::backends::Nalgebra]:
    Backend + Plain + Copy + Default);

// Conversions.
implements!([Data]: From<&'static [Column]> + From<&'static [Column; 3]> + From<&'static Vec<Column>>);
implements!([MatrixView]: From<&'static Matrix>
    + From<&'static [f64]> + From<&'static [f64; 3]> + From<&'static Vec<f64>>
    + From<&'static [[f64; 2]]> + From<&'static [[f64; 2]; 3]> + From<&'static Vec<[f64; 2]>>
    + From<&'static nalgebra::DMatrix<f64>> + From<&'static nalgebra::DVector<f64>>
    + TryFrom<ndarray::ArrayView1<'static, f64>, Error = Error>
    + TryFrom<ndarray::ArrayView2<'static, f64>, Error = Error>);
implements!([Matrix]:
    for<'a> From<ndarray::ArrayView2<'a, f64>> + for<'a> From<faer::MatRef<'a, f64>>);
implements!([faer::Mat<f64>, nalgebra::DMatrix<f64>, ndarray::Array2<f64>]: From<Matrix>);
