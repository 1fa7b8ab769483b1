//! The traits that users implement.

use std::fmt::Debug;
use std::sync::Arc;

use rbfnet::backends::{EigenFactors, LuFactors, MatrixViewMut, SvdFactors};
use rbfnet::centers::{Context, Selection};
use rbfnet::kernels::{Definiteness, Parameters};
use rbfnet::solvers::{Factorization, Form, System};
use rbfnet::widths::Lengths;
use rbfnet::{Backend, CenterSelector, Kernel, Matrix, MatrixView, Result, Solver, WidthRule};

implements!([dyn Backend, dyn CenterSelector, dyn Kernel, dyn Solver, dyn WidthRule]:
    Debug + Send + Sync);
implements!([dyn Factorization]: Send + Sync);

open_trait! {
    Kernel
    required {
        fn name(&self) -> &str;
        fn value(&self, s: f64) -> f64;
    }
    provided {
        fn parameters(&self) -> Parameters;
        fn for_dimension(&self, dimension: usize) -> Option<Arc<dyn Kernel>>;
        fn values(&self, squares: &mut [f64]);
        fn derivative(&self, s: f64) -> f64;
        fn slopes(&self, squares: &mut [f64]);
        fn log_value(&self, s: f64) -> f64;
        fn log_derivative(&self, s: f64) -> f64;
        fn is_scale_free(&self) -> bool;
        fn definiteness(&self) -> Definiteness;
        fn epsilon_for_length(&self, length: f64) -> f64;
    }
}

open_trait! {
    CenterSelector
    required {
        fn name(&self) -> String;
        fn select(&self, context: &Context) -> Result<Selection>;
    }
    provided {
        fn count(&self, context: &Context) -> Option<usize>;
        fn sample_size(&self) -> usize;
    }
}

open_trait! {
    WidthRule
    required {
        fn name(&self) -> String;
        fn lengths(&self, centers: &Matrix, context: &Context) -> Result<Lengths>;
    }
    provided {}
}

open_trait! {
    Solver
    required {
        fn name(&self) -> &str;
        fn form(&self) -> Form;
        fn factorize(&self, system: System) -> Result<Box<dyn Factorization>>;
    }
    provided {
        fn factorize_square(&self, system: System) -> Result<Box<dyn Factorization>>;
        fn candidates(&self) -> Vec<Arc<dyn Solver>>;
    }
}

open_trait! {
    Factorization
    required {
        fn solution(&self) -> Matrix;
        fn rank(&self) -> usize;
        fn condition(&self) -> f64;
        fn apply_inverse(&self, right: Matrix) -> Matrix;
    }
    provided {
        fn inverse_root(&self) -> Option<Matrix>;
    }
}

open_trait! {
    Backend
    required {
        fn name(&self) -> &str;
        fn multiply_add(&self, out: MatrixViewMut, factor: f64, left: MatrixView, right: MatrixView);
        fn cholesky(&self, symmetric: Matrix) -> Result<Matrix>;
        fn lu(&self, square: Matrix) -> Result<LuFactors>;
        fn svd(&self, square: &Matrix) -> Result<SvdFactors>;
        fn symmetric_eigen(&self, symmetric: &Matrix) -> Result<EigenFactors>;
    }
    provided {
        fn multiply_add_lower(
            &self, out: MatrixViewMut, factor: f64, left: MatrixView, right: MatrixView
        );
    }
}
