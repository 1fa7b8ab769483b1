//! One model that a search considers, before it has centers.

use std::sync::Arc;

use rbfnet_core::{Distance, Error, Matrix, Result, Scaling, Sites};
use rbfnet_data::schema::Schema;
use rbfnet_data::{Part, Sample, Transform, Warp};
use rbfnet_design::{Basis, Structure, Tail};
use rbfnet_kernels::{Definiteness, Gaussian, Kernel, Matern12, Matern32, Matern52};
use rbfnet_solvers::Algebra;

use crate::frame::Frame;
use crate::ground::Ground;
use crate::learn::normal_scores;
use crate::options::WidthChoice;
use crate::{Choices, Scale};

/// Beside this much noise, a kernel explains nothing.
const OVERWHELMING_RIDGE: f64 = 1e12;
/// That a map's ellipse lies along its axes is so unlikely that it costs this many more parameters.
const ALONG_THE_AXES: usize = 3;

#[derive(Debug, Clone)]
pub(crate) struct Candidate {
    pub transform: Transform,
    pub frame: Arc<Frame>,
    /// It holds the distance and the tail.
    pub structure: Structure,
    pub kernel: Arc<dyn Kernel>,
    pub metric: Metric,
    pub scaling: Scaling,
    pub epsilon: f64,
    pub ridge: f64,
    /// How many sites its scaling, epsilon and ridge were learnt from.
    pub seen: usize,
    /// Whether learning may give it another kernel.
    pub has_open_kernel: bool,
}

/// Where a candidate's scaling comes from.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Metric {
    /// No distance matters, since the tail is the whole model.
    TrendAlone,
    /// The data's own units.
    Units,
    Standard,
    /// Standardizing blows up a feature that is nearly always the same, and its range does not.
    Range,
    /// A learnt scale for each feature.
    Scales,
    /// The same along axes that are turned.
    Turned,
    /// A learnt scale for each feature, after each is stretched where the target jumps.
    Thresholds,
    /// A learnt matrix, after a learnt warp of each feature if it `bends`.
    Full {
        bends: bool,
    },
}

impl Metric {
    /// The report's word for it.
    pub fn name(self) -> &'static str {
        match self {
            Self::TrendAlone => "trend-alone",
            Self::Units => "none",
            Self::Standard => "standard",
            Self::Range => "range",
            Self::Scales | Self::Thresholds => "learned",
            Self::Turned | Self::Full { .. } => "learned-metric",
        }
    }

    /// The scaling that it has in a `frame` before anything is learnt.
    pub fn first_scaling(self, frame: &Frame) -> Scaling {
        let profile = &frame.profile;
        match self {
            Self::Units => frame.constrained(Scaling::identity(profile.min.len())),
            Self::Range => frame.constrained(Scaling::onto_unit_box(&profile.min, &profile.max)),
            _ => frame.standard_scaling(),
        }
    }
}

impl Candidate {
    /// The candidate that the options give, and the kernels that they allow, the smoothest first.
    pub fn start(
        choices: &Choices,
        schema: &Schema,
        sample: &Sample,
    ) -> Result<(Self, Vec<Arc<dyn Kernel>>)> {
        let named =
            choices.shaping.embedding(&schema.features, sample, choices.tail != Tail::Auto)?;
        let mut frame = Frame::new(named, Ground::of(choices, schema, sample)?, sample);
        if choices.shaping.warp == Some(Warp::Quantile) {
            let warp = |(column, _)| {
                let mut values = sample.distinct_sites().points.column(column);
                values.sort_by(f64::total_cmp);
                normal_scores(column, &values)
            };
            frame = frame
                .replacing(frame.plain_numbers().into_iter().filter_map(warp).collect(), sample);
        }
        if choices.shaping.anisotropy.is_some() && frame.map().is_none() {
            let reason =
                "it is for a flat map, whose coordinates are not warped, periodic or on a sphere";
            return Err(Error::invalid("anisotropy", reason));
        }
        let columns = frame.profile.min.len();
        let structure = choices.structure();
        let kernels: Vec<Arc<dyn Kernel>> = match (&choices.kernel, &choices.width.0) {
            (Some(kernel), _) => {
                kernel.check_dimension(columns)?;
                vec![kernel.for_dimension(columns).unwrap_or_else(|| kernel.clone())]
            }
            (None, _) if structure.distance == Distance::Manhattan => vec![Arc::new(Matern12)],
            (None, WidthChoice::Auto | WidthChoice::LearnMetric) => {
                vec![Arc::new(Gaussian), Arc::new(Matern52), Arc::new(Matern32), Arc::new(Matern12)]
            }
            (None, _) => vec![Arc::new(Gaussian)],
        };
        let kernel = kernels[kernels.len() / 2].clone();
        let epsilon = match choices.width.0 {
            WidthChoice::Number { epsilon, .. } => epsilon,
            _ => 1.0,
        };
        let metric = match choices.scale {
            _ if choices.width.names_learnt_scales() => Metric::Scales,
            Scale::None => Metric::Units,
            Scale::Auto if kernel.is_scale_free() || choices.width.is_number() => Metric::Units,
            _ => Metric::Standard,
        };
        let start = Self {
            transform: choices.shaping.transform.unwrap_or_default(),
            scaling: metric.first_scaling(&frame),
            ridge: choices.fixed_ridge().unwrap_or(0.0),
            seen: 0,
            has_open_kernel: kernels.len() > 1,
            frame,
            structure,
            kernel,
            metric,
            epsilon,
        };
        Ok((start, kernels))
    }

    /// The nearest Gaussian process, with all still to be learnt. A likelihood needs a covariance, so
    /// another kernel borrows the scales of a Matern.
    pub fn as_process(&self) -> Self {
        let kernel: Arc<dyn Kernel> = match (self.kernel.definiteness(), self.structure.distance) {
            (Definiteness::Positive, _) => self.kernel.clone(),
            (_, Distance::Euclidean) => Arc::new(Matern32),
            _ => Arc::new(Matern12),
        };
        let structure = Structure { normalized: false, ..self.structure };
        Self { kernel, structure, ..self.restarted(self.metric, self.frame.clone()) }
    }

    /// The same under another `metric` and in another `frame`, with its scales still to be learnt.
    pub fn restarted(&self, metric: Metric, frame: Arc<Frame>) -> Self {
        let scaling = metric.first_scaling(&frame);
        Self { metric, frame, scaling, ridge: 0.0, seen: 0, ..self.clone() }
    }

    /// A plane in the same frame, with no kernel to speak of.
    pub fn trend_alone(&self) -> Self {
        let bare = self.restarted(Metric::TrendAlone, self.frame.clone()).with_tail(Tail::Linear);
        Self { ridge: OVERWHELMING_RIDGE, epsilon: 1.0, ..bare }
    }

    /// How many numbers likelihood or a proposer has chosen for it, beside an amplitude.
    pub fn parameters(&self) -> usize {
        let (turned, groups) = (self.frame.turnable().len(), self.frame.scale_groups().len());
        let untied = self.frame.tied().len().saturating_sub(1);
        let scales = match self.metric {
            Metric::TrendAlone => 0,
            Metric::Units | Metric::Standard | Metric::Range => 2,
            Metric::Turned => 1 + groups + untied + turned * (turned - 1) / 2,
            _ if untied == 0 && self.frame.map().is_some() => 1 + groups + ALONG_THE_AXES,
            _ => 1 + groups,
        };
        let warps = self.frame.parts.iter().filter(|(part, _)| matches!(part, Part::Warp { .. }));
        let has_trend = self.structure.degree(&*self.kernel) > Some(0);
        scales
            + warps.count()
            + usize::from(has_trend)
            + usize::from(self.transform == Transform::Log)
            - usize::from(self.kernel.is_scale_free())
    }

    /// The same with another `kernel` of about the same width, which learning then keeps.
    pub fn with_kernel(&self, kernel: &Arc<dyn Kernel>) -> Self {
        let length = self.kernel.epsilon_for_length(1.0) / self.epsilon;
        let epsilon = kernel.epsilon_for_length(length);
        Self { kernel: kernel.clone(), epsilon, has_open_kernel: false, ..self.clone() }
    }

    /// What to multiply the ridge by where epsilon grows by a `factor`, so that near sites are smoothed as
    /// before. It grows as the kernel's fall from its peak does: with epsilon at a cusp, and otherwise with
    /// its square.
    pub fn ridge_growth(&self, factor: f64) -> f64 {
        if self.has_cusp() { factor } else { factor * factor }
    }

    pub fn has_cusp(&self) -> bool {
        self.kernel.derivative(1e-6).abs() > 1e-3 * self.kernel.value(0.0).abs()
    }

    pub fn with_tail(mut self, tail: Tail) -> Self {
        self.structure.tail = tail;
        self
    }

    /// Its basis on one center, which shows what form a problem has.
    pub fn probe(&self) -> Result<Basis> {
        self.bare_basis(Matrix::from_rows(&[&self.frame.profile.mean])?)
    }

    /// Its basis on these `centers`, with no tail.
    pub fn bare_basis(&self, centers: Matrix) -> Result<Basis> {
        let epsilon = vec![self.epsilon; centers.rows()];
        let basis = Basis::new(self.kernel.clone(), self.scaling.clone(), centers, epsilon)?;
        Ok(basis.measuring(self.structure.distance))
    }

    /// Its basis on these `centers`, with the terms of its tail that the `sites` determine.
    pub fn basis(&self, centers: &Matrix, sites: &Sites, algebra: &Algebra) -> Result<Basis> {
        let mut basis = self.bare_basis(centers.clone())?;
        self.structure.complete(&mut basis, sites.points.view(), algebra)?;
        Ok(basis)
    }
}
