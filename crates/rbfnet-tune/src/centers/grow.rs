//! `--centers auto`: a center on every site if they are few. Otherwise their number is doubled while that
//! pays, with the new ones where the errors are.

use std::cell::OnceCell;

use rbfnet_core::{Matrix, PointSet, Result, Sites, vector};
use rbfnet_data::{FEW_ROWS, Transform};
use rbfnet_design::{SUMMARY_COPIES, Tail};
use rbfnet_solvers::SQUARE_COPIES;

use super::rare::{far_apart, for_rare_categories};
use super::shape::Shape;
use super::sizes::STAND_IN_CENTERS;
use super::{Placed, Placement, Placer};
use crate::left_out::holdout::{Holdout, HoldoutFit};
use crate::left_out::validator::MOST_PATH_CENTERS;
use crate::split::Method;
use crate::study::less;

pub(super) const FIRST_CENTERS: usize = 250;
/// From this many centers on, another doubling costs about what iterating for all rows does.
const MANY_CENTERS: usize = 1000;
/// A doubling must cut the held-out loss by this share: half a percent of an RMSE.
pub(super) const PAYS: f64 = 0.01;
/// Or else this many held-out sites must share the sign of their error with their nearest training
/// site in this share of cases, which chance exceeds once in a million.
const PROBES: usize = 500;
const AGREEMENT: f64 = 0.62;
/// Every site keeps a chance to become a center, as if it had this share of the mean error too.
const FAIR_SHARE: f64 = 0.25;

/// What rare categories get.
struct Reserved {
    /// Of the sites that become centers.
    places: Vec<usize>,
    points: Matrix,
    offset_columns: Vec<usize>,
}

impl Placer<'_> {
    pub(super) fn grown(&self) -> Result<Placed> {
        let shape = self.dense_shape()?;
        let may_use_all = self.study.is_complete() && self.is_square(&self.start.probe()?)?;
        let all_sites = may_use_all.then(|| self.study.choices.all_sites(self.study.sample).len());
        if all_sites.is_some_and(|count| count <= FEW_ROWS && self.can_use_all(count)) {
            return self.on_every_site(shape);
        }
        if self.sites.len() <= STAND_IN_CENTERS {
            return self
                .finish(self.basis(&shape.candidate, self.sites.points.clone())?, shape.candidate);
        }
        let placed = self.double(&shape, all_sites)?;
        if placed.is_on_sites() || placed.basis.centers().rows() > MOST_PATH_CENTERS {
            return Ok(placed);
        }
        let Placed { predicted, offset_columns, basis, candidate, .. } = placed;
        Ok(Placed { predicted, offset_columns, ..self.finish(basis, candidate)? })
    }

    /// Sites to fit and to judge on. Where the study withholds some, those are the judges. But more centers
    /// show their worth beside known rows, so groups that were only found are not.
    fn holdout(&self) -> Result<Holdout> {
        if self.study.split.method != Method::Holdout
            || self.study.has_found_groups()
            || self.searched.outputs != self.data.outputs
        {
            return Ok(Holdout::new(&self.sites));
        }
        let held_out = self.study.shaped(&self.study.tested(), &self.start)?;
        Ok(Holdout { training: self.sites.clone(), held_out })
    }

    /// `all_sites` is the number of sites of the final fit, if a center on each is an option.
    fn double(&self, shape: &Shape, all_sites: Option<usize>) -> Result<Placed> {
        let Self { validator, limits, searched, data, .. } = self;
        let holdout = self.holdout()?;
        let Holdout { training, held_out } = &holdout;
        let is_study_split = training.len() == self.sites.len();
        let raced = self
            .entry
            .predicted
            .as_ref()
            .filter(|_| is_study_split && self.study.choices.is_process());
        let losses =
            |predicted: &Matrix| validator.score.losses(held_out, predicted, Transform::None);
        let raced = raced.map(losses);
        let fits = |copies, size| validator.algebra.reserve("", copies, size).is_ok();
        let rival = OnceCell::new();

        // The steps decide what the final fit costs, so they and it must fit into one budget.
        let mut flops = limits.budget;
        let mut random = self.random();
        let mut chosen = random.weighted_subset(&training.weights, FIRST_CENTERS);
        let Reserved { places: reserved, points: reserved_points, offset_columns } =
            self.reserved(&chosen)?;
        let mut best: Option<Placed> = None;
        loop {
            self.monitor.report("adding centers", chosen.len(), self.sites.len())?;
            let centers = self.sites.points.select_rows(&chosen).stacked(&reserved_points);
            let basis = shape.candidate.basis(&centers, training, &validator.algebra)?;
            let ridge = best.as_ref().map_or(shape.assessment.ridge, |best| best.ridge);
            let fit = holdout.assess(validator, &basis, ridge)?;
            let residuals =
                less(&training.targets, &basis.evaluate(training.points.view(), &fit.coefficients));
            let step = searched.holdout(training.len(), centers.rows());
            limits.spend(step);
            flops -= step.flops;

            let loss = fit.assessment.loss;
            let is_first = best.is_none();
            let stalled = best.take_if(|best| loss >= best.assessment.loss - PAYS);
            let has_stalled = stalled.is_some();
            let grown = stalled.unwrap_or_else(|| Placed {
                predicted: is_study_split.then(|| fit.predicted.clone()),
                offset_columns: offset_columns.clone(),
                ..self.placed(basis, shape.candidate.clone(), fit.assessment)
            });
            // Fewer centers must show that they do as well as those of the race.
            let is_behind_the_race =
                raced.as_ref().zip(grown.predicted.as_ref()).is_some_and(|(raced, own)| {
                    let own = losses(own);
                    own.log + own.error_against(raced) > raced.log + PAYS
                });
            let is_like_all_sites = raced.is_some() && self.entry.sites >= training.len();
            let has_detail = || {
                validator.score.classes.is_none()
                    && errors_are_local(&holdout, &fit, &residuals, shape)
            };
            if !is_behind_the_race && (is_like_all_sites || (has_stalled && !has_detail())) {
                return Ok(grown);
            }

            let next = 2 * chosen.len() + reserved.len();
            // From a quarter of the sites on, another step and its final fit cost about what all do.
            let all_are_due = |all: usize| {
                let cost = data.square_fit(all);
                (is_like_all_sites && !is_first || 4 * next >= all)
                    && cost.flops <= flops
                    && limits.holds(cost)
                    && fits(SQUARE_COPIES, all)
            };
            if !is_first && all_sites.is_some_and(all_are_due) {
                let assessment =
                    if self.is_as_raced()? { shape.assessment } else { fit.assessment };
                return self.on_every_site(Shape { assessment, ..shape.clone() });
            }
            if chosen.len() >= MANY_CENTERS
                && let Some((shape, needed)) =
                    rival.get_or_init(|| self.rival_on_all_rows()).clone()?
                && loss > needed
            {
                let placement = Placement::OnAllRows(Box::new(grown));
                return Ok(Placed { placement, ..self.on_every_site(shape)? });
            }

            // Where the budget has no room to try the next size and still fit a larger one, the final fit gets
            // all that is left, untried. Its own error is measured afterwards.
            let step = searched.holdout(training.len(), next);
            let final_fit = |centers: usize| data.least_squares_fit(validator.rows, centers);
            let is_affordable = |centers: usize, spent: f64| {
                centers <= training.len()
                    && fits(SUMMARY_COPIES, centers + (data.outputs + data.terms) as usize)
                    && spent + final_fit(centers).flops <= flops
            };
            let may_try = limits.allows(step) && is_affordable(next, step.flops);
            let awaits_rival = chosen.len() < MANY_CENTERS && self.study.may_iterate(&self.start);
            let may_leap = !is_first && !awaits_rival && !self.study.is_measured_ahead();
            let sizes = Vec::from_iter((next * 3 / 4..=2 * next).step_by(next / 8));
            let leap = sizes.into_iter().rfind(|&size| may_leap && is_affordable(size, 0.0));
            let leap = leap.filter(|&size| {
                !may_try || (size > next && step.flops + final_fit(size).flops > flops)
            });
            if !may_try && leap.is_none() {
                return Ok(grown);
            }
            let more = leap.unwrap_or(next) - reserved.len() - chosen.len();
            let chances = self.chances(training, &residuals, &[&chosen[..], &reserved].concat());
            chosen.extend(random.weighted_subset(&chances, more));
            if leap.is_some() {
                let centers = self.sites.points.select_rows(&chosen).stacked(&reserved_points);
                let basis = shape.candidate.basis(&centers, training, &validator.algebra)?;
                return Ok(Placed { basis, ..grown });
            }
            best = Some(grown);
        }
    }

    /// What rare categories need beside the `chosen` sites. A tested site may get a center too, since it may be
    /// all that its category has.
    fn reserved(&self, chosen: &[usize]) -> Result<Reserved> {
        let (study, indicators) = (self.study, &self.start.frame.indicators);
        if indicators.is_empty() {
            let points = Matrix::zeros(0, self.sites.points.columns());
            return Ok(Reserved { places: Vec::new(), points, offset_columns: Vec::new() });
        }
        let mut places = self.training.clone();
        places.extend(study.split.withheld[self.search].clone());
        let (all, _) = study.condensed(study.sites_at(&places, &self.start)?, self.start.transform);
        let places = for_rare_categories(&all, chosen, indicators, &self.validator);
        let offset_columns = match self.start.structure.tail {
            Tail::Auto => far_apart(&all, &places, indicators, &self.validator),
            _ => Vec::new(),
        };
        Ok(Reserved { points: all.points.select_rows(&places), places, offset_columns })
    }

    /// Each site's chance to become a center.
    fn chances(&self, sites: &Sites, residuals: &Matrix, taken: &[usize]) -> Vec<f64> {
        let score = &self.validator.score;
        let floor =
            FAIR_SHARE * score.mean_squared(&sites.weights, residuals) + f64::MIN_POSITIVE.sqrt();
        let errors = residuals.iter_rows().map(|row| score.squared(row.iter().copied()) + floor);
        let mut chances =
            Vec::from_iter(errors.zip(&sites.weights).map(|(error, weight)| error * weight));
        taken.iter().filter(|&&site| site < sites.len()).for_each(|&site| chances[site] = 0.0);
        chances
    }
}

/// Whether held-out sites err like their nearest training sites, which have these `residuals`. Then the
/// errors are detail that more centers can resolve, and not noise, even if the last doubling was too few to
/// show it. That is no test for classes, whose errors have one sign however noisy they are.
fn errors_are_local(
    holdout: &Holdout,
    fit: &HoldoutFit,
    residuals: &Matrix,
    shape: &Shape,
) -> bool {
    let Holdout { training, held_out } = holdout;
    if held_out.len() < PROBES {
        return false;
    }
    let scaling = &shape.candidate.scaling;
    let probes = PointSet::scaled(held_out.points.view().row_range(0..PROBES), scaling);
    let nearest = probes.nearest(&scaling.apply(training.points.view()));
    let errors = less(&held_out.targets, &fit.predicted);
    let agrees = |&(probe, (site, _)): &(usize, (usize, f64))| {
        vector::dot(errors.row(probe), residuals.row(site)) > 0.0
    };
    nearest.into_iter().enumerate().filter(agrees).count() as f64 > AGREEMENT * PROBES as f64
}
