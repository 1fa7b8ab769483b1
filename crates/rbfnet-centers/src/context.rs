//! What selectors and width rules are shown of the data.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use rbfnet_core::{
    Error, Matrix, MatrixView, Monitor, PointSet, Profile, Random, Result, Scaling, Sites,
};

/// The training data as a [`CenterSelector`](crate::CenterSelector) or
/// [`WidthRule`](crate::WidthRule) sees it.
///
/// It holds distinct rows, scaled and sorted, each with the total weight and mean target of its
/// repeats; of large data, a random sample. So a choice made from it does not depend on whether a
/// row is repeated or weighted, nor, unless it is a sample, on the order of the rows.
#[derive(Debug, Clone)]
pub struct Context {
    sites: Arc<Sites>,
    /// Made when first asked for.
    scaled: OnceLock<Matrix>,
    classes: Option<Vec<usize>>,
    scaling: Scaling,
    profile: Profile,
    /// The columns that are the indicators of each text feature.
    indicators: Vec<Range<usize>>,
    seed: u64,
    monitor: Monitor,
}

impl Context {
    /// The rows, scaled. There is at least one.
    pub fn rows(&self) -> &Matrix {
        self.scaled.get_or_init(|| self.scaling.apply(self.sites.points.view()))
    }

    /// The positive weight of each row.
    pub fn weights(&self) -> &[f64] {
        &self.sites.weights
    }

    /// The targets of each row. For classes, what the network is fitted to.
    pub fn targets(&self) -> &Matrix {
        &self.sites.targets
    }

    /// The class of each row, counted from 0, when the task is classification.
    pub fn classes(&self) -> Option<&[usize]> {
        self.classes.as_deref()
    }

    /// A generator at the start of the fit's seed.
    pub fn random(&self) -> Random {
        Random::new(self.seed)
    }

    /// For reporting progress and noticing cancellation.
    pub fn monitor(&self) -> &Monitor {
        &self.monitor
    }

    /// The squared distance from each of `from` (a row each) to each of `to`, all scaled.
    pub fn squared_distances(&self, from: &Matrix, to: &Matrix) -> Result<Matrix> {
        self.check_points(from, to)?;
        let mut squares = Matrix::zeros(from.rows(), to.rows());
        PointSet::new(to).squared_distances(from.as_slice(), squares.as_mut_slice());
        Ok(squares)
    }

    /// For each row, the nearest of the scaled `points` and the squared distance to it.
    pub fn nearest(&self, points: &Matrix) -> Result<Vec<(usize, f64)>> {
        self.check_points(self.rows(), points)?;
        Ok(PointSet::new(self.rows()).nearest(points))
    }

    /// Centers on some of the [`rows`](Self::rows).
    pub fn select_rows(&self, rows: &[usize]) -> Result<Selection> {
        if let Some(row) = rows.iter().find(|&&row| row >= self.sites.len()) {
            let reason = format!("there is no row {row} among {}", self.sites.len());
            return Err(Error::invalid("selection", reason));
        }
        Ok(Selection(self.sites.points.select_rows(rows)))
    }

    /// Centers on any scaled points.
    pub fn select_points(&self, points: &Matrix) -> Result<Selection> {
        Error::check_shape(
            "coordinates of a center",
            self.sites.points.columns(),
            points.columns(),
        )?;
        Ok(Selection(self.scaling.undo(points)))
    }

    /// Centers in the bounding box of all the data: `share(center, feature)` is 0 at a feature's
    /// least value and 1 at its greatest.
    pub fn select_in_box(
        &self,
        count: usize,
        mut share: impl FnMut(usize, usize) -> f64,
    ) -> Selection {
        let Profile { min, max, .. } = &self.profile;
        Selection(Matrix::from_fn(count, min.len(), |center, j| match share(center, j) {
            1.0 => max[j],
            share => min[j] + share * (max[j] - min[j]),
        }))
    }

    fn check_points(&self, from: &Matrix, to: &Matrix) -> Result<()> {
        Error::check_shape("coordinates", self.sites.points.columns(), from.columns())?;
        Error::check_shape("coordinates", self.sites.points.columns(), to.columns())?;
        if to.rows() == 0 {
            return Err(Error::Empty { what: "points to measure distances to" });
        }
        Ok(())
    }
}

/// For the other crates of rbfnet.
#[doc(hidden)]
impl Context {
    /// `sites` and `profile` are in the data's units.
    pub fn new(
        sites: Sites,
        classes: Option<Vec<usize>>,
        scaling: Scaling,
        profile: Profile,
        seed: u64,
        monitor: Monitor,
    ) -> Self {
        Self {
            sites: Arc::new(sites),
            scaled: OnceLock::new(),
            classes,
            scaling,
            profile,
            indicators: Vec::new(),
            seed,
            monitor,
        }
    }

    /// Unscaled, unweighted points, for checks and tests.
    pub fn of_points(points: MatrixView, classes: Option<&[usize]>, seed: u64) -> Self {
        let sites = Sites::sorted(points, points, None, (0..points.rows()).collect());
        let classes = classes.map(|classes| sites.classes(classes, None));
        let (scaling, profile) = (Scaling::identity(points.columns()), Profile::new(points, None));
        Self::new(sites, classes, scaling, profile, seed, Monitor::default())
    }

    #[must_use]
    pub fn with_indicators(self, indicators: &[Range<usize>]) -> Self {
        Self { indicators: indicators.into(), ..self }
    }

    pub fn sites(&self) -> &Sites {
        &self.sites
    }

    /// The same rows under another scaling.
    pub fn rescaled(&self, scaling: &Scaling) -> Self {
        Self { scaled: OnceLock::new(), scaling: scaling.clone(), ..self.clone() }
    }

    pub fn radius(&self) -> f64 {
        self.scaling.radius(&self.profile)
    }

    /// The columns of each feature: one for a number, and one for each category of a text.
    pub(crate) fn features(&self) -> Vec<Range<usize>> {
        let feature_at = |column: usize| {
            let indicators = self.indicators.iter().find(|indicators| indicators.start == column);
            let columns = indicators.cloned().unwrap_or(column..column + 1);
            (column < self.sites.points.columns()).then_some(columns)
        };
        std::iter::successors(feature_at(0), |last| feature_at(last.end)).collect()
    }

    /// Whether a feature takes more than one value.
    pub fn varies(&self, feature: usize) -> bool {
        self.profile.min[feature] < self.profile.max[feature]
    }
}

/// The centers that a selector chose. A [`Context`] makes one.
#[derive(Debug, Clone, PartialEq)]
pub struct Selection(Matrix);

impl Selection {
    /// The centers, a row each, in the data's own units.
    pub fn into_centers(self) -> Matrix {
        self.0
    }
}
