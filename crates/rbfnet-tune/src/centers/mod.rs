//! Giving a candidate its centers, in the way that the options name, and settling its width and ridge
//! on those.

mod forward;
mod grow;
mod many_sites;
mod moving;
mod named;
mod rare;
mod shape;
mod sizes;
mod widths;

use std::sync::OnceLock;

use rbfnet_centers::Context;
use rbfnet_core::{Matrix, Monitor, Random, Result, Scaling, Sites};
use rbfnet_data::{Embedding, FEW_ROWS, Transform};
use rbfnet_design::{Basis, Structure};

use crate::candidate::{Candidate, Metric};
use crate::cost::Dimensions;
use crate::descend::unless_broken;
use crate::left_out::holdout::Holdout;
use crate::left_out::validator::{Assessment, Validator};
use crate::limits::Limits;
use crate::options::{CenterChoice, WidthChoice};
use crate::race::Entry;
use crate::split::Method;
use crate::study::{Study, less};

/// A candidate with its centers.
#[doc(hidden)]
pub struct Placed {
    /// It has no tail yet.
    pub basis: Basis,
    pub placement: Placement,
    pub ridge: f64,
    /// How many centers the selector meant to place.
    pub wanted_centers: usize,
    /// The coordinates of categories that have a term of their own in a constant tail.
    pub offset_columns: Vec<usize>,
    pub(crate) candidate: Candidate,
    assessment: Assessment,
    /// What it predicted at the study's tested sites while its centers were placed.
    predicted: Option<Matrix>,
}

#[doc(hidden)]
pub enum Placement {
    /// The centers are the basis's own.
    Chosen,
    /// They are [`Choices::all_sites`](crate::Choices::all_sites), in the order of their rows.
    OnSites,
    /// They are to be all rows of the fit, also those beyond the sample. That takes an iteration, and
    /// here are fewer centers in case it fails.
    OnAllRows(Box<Placed>),
}

impl Placed {
    /// One that nothing has assessed.
    pub(crate) fn new(
        basis: Basis,
        candidate: Candidate,
        ridge: f64,
        placement: Placement,
    ) -> Self {
        Self {
            candidate: Candidate { ridge, ..candidate },
            assessment: Assessment::none(ridge),
            wanted_centers: 0,
            offset_columns: Vec::new(),
            predicted: None,
            basis,
            placement,
            ridge,
        }
    }

    pub fn embedding(&self) -> &Embedding {
        &self.candidate.frame.embedding
    }

    pub fn structure(&self) -> Structure {
        self.candidate.structure
    }

    pub fn is_on_sites(&self) -> bool {
        !matches!(self.placement, Placement::Chosen)
    }

    /// The report's word for the scaling.
    pub fn scale(&self) -> &'static str {
        self.candidate.metric.name()
    }

    /// That of the sample in the embedding, without wild values.
    pub fn profile(&self) -> &rbfnet_core::Profile {
        &self.candidate.frame.profile
    }

    /// With learnt scales, the largest of each feature's columns, in their standard deviations.
    pub fn relevance(&self) -> Option<Vec<f64>> {
        let Candidate { frame, metric, scaling, .. } = &self.candidate;
        let standard = frame.standard_scaling();
        let varies = |j: usize| frame.profile.min[j] < frame.profile.max[j];
        let share = |j: usize| f64::from(varies(j)) * scaling.factor[j] / standard.factor[j];
        let is_by_column =
            frame.parts.iter().all(|(part, _)| part.radius().is_none() && !part.is_gap());
        let are_together = |&a: &usize, &b: &usize| {
            frame.indicators.iter().any(|all| all.contains(&a) && all.contains(&b))
        };
        let columns = Vec::from_iter(0..frame.parts.len());
        let largest = |columns: &[usize]| columns.iter().copied().map(share).fold(0.0, f64::max);
        (*metric == Metric::Scales && is_by_column && scaling.mixing.is_none())
            .then(|| columns.chunk_by(are_together).map(largest).collect())
    }
}

/// Places the centers of one entry of the race, for one search of the split.
pub(crate) struct Placer<'a> {
    study: &'a Study<'a>,
    entry: &'a Entry,
    search: usize,
    limits: &'a Limits,
    /// What the race learnt, with the kernel and the form that the user named.
    start: Candidate,
    /// The places of the sites that it may see.
    training: Vec<usize>,
    /// Those sites, in random order, so that the first of them are a sample.
    sites: Sites,
    validator: Validator,
    /// The dimensions of those sites, and of the final fit.
    searched: Dimensions,
    data: Dimensions,
    monitor: Monitor,
    context: OnceLock<Context>,
}

impl<'a> Placer<'a> {
    pub fn new(
        study: &'a Study,
        entry: &'a Entry,
        search: usize,
        limits: &'a Limits,
    ) -> Result<Self> {
        let mut start = entry.candidates[search].clone();
        start.structure.normalized = study.choices.normalized;
        if !study.choices.has_covariance() {
            start.kernel = study.start.kernel.clone();
        }
        if !study.choices.has_open_width() {
            start.epsilon = study.start.epsilon;
        }
        let training = study.training(search);
        let (sites, score) = study.condensed(study.sites_at(&training, &start)?, start.transform);
        let searched = study.searched();
        let validator = Validator {
            structure: start.structure,
            ridge: study.choices.fixed_ridge(),
            form: study.solver.form(),
            rows: study.sample.population,
            affordable_path_centers: limits.largest(grow::FIRST_CENTERS, limits.sites, |centers| {
                searched.least_squares_path(2 * centers, centers)
            }),
            algebra: study.algebra.clone(),
            score,
        };
        let is_fold = search < study.split.last();
        Ok(Self {
            monitor: if is_fold { study.monitor.silent() } else { study.monitor.clone() },
            data: study.dimensions,
            context: OnceLock::new(),
            study,
            entry,
            search,
            limits,
            start,
            training,
            sites,
            validator,
            searched,
        })
    }

    pub fn run(&self) -> Result<Placed> {
        let choices = self.study.choices;
        match &choices.centers.0 {
            // A basis needs a center. Under its ridge, this one has no weight.
            _ if self.start.metric == Metric::TrendAlone => Ok(self.placed(
                self.start.probe()?,
                self.start.clone(),
                Assessment::none(self.start.ridge),
            )),
            CenterChoice::All => self.on_all_sites(),
            CenterChoice::Given(centers) => self.on_given(centers),
            CenterChoice::Selector(selector) => self.by_selector(&**selector),
            CenterChoice::Forward(count) => self.forward(*count),
            CenterChoice::Learn(count) => self.moved(*count),
            CenterChoice::Auto if !choices.width.needs_centers() => self.grown(),
            CenterChoice::Auto | CenterChoice::Cv => self.cross_validated(),
        }
    }

    /// What `placed` predicts at the sites that this search tests, without them. `None` where only the
    /// final model can tell, or where the numbers break down.
    pub fn predict(&self, placed: &Placed) -> Result<Option<Matrix>> {
        let (study, candidate) = (self.study, &placed.candidate);
        if placed.predicted.is_some() {
            return Ok(placed.predicted.clone());
        }
        if placed.is_on_sites() && self.is_square(&placed.basis)? {
            let is_as_raced = self.is_as_raced()? && self.entry.sites >= self.training.len();
            return match study.split.method {
                Method::Holdout if is_as_raced => Ok(self.entry.predicted.clone()),
                _ if study.sites.len() > FEW_ROWS && !study.is_measured_ahead() => Ok(None),
                _ => {
                    let cost = |sites| self.data.square_fit(sites);
                    let sites =
                        self.limits.largest(FEW_ROWS, self.training.len().max(FEW_ROWS), cost);
                    crate::left_out::predict_tested(study, candidate, self.search, sites)
                }
            };
        }

        let tested = Vec::from_iter(study.split.tested_by(self.search));
        let all = study.shaped(&study.sites, candidate)?;
        let validator = Validator { ridge: Some(placed.ridge), ..self.validator.clone() };
        if study.groups.is_some()
            || validator.needs_holdout(all.len(), placed.basis.centers().rows())
        {
            let most = if study.groups.is_some() {
                all.len()
            } else {
                all.len().div_ceil(crate::split::FOLDS)
            };
            let tested = &tested[..tested.len().min(most)];
            let others =
                Vec::from_iter((0..all.len()).filter(|it| tested.binary_search(it).is_err()));
            let holdout = Holdout { training: all.select(&others), held_out: all.select(tested) };
            let basis = self
                .completed(&self.without_tested(placed, &holdout.training)?, &holdout.training)?;
            let fit = unless_broken(holdout.assess(&validator, &basis, placed.ridge))?;
            return Ok(fit.map(|fit| fit.predicted));
        }
        let basis = self.completed(&placed.basis, &all)?;
        let Some(path) = unless_broken(validator.ridge_path(&basis, &all))? else {
            return Ok(None);
        };
        // A problem that is singular at the user's ridge has no residuals that describe it.
        if placed.ridge < path.least_ridge() && self.validator.ridge.is_some() {
            return Ok(None);
        }
        let end = tested.last().map_or(0, |last| last + 1);
        let residuals = path.left_out(placed.ridge.max(path.least_ridge()), end)?;
        Ok(Some(less(&all.targets, &residuals).select_rows(&tested)).filter(Matrix::is_finite))
    }

    /// The basis of `placed`, which keeps to the `training` sites if it has a center on each site.
    fn without_tested(&self, placed: &Placed, training: &Sites) -> Result<Basis> {
        match placed.is_on_sites() && self.study.groups.is_some() {
            true => self.basis(&placed.candidate, training.points.clone()),
            false => Ok(placed.basis.clone()),
        }
    }

    /// How many searches like this one there is memory for, if each has 32 trials in progress.
    pub fn searches_at_once(&self) -> usize {
        (self.limits.at_once(self.data.square_inverse(self.sites.len())) / 32).max(1)
    }

    fn placed(&self, basis: Basis, candidate: Candidate, assessment: Assessment) -> Placed {
        let ridge = self.validator.ridge.unwrap_or(assessment.ridge);
        Placed {
            placement: Placement::Chosen,
            wanted_centers: 0,
            offset_columns: Vec::new(),
            candidate: Candidate { ridge, epsilon: basis.epsilon()[0], ..candidate },
            predicted: None,
            basis,
            ridge,
            assessment,
        }
    }

    /// What selectors and width rules see. They may use the classes, so a fold hides its rows.
    fn context(&self) -> Result<&Context> {
        if let Some(context) = self.context.get() {
            return Ok(context);
        }
        let (sample, frame) = (self.study.sample, &self.start.frame);
        let mut rows = match self.search < self.study.split.last() {
            true => self.sites.members.concat(),
            false => Vec::from_iter((0..sample.rows()).filter(|&row| !sample.is_stray(row))),
        };
        rows.sort_unstable();
        let mut sites = sample.sorted_sites(rows);
        if self.study.guard.is_some()
            || !frame.embedding.is_identity()
            || self.start.transform != Transform::None
        {
            sites = self.study.shaped(&sites, &self.start)?;
        }
        let classes = sample.row_classes.as_ref();
        let classes = classes.map(|classes| sites.classes(classes, sample.weights.as_deref()));
        let scaling = Scaling::identity(sites.points.columns());
        let (seed, monitor) = (self.study.choices.seed, self.monitor.clone());
        let context = Context::new(sites, classes, scaling, frame.profile.clone(), seed, monitor);
        Ok(self.context.get_or_init(|| context.with_indicators(&frame.indicators)))
    }

    fn random(&self) -> Random {
        Random::new(self.study.choices.seed)
    }

    /// Whether the race's Gaussian process is the model itself, so that its width and ridge hold.
    fn is_as_raced(&self) -> Result<bool> {
        Ok(self.study.choices.is_process() && self.validator.ridge.is_none() && self.start.seen > 0)
    }

    /// Whether a center on every site would make a definite square system of `basis`.
    fn is_square(&self, basis: &Basis) -> Result<bool> {
        let structure = &self.start.structure;
        Ok(structure.uses_kernel_penalty(basis, true)?
            && structure.has_minimum_tail(&*basis.kernel))
    }

    /// The basis of `candidate` on `centers`, with the widths of the user's rule if there is one.
    fn basis(&self, candidate: &Candidate, centers: Matrix) -> Result<Basis> {
        let basis = candidate.bare_basis(centers)?;
        let WidthChoice::Rule(rule) = &self.study.choices.width.0 else { return Ok(basis) };
        let scaling = &candidate.scaling;
        let scaled = scaling.apply(basis.centers().view());
        let lengths = rule.lengths(&scaled, &self.context()?.rescaled(scaling))?;
        let lengths = lengths.for_each_of(scaled.rows())?.into_iter();
        basis.with_epsilon(
            lengths.map(|length| candidate.kernel.epsilon_for_length(length)).collect(),
        )
    }

    /// Assesses `basis` on the first `count` sites, or on as many as the budget allows.
    fn assessment(&self, basis: &Basis, count: usize) -> Result<Assessment> {
        self.monitor.report("choosing the ridge", 0, 1)?;
        let sites = self.sites.first(self.assessment_sites(basis.centers().rows(), count));
        self.validator.assess(&self.completed(basis, &sites)?, &sites)
    }

    fn completed(&self, basis: &Basis, sites: &Sites) -> Result<Basis> {
        let mut basis = basis.clone();
        self.start.structure.complete(&mut basis, sites.points.view(), &self.validator.algebra)?;
        Ok(basis)
    }
}
