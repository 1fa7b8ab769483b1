//! Running the rules and searches that the options call for, in order.

mod centers;
mod shapes;
mod sizes;

use std::sync::{Arc, OnceLock};

use rbfnet_centers::Context;
use rbfnet_core::{Matrix, Monitor, Random, Result, Scaling, Sites};
use rbfnet_data::{Sample, Warning};
use rbfnet_design::{Basis, Polynomials, SUMMARY_COPIES, Structure};
use rbfnet_kernels::{Gaussian, Kernel, Matern12, Matern32};
use rbfnet_solvers::{Algebra, Form};

use crate::cost::Dimensions;
use crate::grow::FIRST_CENTERS;
use crate::limits::{FEWEST_SITES, FINAL_SITES, Limits};
use crate::loss::{Assessment, Estimate, Loss};
use crate::options::{CenterChoice, WidthChoice};
use crate::projection::Projection;
use crate::shape::{Metric, Shape};
use crate::validator::Validator;
use crate::{Centers, Ridge, Scale, Width};

const DEFAULT_BUDGET: f64 = 60.0;

/// The options that decide the basis and the ridge.
#[doc(hidden)]
#[derive(Debug, Clone, Default)]
pub struct Choices {
    pub kernel: Option<Arc<dyn Kernel>>,
    pub centers: Centers,
    pub width: Width,
    pub scale: Scale,
    pub structure: Structure,
    pub ridge: Option<Ridge>,
    pub seed: u64,
    /// In seconds.
    pub budget: Option<f64>,
    /// Whether to cross-validate even if nothing is left to choose.
    pub estimate_error: bool,
}

/// What was chosen.
#[doc(hidden)]
pub struct Tuned {
    /// Its tail is provisional: that of a sample.
    pub basis: Basis,
    /// Whether its centers are [`Sample::distinct_sites`].
    pub on_all_sites: bool,
    pub ridge: f64,
    /// The report's word for the scaling.
    pub scale: &'static str,
    /// For classes, what calibrates the scores.
    pub sharpness: f64,
    pub estimate: Option<Estimate>,
    /// How many centers the selector meant to place.
    pub wanted_centers: usize,
    /// What was asked for and could not be done.
    pub warnings: Vec<Warning>,
}

/// Chooses whatever `choices` leave open, around what they fix and for a solver of this `form`.
#[doc(hidden)]
pub fn tune(choices: &Choices, sample: &Sample, form: Form, algebra: &Algebra) -> Result<Tuned> {
    let tuner = Tuner::new(choices, sample, form, algebra);

    algebra.reserve("the tail", SUMMARY_COPIES, tuner.data.terms as usize)?;

    let found = match &choices.centers.0 {
        CenterChoice::All => tuner.on_all_sites()?,
        CenterChoice::Given(centers) => tuner.on_given(centers)?,
        CenterChoice::Selector(selector) => tuner.by_selector(&**selector)?,
        CenterChoice::Forward(count) => tuner.forward(*count)?,
        CenterChoice::Auto if !choices.width.needs_centers() => tuner.grown()?,
        CenterChoice::Auto | CenterChoice::Cv => tuner.cross_validated()?,
    };
    let estimate = tuner.estimate(&found)?;
    let Found { basis, on_all_sites, metric, assessment, wanted_centers, warnings } = found;
    let ridge = tuner.validator.ridge.unwrap_or(assessment.ridge);
    Ok(Tuned {
        basis,
        on_all_sites,
        ridge,
        scale: metric.name,
        sharpness: assessment.sharpness,
        estimate,
        wanted_centers,
        warnings,
    })
}

struct Found {
    basis: Basis,
    on_all_sites: bool,
    metric: Metric,
    assessment: Assessment,
    wanted_centers: usize,
    warnings: Vec<Warning>,
}

struct Tuner<'a> {
    choices: &'a Choices,
    sample: &'a Sample,
    validator: Validator,
    limits: Limits,
    /// The dimensions of the final fit.
    data: Dimensions,
    /// The dimensions of the searches, which have fewer outputs under a projection.
    searched: Dimensions,
    projection: Option<Projection>,
    monitor: &'a Monitor,
    kernels: Vec<Arc<dyn Kernel>>,
    context: OnceLock<Context>,
    shuffled: OnceLock<Sites>,
    metrics: OnceLock<Vec<Metric>>,
}

impl<'a> Tuner<'a> {
    fn new(choices: &'a Choices, sample: &'a Sample, form: Form, algebra: &'a Algebra) -> Self {
        let kernels: Vec<Arc<dyn Kernel>> = match (&choices.kernel, &choices.width.0) {
            (Some(kernel), _) => vec![
                kernel.for_dimension(sample.profile.min.len()).unwrap_or_else(|| kernel.clone()),
            ],
            (None, WidthChoice::Auto) => {
                vec![Arc::new(Gaussian), Arc::new(Matern32), Arc::new(Matern12)]
            }
            (None, _) => vec![Arc::new(Gaussian)],
        };
        let mut factors = Scaling::standard(&sample.target_profile).factor;
        if sample.classes.is_some() {
            factors.fill(1.0);
        }
        let loss = Loss { classes: sample.classes, factors };
        let projection = Projection::of(&loss, choices.seed);
        let features = sample.profile.min.len();
        let degree = choices.structure.degree(&*kernels[0]);
        let data = Dimensions {
            features: features as f64,
            outputs: loss.factors.len() as f64,
            terms: degree.map_or(0.0, |degree| Polynomials::count(features, degree)),
        };
        let loss = projection.as_ref().map_or(loss, Projection::loss);
        let searched = Dimensions { outputs: loss.factors.len() as f64, ..data };
        let seconds = choices.budget.unwrap_or(DEFAULT_BUDGET);
        let limits = Limits::new(algebra.memory, seconds, sample.population, &data);
        let validator = Validator {
            structure: choices.structure,
            ridge: if let Some(Ridge::Fixed(ridge)) = choices.ridge { Some(ridge) } else { None },
            form,
            rows: sample.population,
            affordable_path_centers: limits.largest(FIRST_CENTERS, limits.sites, |centers| {
                searched.least_squares_path(2 * centers, centers)
            }),
            loss,
            algebra: Algebra { monitor: algebra.monitor.silent(), ..algebra.clone() },
        };
        let (context, shuffled, metrics) = Default::default();
        Self {
            choices,
            sample,
            validator,
            limits,
            data,
            searched,
            projection,
            monitor: &algebra.monitor,
            kernels,
            context,
            shuffled,
            metrics,
        }
    }

    fn context(&self) -> &Context {
        self.context.get_or_init(|| {
            let sample = self.sample;
            let sites = sample.sorted_sites();
            let classes = sample.row_classes.as_ref();
            let classes = classes.map(|classes| sites.classes(classes, sample.weights.as_deref()));
            let scaling = Scaling::identity(sites.points.columns());
            let profile = sample.profile.clone();
            Context::new(sites, classes, scaling, profile, self.choices.seed, self.monitor.clone())
                .with_indicators(&sample.indicators)
        })
    }

    /// The sites that searches see, in random order, so that the first of them are a sample.
    fn sites(&self) -> &Sites {
        self.shuffled.get_or_init(|| {
            let sites = self.random_sites(self.limits.sites);
            match &self.projection {
                Some(projection) => projection.apply(sites, &self.validator.algebra),
                None => sites,
            }
        })
    }

    /// The first `count` sites in that order, with their own targets.
    fn random_sites(&self, count: usize) -> Sites {
        let mut order: Vec<usize> = (0..self.context().sites().len()).collect();
        self.random().shuffle(&mut order);
        order.truncate(count);
        self.context().sites().select(&order)
    }

    fn random(&self) -> Random {
        Random::new(self.choices.seed)
    }

    /// The error of what was found, on the targets themselves.
    fn estimate(&self, found: &Found) -> Result<Option<Estimate>> {
        let Assessment { estimate, singular, ridge, .. } = found.assessment;
        // A singular problem was assessed at a higher ridge than it is solved with.
        let estimate = estimate.filter(|_| !singular);
        let Some(projection) = self.projection.as_ref().filter(|_| estimate.is_some()) else {
            return Ok(estimate);
        };
        let validator = Validator {
            ridge: Some(ridge),
            loss: projection.full_loss.clone(),
            ..self.validator.clone()
        };
        let basis = &found.basis;
        let assessment = if found.on_all_sites
            && validator.structure.uses_kernel_penalty(basis, true)?
        {
            let most = self.sites().len().min(FINAL_SITES);
            let sites = self.random_sites(
                self.limits.take(FEWEST_SITES, most, |sites| self.data.square_inverse(sites)),
            );
            let shape = Shape {
                kernel: basis.kernel.clone(),
                metric: found.metric.clone(),
                epsilon: basis.epsilon()[0],
                assessment: found.assessment,
            };
            validator.assess_at(&shape.basis(&sites.points, &sites, &validator)?, &sites, ridge)?
        } else {
            let centers = basis.centers().rows();
            let cost = |sites| self.data.least_squares_fit(sites, centers).times(2).in_any_memory();
            let sites = self.random_sites(self.limits.take(
                sizes::fewest_sites(centers),
                self.sites().len(),
                cost,
            ));
            validator.assess(&self.completed(basis, &sites)?, &sites, false)?
        };
        Ok(assessment.estimate)
    }

    /// Whether a fixed basis still needs held-out scores: for its ridge, to calibrate it, or to report them.
    fn needs_assessment(&self) -> bool {
        self.validator.ridge.is_none()
            || self.sample.classes.is_some()
            || self.choices.estimate_error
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
        let sites = self.sites().first(self.assessment_sites(basis.centers().rows(), count));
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
