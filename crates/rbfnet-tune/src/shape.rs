//! The search over kernels, feature scalings and the shared width.

use std::sync::Arc;

use rbfnet_centers::neighbor_distances;
use rbfnet_core::{Matrix, Monitor, Profile, Result, Scaling, Sites};
use rbfnet_design::Basis;
use rbfnet_kernels::Kernel;

use crate::loss::Assessment;
use crate::parallel::map_at_once;
use crate::validator::{Validator, WORTHWHILE, descend};

/// The first scan starts at this many times the data's radius, and narrows in steps of four.
const WIDEST: f64 = 4.0;
const MOST_SCAN_STEPS: i32 = 8;
/// How many doublings or halvings of the width a kernel may add to the scan's best.
const WIDTH_REACH: i32 = 5;
/// A candidate whose loss is within this share of the best goes on to the larger sample.
const FINALIST_MARGIN: f64 = 0.25;
const MOST_FINALISTS: usize = 5;
const RIDGE_STEP: f64 = 3.0;

/// A scaling of the features.
#[derive(Debug, Clone)]
pub(crate) struct Metric {
    pub scaling: Scaling,
    /// The report's word for it.
    pub name: &'static str,
    /// The parameters that were fitted to the targets to get it.
    pub freedom: f64,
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
        self.assessment.penalized_loss() + 2.0 * self.metric.freedom / sites as f64
    }
}

/// Sorts candidates from best to worst. Ties keep their order, which puts the plainest first.
pub(crate) fn rank(shapes: &mut [Shape], sites: usize) {
    let grade = |shape: &Shape| (shape.akaike_loss(sites) / WORTHWHILE).round();
    shapes.sort_by(|a, b| grade(a).total_cmp(&grade(b)));
}

/// Sites on which shapes are tried, with the centers that they get there.
pub(crate) struct ShapeSearch<'a> {
    pub validator: &'a Validator,
    pub sites: &'a Sites,
    /// `None` puts one on every site.
    pub centers: Option<Matrix>,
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

    /// Each kernel at its best width under `metric`. One kernel scans all widths, so that no local
    /// optimum can trap the search, and each then walks downhill from the best of those.
    pub fn best_widths(&self, kernels: &[Arc<dyn Kernel>], metric: &Metric) -> Result<Vec<Shape>> {
        let shape = |kernel: &Arc<dyn Kernel>| Shape {
            kernel: kernel.clone(),
            metric: metric.clone(),
            epsilon: 1.0,
            assessment: Assessment::none(0.0),
        };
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
        let radius =
            scaling.radius(&Profile::new(self.sites.points.view(), Some(&self.sites.weights)));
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
            |shape| shape.assessment.penalized_loss(),
            |step, best| self.attempt(best, epsilon * factor.powi(step)),
        )
    }

    /// Tries the best of the `ranked` shapes again on these sites, which are more, with a center on
    /// each. Then moves the winner's ridge, and its width if that is `free`, while it pays.
    pub fn final_round(&self, ranked: &[Shape], free: bool) -> Result<Shape> {
        let attempt = |shape: &Shape, epsilon: f64, ridge: f64| {
            self.monitor.report("choosing the ridge", 0, 1)?;
            let shape = Shape { epsilon, ..shape.clone() };
            let assessment = self.validator.assess_at(
                &shape.basis(self.centers(), self.sites, self.validator)?,
                self.sites,
                ridge,
            )?;
            Ok(Shape { assessment, ..shape })
        };
        let close = |shape: &&Shape| {
            shape.assessment.penalized_loss()
                <= ranked[0].assessment.penalized_loss() + FINALIST_MARGIN
        };
        let finalists: Vec<&Shape> = ranked.iter().filter(close).take(MOST_FINALISTS).collect();
        let mut tried = map_at_once(&finalists, self.at_once, |shape| {
            attempt(shape, shape.epsilon, shape.assessment.ridge)
        })?;
        rank(&mut tried, self.sites.len());
        let mut best = tried.swap_remove(0);

        // More sites lie closer together, so a width that was regular before may now be singular.
        let retries = if free && self.validator.ridge.is_some() { WIDTH_REACH } else { 0 };
        for _ in 0..retries {
            if best.assessment.loss.is_infinite() {
                best = attempt(&best, 2.0 * best.epsilon, 0.0)?;
            }
        }
        let loss = |shape: &Shape| shape.assessment.penalized_loss();
        let move_ridge = |from: Shape| {
            let ridge = from.assessment.ridge;
            let reach = if self.validator.ridge.is_some() { 0 } else { 2 * WIDTH_REACH };
            descend(from, reach, loss, |step, best| {
                attempt(best, best.epsilon, ridge * RIDGE_STEP.powi(-step))
            })
        };
        best = move_ridge(best)?;
        if free {
            // A narrower kernel bends more easily, so along the valley of the loss its ridge is larger.
            let epsilon = best.epsilon;
            let ridge = best.assessment.ridge;
            let along = |step: i32, best: &Shape| {
                attempt(best, epsilon * 1.5_f64.powi(step), ridge * 2_f64.powi(step))
            };
            best = descend(best, WIDTH_REACH, loss, along)?;
            if best.epsilon != epsilon {
                best = move_ridge(best)?;
            }
        }
        Ok(if best.assessment.loss.is_finite() { best } else { ranked[0].clone() })
    }
}
