//! A way through the searches for each kind of `--centers`.

use std::cell::{OnceCell, RefCell};

use rbfnet_centers::{CenterSelector, KMeans};
use rbfnet_core::{Error, Matrix, Result, Scaling};
use rbfnet_data::Warning;
use rbfnet_design::{Basis, Penalty, SUMMARY_COPIES, Tail};
use rbfnet_solvers::SQUARE_COPIES;

use super::shapes::Placement;
use super::sizes::{LEARNING_SITES, LEAST_SQUARES_SITES, STAND_IN_CENTERS};
use super::{Found, Tuner};
use crate::grow::{Grown, Growth, Placed};
use crate::limits::FINAL_SITES;
use crate::loss::Assessment;
use crate::move_centers::Mover;
use crate::options::WidthChoice;
use crate::shape::{Metric, Shape};
use crate::validator::{MOST_PATH_CENTERS, descend};
use crate::{forward, learn_widths};

/// `cv` doubles the number of centers up to this, while one of the last few doublings paid this share.
const MOST_CV_CENTERS: usize = 1024;
const CV_PATIENCE: usize = 3;
const CV_GAIN: f64 = 0.01;
/// Forward selection is run with this many of the best kernels.
const FORWARD_KERNELS: usize = 3;
/// Sites for each center, where more than [`LEAST_SQUARES_SITES`] are needed.
const SITES_PER_CENTER: usize = 8;

/// A width that is too flat for the solver is narrowed by this factor, up to this many times.
const NARROWING: f64 = 1.5;
const MOST_NARROWINGS: usize = 12;
/// One that forces a larger ridge is halved or doubled up to this many times.
const WALK_STEPS: i32 = 5;

/// What forward selection gave for one kernel.
struct Selected {
    basis: Basis,
    metric: Metric,
    loss: f64,
}

impl Tuner<'_> {
    /// `--centers auto`: all sites if they are few, and otherwise as many as pay.
    pub(super) fn grown(&self) -> Result<Found> {
        let shape = self.dense_shape()?;
        let may_use_all = self.sample.is_complete && self.is_square()?;
        let all_sites = may_use_all.then(|| self.choices.all_sites(self.sample).len());
        if all_sites.is_some_and(|count| count <= FINAL_SITES && self.can_use_all(count)) {
            return match self.with_linear_tail(&shape)? {
                Some(shape) => Ok(Found { tail: Tail::Linear, ..self.on_every_site(shape)? }),
                None => self.on_every_site(shape),
            };
        }
        if self.sites.len() <= STAND_IN_CENTERS {
            return self.finish(self.basis(&shape, self.sites.points.clone())?, shape.metric);
        }
        let rival = OnceCell::new();
        let rival = || rival.get_or_init(|| self.rival_on_all_rows()).clone();
        let growth = Growth {
            validator: &self.validator,
            limits: &self.limits,
            searched: self.searched,
            data: self.data,
            indicators: &self.sample.indicators,
            all_sites,
            loss_on_all_rows: &|| Ok(rival()?.map(|(_, loss)| loss)),
            monitor: &self.monitor,
        };
        let Grown { centers, assessment } = growth.run(&shape, &self.sites, &mut self.random())?;
        let centers = match centers {
            Placed::At(centers) => centers,
            Placed::OnAllSites => return self.on_every_site(shape),
            Placed::OnAllRows => {
                let found = self.on_every_site(rival()?.map_or(shape, |(shape, _)| shape))?;
                return Ok(Found { wants_all_rows: !self.sample.is_complete, ..found });
            }
        };
        let basis = self.basis(&shape, centers)?;
        match basis.centers().rows() {
            ..=MOST_PATH_CENTERS => self.finish(basis, shape.metric),
            _ => Ok(self.found(basis, shape.metric, assessment)),
        }
    }

    /// `shape` with a center on every site of the final fit.
    fn on_every_site(&self, shape: Shape) -> Result<Found> {
        let points = self.choices.all_sites(self.sample).in_row_order().points;
        let basis = self.basis(&shape, points)?;
        Ok(Found { on_all_sites: true, ..self.found(basis, shape.metric, shape.assessment) })
    }

    /// `--centers all`.
    pub(super) fn on_all_sites(&self) -> Result<Found> {
        let points = &self.choices.all_sites(self.sample).in_row_order().points;
        self.routes(points.rows())?;
        let mut shape = self.plain_shape()?;
        let basis = self.basis(&shape, points.clone())?;
        let each_its_own = matches!(self.choices.width.0, WidthChoice::LearnCenters)
            || basis.shared_epsilon().is_none();
        if each_its_own || !self.validator.structure.uses_kernel_penalty(&basis, true)? {
            let what = "a center on every row, a system";
            self.validator.algebra.reserve(what, SQUARE_COPIES, points.rows())?;
            return Ok(Found {
                on_all_sites: true,
                ..self.on_centers(&|_| Ok(points.clone()), points.rows())?
            });
        }
        if self.is_local(points.rows()) && self.width_is_open() {
            shape = self.local_shape(&self.local_starts()?)?.0;
        } else if self.width_is_open() {
            shape = self.dense_shape()?;
        } else if self.needs_assessment() {
            shape = self.with_best_ridge(Shape { epsilon: basis.epsilon()[0], ..shape })?;
            if self.is_local(points.rows()) {
                shape = self.local_shape(&[shape])?.0;
            }
        }
        drop(basis);
        let unlearned = matches!(self.choices.width.0, WidthChoice::Learn) && self.width_is_open();
        let warning = unlearned.then(|| self.not_learned("it needs fewer centers than rows"));
        Ok(Found { warnings: Vec::from_iter(warning), ..self.on_every_site(shape)? })
    }

    pub(super) fn by_selector(&self, selector: &dyn CenterSelector) -> Result<Found> {
        let count = selector.count(self.context());
        let wanted_centers = count.unwrap_or(0);
        self.validator.algebra.reserve("a least-squares fit", SUMMARY_COPIES, wanted_centers)?;
        let placed = RefCell::new(Vec::<(Scaling, Matrix)>::new());
        let place = |metric: &Metric| {
            // A selector that counts the clusters itself should find those of the data. Learnt scales
            // can leave one feature, whose rounded values would then be the clusters.
            let metric = if count.is_none() { &self.metrics()?[0] } else { metric };
            let mut placed = placed.borrow_mut();
            if let Some((_, centers)) = placed.iter().find(|(under, _)| *under == metric.scaling) {
                return Ok(centers.clone());
            }
            let centers =
                selector.select(&self.context().rescaled(&metric.scaling))?.into_centers();
            placed.push((metric.scaling.clone(), centers.clone()));
            Ok(centers)
        };
        Ok(Found { wanted_centers, ..self.on_centers(&place, wanted_centers)? })
    }

    /// `--centers learn:K`.
    pub(super) fn moved(&self, count: usize) -> Result<Found> {
        let structure = &self.choices.structure;
        if structure.normalized || !(1..=MOST_PATH_CENTERS).contains(&count) {
            let reason = format!(
                "learn takes 1 to {MOST_PATH_CENTERS}, in a network that is not normalized"
            );
            return Err(Error::invalid("centers", reason));
        }
        let start = self.by_selector(&KMeans::new(count))?;
        let (sites, steps) = self.moving_extent(count);
        let sites = self.sites.first(sites);
        let moves_widths = self.width_is_open() && structure.penalty != Penalty::Kernel;
        let mover =
            Mover { validator: &self.validator, monitor: &self.monitor, moves_widths, steps };
        let basis = mover.run(self.completed(&start.basis, &sites)?, &sites)?;
        Ok(Found { wanted_centers: count, ..self.with_ridge(basis, start.metric)? })
    }

    /// `Centers::given`. Searches scale the centers before a basis would check them.
    pub(super) fn on_given(&self, centers: &Matrix) -> Result<Found> {
        if centers.rows() == 0 {
            return Err(Error::Empty { what: "centers" });
        }
        Error::check_shape(
            "coordinates of a center",
            self.data.features as usize,
            centers.columns(),
        )?;
        centers.view().check_finite("centers")?;
        self.on_centers(&|_| Ok(centers.clone()), centers.rows())
    }

    /// Chooses the rest around centers, about `count`, that are placed by a rule.
    fn on_centers(&self, place: &Placement, count: usize) -> Result<Found> {
        let trials = self.screening_trials(self.metrics()?);
        let shape = if !self.width_is_open() {
            self.plain_shape()?
        } else if self.can_screen_on(count, trials) {
            self.ranked_shapes(self.least_squares_sites(count, trials), Some(place))?
                .shapes
                .swap_remove(0)
        } else {
            self.dense_shape()?
        };
        let basis = self.basis(&shape, place(&shape.metric)?)?;
        self.finish(basis, shape.metric)
    }

    /// Learns the widths if that was asked for, and then finds the ridge.
    fn finish(&self, basis: Basis, metric: Metric) -> Result<Found> {
        let count = basis.centers().rows();
        let each = match self.choices.width.0 {
            WidthChoice::Learn => false,
            WidthChoice::LearnCenters => true,
            _ => return self.with_ridge(basis, metric),
        };
        if each && count > MOST_PATH_CENTERS {
            return Err(Error::invalid(
                "width",
                format!("learn-centers takes at most {MOST_PATH_CENTERS} centers, not {count}"),
            ));
        }
        let cause = if count > MOST_PATH_CENTERS {
            format!("it takes at most {MOST_PATH_CENTERS} centers, not {count}")
        } else if let Some(sites) = self.learning_sites(count) {
            let round_cost = self.searched.width_round(sites, count);
            let sites = self.sites.first(sites);
            let start = self.completed(&basis, &sites)?;
            let learned = learn_widths::learn(
                start,
                &sites,
                each,
                &self.validator,
                &self.limits,
                round_cost,
                &self.monitor,
            )?;
            drop(sites);
            return self.with_ridge(learned, metric);
        } else {
            format!("{count} centers need more memory or a larger budget")
        };
        Ok(Found { warnings: vec![self.not_learned(&cause)], ..self.with_ridge(basis, metric)? })
    }

    fn not_learned(&self, cause: &str) -> Warning {
        let width = &self.choices.width;
        Warning::new(
            "ignored-option",
            format!(
                "the width {width} was not used, since {cause}; one width was chosen by cross-validation instead"
            ),
        )
    }

    /// Finds the ridge, and narrows an open width that is too flat to solve.
    fn with_ridge(&self, mut basis: Basis, metric: Metric) -> Result<Found> {
        let count = basis.centers().rows();
        let assessed = match self.validator.ridge {
            Some(ridge) if !self.needs_assessment() && !self.width_is_open() => {
                return Ok(self.found(basis, metric, Assessment::none(ridge)));
            }
            Some(_) => LEAST_SQUARES_SITES.max(SITES_PER_CENTER * count),
            None => usize::MAX,
        };
        let mut assessment = self.assessment(&basis, assessed)?;
        if assessment.raised
            && self.width_is_open()
            && let Some(better) = self.with_better_width(&basis)?
        {
            basis = better;
            assessment = self.assessment(&basis, assessed)?;
        }
        for _ in 0..MOST_NARROWINGS {
            if assessment.singular && self.width_is_open() {
                basis = narrowed(&basis, NARROWING)?;
                assessment = self.assessment(&basis, assessed)?;
            }
        }
        Ok(self.found(basis, metric, assessment))
    }

    /// A flat kernel may be the best with a center on each site, and yet need a smaller ridge than
    /// least squares can bear. This walks to the width that is best under a ridge that it can.
    fn with_better_width(&self, basis: &Basis) -> Result<Option<Basis>> {
        let sites = self.least_squares_sites(basis.centers().rows(), WALK_STEPS as usize);
        let sites = self.sites.first(sites);
        let attempt = |step: i32| {
            let basis = self.completed(&narrowed(basis, 2_f64.powi(step))?, &sites)?;
            Ok((step, self.validator.assess(&basis, &sites, false)?.loss))
        };
        let (step, _) =
            descend(attempt(0)?, WALK_STEPS, CV_GAIN, |&(_, loss)| loss, |step, _| attempt(step))?;
        (step != 0).then(|| narrowed(basis, 2_f64.powi(step))).transpose()
    }

    /// `--centers cv`: k-means with 2, 4, 8 and more clusters, each with its best shape and ridge.
    pub(super) fn cross_validated(&self) -> Result<Found> {
        let mut best: Option<Found> = None;
        let mut since_best = 0;
        for count in (1..=MOST_CV_CENTERS.ilog2()).map(|doubling| 1 << doubling) {
            if !self.take_clusters(count, self.metrics()?) {
                break;
            }
            let found = self.by_selector(&KMeans::new(count))?;
            let assessment = if self.validator.ridge.is_some() {
                self.assessment(&found.basis, usize::MAX)?
            } else {
                found.assessment
            };
            if best.as_ref().is_some_and(|best| {
                assessment.penalized_loss() >= best.assessment.penalized_loss() - CV_GAIN
            }) {
                since_best += 1;
            } else {
                best = Some(Found { assessment, wanted_centers: 0, ..found });
                since_best = 0;
            }
            if count >= self.sites.len() || since_best >= CV_PATIENCE {
                break;
            }
        }
        best.ok_or(Error::Empty { what: "centers" })
    }

    /// `--centers forward`: selects from a pool with each kernel's best shape on it, and keeps the
    /// best network.
    pub(super) fn forward(&self, count: Option<usize>) -> Result<Found> {
        let mut shapes = if self.width_is_open() {
            self.screened_shapes()?.shapes
        } else {
            vec![self.plain_shape()?]
        };
        let metric = shapes[0].metric.name;
        shapes.retain(|shape| shape.metric.name == metric);
        shapes.truncate(FORWARD_KERNELS);
        let extent = self.forward_pool(count, shapes.len());
        self.validator.algebra.reserve("forward selection", SUMMARY_COPIES, extent.centers)?;
        let pool = self.sites.first(extent.centers).points;
        let sites = self.sites.first(extent.sites);

        let mut best: Option<Selected> = None;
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
            if best.as_ref().is_none_or(|best| loss < best.loss) {
                best = Some(Selected { basis, metric: shape.metric, loss });
            }
        }
        drop(sites);
        let Selected { basis, metric, .. } = best.ok_or(Error::Empty { what: "kernels" })?;
        Ok(Found { wanted_centers: count.unwrap_or(0), ..self.finish(basis, metric)? })
    }
}

fn narrowed(basis: &Basis, factor: f64) -> Result<Basis> {
    basis.with_epsilon(basis.epsilon().iter().map(|epsilon| epsilon * factor).collect())
}
