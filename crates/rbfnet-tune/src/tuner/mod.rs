//! Running the rules and searches that the options call for, in order.

mod centers;
mod shapes;

use std::sync::{Arc, OnceLock};

use rbfnet_centers::Context;
use rbfnet_core::{Matrix, Monitor, Profile, Random, Result, Scaling, Sites};
use rbfnet_design::{Basis, Polynomials, SUMMARY_COPIES, Structure};
use rbfnet_kernels::{Gaussian, Kernel, Matern12, Matern32};
use rbfnet_solvers::{Algebra, Form};

use crate::loss::{Assessment, Estimate, Loss};
use crate::options::{CenterChoice, WidthChoice};
use crate::shape::{Metric, Shape};
use crate::validator::Validator;
use crate::{Centers, Ridge, Scale, Width};

const DEFAULT_BUDGET: f64 = 60.0;
/// Searches see no more than this, even where a selector was given more.
const MOST_SITES: usize = 1 << 16;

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

/// The training data. What is dear to make is asked for only when needed.
#[doc(hidden)]
pub trait Source: Sync {
    fn rows(&self) -> usize;
    fn classes(&self) -> Option<usize>;
    fn profile(&self) -> &Profile;
    fn target_profile(&self) -> &Profile;
    fn standard_scaling(&self) -> Scaling;
    /// All rows, or a sample of at least `wanted`.
    fn context(&self, wanted: usize, seed: u64) -> Context;
    /// The distinct points of all rows, in the order that their centers are to have.
    fn all_points(&self) -> &Matrix;
}

/// What was chosen.
#[doc(hidden)]
pub struct Tuned {
    /// Its tail is provisional: that of a sample.
    pub basis: Basis,
    /// Whether its centers are [`Source::all_points`].
    pub on_all_sites: bool,
    pub ridge: f64,
    /// The report's word for the scaling.
    pub scale: &'static str,
    /// For classes, what calibrates the scores.
    pub sharpness: f64,
    pub estimate: Option<Estimate>,
    /// How many centers the selector meant to place.
    pub wanted_centers: usize,
}

/// Chooses whatever `choices` leave open, around what they fix and for a solver of this `form`.
#[doc(hidden)]
pub fn tune(
    choices: &Choices,
    source: &dyn Source,
    form: Form,
    algebra: &Algebra,
) -> Result<Tuned> {
    let tuner = Tuner::new(choices, source, form, algebra);
    let columns = source.profile().min.len();
    let terms = choices
        .structure
        .degree(&*tuner.kernels[0])
        .map_or(0.0, |degree| Polynomials::count(columns, degree));
    algebra.reserve("the tail", SUMMARY_COPIES, terms as usize)?;

    let found = match &choices.centers.0 {
        CenterChoice::All => tuner.on_all_sites()?,
        CenterChoice::Given(centers) => {
            tuner.on_centers(&|_| Ok(centers.clone()), centers.rows())?
        }
        CenterChoice::Selector(selector) => tuner.by_selector(&**selector)?,
        CenterChoice::Forward(count) => tuner.forward(*count)?,
        CenterChoice::Auto if !choices.width.needs_centers() => tuner.grown()?,
        CenterChoice::Auto | CenterChoice::Cv => tuner.cross_validated()?,
    };
    let Found { basis, on_all_sites, metric, assessment, wanted_centers } = found;
    let ridge = tuner.validator.ridge.unwrap_or(assessment.ridge);
    Ok(Tuned {
        basis,
        on_all_sites,
        ridge,
        scale: metric.name,
        sharpness: assessment.sharpness,
        // A singular problem was assessed at a higher ridge than it is solved with.
        estimate: assessment.estimate.filter(|_| !assessment.singular),
        wanted_centers,
    })
}

struct Found {
    basis: Basis,
    on_all_sites: bool,
    metric: Metric,
    assessment: Assessment,
    wanted_centers: usize,
}

struct Tuner<'a> {
    choices: &'a Choices,
    source: &'a dyn Source,
    validator: Validator,
    monitor: &'a Monitor,
    kernels: Vec<Arc<dyn Kernel>>,
    context: OnceLock<Context>,
    shuffled: OnceLock<Sites>,
    metrics: OnceLock<Vec<Metric>>,
}

impl<'a> Tuner<'a> {
    fn new(choices: &'a Choices, source: &'a dyn Source, form: Form, algebra: &'a Algebra) -> Self {
        let kernels: Vec<Arc<dyn Kernel>> = match (&choices.kernel, &choices.width.0) {
            (Some(kernel), _) => vec![
                kernel.for_dimension(source.profile().min.len()).unwrap_or_else(|| kernel.clone()),
            ],
            (None, WidthChoice::Auto) => {
                vec![Arc::new(Gaussian), Arc::new(Matern32), Arc::new(Matern12)]
            }
            (None, _) => vec![Arc::new(Gaussian)],
        };
        let mut factors = Scaling::standard(source.target_profile()).factor;
        if source.classes().is_some() {
            factors.fill(1.0);
        }
        let validator = Validator {
            structure: choices.structure,
            ridge: if let Some(Ridge::Fixed(ridge)) = choices.ridge { Some(ridge) } else { None },
            form,
            rows: source.rows(),
            loss: Loss { classes: source.classes(), factors },
            algebra: Algebra { monitor: algebra.monitor.silent(), ..algebra.clone() },
        };
        let (context, shuffled, metrics) = Default::default();
        Self {
            choices,
            source,
            validator,
            monitor: &algebra.monitor,
            kernels,
            context,
            shuffled,
            metrics,
        }
    }

    fn context(&self) -> &Context {
        let wanted = if let CenterChoice::Selector(selector) = &self.choices.centers.0 {
            selector.sample_size()
        } else {
            0
        };
        self.context.get_or_init(|| self.source.context(wanted, self.choices.seed))
    }

    /// The sites in random order, so that the first of them are a sample.
    fn sites(&self) -> &Sites {
        self.shuffled.get_or_init(|| {
            let mut order: Vec<usize> = (0..self.context().sites().len()).collect();
            self.random().shuffle(&mut order);
            order.truncate(MOST_SITES);
            self.context().sites().select(&order)
        })
    }

    fn random(&self) -> Random {
        Random::new(self.choices.seed)
    }

    fn budget(&self) -> f64 {
        self.choices.budget.unwrap_or(DEFAULT_BUDGET)
    }

    /// Whether a fixed basis still needs held-out scores: for its ridge, to calibrate it, or to report them.
    fn needs_assessment(&self) -> bool {
        self.validator.ridge.is_none()
            || self.source.classes().is_some()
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

    /// Assesses `basis` on the first `count` sites.
    fn assessment(&self, basis: &Basis, count: usize) -> Result<Assessment> {
        self.monitor.report("choosing the ridge", 0, 1)?;
        let sites = self.sites().first(count);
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
