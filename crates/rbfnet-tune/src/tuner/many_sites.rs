//! A center on each of more sites than a stored matrix can hold.

use rbfnet_core::{Result, Scaling};
use rbfnet_design::Basis;
use rbfnet_solvers::Routes;

use super::Tuner;
use crate::Choices;
use crate::local::{Local, PROBES};
use crate::shape::{Shape, ShapeSearch, rank};

/// The width and the ridge are moved in up to this many rounds.
const ROUNDS: usize = 4;
/// A center on every row is a large model, so it must cut the squared error by about this share.
const CLEARLY_BETTER: f64 = 0.15;
/// The flops that iteration takes for a site, a coordinate and a target.
const ITERATION_FLOPS: f64 = 8e5;

impl Tuner<'_> {
    /// The ways to solve for a center on each of this many `sites`. Fails if there is none.
    pub(super) fn routes(&self, sites: usize) -> Result<Routes> {
        let Choices { structure, summation, .. } = self.choices;
        let center = self.sample.features.select_rows(&[0]);
        let scaling = Scaling::identity(center.columns());
        let basis = Basis::new(self.kernels[0].clone(), scaling, center, vec![1.0])?;
        let size = structure.square_size(&basis, sites, self.data.outputs as usize, *summation)?;
        size.routes(self.solver, &self.validator.algebra)
    }

    /// Whether a center on each of this many `sites` can only be iterated for, and neighborhoods can
    /// choose its shape.
    pub(super) fn is_local(&self, sites: usize) -> bool {
        let only_iterates = self.routes(sites).is_ok_and(|routes| !routes.factorizes);
        let sees_all_targets = self.searched.outputs == self.data.outputs;
        only_iterates
            && sees_all_targets
            && self.sites.len() >= PROBES
            && self.sample.features.columns() <= rbfnet_design::MOST_DIMENSIONS
    }

    /// The best shape for a center on every site, from some `starts`, and its leave-one-out loss.
    pub(super) fn local_shape(&self, starts: &[Shape]) -> Result<(Shape, f64)> {
        let probes = self.sites.first(PROBES);
        let mut best = Vec::new();
        let mut starts = starts.to_vec();
        while let Some(scaling) = starts.first().map(|shape| shape.metric.scaling.clone()) {
            let own =
                Vec::from_iter(starts.extract_if(.., |shape| shape.metric.scaling == scaling));
            let basis = |shape: &Shape| {
                shape.basis(&probes.points.select_rows(&[0]), &probes, &self.validator)
            };
            let (sample, algebra) = (self.sample, &self.validator.algebra);
            let local = Local::new(sample, &probes, &basis(&own[0])?, algebra, &mut self.random())?;
            let search = ShapeSearch { local: Some(&local), ..self.search(&probes, None) };
            for start in own {
                let mut shape = search.attempt_at(&start, start.epsilon, start.assessment.ridge)?;
                for _ in 0..ROUNDS {
                    let before = shape.assessment.loss;
                    shape = search.polish(shape, self.width_is_open())?;
                    if shape.assessment.loss == before && before.is_finite() {
                        break;
                    }
                }
                let loss =
                    local.dense_loss(&self.validator, &basis(&shape)?, shape.assessment.ridge)?;
                best.push((shape, loss));
            }
        }
        let mut shapes = Vec::from_iter(best.iter().map(|(shape, _)| shape.clone()));
        rank(&mut shapes, PROBES);
        let place = best.iter().position(|(it, _)| it.assessment.loss == shapes[0].assessment.loss);
        Ok(best.swap_remove(place.unwrap_or(0)))
    }

    /// The screened shapes that iteration suits. Given a choice, that leaves out the smoothest kernel:
    /// its neighbors precondition badly, and at this density the next one is as accurate.
    pub(super) fn local_starts(&self) -> Result<Vec<Shape>> {
        let mut shapes = self.screened_shapes()?.shapes;
        if self.kernels.len() > 1 {
            shapes.retain(|shape| !std::sync::Arc::ptr_eq(&shape.kernel, &self.kernels[0]));
        }
        Ok(shapes)
    }

    /// For `--centers auto`: a shape for a center on every row, and the loss that fewer centers must
    /// reach to be preferred. `None` if that many centers are beyond the limits.
    pub(super) fn rival_on_all_rows(&self) -> Result<Option<(Shape, f64)>> {
        let rows = self.sample.population;
        let flops = ITERATION_FLOPS * rows as f64 * self.data.features * self.data.outputs;
        let is_open = self.sample.classes.is_none()
            && !self.choices.avoids_iteration
            && !self.sample.awaits_more_rows
            && self.choices.summation != rbfnet_design::Summation::Direct
            && flops <= self.limits.budget
            && self.is_local(rows)
            && self.is_square()?;
        if !is_open {
            return Ok(None);
        }
        let (shape, loss) = self.local_shape(&self.local_starts()?)?;
        let loss = (loss.exp() + self.validator.algebra.tolerance.powi(2)).ln() + CLEARLY_BETTER;
        Ok(shape.assessment.loss.is_finite().then_some((shape, loss)))
    }
}
