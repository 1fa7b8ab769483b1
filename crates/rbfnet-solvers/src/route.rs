//! Whether a square system is stored and factorized, or solved by iteration.

use rbfnet_core::{Error, Result};

use crate::{Algebra, Solver};

/// Matrices the size of a square system that are allowed for on its Cholesky path.
#[doc(hidden)]
pub const SQUARE_COPIES: usize = 2;
/// Iteration is faster from about 2,000 sites on. Up to this many, a factorization still takes a
/// second or two, and is exact.
const FACTORIZED_SITES: usize = 6000;
/// A factorization takes as long as iterating for one target for every so many of its entries.
const ENTRIES_PER_TARGET: usize = 4_000_000;
/// A step with exact products takes ten seconds at this many sites, so `auto` goes no further.
const MOST_WITH_EXACT_PRODUCTS: usize = 1 << 17;
/// The floats that a fit and its operator hold for a site, beside the solver's, and how many more for
/// each coordinate and target, and for each term of the tail.
const FLOATS_PER_SITE: usize = 48;
const FLOATS_PER_COLUMN: usize = 8;
const FLOATS_PER_TERM: usize = 2;

/// What decides how a square system is solved.
#[doc(hidden)]
#[derive(Debug, Clone, Copy)]
pub struct SquareSize {
    pub sites: usize,
    pub dimension: usize,
    pub targets: usize,
    pub terms: usize,
    pub is_definite: bool,
    /// Whether its products take time in proportion to the sites.
    pub has_fast_products: bool,
}

/// The ways that are open to a solver, of which there is at least one.
#[doc(hidden)]
#[derive(Debug, Clone, Copy)]
pub struct Routes {
    /// If both are open, this one is the faster.
    pub iterates: bool,
    pub factorizes: bool,
}

/// Whether `solver` takes operators, and has no method that does not.
#[doc(hidden)]
pub fn only_iterates(solver: &dyn Solver) -> bool {
    let iterates = |solver: &dyn Solver| solver.operator_memory(1, 1, 1).is_some();
    iterates(solver) && solver.candidates().iter().all(|candidate| iterates(&**candidate))
}

impl SquareSize {
    /// Fails, before anything is allocated, if there is no way.
    pub fn routes(&self, solver: &dyn Solver, algebra: &Algebra) -> Result<Routes> {
        let stored = algebra.reserve("a center on every row, a system", SQUARE_COPIES, self.sites);
        let only = Routes { iterates: true, factorizes: false };
        if only_iterates(solver) && !self.is_definite {
            let reason = format!("{} needs a tail of the kernel's minimum degree", solver.name());
            return Err(Error::invalid("solver", reason));
        }
        let is_in_reach = self.has_fast_products || self.sites <= MOST_WITH_EXACT_PRODUCTS;
        let bytes = solver.operator_memory(self.sites, self.dimension, self.targets);
        let iterated = bytes.map(|bytes| self.reserve(bytes, algebra));
        match iterated {
            Some(iterated) if only_iterates(solver) => iterated.map(|()| only),
            Some(iterated) if self.is_definite && is_in_reach => match stored {
                Ok(()) => Ok(Routes {
                    iterates: iterated.is_ok() && self.iterates_faster(),
                    factorizes: true,
                }),
                Err(_) => iterated.map(|()| only),
            },
            _ => stored.map(|()| Routes { iterates: false, factorizes: true }),
        }
    }

    fn iterates_faster(&self) -> bool {
        self.has_fast_products
            && self.sites > FACTORIZED_SITES
            && self.sites.saturating_mul(self.sites) > ENTRIES_PER_TARGET * self.targets
    }

    fn reserve(&self, solver_bytes: u64, algebra: &Algebra) -> Result<()> {
        let columns =
            FLOATS_PER_COLUMN * (self.dimension + self.targets) + FLOATS_PER_TERM * self.terms;
        let own = (FLOATS_PER_SITE + columns) as f64 * self.sites as f64;
        let what = || format!("a center on each of {} rows", self.sites);
        Error::check_memory(
            what,
            own + solver_bytes as f64 / size_of::<f64>() as f64,
            algebra.memory,
        )
    }
}
