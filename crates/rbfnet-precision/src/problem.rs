//! A problem, apart from any precision.

use rbfnet_core::{Error, Monitor, Result, Sites};
use rbfnet_data::Blocks;
use rbfnet_design::Polynomials;
use rbfnet_kernels::Extended;

use crate::methods::solve_each;
use crate::{Design, Precision, Reference};

/// The name of the method that inverts the matrix, with no guard.
pub const TEXTBOOK_INVERSE: &str = "inverse";

/// The `f64`s that are held at once, for each entry of a square matrix with the problem's columns.
const FLOATS_AN_ENTRY: f64 = 32.0;
/// Seconds in double-double, as measured on two slow cores: for a kernel's value, a feature's part in a
/// distance, an entry's share in folding a column, and the cube of the columns in the factorizations.
const KERNEL_SECONDS: f64 = 9e-7;
const FEATURE_SECONDS: f64 = 3e-8;
const FOLD_SECONDS: f64 = 5e-9;
const FACTOR_SECONDS: f64 = 6e-8;

pub struct Problem<'a> {
    pub design: Design<'a>,
    pub equations: Equations<'a>,
    pub blocks: &'a Blocks<'a>,
    pub targets: usize,
    pub monitor: &'a Monitor,
}

pub enum Equations<'a> {
    /// With the penalty `w'w`, or `w'Kw` if it is the kernel's. Then `w` is held orthogonal to any
    /// polynomials of the side condition.
    LeastSquares { ridge: f64, is_kernel_penalty: bool, side_condition: Option<Polynomials> },
    /// A center on every site, with the `nuggets` on the diagonal.
    Square { sites: &'a Sites, nuggets: Vec<f64>, is_definite: bool },
}

/// What one method found.
pub struct Solved {
    /// Those of each target.
    pub weights: Vec<Vec<Extended>>,
    pub rank: usize,
    /// The rank that would be full.
    pub columns: usize,
    pub condition: f64,
    pub seconds: f64,
}

impl Problem<'_> {
    /// Solves by each of the `methods`, which are named as the built-in solvers are.
    pub fn solve(&self, precision: Precision, methods: &[&str]) -> Result<Vec<Result<Solved>>> {
        self.reserve(precision)?;
        match precision {
            Precision::Single => solve_each::<f32>(self, methods),
            Precision::Extended => solve_each::<Extended>(self, methods),
            Precision::Double => {
                Err(Error::invalid("precision", "double has the solvers of a fit"))
            }
        }
    }

    pub fn reference(&self) -> Result<Reference> {
        self.reserve(Precision::Extended)?;
        Reference::new(self)
    }

    /// An estimate of the time for the [`reference`](Self::reference), from the sizes alone.
    pub fn reference_seconds(&self) -> f64 {
        let columns = self.design.columns() as f64;
        let entry = match self.design {
            Design::Linear(_) => 0.0,
            Design::Basis(basis) => {
                KERNEL_SECONDS + FEATURE_SECONDS * basis.centers().columns() as f64
            }
        };
        let entries = self.blocks.rows as f64 * columns;
        entries * (entry + FOLD_SECONDS * columns) + FACTOR_SECONDS * columns.powi(3)
    }

    fn reserve(&self, precision: Precision) -> Result<()> {
        let columns = self.design.columns() + self.targets;
        let floats = FLOATS_AN_ENTRY * (columns as f64).powi(2);
        let what = || format!("{precision} precision with {columns} columns");
        Error::check_memory(what, floats, self.blocks.memory)
    }
}
