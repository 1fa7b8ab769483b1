//! All that is kept of the rows of an incremental fit.

use rbfnet_centers::farthest_points;
use rbfnet_core::{Error, Matrix, MatrixView, Profile, Result, Scaling};
use rbfnet_design::{DesignRows, Polynomials, fold_terms};
use rbfnet_solvers::{Algebra, Form, Summary};
use serde::{Deserialize, Serialize};

/// Rows that each batch adds to the pool, and that the pool is thinned to when it has twice as many.
const SPREAD_OF_BATCH: usize = 64;
const POOL: usize = 512;

#[derive(Debug, Clone)]
pub(super) struct Tally {
    pub rows: usize,
    pub features: Profile,
    pub targets: Profile,
    pub summary: Summary,
    /// The triangular factor of all terms of the tail's degree.
    pub terms: Matrix,
    /// Rows spread over the data, from which the model's landmarks come.
    pub pool: Matrix,
}

impl Tally {
    /// The tally of `earlier` rows and these, all of which have a positive weight.
    pub fn extend(
        earlier: Option<Self>,
        rows: &DesignRows,
        terms: &Polynomials,
        form: Form,
        algebra: &Algebra,
    ) -> Result<Self> {
        let features = Profile::new(rows.features, rows.weights);
        let mut tally = Self {
            rows: rows.features.rows(),
            pool: spread(rows.features, &features, SPREAD_OF_BATCH, algebra)?,
            features,
            targets: Profile::new(rows.targets, rows.weights),
            summary: Summary::empty(form, 0),
            terms: Matrix::zeros(terms.len(), terms.len()),
        };
        fold_terms(&mut tally.terms, terms, rows.features, algebra)?;
        match earlier {
            None => Ok(Self { summary: Summary::of(rows, form, algebra)?, ..tally }),
            Some(mut earlier) => {
                earlier.summary = earlier.summary.extend(rows, algebra)?;
                earlier.merge_figures(&tally, algebra)
            }
        }
    }

    pub fn merge(mut self, other: &Self, algebra: &Algebra) -> Result<Self> {
        self.summary = self.summary.merge(&other.summary, algebra)?;
        self.merge_figures(other, algebra)
    }

    /// Merges all but the summaries.
    fn merge_figures(mut self, other: &Self, algebra: &Algebra) -> Result<Self> {
        algebra.fold_rows(&mut self.terms, other.terms.view());
        let (features, targets) =
            (self.features.merge(&other.features), self.targets.merge(&other.targets));
        let mut pool = self.pool.stacked(&other.pool);
        if pool.rows() > 2 * POOL {
            pool = spread(pool.view(), &features, POOL, algebra)?;
        }
        Ok(Self { rows: self.rows + other.rows, features, targets, pool, ..self })
    }
}

fn spread(rows: MatrixView, profile: &Profile, count: usize, algebra: &Algebra) -> Result<Matrix> {
    let scaled = Scaling::onto_unit_box(&profile.min, &profile.max).apply(rows);
    Ok(rows.select_rows(&farthest_points(&scaled, 0, count, &algebra.monitor)?))
}

/// A tally on its way to another process of the same version.
#[derive(Serialize, Deserialize)]
pub(super) struct Packed {
    rows: usize,
    is_gram: bool,
    profiles: [([Vec<f64>; 4], f64); 2],
    matrices: [(usize, usize, Vec<f64>); 3],
}

impl From<Tally> for Packed {
    fn from(Tally { rows, features, targets, summary, terms, pool }: Tally) -> Self {
        Self {
            rows,
            is_gram: summary.form == Form::Gram,
            profiles: [features, targets]
                .map(|p| ([p.min, p.max, p.mean, p.deviation], p.total_weight)),
            matrices: [summary.matrix, terms, pool]
                .map(|matrix| (matrix.rows(), matrix.columns(), matrix.into_vec())),
        }
    }
}

impl TryFrom<Packed> for Tally {
    type Error = Error;

    fn try_from(Packed { rows, is_gram, profiles, matrices }: Packed) -> Result<Self> {
        let [features, targets] = profiles.map(|([min, max, mean, deviation], total_weight)| {
            Profile { min, max, mean, deviation, total_weight }
        });
        let [matrix, terms, pool] =
            matrices.map(|(rows, columns, entries)| Matrix::from_vec(rows, columns, entries));
        let summary =
            Summary { form: if is_gram { Form::Gram } else { Form::Triangular }, matrix: matrix? };
        Ok(Self { rows, features, targets, summary, terms: terms?, pool: pool? })
    }
}
