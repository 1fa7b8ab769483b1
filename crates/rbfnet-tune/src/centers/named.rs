//! A way to place the centers for each kind of `--centers` that a user can name.

use std::cell::RefCell;

use rbfnet_centers::{CenterSelector, KMeans};
use rbfnet_core::{Error, Matrix, Result, Scaling};
use rbfnet_design::{Basis, Penalty, SUMMARY_COPIES};
use rbfnet_solvers::SQUARE_COPIES;

use super::grow::PAYS;
use super::moving::Mover;
use super::shape::{Rule, Shape, WIDTH_REACH, WIDTH_STEP};
use super::sizes::{LEARNING_SITES, LEAST_SQUARES_SITES};
use super::{Placed, Placement, Placer, forward, widths};
use crate::candidate::Candidate;
use crate::descend::descend;
use crate::left_out::validator::{Assessment, MOST_PATH_CENTERS};
use crate::options::WidthChoice;

/// `cv` doubles the number of centers up to this, while one of the last three doublings paid.
const MOST_CV_CENTERS: usize = 1024;
/// Forward selection is run with this many of the best kernels.
const FORWARD_KERNELS: usize = 3;
/// Sites for each center, where more than [`LEAST_SQUARES_SITES`] are needed.
const SITES_PER_CENTER: usize = 8;

impl Placer<'_> {
    /// The points of the sites that get a center if all do.
    fn all_points(&self) -> Matrix {
        let points = self.study.choices.all_sites(self.study.sample).in_row_order().points;
        let embedding = &self.start.frame.embedding;
        if embedding.is_identity() { points } else { embedding.apply(points.view()).into_matrix() }
    }

    /// `shape` with a center on every site of the final fit.
    pub(super) fn on_every_site(&self, shape: Shape) -> Result<Placed> {
        let basis = self.basis(&shape.candidate, self.all_points())?;
        Ok(Placed {
            placement: Placement::OnSites,
            ..self.placed(basis, shape.candidate, shape.assessment)
        })
    }

    /// `--centers all`.
    pub(super) fn on_all_sites(&self) -> Result<Placed> {
        let choices = self.study.choices;
        let count = choices.all_sites(self.study.sample).len();
        self.study.routes(&self.start, count)?;
        let mut placed = self.on_every_site(self.first_shape())?;
        let is_learnt = match choices.width.0 {
            WidthChoice::Learn => choices.has_open_width(),
            WidthChoice::LearnCenters => true,
            _ => false,
        };
        if is_learnt
            || placed.basis.shared_epsilon().is_none()
            || !self.start.structure.uses_kernel_penalty(&placed.basis, true)?
        {
            self.validator.algebra.reserve(
                "a center on every row, a system",
                SQUARE_COPIES,
                count,
            )?;
            let on_centers = self.on_centers(&|_| Ok(placed.basis.centers().clone()), count)?;
            return Ok(Placed { placement: Placement::OnSites, ..on_centers });
        }
        if choices.has_open_width() || self.validator.ridge.is_none() {
            // A rule has set the width by now.
            let placer = self.starting_from(placed.candidate.epsilon);
            drop(placed);
            let is_local = self.study.is_local(&self.start, count);
            placed = self.on_every_site(if is_local {
                placer.local_shape()?.0
            } else {
                placer.dense_shape()?
            })?;
        }
        Ok(placed)
    }

    fn starting_from(&self, epsilon: f64) -> Self {
        Self {
            start: Candidate { epsilon, ..self.start.clone() },
            training: self.training.clone(),
            sites: self.sites.clone(),
            validator: self.validator.clone(),
            monitor: self.monitor.clone(),
            context: Default::default(),
            ..*self
        }
    }

    pub(super) fn by_selector(&self, selector: &dyn CenterSelector) -> Result<Placed> {
        let count = selector.count(self.context()?);
        let wanted_centers = count.unwrap_or(0);
        self.validator.algebra.reserve("a least-squares fit", SUMMARY_COPIES, wanted_centers)?;
        // A selector that counts the clusters itself should find those of the data. Learnt scales can
        // leave one feature, whose rounded values would then be the clusters.
        let unlearnt = self.study.start.metric.first_scaling(&self.start.frame);
        let placed = RefCell::new(Vec::<(Scaling, Matrix)>::new());
        let rule = |candidate: &Candidate| {
            let is_unlearnt = count.is_none() && self.study.choices.has_open_metric();
            let scaling = if is_unlearnt { &unlearnt } else { &candidate.scaling };
            let mut placed = placed.borrow_mut();
            if let Some((_, centers)) = placed.iter().find(|(under, _)| under == scaling) {
                return Ok(centers.clone());
            }
            let centers = selector.select(&self.context()?.rescaled(scaling))?.into_centers();
            placed.push((scaling.clone(), centers.clone()));
            Ok(centers)
        };
        Ok(Placed { wanted_centers, ..self.on_centers(&rule, wanted_centers)? })
    }

    /// `--centers learn:K`.
    pub(super) fn moved(&self, count: usize) -> Result<Placed> {
        let choices = self.study.choices;
        if choices.normalized || !(1..=MOST_PATH_CENTERS).contains(&count) {
            let reason = format!(
                "learn takes 1 to {MOST_PATH_CENTERS}, in a network that is not normalized"
            );
            return Err(Error::invalid("centers", reason));
        }
        let start = self.by_selector(&KMeans::new(count))?;
        let (sites, steps) = self.moving_extent(count);
        let sites = self.sites.first(sites);
        let moves_widths = choices.has_open_width() && choices.penalty != Penalty::Kernel;
        let mover =
            Mover { validator: &self.validator, monitor: &self.monitor, moves_widths, steps };
        let Some(basis) = mover.run(self.completed(&start.basis, &sites)?, &sites)? else {
            return Ok(start);
        };
        Ok(Placed { wanted_centers: count, ..self.with_ridge(basis, start.candidate)? })
    }

    /// `Centers::given`, which are in the data's units.
    pub(super) fn on_given(&self, centers: &Matrix) -> Result<Placed> {
        if centers.rows() == 0 {
            return Err(Error::Empty { what: "centers" });
        }
        Error::check_shape(
            "coordinates of a center",
            self.study.sample.features.columns(),
            centers.columns(),
        )?;
        centers.view().check_finite("centers")?;
        let embedded = self.start.frame.embedding.apply(centers.view()).into_matrix();
        self.on_centers(&|_| Ok(embedded.clone()), centers.rows())
    }

    /// Chooses the rest around centers, about `count`, that are placed by a `rule`.
    fn on_centers(&self, rule: &Rule, count: usize) -> Result<Placed> {
        let candidate = if !self.study.choices.has_open_width() {
            self.start.clone()
        } else if self.can_screen_on(count) {
            let sites = self.least_squares_sites(count, self.screening_trials());
            self.ranked_shapes(sites, Some(rule))?.swap_remove(0).candidate
        } else {
            self.dense_shape()?.candidate
        };
        self.finish(self.basis(&candidate, rule(&candidate)?)?, candidate)
    }

    /// Learns the widths if that was asked for, and then finds the ridge.
    pub(super) fn finish(&self, basis: Basis, candidate: Candidate) -> Result<Placed> {
        let count = basis.centers().rows();
        let each = match self.study.choices.width.0 {
            WidthChoice::Learn => false,
            WidthChoice::LearnCenters => true,
            _ => return self.with_ridge(basis, candidate),
        };
        let cause = if count > MOST_PATH_CENTERS {
            format!("it takes at most {MOST_PATH_CENTERS} centers, not {count}")
        } else if let Some(sites) = self.learning_sites(count) {
            let round_cost = self.searched.width_round(sites, count);
            let sites = self.sites.first(sites);
            let start = self.completed(&basis, &sites)?;
            let learned = widths::learn(
                start,
                &sites,
                each,
                &self.validator,
                self.limits,
                round_cost,
                &self.monitor,
            )?;
            drop(sites);
            return self.with_ridge(learned, candidate);
        } else {
            format!("{count} centers need more memory or a larger budget")
        };
        let width = &self.study.choices.width;
        Err(Error::invalid(
            "width",
            format!("{width} cannot run, since {cause}; the width cv always can"),
        ))
    }

    /// Finds the ridge, and narrows an open width that is too flat to solve.
    fn with_ridge(&self, mut basis: Basis, candidate: Candidate) -> Result<Placed> {
        let has_open_width = self.study.choices.has_open_width();
        let assessed = match self.validator.ridge {
            Some(ridge) if !has_open_width => {
                return Ok(self.placed(basis, candidate, Assessment::none(ridge)));
            }
            Some(_) => LEAST_SQUARES_SITES.max(SITES_PER_CENTER * basis.centers().rows()),
            None => usize::MAX,
        };
        let mut assessment = self.assessment(&basis, assessed)?;
        if assessment.raised
            && has_open_width
            && let Some(better) = self.with_better_width(&basis)?
        {
            basis = better;
            assessment = self.assessment(&basis, assessed)?;
        }
        for _ in 0..2 * WIDTH_REACH + 2 {
            if assessment.singular && has_open_width {
                basis = narrowed(&basis, WIDTH_STEP)?;
                assessment = self.assessment(&basis, assessed)?;
            }
        }
        Ok(self.placed(basis, candidate, assessment))
    }

    /// A flat kernel may be the best with a center on each site, and yet need a smaller ridge than
    /// least squares can bear. This narrows it to the width that is best under a ridge that it can.
    fn with_better_width(&self, basis: &Basis) -> Result<Option<Basis>> {
        let sites = self
            .sites
            .first(self.least_squares_sites(basis.centers().rows(), WIDTH_REACH as usize));
        let attempt = |step: i32| {
            if step < 0 {
                return Ok((step, f64::INFINITY));
            }
            let basis = self.completed(&narrowed(basis, 2_f64.powi(step))?, &sites)?;
            Ok((step, self.validator.assess(&basis, &sites)?.loss))
        };
        let (step, _) =
            descend(attempt(0)?, WIDTH_REACH, PAYS, |&(_, loss)| loss, |step, _| attempt(step))?;
        (step != 0).then(|| narrowed(basis, 2_f64.powi(step))).transpose()
    }

    /// `--centers cv`: k-means with 2, 4, 8 and more clusters, each with its best shape and ridge.
    pub(super) fn cross_validated(&self) -> Result<Placed> {
        let mut best: Option<Placed> = None;
        let mut since_best = 0;
        for count in (1..=MOST_CV_CENTERS.ilog2()).map(|doubling| 1 << doubling) {
            if !self.take_clusters(count) {
                break;
            }
            let placed = match self.by_selector(&KMeans::new(count)) {
                // The width that the user named cannot be had with so many.
                Err(Error::Invalid { what, .. }) if what == "width" && best.is_some() => break,
                placed => placed?,
            };
            let assessment = match self.validator.ridge {
                Some(_) => self.assessment(&placed.basis, usize::MAX)?,
                None => placed.assessment,
            };
            if best.as_ref().is_some_and(|best| assessment.rank() >= best.assessment.rank() - PAYS)
            {
                since_best += 1;
            } else {
                best = Some(Placed { assessment, wanted_centers: 0, ..placed });
                since_best = 0;
            }
            if count >= self.sites.len() || since_best == 3 {
                break;
            }
        }
        best.ok_or(Error::Empty { what: "centers" })
    }

    /// `--centers forward`: selects from a pool with each kernel's best shape on it, and keeps the
    /// best network.
    pub(super) fn forward(&self, count: Option<usize>) -> Result<Placed> {
        let has_open_width = self.study.choices.has_open_width();
        let mut shapes =
            if has_open_width { self.screened_shapes()? } else { vec![self.first_shape()] };
        let metric = shapes[0].candidate.metric;
        shapes.retain(|shape| shape.candidate.metric == metric);
        shapes.truncate(FORWARD_KERNELS);
        let extent = self.forward_pool(count, shapes.len());
        self.validator.algebra.reserve("forward selection", SUMMARY_COPIES, extent.centers)?;
        let pool = self.sites.first(extent.centers).points;
        let sites = self.sites.first(extent.sites);

        let mut best: Option<(f64, Basis, Candidate)> = None;
        for Shape { candidate, assessment } in shapes {
            self.monitor.report("forward selection", 0, 1)?;
            let pool = self.completed(&self.basis(&candidate, pool.clone())?, &sites)?;
            let ridge = match has_open_width {
                true => assessment.ridge,
                false => self.assessment(&pool, LEAST_SQUARES_SITES)?.ridge,
            };
            let chosen = forward::select(&pool, &sites, ridge, count, &self.validator)?;
            let epsilon = chosen.iter().map(|&center| pool.epsilon()[center]).collect();
            let basis = pool.with_centers(pool.centers().select_rows(&chosen), epsilon)?;
            // Selection has seen every site, so each center it took counts against it once more.
            let loss = self.assessment(&basis, LEARNING_SITES)?.rank()
                + 2.0 * chosen.len() as f64 / sites.len() as f64;
            if best.as_ref().is_none_or(|(least, ..)| loss < *least) {
                best = Some((loss, basis, candidate));
            }
        }
        drop(sites);
        let (_, basis, candidate) = best.ok_or(Error::Empty { what: "kernels" })?;
        Ok(Placed { wanted_centers: count.unwrap_or(0), ..self.finish(basis, candidate)? })
    }
}

fn narrowed(basis: &Basis, factor: f64) -> Result<Basis> {
    basis.with_epsilon(basis.epsilon().iter().map(|epsilon| epsilon * factor).collect())
}
