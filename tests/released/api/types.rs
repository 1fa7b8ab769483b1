//! The types: their fields, their variants, and their conversions.

use rbfnet::kernels::{
    Cubic, Definiteness, Gaussian, InverseMultiquadric, InverseQuadratic, Linear, Matern12,
    Matern32, Matern52, Multiquadric, Quintic, ThinPlate,
};
use rbfnet::solvers::{Auto, Form, Normal, Qr, Svd};
use rbfnet::widths::Lengths;
use rbfnet::{
    ClassWeight, Column, Data, Error, Kernel, Labels, Matrix, MatrixView, Network, Penalty, Report,
    Ridge, Scale, Solver, Tail, Warning,
};

fields! {
    Report { rows: usize, warnings: Vec<Warning> }
}

// Variants and structs without fields.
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
const _: fn(usize) -> Definiteness = Definiteness::Conditional;
const _: fn(f64) -> Lengths = Lengths::Shared;
const _: fn(Vec<f64>) -> Lengths = Lengths::PerCenter;

implements!([Network]: Clone + Send + Sync);
implements!([Report]: std::fmt::Display);
implements!([Error]: std::error::Error + Send + Sync);
implements!([Auto, Normal, Qr, Svd]: Solver + Default);

// Conversions.
implements!([Data]: From<&'static [Column]> + From<&'static [Column; 3]> + From<&'static Vec<Column>>);
implements!([MatrixView]: From<&'static Matrix>
    + From<&'static [f64]> + From<&'static [f64; 3]> + From<&'static Vec<f64>>
    + From<&'static [[f64; 2]]> + From<&'static [[f64; 2]; 3]> + From<&'static Vec<[f64; 2]>>);
#[cfg(feature = "conversions")]
implements!([MatrixView]: From<&'static nalgebra::DMatrix<f64>> + From<&'static nalgebra::DVector<f64>>
    + TryFrom<ndarray::ArrayView1<'static, f64>, Error = Error>
    + TryFrom<ndarray::ArrayView2<'static, f64>, Error = Error>);
#[cfg(feature = "conversions")]
implements!([Matrix]:
    for<'a> From<ndarray::ArrayView2<'a, f64>> + for<'a> From<faer::MatRef<'a, f64>>);
#[cfg(feature = "conversions")]
implements!([faer::Mat<f64>, nalgebra::DMatrix<f64>, ndarray::Array2<f64>]: From<Matrix>);
