//! A way through the searches for each kind of `--centers`.

use std::cell::RefCell;
use std::collections::HashMap;

use rbfnet_centers::{CenterSelector, KMeans};
use rbfnet_core::{Error, Matrix, Result};
use rbfnet_design::{Basis, SQUARE_COPIES, SUMMARY_COPIES};

use super::shapes::{FINAL_SITES, LEAST_SQUARES_SITES, Placement, STAND_IN_CENTERS};
use super::{Found, Tuner};
use crate::grow::{Allowance, grow};
use crate::loss::Assessment;
use crate::options::WidthChoice;
use crate::shape::{Metric, Shape};
use crate::validator::MOST_PATH_CENTERS;
use crate::{forward, learn_widths};

/// `cv` doubles the number of centers up to this, while one of the last few doublings paid this share.
const MOST_CV_CENTERS: usize = 1024;
const CV_PATIENCE: usize = 3;
const CV_GAIN: f64 = 0.01;
/// Candidates for forward selection: this many, or four for each center wanted.
const FORWARD_POOL: usize = 1000;
/// Forward selection and the learning of widths see this many sites.
const LEARNING_SITES: usize = 20_000;
/// Sites for each center, where more than [`LEAST_SQUARES_SITES`] are needed.
const SITES_PER_CENTER: usize = 8;

/// A width that is too flat for the solver is narrowed by this factor, up to this many times.
const NARROWING: f64 = 1.5;
const MOST_NARROWINGS: usize = 12;

impl Tuner<'_> {
    /// `--centers auto`: all sites if they are few, and otherwise as many as pay.
    pub(super) fn grown(&self) -> Result<Found> {
        let shape = self.dense_shape()?;
        let sites = self.sites();
        let whole = sites.members.iter().map(Vec::len).sum::<usize>() == self.source.rows();
        let may_use_all = whole && self.is_square()?;
        let (centers, assessment) = match sites.len() {
            count if may_use_all && count <= FINAL_SITES => (None, shape.assessment),
            count if count <= STAND_IN_CENTERS => {
                (Some(self.context().sites().points.clone()), shape.assessment)
            }
            _ => {
                let allowance =
                    Allowance { seconds: self.budget(), rows: self.source.rows(), may_use_all };
                grow(&shape, sites, &allowance, &self.validator, &mut self.random(), self.monitor)?
            }
        };
        let on_all_sites = centers.is_none();
        let basis =
            self.basis(&shape, centers.unwrap_or_else(|| self.source.all_points().clone()))?;
        if !on_all_sites && basis.centers().rows() <= MOST_PATH_CENTERS {
            return self.finish(basis, shape.metric);
        }
        let ridge = if on_all_sites { shape.assessment.ridge } else { assessment.ridge };
        Ok(Found {
            basis,
            on_all_sites,
            metric: shape.metric,
            assessment: Assessment { ridge, ..assessment },
            wanted_centers: 0,
        })
    }

    /// `--centers all`.
    pub(super) fn on_all_sites(&self) -> Result<Found> {
        let points = self.source.all_points();
        self.validator.algebra.reserve(
            "a center on every row, a system",
            SQUARE_COPIES,
            points.rows(),
        )?;
        let mut shape = self.plain_shape()?;
        let basis = self.basis(&shape, points.clone())?;
        let each_its_own = matches!(self.choices.width.0, WidthChoice::LearnCenters)
            || basis.shared_epsilon().is_none();
        if each_its_own || !self.validator.structure.uses_kernel_penalty(&basis, true)? {
            return Ok(Found {
                on_all_sites: true,
                ..self.on_centers(&|_| Ok(points.clone()), points.rows())?
            });
        }
        if self.width_is_open() {
            shape = self.dense_shape()?;
        } else if self.needs_assessment() {
            shape = self.with_best_ridge(Shape { epsilon: basis.epsilon()[0], ..shape })?;
        }
        let basis = self.basis(&shape, points.clone())?;
        Ok(Found {
            basis,
            on_all_sites: true,
            metric: shape.metric,
            assessment: shape.assessment,
            wanted_centers: 0,
        })
    }

    pub(super) fn by_selector(&self, selector: &dyn CenterSelector) -> Result<Found> {
        let wanted_centers = selector.count(self.context()).unwrap_or(0);
        self.validator.algebra.reserve("a least-squares fit", SUMMARY_COPIES, wanted_centers)?;
        let placed = RefCell::new(HashMap::<&str, Matrix>::new());
        let place = |metric: &Metric| {
            if !placed.borrow().contains_key(metric.name) {
                let centers =
                    selector.select(&self.context().rescaled(&metric.scaling))?.into_centers();
                placed.borrow_mut().insert(metric.name, centers);
            }
            Ok(placed.borrow()[metric.name].clone())
        };
        Ok(Found { wanted_centers, ..self.on_centers(&place, wanted_centers)? })
    }

    /// Chooses the rest around centers, about `count`, that are placed by a rule.
    pub(super) fn on_centers(&self, place: &Placement, count: usize) -> Result<Found> {
        let shape = match self.width_is_open() {
            false => self.plain_shape()?,
            true if count > 2 * STAND_IN_CENTERS && self.is_square()? => self.dense_shape()?,
            true if count > 2 * STAND_IN_CENTERS => self.screened_shapes()?.swap_remove(0),
            true => self
                .ranked_shapes(&self.sites().first(LEAST_SQUARES_SITES), Some(place))?
                .swap_remove(0),
        };
        let basis = self.basis(&shape, place(&shape.metric)?)?;
        self.finish(basis, shape.metric)
    }

    /// Learns the widths if that was asked for, and then finds the ridge and the calibration.
    fn finish(&self, mut basis: Basis, metric: Metric) -> Result<Found> {
        let count = basis.centers().rows();
        let each = matches!(self.choices.width.0, WidthChoice::LearnCenters);
        if each && count > MOST_PATH_CENTERS {
            return Err(Error::invalid(
                "width",
                format!("learn-centers takes at most {MOST_PATH_CENTERS} centers, not {count}"),
            ));
        }
        if each
            || (matches!(self.choices.width.0, WidthChoice::Learn) && count <= MOST_PATH_CENTERS)
        {
            let sites = self.sites().first(LEARNING_SITES);
            basis = learn_widths::learn(
                self.completed(&basis, &sites)?,
                &sites,
                each,
                &self.validator,
                self.monitor,
            )?;
        }
        let assessed = match self.validator.ridge {
            Some(ridge) if !self.needs_assessment() && !self.width_is_open() => {
                return Ok(Found {
                    basis,
                    on_all_sites: false,
                    metric,
                    assessment: Assessment::none(ridge),
                    wanted_centers: 0,
                });
            }
            Some(_) => LEAST_SQUARES_SITES.max(SITES_PER_CENTER * count),
            None => usize::MAX,
        };
        let mut assessment = self.assessment(&basis, assessed)?;
        for _ in 0..MOST_NARROWINGS {
            if assessment.singular && self.width_is_open() {
                basis = basis.with_epsilon(
                    basis.epsilon().iter().map(|epsilon| epsilon * NARROWING).collect(),
                )?;
                assessment = self.assessment(&basis, assessed)?;
            }
        }
        Ok(Found { basis, on_all_sites: false, metric, assessment, wanted_centers: 0 })
    }

    /// `--centers cv`: k-means with 2, 4, 8 and more clusters, each with its best shape and ridge.
    pub(super) fn cross_validated(&self) -> Result<Found> {
        let mut best: Option<(Found, usize)> = None;
        for doubling in 1..=MOST_CV_CENTERS.ilog2() as usize {
            let count = 1 << doubling;
            let found = self.by_selector(&KMeans::new(count))?;
            let assessment = if self.validator.ridge.is_some() {
                self.assessment(&found.basis, usize::MAX)?
            } else {
                found.assessment
            };
            let (leader, at) = match best.take().filter(|(best, _)| {
                assessment.penalized_loss() >= best.assessment.penalized_loss() - CV_GAIN
            }) {
                Some(best) => best,
                None => (Found { assessment, wanted_centers: 0, ..found }, doubling),
            };
            best = Some((leader, at));
            if count >= self.sites().len() || doubling >= at + CV_PATIENCE {
                break;
            }
        }
        best.map(|(found, _)| found).ok_or(Error::Empty { what: "centers" })
    }

    /// `--centers forward`: selects from a pool with each kernel's best shape on it, and keeps the
    /// best network.
    pub(super) fn forward(&self, count: Option<usize>) -> Result<Found> {
        let size = FORWARD_POOL.max(count.unwrap_or(0).saturating_mul(4));
        let pool = self.sites().first(size).points;
        let sites = self.sites().first(LEARNING_SITES);
        self.validator.algebra.reserve("forward selection", SUMMARY_COPIES, pool.rows())?;
        let mut shapes =
            if self.width_is_open() { self.screened_shapes()? } else { vec![self.plain_shape()?] };
        let metric = shapes[0].metric.name;
        shapes.retain(|shape| shape.metric.name == metric);

        let mut best: Option<(Basis, Metric, f64)> = None;
        for shape in shapes {
            self.monitor.report("forward selection", 0, 1)?;
            let pool = self.completed(&self.basis(&shape, pool.clone())?, &sites)?;
            let ridge = if self.width_is_open() {
                shape.assessment.ridge
            } else {
                self.assessment(&pool, LEAST_SQUARES_SITES)?.ridge
            };
            let chosen = forward::select(&pool, &sites, ridge, count, &self.validator)?;
            let epsilon = chosen.iter().map(|&center| pool.epsilon()[center]).collect();
            let basis = Basis::new(
                shape.kernel,
                shape.metric.scaling.clone(),
                pool.centers().select_rows(&chosen),
                epsilon,
            )?;
            // Selection has seen every site, so each center it took counts against it once more.
            let loss = self.assessment(&basis, LEARNING_SITES)?.penalized_loss()
                + 2.0 * chosen.len() as f64 / sites.len() as f64;
            if best.as_ref().is_none_or(|best| loss < best.2) {
                best = Some((basis, shape.metric, loss));
            }
        }
        let (basis, metric, _) = best.ok_or(Error::Empty { what: "kernels" })?;
        Ok(Found { wanted_centers: count.unwrap_or(0), ..self.finish(basis, metric)? })
    }
}
