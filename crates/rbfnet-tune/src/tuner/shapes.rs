//! Which kernels, scalings and widths are open, and the best of them.

use rbfnet_core::{Matrix, Result, Scaling, Sites};
use rbfnet_kernels::{Definiteness, Kernel, Matern32};

use super::Tuner;
use crate::Scale;
use crate::likelihood::feature_scales;
use crate::loss::Assessment;
use crate::options::WidthChoice;
use crate::parallel::map_at_once;
use crate::shape::{Metric, Shape, ShapeSearch, rank};

/// The fewest sites from which feature scales are learnt unasked.
const FEWEST_TO_LEARN_FROM: usize = 30;

pub(super) type Placement<'a> = dyn Fn(&Metric) -> Result<Matrix> + 'a;

/// Shapes from best to worst.
pub(super) struct Ranking {
    pub shapes: Vec<Shape>,
    /// How many sites they were compared on.
    sites: usize,
}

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
    pub(super) fn metrics(&self) -> Result<&[Metric]> {
        if let Some(metrics) = self.metrics.get() {
            return Ok(metrics);
        }
        let width = &self.choices.width.0;
        let profile = &self.sample.profile;
        let standardize = match self.choices.scale {
            Scale::Auto => {
                !self.kernels[0].is_scale_free() && !matches!(width, WidthChoice::Number { .. })
            }
            scale => scale == Scale::Standard,
        };
        let plain = match standardize {
            true => {
                Metric { scaling: self.sample.standard_scaling(), name: "standard", freedom: 0.0 }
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
        let mut scaling = self.sample.standard_scaling();
        let epsilon = kernel.epsilon_for_length(scaling.radius(&self.sample.profile));
        let sites = self.sites().first(self.likelihood_sites());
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

    /// The open shapes on the first `count` sites, with these centers or with one on each site.
    pub(super) fn ranked_shapes(&self, count: usize, place: Option<&Placement>) -> Result<Ranking> {
        let sites = &self.sites().first(count);
        let search = |metric: &Metric| -> Result<ShapeSearch> {
            Ok(self.search(sites, place.map(|place| place(metric)).transpose()?))
        };
        if !self.width_is_open() {
            let shape = self.plain_shape()?;
            let shapes = vec![search(&shape.metric)?.attempt(&shape, shape.epsilon)?];
            return Ok(Ranking { shapes, sites: sites.len() });
        }
        let metrics = self.metrics()?;
        let mut searches: Vec<ShapeSearch> = metrics.iter().map(search).collect::<Result<_>>()?;
        // The scalings that run side by side share the memory.
        let at_once = searches.iter().map(|search| search.at_once).fold(metrics.len(), usize::min);
        searches.iter_mut().for_each(|search| search.at_once /= at_once);
        let pairs = Vec::from_iter(searches.iter().zip(metrics));
        let mut shapes = map_at_once(&pairs, at_once, |(search, metric)| {
            search.best_widths(&self.kernels, metric)
        })?
        .concat();
        rank(&mut shapes, sites.len());
        shapes[0] =
            search(&shapes[0].metric)?.walk(shapes[0].clone(), std::f64::consts::SQRT_2, 1)?;
        Ok(Ranking { shapes, sites: sites.len() })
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
    pub(super) fn screened_shapes(&self) -> Result<Ranking> {
        let trials = self.screening_trials(self.metrics()?.len());
        if self.is_square()? {
            return self.ranked_shapes(self.screening_sites(trials), None);
        }
        let extent = self.stand_ins(trials);
        let centers = self.sites().first(extent.centers).points;
        self.ranked_shapes(extent.sites, Some(&|_| Ok(centers.clone())))
    }

    /// The best of those, settled on a larger sample.
    pub(super) fn dense_shape(&self) -> Result<Shape> {
        self.settle(self.screened_shapes()?)
    }

    /// A fixed shape with its best ridge, for a center on every site.
    pub(super) fn with_best_ridge(&self, shape: Shape) -> Result<Shape> {
        let sites = self.sites().first(self.screening_sites(1));
        let shapes = vec![self.search(&sites, None).attempt(&shape, shape.epsilon)?];
        self.settle(Ranking { shapes, sites: sites.len() })
    }

    fn settle(&self, mut ranking: Ranking) -> Result<Shape> {
        let count = if self.is_square()? { self.final_sites(ranking.sites) } else { None };
        let Some(count) = count else { return Ok(ranking.shapes.swap_remove(0)) };
        let sites = self.sites().first(count);
        let at_once = self.limits.at_once(self.searched.square_inverse(count));
        ShapeSearch { at_once, ..self.search(&sites, None) }
            .final_round(&ranking.shapes, self.width_is_open())
    }

    fn search<'a>(&'a self, sites: &'a Sites, centers: Option<Matrix>) -> ShapeSearch<'a> {
        let at_once = self.limits.at_once(match &centers {
            Some(centers) => self.searched.least_squares_path(sites.len(), centers.rows()),
            None => self.searched.square_path(sites.len()),
        });
        ShapeSearch { validator: &self.validator, sites, centers, monitor: self.monitor, at_once }
    }
}
