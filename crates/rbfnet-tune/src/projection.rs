//! Standing in for many targets with a few random combinations of them.
//!
//! A fit is linear in its targets, so the residuals of a combination are that combination of the
//! residuals. With random signs, their expected square is the loss over all targets (Achlioptas,
//! 2003), and the same signs serve every candidate.

use rbfnet_core::{Matrix, Random, Sites};
use rbfnet_solvers::Algebra;

use crate::score::Score;

/// The combinations that stand in for any more targets than this.
const COMBINATIONS: usize = 32;

/// How many outputs a search sees.
pub(crate) fn outputs(score: &Score) -> usize {
    let targets = score.factors.len();
    if score.classes.is_some() { targets } else { targets.min(COMBINATIONS) }
}

pub(crate) struct Projection {
    /// A row for each target, and a column for each combination.
    directions: Matrix,
}

impl Projection {
    /// `None` for few targets, and for classes, whose loss is not a sum of squares.
    pub fn of(score: &Score, seed: u64) -> Option<Self> {
        let targets = score.factors.len();
        if outputs(score) == targets {
            return None;
        }
        let mut random = Random::new(seed);
        let size = (COMBINATIONS as f64).sqrt().recip();
        let mut directions =
            Matrix::from_fn(targets, COMBINATIONS, |_, _| size.copysign(random.uniform() - 0.5));
        directions.scale_rows(&score.factors);
        Some(Self { directions })
    }

    /// The score of the combinations.
    pub fn score(&self) -> Score {
        Score { classes: None, factors: vec![1.0; COMBINATIONS] }
    }

    /// The sites with the combinations as their targets. The scatter ranks nothing, and is dropped.
    pub fn apply(&self, sites: Sites, algebra: &Algebra) -> Sites {
        let targets = algebra.product(sites.targets.view(), self.directions.view());
        Sites { scatter: Matrix::zeros(sites.len(), COMBINATIONS), targets, ..sites }
    }
}
