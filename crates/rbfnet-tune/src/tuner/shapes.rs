//! Which kernels, scalings and widths are open, and the best of them.

use rayon::prelude::*;
use rbfnet_core::{Matrix, Result, Scaling, Sites};
use rbfnet_kernels::{Definiteness, Kernel, Matern32};

use super::Tuner;
use crate::Scale;
use crate::likelihood::feature_scales;
use crate::loss::Assessment;
use crate::options::WidthChoice;
use crate::shape::{Metric, Shape, ShapeSearch, rank};

/// Sites on which all candidates are screened, by a whole ridge path each.
const SCREENING_SITES: usize = 500;
/// Sites on which the finalists are compared. Up to this many, each gets a center.
pub(super) const FINAL_SITES: usize = 2500;
/// Sites whose likelihood gives the feature scales, and the fewest from which that is tried unasked.
const LIKELIHOOD_SITES: usize = 1000;
const FEWEST_TO_LEARN_FROM: usize = 30;
/// Centers that stand in for many, where the problem is not a square system.
pub(super) const STAND_IN_CENTERS: usize = 300;
/// A least-squares candidate is assessed on this many sites.
pub(super) const LEAST_SQUARES_SITES: usize = 3000;

pub(super) type Placement<'a> = dyn Fn(&Metric) -> Result<Matrix> + 'a;

impl Tuner<'_> {
    /// Whether there is a width to search for.
    pub(super) fn width_is_open(&self) -> bool {
        match self.choices.width.0 {
            WidthChoice::Number { .. } | WidthChoice::Rule(_) => false,
            _ => !self.kernels[0].is_scale_free(),
        }
    }

    /// The shape that the options give before any search.
    pub(super) fn plain_shape(&self) -> Result<Shape> {
        let epsilon = if let WidthChoice::Number { epsilon, .. } = self.choices.width.0 {
            epsilon
        } else {
            1.0
        };
        Ok(Shape {
            kernel: self.kernels[0].clone(),
            metric: self.metrics()?[0].clone(),
            epsilon,
            assessment: Assessment::none(0.0),
        })
    }

    /// The scalings to try, the plainest first.
    fn metrics(&self) -> Result<&[Metric]> {
        if let Some(metrics) = self.metrics.get() {
            return Ok(metrics);
        }
        let width = &self.choices.width.0;
        let profile = self.source.profile();
        let standardize = match self.choices.scale {
            Scale::Auto => {
                !self.kernels[0].is_scale_free() && !matches!(width, WidthChoice::Number { .. })
            }
            scale => scale == Scale::Standard,
        };
        let plain = match standardize {
            true => {
                Metric { scaling: self.source.standard_scaling(), name: "standard", freedom: 0.0 }
            }
            false => {
                Metric { scaling: Scaling::identity(profile.min.len()), name: "none", freedom: 0.0 }
            }
        };
        let open = self.choices.scale == Scale::Auto
            && matches!(width, WidthChoice::Auto)
            && self.width_is_open();
        let metrics = match width {
            WidthChoice::LearnFeatures => vec![self.learned_metric()?],
            _ if open && profile.min.len() > 1 && self.sites().len() >= FEWEST_TO_LEARN_FROM => {
                // Standardizing blows up a feature that is nearly always the same; its range does not.
                let range = Metric {
                    scaling: Scaling::onto_unit_box(&profile.min, &profile.max),
                    name: "range",
                    freedom: 1.0,
                };
                vec![plain, range, self.learned_metric()?]
            }
            _ => vec![plain],
        };
        Ok(self.metrics.get_or_init(|| metrics))
    }

    /// Scales learnt with one kernel serve the others well, so they are learnt once.
    fn learned_metric(&self) -> Result<Metric> {
        let kernel: &dyn Kernel = match &self.kernels[..] {
            [only] if only.definiteness() == Definiteness::Positive => &**only,
            _ => &Matern32,
        };
        let mut scaling = self.source.standard_scaling();
        let epsilon = kernel.epsilon_for_length(scaling.radius(self.source.profile()));
        let sites = self.sites().first(LIKELIHOOD_SITES);
        let scales = feature_scales(
            kernel,
            &sites,
            &scaling,
            epsilon,
            &self.validator.algebra,
            self.monitor,
        )?;
        let largest = rbfnet_core::vector::max_abs(&scales);
        scaling
            .factor
            .iter_mut()
            .zip(&scales)
            .for_each(|(factor, scale)| *factor *= scale / largest);
        Ok(Metric { scaling, name: "learned", freedom: scales.len() as f64 })
    }

    /// The open shapes, best first, on `sites` with these centers, or with one on each site.
    pub(super) fn ranked_shapes(
        &self,
        sites: &Sites,
        place: Option<&Placement>,
    ) -> Result<Vec<Shape>> {
        let search = |metric: &Metric| {
            place.map(|place| place(metric)).transpose().map(|centers| self.search(sites, centers))
        };
        if !self.width_is_open() {
            let shape = self.plain_shape()?;
            return Ok(vec![search(&shape.metric)?.attempt(&shape, shape.epsilon)?]);
        }
        let metrics = self.metrics()?;
        let searches: Vec<ShapeSearch> = metrics.iter().map(search).collect::<Result<_>>()?;
        let widths = searches
            .par_iter()
            .zip(metrics)
            .map(|(search, metric)| search.best_widths(&self.kernels, metric));
        let mut shapes = widths.collect::<Result<Vec<_>>>()?.concat();
        rank(&mut shapes, sites.len());
        shapes[0] =
            search(&shapes[0].metric)?.walk(shapes[0].clone(), std::f64::consts::SQRT_2, 1)?;
        Ok(shapes)
    }

    /// Whether a center on every site would make a definite square system.
    pub(super) fn is_square(&self) -> Result<bool> {
        let basis = self.basis(
            &Shape { epsilon: 1.0, ..self.plain_shape()? },
            self.sites().points.select_rows(&[0]),
        )?;
        let structure = &self.validator.structure;
        Ok(structure.uses_kernel_penalty(&basis, true)?
            && structure.has_minimum_tail(&*basis.kernel))
    }

    /// The open shapes for a network of very many centers, from a sample with a center on each site.
    pub(super) fn screened_shapes(&self) -> Result<Vec<Shape>> {
        if self.is_square()? {
            return self.ranked_shapes(&self.sites().first(SCREENING_SITES), None);
        }
        let centers = self.sites().first(STAND_IN_CENTERS).points;
        self.ranked_shapes(&self.sites().first(LEAST_SQUARES_SITES), Some(&|_| Ok(centers.clone())))
    }

    /// The best of those, settled on a larger sample.
    pub(super) fn dense_shape(&self) -> Result<Shape> {
        self.settle(self.screened_shapes()?)
    }

    /// A fixed shape with its best ridge, for a center on every site.
    pub(super) fn with_best_ridge(&self, shape: Shape) -> Result<Shape> {
        let sites = self.sites().first(SCREENING_SITES);
        self.settle(vec![self.search(&sites, None).attempt(&shape, shape.epsilon)?])
    }

    fn settle(&self, mut ranked: Vec<Shape>) -> Result<Shape> {
        if self.sites().len() <= SCREENING_SITES || !self.is_square()? {
            return Ok(ranked.swap_remove(0));
        }
        self.search(&self.sites().first(FINAL_SITES), None)
            .final_round(&ranked, self.width_is_open())
    }

    fn search<'a>(&'a self, sites: &'a Sites, centers: Option<Matrix>) -> ShapeSearch<'a> {
        ShapeSearch { validator: &self.validator, sites, centers, monitor: self.monitor }
    }
}
