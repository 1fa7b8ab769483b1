//! Running the rules and searches that the options call for, in order.

mod centers;
mod full_metric;
mod left_out;
mod many_sites;
mod metrics;
mod shapes;
mod sizes;

use std::sync::{Arc, OnceLock};

use rbfnet_centers::Context;
use rbfnet_core::{Distance, Matrix, Monitor, Random, Result, Scaling, Sites};
use rbfnet_data::{Sample, Warning};
use rbfnet_design::{Basis, Polynomials, SUMMARY_COPIES, Tail};
use rbfnet_kernels::{Gaussian, Kernel, Matern12, Matern32, Matern52};
use rbfnet_solvers::{Algebra, Solver};

use crate::cost::Dimensions;
use crate::geometry::Geometry;
use crate::grow::FIRST_CENTERS;
use crate::limits::Limits;
use crate::loss::{Assessment, Loss};
use crate::options::{CenterChoice, WidthChoice};
use crate::projection::Projection;
use crate::shape::{Metric, Origin, Shape};
use crate::validator::Validator;
use crate::{Choices, neighborhoods};

/// What a search chose.
#[doc(hidden)]
pub struct Found {
    /// Its tail is provisional: that of a sample.
    pub basis: Basis,
    /// Whether its centers are [`Choices::all_sites`], in the order of their rows.
    pub on_all_sites: bool,
    /// Whether a center on every row would do better, for which the sample has too few of them.
    pub wants_all_rows: bool,
    pub tail: Tail,
    pub ridge: f64,
    /// How many centers the selector meant to place.
    pub wanted_centers: usize,
    /// What was asked for and could not be done.
    pub warnings: Vec<Warning>,
    metric: Metric,
    assessment: Assessment,
}

impl Found {
    /// The report's word for the scaling.
    pub fn scale(&self) -> &'static str {
        self.metric.name
    }

    /// For classes, what calibrates the scores on the sites that the search saw.
    pub fn sharpness(&self) -> f64 {
        self.assessment.sharpness
    }
}

/// Which of a fit's searches one is.
#[derive(Clone, Copy)]
pub(crate) enum Scope {
    /// The only one.
    Whole,
    /// The one whose choices are used, beside those on folds.
    BesideFolds,
    /// One of that many on folds.
    Fold { of: usize },
}

impl Scope {
    pub fn share_of_budget(self) -> f64 {
        match self {
            Self::Whole => 1.0,
            Self::BesideFolds => 0.5,
            Self::Fold { of } => 0.5 / of as f64,
        }
    }
}

pub(crate) struct Tuner<'a> {
    choices: &'a Choices,
    sample: &'a Sample,
    solver: &'a dyn Solver,
    scope: Scope,
    /// The sites that the search sees, in random order, so that the first of them are a sample.
    sites: Sites,
    validator: Validator,
    limits: Limits,
    /// The dimensions of the final fit.
    data: Dimensions,
    /// The dimensions of the searches, which have fewer outputs under a projection.
    searched: Dimensions,
    monitor: Monitor,
    kernels: Vec<Arc<dyn Kernel>>,
    context: OnceLock<Context>,
    metrics: OnceLock<Vec<Metric>>,
}

impl<'a> Tuner<'a> {
    /// A search on those of the sample's merged sites that are at these `places`, in random order.
    pub fn new(
        choices: &'a Choices,
        sample: &'a Sample,
        places: &[usize],
        scope: Scope,
        solver: &'a dyn Solver,
        algebra: &Algebra,
    ) -> Self {
        let features = sample.profile.min.len();
        let kernels = candidate_kernels(choices, features);
        let loss = Loss::of(sample);
        let degree = choices.structure.degree(&*kernels[0]);
        let data = Dimensions {
            features: features as f64,
            outputs: loss.factors.len() as f64,
            terms: degree.map_or(0.0, |degree| Polynomials::count(features, degree)),
        };
        let seconds = choices.seconds() * scope.share_of_budget();
        let limits = Limits::new(algebra.memory, seconds, sample.population, &data);

        let mut sites = match places {
            [] => sample.sorted_sites(Vec::new()),
            _ => sample.merged_sites().select(&places[..places.len().min(limits.sites)]),
        };
        let projection = Projection::of(&loss, choices.seed);
        if let Some(projection) = projection.as_ref().filter(|_| !sites.is_empty()) {
            sites = projection.apply(sites, algebra);
        }
        let loss = projection.as_ref().map_or(loss, Projection::loss);
        let searched = Dimensions { outputs: loss.factors.len() as f64, ..data };
        let validator = Validator {
            structure: choices.structure,
            ridge: choices.fixed_ridge(),
            form: solver.form(),
            rows: sample.population,
            affordable_path_centers: limits.largest(FIRST_CENTERS, limits.sites, |centers| {
                searched.least_squares_path(2 * centers, centers)
            }),
            loss,
            neighborhoods: neighborhoods::find(&sites, sample),
            profile: sample.profile.clone(),
            algebra: Algebra { monitor: algebra.monitor.silent(), ..algebra.clone() },
        };
        let is_fold = matches!(scope, Scope::Fold { .. });
        Self {
            monitor: if is_fold { algebra.monitor.silent() } else { algebra.monitor.clone() },
            choices,
            sample,
            solver,
            scope,
            sites,
            validator,
            limits,
            data,
            searched,
            kernels,
            context: OnceLock::new(),
            metrics: OnceLock::new(),
        }
    }

    /// The same search, under this learnt `geometry` alone. Its sample must have the geometry's warps.
    pub fn under(self, geometry: &Geometry) -> Self {
        let Geometry { scaling, ridge, sites, .. } = geometry;
        let kernel = self.kernels[0].clone();
        let origin =
            Origin { kernel, epsilon: 1.0, ridge: *ridge, sites: *sites, is_shared: false };
        let name = if scaling.mixing.is_some() { "learned-metric" } else { "learned" };
        let scaling = self.sample.constrained(scaling.clone());
        let metric = Metric { origin: Some(origin), ..Metric::plain(scaling, name) };
        Self { metrics: vec![metric].into(), ..self }
    }

    pub fn run(&self) -> Result<Found> {
        self.validator.algebra.reserve("the tail", SUMMARY_COPIES, self.data.terms as usize)?;
        match &self.choices.centers.0 {
            CenterChoice::All => self.on_all_sites(),
            CenterChoice::Given(centers) => self.on_given(centers),
            CenterChoice::Selector(selector) => self.by_selector(&**selector),
            CenterChoice::Forward(count) => self.forward(*count),
            CenterChoice::Learn(count) => self.moved(*count),
            CenterChoice::Auto if !self.choices.width.needs_centers() => self.grown(),
            CenterChoice::Auto | CenterChoice::Cv => self.cross_validated(),
        }
    }

    fn found(&self, basis: Basis, metric: Metric, assessment: Assessment) -> Found {
        Found {
            basis,
            on_all_sites: false,
            wants_all_rows: false,
            tail: self.choices.structure.tail,
            ridge: self.validator.ridge.unwrap_or(assessment.ridge),
            wanted_centers: 0,
            warnings: Vec::new(),
            metric,
            assessment,
        }
    }

    /// What selectors and width rules see. They may use the classes, so a fold hides its rows.
    fn context(&self) -> &Context {
        self.context.get_or_init(|| {
            let sample = self.sample;
            let mut rows = match self.scope {
                Scope::Fold { .. } => self.sites.members.concat(),
                _ => Vec::from_iter((0..sample.rows()).filter(|&row| !sample.is_stray(row))),
            };
            rows.sort_unstable();
            let sites = sample.sorted_sites(rows);
            let classes = sample.row_classes.as_ref();
            let classes = classes.map(|classes| sites.classes(classes, sample.weights.as_deref()));
            let scaling = Scaling::identity(sites.points.columns());
            let profile = sample.profile.clone();
            Context::new(sites, classes, scaling, profile, self.choices.seed, self.monitor.clone())
                .with_indicators(&sample.indicators)
        })
    }

    fn random(&self) -> Random {
        Random::new(self.choices.seed)
    }

    /// Whether a fixed basis still needs held-out scores: for its ridge, or to calibrate it.
    fn needs_assessment(&self) -> bool {
        self.validator.ridge.is_none() || self.sample.classes.is_some()
    }

    /// The basis of `shape` on `centers`, with the widths of the user's rule if there is one.
    fn basis(&self, shape: &Shape, centers: Matrix) -> Result<Basis> {
        let count = centers.rows();
        let scaling = &shape.metric.scaling;
        let basis =
            Basis::new(shape.kernel.clone(), scaling.clone(), centers, vec![shape.epsilon; count])?;
        let WidthChoice::Rule(rule) = &self.choices.width.0 else { return Ok(basis) };
        let lengths = rule
            .lengths(&scaling.apply(basis.centers().view()), &self.context().rescaled(scaling))?;
        basis.with_epsilon(
            lengths
                .for_each_of(count)?
                .into_iter()
                .map(|length| shape.kernel.epsilon_for_length(length))
                .collect(),
        )
    }

    /// Assesses `basis` on the first `count` sites, or on as many as the budget allows.
    fn assessment(&self, basis: &Basis, count: usize) -> Result<Assessment> {
        self.monitor.report("choosing the ridge", 0, 1)?;
        let sites = self.sites.first(self.assessment_sites(basis.centers().rows(), count));
        self.validator.assess(&self.completed(basis, &sites)?, &sites, false)
    }

    fn completed(&self, basis: &Basis, sites: &Sites) -> Result<Basis> {
        let mut basis = basis.clone();
        self.validator.structure.complete(
            &mut basis,
            sites.points.view(),
            &self.validator.algebra,
        )?;
        Ok(basis)
    }
}

/// The kernels to try, the smoothest first.
fn candidate_kernels(choices: &Choices, features: usize) -> Vec<Arc<dyn Kernel>> {
    match (&choices.kernel, &choices.width.0) {
        (Some(kernel), _) => vec![kernel.for_dimension(features).unwrap_or_else(|| kernel.clone())],
        (None, _) if choices.structure.distance == Distance::Manhattan => vec![Arc::new(Matern12)],
        (None, WidthChoice::Auto | WidthChoice::LearnMetric) => {
            vec![Arc::new(Gaussian), Arc::new(Matern52), Arc::new(Matern32), Arc::new(Matern12)]
        }
        (None, _) => vec![Arc::new(Gaussian)],
    }
}
