//! The error of a model on left-out sites, in the user's terms.

use rbfnet_centers::neighbor_distances;
use rbfnet_core::{Matrix, Profile, Result, Sites, vector};
use rbfnet_data::{FEW_ROWS, Transform};
use rbfnet_design::Basis;

use crate::blend::Blended;
use crate::calibration::Calibration;
use crate::centers::Placed;
use crate::link::{bounds_at_piles, ceiling_of_logs};
use crate::score::Score;
use crate::split::Method;
use crate::study::{Arrival, Study, less};
use crate::{Bounds, Grouping};

/// A basis function has faded where it is under this share of its peak.
const FADED: f64 = 0.2;

/// The sites on which a final model is assessed, each by leaving it out.
#[doc(hidden)]
#[derive(Debug, Clone)]
pub struct Validation {
    /// In random order and in their own units. Their members are positions among all rows of the fit.
    pub sites: Sites,
    /// The error is reported on so many of the first of them. Any others serve the intervals.
    pub reported: usize,
    /// Whether the search chose anything but the ridge.
    pub was_searched: bool,
    /// Whether the model passes through its data.
    pub is_interpolant: bool,
    /// Whether the user gave a width at which most basis functions have faded before the nearest other center.
    pub is_too_narrow: bool,
    /// The error, if it is known before the weights are.
    pub measured: Option<Measured>,
    /// Whether the search saw these sites, so that the final model's residuals on them are too small.
    pub were_seen: bool,
    /// What was left out together for the error that is `measured`, and how many of those the sites have.
    pub groups: Option<(Grouping, usize)>,
    /// With groups, the rows of the sample that each fold has withheld.
    pub folds: Vec<Vec<usize>>,
    method: &'static str,
    transform: Transform,
    /// The same sites under the transform.
    transformed: Sites,
    has_offsets: bool,
    /// Whether some component goes on rising beyond the rows.
    has_trend: bool,
    /// Those that the user named.
    bounds: [f64; 2],
    /// The range of each target among all rows, if its bounds are to be found.
    open_ranges: Vec<[f64; 2]>,
    score: Score,
    targets: Profile,
}

/// The error on some of the first sites of a [`Validation`].
#[doc(hidden)]
#[derive(Debug, Clone)]
pub struct Measured {
    pub estimate: Estimate,
    pub calibration: Calibration,
    /// The share of the squared error about the mean that the model removes, if there is any.
    pub skill: Option<f64>,
    /// That of each output on a row, under any transform.
    pub rmse: Vec<f64>,
    /// The sums that the error is from, before the calibration's offsets.
    pub sums: Matrix,
}

/// The error on rows that were not fitted to.
#[doc(hidden)]
#[derive(Debug, Clone, Copy)]
pub struct Estimate {
    pub method: &'static str,
    pub rows: usize,
    /// The RMSE as a mean over the targets, or for classes the accuracy.
    pub value: f64,
    /// The same for the mean, or for the most common class.
    pub baseline: f64,
}

impl Validation {
    /// For a model of these `components`, the largest first. `None` if the study tests no sites.
    pub(crate) fn new(
        study: &Study,
        components: &[(Placed, f64)],
        ahead: Option<Blended>,
    ) -> Result<Option<Self>> {
        if study.sites.is_empty() {
            return Ok(None);
        }
        let Study { choices, sample, split, .. } = study;
        let first = &components[0].0;
        let transform = first.candidate.transform;
        // The error is that of the targets as they were given, not as Huber's loss has cut them.
        let mut given = sample.block();
        if let Some(guard) = &study.guard {
            guard.without_cuts().apply(&mut given, false)?;
        }
        let reported = split.reported(study.sites.len());
        let are_all_unseen =
            split.method == Method::LeaveOneOut && ahead.is_none() && sample.classes.is_none();
        let count = if are_all_unseen { reported.max(FEW_ROWS) } else { reported };
        let mut sites = given.regroup(&study.sites.first(count));
        let transformed = given.regroup_as(&sites, transform)?;
        sites.members.iter_mut().flatten().for_each(|row| *row = sample.positions[*row]);

        // An offset needs a constant to go into. It would undo a balancing of the classes, and an
        // interpolant is to pass through its data.
        let structure = first.structure();
        let classes = study.schema.classes.as_ref();
        let is_interpolant = choices.fixed_ridge() == Some(0.0) && first.is_on_sites();
        let has_offsets = !is_interpolant
            && classes.is_none_or(|classes| {
                choices.is_wide()
                    && classes.factors.is_none()
                    && classes.names.len() == sample.targets.columns()
                    && structure.degree(&*first.basis.kernel).is_some()
                    && !structure.normalized
            });
        let targets = Profile::new(given.targets.view(), given.weights.as_deref());
        let open_ranges = match study.arrival {
            _ if classes.is_some() || choices.bounds != Bounds::Auto || !choices.is_wide() => {
                Vec::new()
            }
            Arrival::Unseen => Vec::new(),
            _ if !sample.is_complete => sample.target_ranges.clone(),
            _ => targets.min.iter().zip(&targets.max).map(|(&min, &max)| [min, max]).collect(),
        };
        let mut validation = Self {
            bounds: choices.bounds.ends(),
            groups: study.groups.clone(),
            folds: split
                .withheld
                .iter()
                .filter(|_| study.groups.is_some())
                .map(|it| study.sites.members[it.clone()].concat())
                .collect(),
            was_searched: choices.has_open_basis() && split.method != Method::LeaveOneOut,
            is_interpolant,
            has_trend: components
                .iter()
                .any(|(it, _)| it.structure().degree(&*it.basis.kernel) > Some(0)),
            is_too_narrow: !choices.has_open_width() && is_narrow(&first.basis),
            were_seen: split.method == Method::Nested,
            measured: None,
            method: split.method.name(),
            score: study.score.clone(),
            targets,
            open_ranges,
            sites,
            reported,
            transform,
            transformed,
            has_offsets,
        };
        validation.measured = ahead.and_then(|blended| validation.measure_blend(&blended));
        Ok(Some(validation))
    }

    /// What each output's residuals are multiplied by, so that all outputs count alike.
    pub fn factors(&self) -> &[f64] {
        &self.score.factors
    }

    /// The error that these left-out `sums` at the first sites come to, if they are finite.
    pub fn measure(&self, sums: &Matrix) -> Option<Measured> {
        let sums = self.corrected(sums);
        let calibration = self.calibrate(&self.sites.first(sums.rows()), &sums);
        self.measured(sums, calibration)
    }

    /// Each site is predicted under the shares and the calibration that were chosen without it.
    fn measure_blend(&self, blended: &Blended) -> Option<Measured> {
        let reported =
            |sums: &Matrix| self.corrected(&sums.view().row_range(0..self.sites.len()).to_matrix());
        let chosen = reported(&blended.chosen);
        let calibration = self.calibrate(&self.sites, &chosen);
        let mut sums = chosen;
        let parts = blended.without_part.len();
        for (part, all) in blended.without_part.iter().enumerate().filter(|_| self.sites.len() > 2)
        {
            let all = reported(all);
            let others = Vec::from_iter((0..all.rows()).filter(|site| site % parts != part));
            let own = self.calibrate(&self.sites.select(&others), &all.select_rows(&others));
            for site in (part..all.rows()).step_by(parts) {
                let row = sums.row_mut(site);
                row.copy_from_slice(all.row(site));
                vector::add_scaled(row, 1.0, &own.offsets);
                vector::add_scaled(row, -1.0, &calibration.offsets);
            }
        }
        self.measured(sums, calibration)
    }

    /// Leaving a site out makes its class a little rarer. Where the scores are nearly the classes' shares,
    /// that alone would make every label wrong, so the shift is taken back.
    fn corrected(&self, sums: &Matrix) -> Matrix {
        let Self { sites, targets, .. } = self;
        let is_shifted = self.score.classes == Some(sums.columns()) && sites.len() > 1;
        Matrix::from_fn(sums.rows(), sums.columns(), |site, j| {
            let weight = sites.weights[site];
            let share =
                if is_shifted { weight / (targets.total_weight - weight).max(weight) } else { 0.0 };
            sums[(site, j)] + share * (sites.targets[(site, j)] - targets.mean[j])
        })
    }

    fn calibrate(&self, sites: &Sites, sums: &Matrix) -> Calibration {
        let classes = self.score.classes;
        let mut calibration = Calibration::new(sites, sums, classes, self.transform);
        if self.has_offsets && classes.is_some() {
            return calibration.with_class_offsets(sites, sums);
        }
        if !self.has_offsets && classes.is_none() {
            calibration = Calibration::neutral(sums.columns(), self.transform);
        }
        let mut calibration = calibration.within(self.bounds);
        let rmse = self.score.rmse(sites, &calibration.outputs(sums));
        for (j, (link, &range)) in calibration.links.iter_mut().zip(&self.open_ranges).enumerate() {
            let targets = sites.targets.column(j);
            link.bounds = bounds_at_piles(&targets, range, rmse[j]);
            if link.log_factor.is_some() && !self.has_trend && !self.is_interpolant {
                link.ceiling = ceiling_of_logs(&targets, &sums.column(j), range[1]);
            }
            // The logarithm already keeps it above zero.
            if link.log_factor.is_some() && link.bounds[0] <= 0.0 {
                link.bounds[0] = f64::NEG_INFINITY;
            }
        }
        calibration
    }

    fn measured(&self, sums: Matrix, calibration: Calibration) -> Option<Measured> {
        let sites = self.sites.first(sums.rows());
        let outputs = calibration.outputs(&sums);
        let constant =
            |values: &[f64]| Matrix::from_fn(sums.rows(), sums.columns(), |_, j| values[j]);
        let error =
            |of: &Matrix| self.score.mean_squared(&sites.weights, &less(&sites.targets, of));
        // The offsets of classes serve the softmax, and take the scores away from the classes' shares.
        let fitted = if self.score.classes.is_some() { &sums } else { &outputs };
        let skill = 1.0 - error(fitted) / error(&constant(&self.targets.mean));

        let mean_rmse = |of: &Matrix| mean(&self.score.rmse(&sites, of));
        let (value, baseline) = match self.score.classes {
            Some(classes) => (accuracy(&sites, &outputs), largest_share(&sites, classes)),
            None => (mean_rmse(&outputs), mean_rmse(&constant(&sites.target_means()))),
        };
        let transformed = self.transformed.first(sums.rows());
        let spread = Profile::new(transformed.targets.view(), Some(&transformed.weights));
        let rows = sites.members.iter().map(Vec::len).sum();
        (sums.is_finite() && value.is_finite()).then(|| Measured {
            estimate: Estimate { method: self.method, rows, value, baseline },
            skill: skill.is_finite().then_some(skill),
            rmse: Score::new(None, &spread).rmse(&transformed, &sums),
            calibration,
            sums,
        })
    }
}

fn is_narrow(basis: &Basis) -> bool {
    let (kernel, count) = (&basis.kernel, basis.centers().rows());
    let is_faded = |distance: f64| kernel.value(distance).abs() < FADED * kernel.value(0.0).abs();
    (2..=FEW_ROWS).contains(&count) && !basis.normalized && is_faded(1e6) && {
        let distances = neighbor_distances(&basis.scaling().apply(basis.centers().view()), 1, 0.0);
        let faded =
            distances.iter().zip(basis.epsilon()).filter(|&(it, epsilon)| is_faded(it * epsilon));
        2 * faded.count() > count
    }
}

pub(crate) fn mean(values: &[f64]) -> f64 {
    values.iter().map(|value| value / values.len() as f64).sum()
}

/// That of one of the `classes` in the weight of the `sites`.
fn largest_share(sites: &Sites, classes: usize) -> f64 {
    if sites.targets.columns() == classes {
        return vector::max_abs(&sites.target_means());
    }
    let mut totals = vec![0.0; classes];
    for (ordinal, weight) in sites.targets.as_slice().iter().zip(&sites.weights) {
        totals[(ordinal.round() as usize).clamp(1, classes) - 1] += weight;
    }
    vector::max_abs(&totals) / totals.iter().sum::<f64>()
}

/// A site's one-hot targets are the shares of its rows in each class.
fn accuracy(sites: &Sites, scores: &Matrix) -> f64 {
    let classes = sites.targets.max_abs().ceil();
    let right = |(scores, targets): (&[f64], &[f64])| match scores {
        [ordinal] => {
            f64::from(ordinal.round_ties_even().min(classes).max(1.0) == targets[0].round())
        }
        _ => targets[vector::argmax(scores)],
    };
    let shares = Vec::from_iter(scores.iter_rows().zip(sites.targets.iter_rows()).map(right));
    vector::dot(&shares, &sites.weights) / sites.weights.iter().sum::<f64>()
}
