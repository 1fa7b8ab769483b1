//! Which kernels, widths and tails are open, and the best of them.

use rbfnet_core::{Matrix, Result, Sites};
use rbfnet_design::{Structure, Tail};

use super::Tuner;
use crate::loss::Assessment;
use crate::options::WidthChoice;
use crate::parallel::map_at_once;
use crate::shape::{Metric, Shape, ShapeSearch, rank};
use crate::validator::Validator;

/// A linear tail is tried where there are this many sites for each of its terms.
const SITES_PER_TERM: usize = 4;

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

    /// The open shapes on the first `count` sites, with these centers or with one on each site.
    pub(super) fn ranked_shapes(&self, count: usize, place: Option<&Placement>) -> Result<Ranking> {
        let sites = &self.sites.first(count);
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
        if place.is_some() {
            shapes[0] =
                search(&shapes[0].metric)?.walk(shapes[0].clone(), std::f64::consts::SQRT_2, 1)?;
        }
        Ok(Ranking { shapes, sites: sites.len() })
    }

    /// Whether a center on every site would make a definite square system.
    pub(super) fn is_square(&self) -> Result<bool> {
        let basis = self.basis(
            &Shape { epsilon: 1.0, ..self.plain_shape()? },
            self.sample.features.select_rows(&[0]),
        )?;
        let structure = &self.validator.structure;
        Ok(structure.uses_kernel_penalty(&basis, true)?
            && structure.has_minimum_tail(&*basis.kernel))
    }

    /// The open shapes for a network of very many centers, from a sample with a center on each site.
    pub(super) fn screened_shapes(&self) -> Result<Ranking> {
        let trials = self.screening_trials(self.metrics()?);
        if self.is_square()? {
            return self.ranked_shapes(self.screening_sites(trials), None);
        }
        let extent = self.stand_ins(trials);
        let centers = self.sites.first(extent.centers).points;
        self.ranked_shapes(extent.sites, Some(&|_| Ok(centers.clone())))
    }

    /// The best of those, settled on a larger sample.
    pub(super) fn dense_shape(&self) -> Result<Shape> {
        self.settle(self.screened_shapes()?)
    }

    /// A fixed shape with its best ridge, for a center on every site.
    pub(super) fn with_best_ridge(&self, shape: Shape) -> Result<Shape> {
        let sites = self.sites.first(self.screening_sites(1));
        let shapes = vec![self.search(&sites, None).attempt(&shape, shape.epsilon)?];
        self.settle(Ranking { shapes, sites: sites.len() })
    }

    /// The best `shape` for a center on every site with a linear tail, if that is open and clearly
    /// better than a constant one.
    pub(super) fn with_linear_tail(&self, shape: &Shape) -> Result<Option<Shape>> {
        let sites = self.sites.first(self.tail_sites());
        let is_open = self.choices.structure.tail == Tail::Auto && self.kernels.len() > 1;
        let has_enough = sites.len() >= SITES_PER_TERM * (sites.points.columns() + 1);
        // A plane would follow a wild value to any height.
        let is_tame = self.sample.classes.is_none() && !self.sample.has_wild_rows();
        if !(is_open && has_enough && is_tame) {
            return Ok(None);
        }
        let structure = Structure { tail: Tail::Linear, ..self.validator.structure };
        let mut basis = self.basis(shape, sites.points.select_rows(&[0]))?;
        let open = structure.complete(&mut basis, sites.points.view(), &self.validator.algebra)?;
        let is_indicator =
            |term: &Vec<usize>| self.sample.indicators.iter().any(|all| all.contains(&term[0]));
        if !open.weak.is_empty() || !open.dropped.iter().all(is_indicator) {
            return Ok(None);
        }

        let attempt = |validator| {
            let search = ShapeSearch { validator, ..self.search(&sites, None) };
            search.attempt_at(shape, shape.epsilon, shape.assessment.ridge)
        };
        let with_plane = Validator { structure, ..self.validator.clone() };
        let [constant, linear] = [attempt(&self.validator)?, attempt(&with_plane)?];
        let gain = constant.assessment.penalized_loss() - linear.assessment.penalized_loss();
        Ok((gain > (sites.len() as f64).sqrt().recip()).then_some(linear))
    }

    fn settle(&self, mut ranking: Ranking) -> Result<Shape> {
        let count = if self.is_square()? { self.final_sites(ranking.sites) } else { None };
        let Some(count) = count else { return Ok(ranking.shapes.swap_remove(0)) };
        let sites = self.sites.first(count);
        let at_once = self.limits.at_once(self.searched.square_inverse(count));
        let search = ShapeSearch { at_once, ..self.search(&sites, None) };
        let best = search.best_finalist(&ranking.shapes)?;
        let own = self.with_own_scales(&best.kernel, &ranking.shapes)?;
        let best = search.best_of(Some(best), &Vec::from_iter(&own))?;
        let best = search.polish(best, self.width_is_open())?;
        Ok(if best.assessment.loss.is_finite() { best } else { ranking.shapes.swap_remove(0) })
    }

    pub(super) fn search<'a>(
        &'a self,
        sites: &'a Sites,
        centers: Option<Matrix>,
    ) -> ShapeSearch<'a> {
        let at_once = self.limits.at_once(match &centers {
            Some(centers) => self.searched.least_squares_path(sites.len(), centers.rows()),
            None => self.searched.square_path(sites.len()),
        });
        let (validator, monitor) = (&self.validator, &self.monitor);
        ShapeSearch { validator, sites, centers, local: None, monitor, at_once }
    }
}
