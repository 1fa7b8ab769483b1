//! Radial basis function networks: regression, classification and interpolation.
//!
//! A [`Builder`] describes a network and fits it; the [`Network`] it returns predicts, reports and
//! saves itself.
//!
//! ```
//! use rbfnet::{Network, Width, centers::KMeans, kernels::Gaussian};
//!
//! let x: Vec<f64> = (0..200).map(|i| f64::from(i) / 20.0).collect();
//! let y: Vec<f64> = x.iter().map(|x| x.sin()).collect();
//!
//! let model = Network::builder()
//!     .kernel(Gaussian)
//!     .centers(KMeans::new(20))
//!     .width(Width::sigma(0.8))
//!     .fit(&x, &y)?;
//! println!("{}", model.report());
//!
//! let predicted = model.predict(&[2.5])?;
//! assert!((predicted[(0, 0)] - 2.5_f64.sin()).abs() < 1e-3);
//! # Ok::<(), rbfnet::Error>(())
//! ```
//!
//! Five traits are open to your own types: [`Kernel`], [`CenterSelector`], [`WidthRule`],
//! [`Solver`] and [`Backend`]. [`conformance`] checks an implementation of each.
//!
//! Work runs on the current rayon thread pool, and gives the same bits on any number of threads.
//!
//! # Features
//!
//! The methods `normal`, `qr`, `svd` and `cg`, and the backend `faer`, are on by default. The backends
//! `nalgebra` and `lapack` are not; `lapack` links the system's OpenBLAS. With no feature at all,
//! models still load and predict. `optimize` and `surface`, which are on by default, add the modules of those names.
//!
//! `ndarray-0_17`, `nalgebra-0_35` and `faer-0_24` add [`conversions`] for those libraries' matrices.

pub use rbfnet_centers::{CenterSelector, WidthRule};
pub use rbfnet_core::{
    Backend, Column, Data, Distance, Error, Matrix, MatrixView, Monitor, Progress, Result,
};
pub use rbfnet_data::{
    Anisotropy, Batches, ClassWeight, Dataset, Labels, Transform, Warning, Warp,
};
pub use rbfnet_design::{BasisKind, Penalty, Summation, Tail};
pub use rbfnet_kernels::Kernel;
pub use rbfnet_model::{
    Builder, Comparison, Component, Evaluation, Folds, Incremental, Mask, Network, Predictor,
    Registry, Report, Sweep,
};
#[cfg(feature = "optimize")]
pub use rbfnet_optimize::minimize;
pub use rbfnet_precision::Precision;
pub use rbfnet_solvers::Solver;
pub use rbfnet_tune::{Bounds, Centers, Link, Loss, Ridge, Scale, Search, Width};

/// The built-in kernels, and what a new one needs.
pub mod kernels {
    pub use rbfnet_kernels::{
        Cubic, Definiteness, Expression, Formula, Gaussian, InverseMultiquadric, InverseQuadratic,
        Linear, Logistic, Matern12, Matern32, Matern52, Multiquadric, Parameters, Quintic,
        ThinPlate, Wendland, exp_in_place, ln_in_place,
    };
}

/// The built-in center selectors, and what a new one needs.
pub mod centers {
    pub use rbfnet_centers::{
        Context, FarthestPoint, Grid, KMeans, KMeansPerClass, RandomRows, Selection, Silhouette,
        Uniform,
    };
    pub use rbfnet_core::Random;
}

/// The built-in width rules, and what a new one needs.
pub mod widths {
    pub use rbfnet_centers::{Cluster, Lengths, Neighbors, Spacing};
}

/// The compiled solvers, and what a new one needs.
pub mod solvers {
    #[cfg(feature = "cg")]
    pub use rbfnet_solvers::Cg;
    #[cfg(feature = "normal")]
    pub use rbfnet_solvers::Normal;
    #[cfg(feature = "qr")]
    pub use rbfnet_solvers::Qr;
    #[cfg(feature = "svd")]
    pub use rbfnet_solvers::Svd;
    pub use rbfnet_solvers::{
        Auto, Entries, Factorization, Form, Iterate, Operator, OperatorSystem, System,
    };
}

/// The compiled backends, and what a new one needs.
pub mod backends {
    #[cfg(feature = "faer")]
    pub use rbfnet_backends::Faer;
    #[cfg(feature = "lapack")]
    pub use rbfnet_backends::Lapack;
    #[cfg(feature = "nalgebra")]
    pub use rbfnet_backends::Nalgebra;
    pub use rbfnet_core::{EigenFactors, LuFactors, MatrixViewMut, SvdFactors};
}

/// The parts of reports, evaluations, explanations and comparisons.
pub mod results {
    pub use rbfnet_model::{
        ClassMetrics, ComponentReport, CrossValidation, Effect, Explanation, HeldOutFit,
        Importance, Length, Polynomial, RegressionMetrics, Requested, Residual, Runs, SolverReport,
        TargetMetrics, TrainingFit, Trial, Variogram,
    };
}

/// Differential operators on scattered nodes, as sparse matrices (RBF-FD).
///
/// ```
/// use rbfnet::stencils::{DifferentialOperator, Stencils};
///
/// let nodes: Vec<[f64; 2]> = (0..100).map(|i| [(i % 10) as f64, (i / 10) as f64]).collect();
/// let values: Vec<f64> = nodes.iter().map(|[x, y]| x * x + 3.0 * y).collect();
///
/// // The Laplacian, and twice the derivative by y.
/// let operator = DifferentialOperator::laplacian().plus([0, 1], 2.0);
/// let matrix = Stencils::new(&nodes).size(13).degree(2).matrix(&operator)?;
/// assert!(matrix.apply(&values)?.iter().all(|result| (result - 8.0).abs() < 1e-9));
/// # Ok::<(), rbfnet::Error>(())
/// ```
pub mod stencils {
    pub use rbfnet_design::{Coefficient, DifferentialOperator, SparseMatrix, Stencils};
}

/// From a surrogate to a decision: a first design, what matters, the best point, and the runs to make next.
///
/// ```
/// use rbfnet::optimize::{Optimizer, Sensitivity, Space};
/// use rbfnet::{Column, Network};
///
/// let space = Space::default().range("a", 0.0..=2.0).range("b", 0.0..=1.0);
/// let design = space.sample(20, 0)?;
/// let costs = design.values().iter_rows().map(|x| (x[0] - 0.7).powi(2) + 0.1 * x[1]);
/// let costs = [Column::numbers("cost", Vec::from_iter(costs))];
/// let model = Network::builder().uncertainty(true).fit(&design.columns(), &costs)?;
///
/// assert!(Sensitivity::of(&model, &space)?.indices[0].first > 0.9);
/// let optimizer = Optimizer::minimize(&model, "cost").within(space);
/// assert!((optimizer.optimum()?.point.values()[(0, 0)] - 0.7).abs() < 0.01);
/// assert_eq!(optimizer.next_runs(3)?.values().rows(), 3);
/// # Ok::<(), rbfnet::Error>(())
/// ```
#[cfg(feature = "optimize")]
pub mod optimize {
    pub use rbfnet_optimize::{
        Minimizer, Minimum, Optimizer, Optimum, Points, Run, Sensitivity, SobolIndex, Space,
    };
}

/// A closed mesh through a cloud of points, or at a level of any network of three features.
///
/// ```
/// use rbfnet::surface::{Cloud, Mesher};
///
/// // On a unit sphere, each point is its own normal.
/// let on_sphere = |i: i32| {
///     let (height, angle) = (f64::from(i) / 100.0 - 0.995, 2.4 * f64::from(i));
///     let radius = (1.0 - height * height).sqrt();
///     [radius * angle.cos(), radius * angle.sin(), height]
/// };
/// let points = Vec::from_iter((0..200).map(on_sphere));
///
/// let model = Cloud::new(&points, &points)?.fit()?;
/// let mesh = Mesher::new(&model).cell(0.1).mesh()?;
/// assert!((mesh.volume() - 4.19).abs() < 0.05);
/// # Ok::<(), rbfnet::Error>(())
/// ```
#[cfg(feature = "surface")]
pub mod surface {
    pub use rbfnet_surface::{Cloud, Mesh, Mesher};
}

/// A fitted network as C source or as an ONNX graph.
pub mod export {
    pub use rbfnet_export::{c_header, c_source, onnx_graph};
}

/// A check for each trait. All built-ins pass them; call them from your tests.
pub mod conformance {
    pub use rbfnet_centers::conformance::{center_selector, width_rule};
    pub use rbfnet_core::Violation;
    pub use rbfnet_kernels::conformance::kernel;
    pub use rbfnet_solvers::conformance::backend;

    /// Checks on the default backend that a solver finds known solutions of least-squares and square
    /// systems, reports their rank and condition, applies the inverse, and on dependent columns either
    /// fails or says so and still fits. One that takes operators must solve for one with a tail.
    pub fn solver(solver: &dyn crate::Solver) -> Result<(), Violation> {
        rbfnet_solvers::conformance::solver(solver, rbfnet_backends::default_backend()?)
    }
}

/// What the command and the Python package use beyond the public API. It may change in any release.
#[doc(hidden)]
pub mod internal {
    pub use rbfnet_core::{Notation, Values, Zone, text, vector};
    pub use rbfnet_data::schema::{Spellings, boolean};
    pub use rbfnet_data::{
        Coordinates, Drawn, Holdout, MOST_ELONGATED, NumericColumn, Sampling, Survey, Targets,
        date, gradient_name, names, zones,
    };
    pub use rbfnet_export::Export;
    pub use rbfnet_kernels::conformance::CHECKS;
    pub use rbfnet_kernels::{HIGHEST_DIMENSION, first_failure};
    pub use rbfnet_model::{
        Curves, InputCheck, MODEL_OPTIONS, ModelOption, NearestFits, Predictions, Quantity,
        USUAL_INTERVAL, write_atomically,
    };
}

/// Examples with other libraries' matrices, for those of the features `ndarray-0_17`, `nalgebra-0_35`
/// and `faer-0_24` that are on.
///
#[cfg_attr(feature = "ndarray-0_17", doc = include_str!("conversions/ndarray.md"))]
#[cfg_attr(feature = "nalgebra-0_35", doc = include_str!("conversions/nalgebra.md"))]
#[cfg_attr(feature = "faer-0_24", doc = include_str!("conversions/faer.md"))]
pub mod conversions {}
