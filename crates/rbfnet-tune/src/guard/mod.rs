//! Keeping wild targets from a fit.
//!
//! A guard compares each row's targets with a small pilot fit. A row that is farther from it than any
//! ordinary row is wild, and loses its weight. Under Huber's loss, the other residuals are cut to a
//! threshold too, which gives the fit in which such a row weighs `threshold / residual` (Huber, 1981,
//! section 7.8). That depends on the row alone, so it serves rows that the search never saw.

mod pilot;
mod verdict;

pub(crate) use pilot::settle;
use rbfnet_core::{Matrix, Result};
use rbfnet_data::schema::Encoded;
use rbfnet_data::{Block, Transform, is_mark};
use rbfnet_design::Basis;

/// A wild row keeps this share of its weight. It then has no say, and is still among the sites.
const WILD_WEIGHT: f64 = 1e-12;

#[doc(hidden)]
#[derive(Debug, Clone)]
pub struct Guard {
    /// The one that the user named. All else here is under it.
    pub transform: Transform,
    /// The median of each target.
    pub middle: Vec<f64>,
    /// Where the sample had no wild row there is none, and the medians stand in for it.
    pub pilot: Option<Pilot>,
    /// For each target, the residual beyond which a row is wild.
    pub wild: Vec<f64>,
    /// Under Huber's loss, the one to which any other is cut.
    pub cut: Option<Vec<f64>>,
}

/// A network of the encoded columns as they are.
#[doc(hidden)]
#[derive(Debug, Clone)]
pub struct Pilot {
    pub basis: Basis,
    /// A row for each target.
    pub coefficients: Matrix,
}

impl Guard {
    /// Weighs down the wild rows of a `block`, and cuts its targets. Returns the position of each row
    /// that was changed, and the share of its weight that this amounts to.
    ///
    /// Rows that are `unforeseen` may lie where the pilot knows nothing. They are wild only if they stand
    /// out in their own block too.
    pub fn apply(&self, block: &mut Block, unforeseen: bool) -> Result<Vec<(usize, f64)>> {
        let mut targets = block.targets_under(self.transform)?.into_matrix();
        let expected = match &self.pilot {
            Some(pilot) => pilot.basis.evaluate(block.features.view(), &pilot.coefficients),
            None => Matrix::from_fn(targets.rows(), targets.columns(), |_, j| self.middle[j]),
        };
        let mut shares = vec![1.0_f64; targets.rows()];
        let mut changed = Vec::new();
        for j in 0..targets.columns() {
            let given = targets.column(j);
            let residual = |row: usize| given[row] - expected[(row, j)];
            let sizes = Vec::from_iter((0..given.len()).map(|row| residual(row).abs()));
            let mut are_wild = Vec::from_iter(sizes.iter().map(|&size| size > self.wild[j]));
            if (unforeseen || self.pilot.is_none()) && are_wild.contains(&true) {
                let own = verdict::wild_rows(block.features.view(), &given, &sizes);
                for (row, is_wild) in are_wild.iter_mut().enumerate() {
                    *is_wild &= own[row] || is_mark(self.transform.undo(given[row]));
                }
            }
            let cut = self.cut.as_ref().map_or(f64::INFINITY, |cuts| cuts[j]);
            for row in (0..given.len()).filter(|&row| are_wild[row] || sizes[row] > cut) {
                let share = if are_wild[row] { 0.0 } else { cut / sizes[row] };
                targets[(row, j)] = if are_wild[row] {
                    self.middle[j]
                } else {
                    expected[(row, j)] + share * residual(row)
                };
                shares[row] = shares[row].min(share);
                changed.push((row, j));
            }
        }
        if changed.is_empty() {
            return Ok(Vec::new());
        }

        let mut own = block.targets.view().to_matrix();
        changed.into_iter().for_each(|cell| own[cell] = self.transform.undo(targets[cell]));
        block.targets = Encoded::Owned(own);
        if shares.contains(&0.0) {
            let weights = block.weights.get_or_insert_with(|| vec![1.0; shares.len()]);
            for (weight, _) in weights.iter_mut().zip(&shares).filter(|(_, share)| **share == 0.0) {
                *weight = (*weight * WILD_WEIGHT).max(f64::MIN_POSITIVE);
            }
        }
        Ok(block.positions.iter().copied().zip(shares).filter(|&(_, share)| share < 1.0).collect())
    }

    /// The guard against wild rows alone.
    pub fn without_cuts(&self) -> Self {
        Self { cut: None, ..self.clone() }
    }
}

fn median(mut values: Vec<f64>) -> f64 {
    let middle = values.len() / 2;
    if values.is_empty() { 0.0 } else { *values.select_nth_unstable_by(middle, f64::total_cmp).1 }
}
