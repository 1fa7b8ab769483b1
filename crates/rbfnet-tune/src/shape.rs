//! The search over kernels, feature scalings and the shared width.

use std::sync::Arc;

use rbfnet_centers::neighbor_distances;
use rbfnet_core::{Matrix, Monitor, Result, Scaling, Sites};
use rbfnet_design::Basis;
use rbfnet_kernels::Kernel;

use crate::local::Local;
use crate::loss::Assessment;
use crate::parallel::map_at_once;
use crate::validator::{RIDGE_STEP, Validator, WORTHWHILE, descend};

/// The first scan starts at this many times the data's radius, and narrows in steps of four.
const WIDEST: f64 = 4.0;
const MOST_SCAN_STEPS: i32 = 8;
/// How many doublings or halvings of the width a kernel may add to the scan's best.
const WIDTH_REACH: i32 = 5;
/// The final round changes the width by this factor at a time.
const WIDTH_STEP: f64 = 1.5;
/// A candidate whose loss is within this share of the best goes on to the larger sample.
const FINALIST_MARGIN: f64 = 0.25;
/// A step of the width or the ridge must gain this much over the number of sites, as if it were two
/// more parameters.
const STEP_ALLOWANCE: f64 = 4.0;

/// A scaling of the features.
#[derive(Debug, Clone)]
pub(crate) struct Metric {
    pub scaling: Scaling,
    /// The report's word for it.
    pub name: &'static str,
    /// The parameters that were fitted to the targets to get it.
    pub freedom: f64,
    /// What it was learnt with, if that is among the kernels to try.
    pub origin: Option<Origin>,
}

/// The kernel, width and ridge that are likeliest with a learnt metric.
#[derive(Debug, Clone)]
pub(crate) struct Origin {
    pub kernel: Arc<dyn Kernel>,
    pub epsilon: f64,
    pub ridge: f64,
    /// How many sites they were learnt from.
    pub sites: usize,
    /// Whether the other kernels try the metric too.
    pub is_shared: bool,
}

impl Metric {
    pub fn plain(scaling: Scaling, name: &'static str) -> Self {
        Self { scaling, name, freedom: 0.0, origin: None }
    }
}

/// A kernel, a metric and a width, with how they did.
#[derive(Debug, Clone)]
pub(crate) struct Shape {
    pub kernel: Arc<dyn Kernel>,
    pub metric: Metric,
    pub epsilon: f64,
    pub assessment: Assessment,
}

impl Shape {
    pub fn basis(&self, centers: &Matrix, sites: &Sites, validator: &Validator) -> Result<Basis> {
        let epsilon = vec![self.epsilon; centers.rows()];
        let mut basis =
            Basis::new(self.kernel.clone(), self.metric.scaling.clone(), centers.clone(), epsilon)?;
        validator.structure.complete(&mut basis, sites.points.view(), &validator.algebra)?;
        Ok(basis)
    }

    /// The loss, with Akaike's allowance for what the metric learnt from these same `sites`.
    fn akaike_loss(&self, sites: usize) -> f64 {
        let sites = self.metric.origin.as_ref().map_or(sites, |origin| origin.sites.max(sites));
        self.assessment.penalized_loss() + 2.0 * self.metric.freedom / sites as f64
    }
}

/// Sorts candidates from best to worst. Ties keep their order, which puts the plainest first.
pub(crate) fn rank(shapes: &mut [Shape], sites: usize) {
    let grade = |shape: &Shape| (shape.akaike_loss(sites) / WORTHWHILE).round();
    shapes.sort_by(|a, b| grade(a).total_cmp(&grade(b)));
}

/// What a step to a narrower width multiplies the ridge by, to stay in the valley of the loss. Near
/// sites are then smoothed as before: the ridge grows as the kernel's fall from its peak does, which
/// is with epsilon at a cusp, and otherwise with its square.
fn ridge_growth(kernel: &dyn Kernel) -> f64 {
    let has_cusp = kernel.derivative(1e-6).abs() > 1e-3 * kernel.value(0.0).abs();
    WIDTH_STEP.powi(if has_cusp { 1 } else { 2 })
}

/// Sites on which shapes are tried, with the centers that they get there.
pub(crate) struct ShapeSearch<'a> {
    pub validator: &'a Validator,
    pub sites: &'a Sites,
    /// `None` puts one on every site.
    pub centers: Option<Matrix>,
    /// If the sites are probes among very many, their neighborhoods.
    pub local: Option<&'a Local<'a>>,
    pub monitor: &'a Monitor,
    /// How many shapes there is memory to try at once.
    pub at_once: usize,
}

impl ShapeSearch<'_> {
    fn centers(&self) -> &Matrix {
        self.centers.as_ref().unwrap_or(&self.sites.points)
    }

    /// `shape` at another width, with its best ridge there.
    pub fn attempt(&self, shape: &Shape, epsilon: f64) -> Result<Shape> {
        let shape = Shape { epsilon, ..shape.clone() };
        let basis = shape.basis(self.centers(), self.sites, self.validator)?;
        Ok(Shape {
            assessment: self.validator.assess(&basis, self.sites, self.centers.is_none())?,
            ..shape
        })
    }

    /// `shape` with a center on each site, at this width and ridge.
    pub fn attempt_at(&self, shape: &Shape, epsilon: f64, ridge: f64) -> Result<Shape> {
        self.monitor.report("choosing the ridge", 0, 1)?;
        let shape = Shape { epsilon, ..shape.clone() };
        let basis = shape.basis(self.centers(), self.sites, self.validator)?;
        let assessment = match self.local {
            Some(local) => local.assess(self.validator, &basis, ridge)?,
            None => self.validator.assess_at(&basis, self.sites, ridge)?,
        };
        Ok(Shape { assessment, ..shape })
    }

    /// The least gain in the loss that is worth a step.
    fn least_gain(&self) -> f64 {
        WORTHWHILE.max(STEP_ALLOWANCE / self.sites.len() as f64)
    }

    /// The likeliest width and ridge of a learnt metric, unless those `tried` do clearly better.
    fn or_likeliest(&self, tried: Shape) -> Result<Shape> {
        let origin = tried.metric.origin.as_ref().filter(|origin| {
            let is_other =
                (origin.epsilon, origin.ridge) != (tried.epsilon, tried.assessment.ridge);
            self.centers.is_none() && is_other && Arc::ptr_eq(&origin.kernel, &tried.kernel)
        });
        let Some(origin) = origin else { return Ok(tried) };
        let likeliest = self.attempt_at(&tried, origin.epsilon, origin.ridge)?;
        let gain = likeliest.assessment.penalized_loss() - tried.assessment.penalized_loss();
        Ok(if gain < self.least_gain() { likeliest } else { tried })
    }

    /// Each kernel at its best width under `metric`. One kernel scans all widths, so that no local
    /// optimum can trap the search, and each then walks downhill from the best of those.
    pub fn best_widths(&self, kernels: &[Arc<dyn Kernel>], metric: &Metric) -> Result<Vec<Shape>> {
        let shape = |kernel: &Arc<dyn Kernel>| Shape {
            kernel: kernel.clone(),
            metric: metric.clone(),
            epsilon: 1.0,
            assessment: Assessment::none(0.0),
        };
        if let Some(origin) = &metric.origin {
            let is_own = |kernel: &Arc<dyn Kernel>| Arc::ptr_eq(kernel, &origin.kernel);
            let tried = Vec::from_iter(kernels.iter().filter(|k| origin.is_shared || is_own(k)));
            let length = origin.kernel.epsilon_for_length(1.0) / origin.epsilon;
            return map_at_once(&tried, self.at_once, |kernel| {
                let start = self.attempt(&shape(kernel), kernel.epsilon_for_length(length))?;
                self.or_likeliest(self.walk(start, 2.0, WIDTH_REACH)?)
            });
        }
        let pilot_kernel = &kernels[kernels.len() / 2];
        let lengths = self.lengths(&metric.scaling);
        let scan = map_at_once(&lengths, self.at_once, |&length| {
            self.attempt(&shape(pilot_kernel), pilot_kernel.epsilon_for_length(length))
        })?;
        let better = |best: usize, next: usize| {
            if scan[next].assessment.penalized_loss()
                < scan[best].assessment.penalized_loss() - WORTHWHILE
            {
                next
            } else {
                best
            }
        };
        let best = (0..scan.len()).fold(1, better);

        let walk = |kernel: &Arc<dyn Kernel>| {
            self.monitor.report("choosing the width", 0, 1)?;
            let start = match Arc::ptr_eq(kernel, pilot_kernel) {
                true => scan[best].clone(),
                false => self.attempt(&shape(kernel), kernel.epsilon_for_length(lengths[best]))?,
            };
            self.walk(start, 2.0, WIDTH_REACH)
        };
        map_at_once(kernels, self.at_once, walk)
    }

    /// From wider than the data down to the spacing of the centers.
    fn lengths(&self, scaling: &Scaling) -> Vec<f64> {
        let radius = scaling.radius(&self.validator.profile);
        let distances = neighbor_distances(&scaling.apply(self.centers().view()), 1, radius);
        let spacing = distances.iter().sum::<f64>() / distances.len() as f64;
        let lengths = (0..MOST_SCAN_STEPS).map(|step| (step, WIDEST * radius / 4_f64.powi(step)));
        lengths
            .filter(|&(step, length)| step < 2 || length > spacing / 2.0)
            .map(|(_, length)| length)
            .collect()
    }

    /// Changes the width by `factor` at a time while that pays, after narrowing it as far as it
    /// takes to make the system regular.
    pub fn walk(&self, mut start: Shape, factor: f64, reach: i32) -> Result<Shape> {
        for _ in 0..reach {
            if start.assessment.singular {
                start = self.attempt(&start, start.epsilon * factor)?;
            }
        }
        let epsilon = start.epsilon;
        descend(
            start,
            reach,
            self.least_gain(),
            |shape| shape.assessment.penalized_loss(),
            |step, best| self.attempt(best, epsilon * factor.powi(step)),
        )
    }

    /// Tries the best of the `ranked` shapes again on these sites, which are more, with a center on
    /// each. More sites can favor another scaling or kernel. So the best with each scaling goes first,
    /// and then the other kernels with the scaling that won.
    pub fn best_finalist(&self, ranked: &[Shape]) -> Result<Shape> {
        let most = ranked[0].assessment.penalized_loss() + FINALIST_MARGIN;
        let close = ranked.iter().filter(|shape| shape.assessment.penalized_loss() <= most);
        let mut leaders = Vec::<&Shape>::new();
        let mut others = Vec::new();
        for shape in close {
            match leaders.iter().any(|leader| leader.metric.scaling == shape.metric.scaling) {
                true => others.push(shape),
                false => leaders.push(shape),
            }
        }
        let best = self.best_of(None, &leaders)?;
        others.retain(|shape| shape.metric.scaling == best.metric.scaling);
        self.best_of(Some(best), &others)
    }

    /// The best of a shape that was `tried` on these sites and of `others` that were not.
    pub fn best_of(&self, tried: Option<Shape>, others: &[&Shape]) -> Result<Shape> {
        let mut tried = Vec::from_iter(tried);
        tried.extend(map_at_once(others, self.at_once, |shape| {
            self.or_likeliest(self.attempt_at(shape, shape.epsilon, shape.assessment.ridge)?)
        })?);
        rank(&mut tried, self.sites.len());
        Ok(tried.swap_remove(0))
    }

    /// Moves the ridge of the `best` shape, and its width if that is `free`, while it pays.
    pub fn polish(&self, mut best: Shape, free: bool) -> Result<Shape> {
        // More sites lie closer together, so a width that was regular before may now be singular.
        let retries = if free && self.validator.ridge.is_some() { WIDTH_REACH } else { 0 };
        for _ in 0..retries {
            if best.assessment.loss.is_infinite() {
                best = self.attempt_at(&best, 2.0 * best.epsilon, 0.0)?;
            }
        }
        let loss = |shape: &Shape| shape.assessment.penalized_loss();
        let move_ridge = |from: Shape| {
            let ridge = from.assessment.ridge;
            let reach = if self.validator.ridge.is_some() { 0 } else { 2 * WIDTH_REACH };
            descend(from, reach, self.least_gain(), loss, |step, best| {
                self.attempt_at(best, best.epsilon, ridge * RIDGE_STEP.powi(-step))
            })
        };
        best = move_ridge(best)?;
        if free {
            let epsilon = best.epsilon;
            let ridge = best.assessment.ridge;
            let growth = ridge_growth(&*best.kernel);
            let along = |step: i32, best: &Shape| {
                self.attempt_at(best, epsilon * WIDTH_STEP.powi(step), ridge * growth.powi(step))
            };
            best = descend(best, WIDTH_REACH, self.least_gain(), loss, along)?;
            if best.epsilon != epsilon {
                best = move_ridge(best)?;
            }
        }
        Ok(best)
    }
}
