//! A center on each of more sites than a stored matrix can hold.

use rbfnet_core::Result;
use rbfnet_design::{MOST_DIMENSIONS, Summation};
use rbfnet_solvers::Routes;

use super::Placer;
use super::shape::{Shape, rank};
use crate::candidate::Candidate;
use crate::left_out::local::{Local, PROBES};
use crate::left_out::validator::Assessment;
use crate::options::CenterChoice;
use crate::study::{Arrival, Study};

/// The width and the ridge are moved in up to this many rounds.
const ROUNDS: usize = 4;
/// A center on every row is a large model, so it must cut the squared error by about this share.
const CLEARLY_BETTER: f64 = 0.15;
/// The flops that iteration takes for a site, a coordinate and a target.
const ITERATION_FLOPS: f64 = 8e5;

impl Study<'_> {
    /// The ways to solve for a center on each of this many `sites`. Fails if there is none.
    pub(crate) fn routes(&self, candidate: &Candidate, sites: usize) -> Result<Routes> {
        let (basis, outputs) = (candidate.probe()?, self.dimensions.outputs as usize);
        let size =
            candidate.structure.square_size(&basis, sites, outputs, self.choices.summation)?;
        size.routes(self.solver, &self.algebra)
    }

    /// Whether a center on each of this many `sites` can only be iterated for, and neighborhoods can
    /// choose its shape.
    pub(crate) fn is_local(&self, candidate: &Candidate, sites: usize) -> bool {
        self.routes(candidate, sites).is_ok_and(|routes| !routes.factorizes)
            && self.searched().outputs == self.dimensions.outputs
            && self.sites.len() >= 2 * PROBES
            && candidate.frame.profile.min.len() <= MOST_DIMENSIONS
    }

    /// Whether a `candidate` may get a center on every row by iteration, within the limits.
    pub(crate) fn may_iterate(&self, candidate: &Candidate) -> bool {
        let (rows, data) = (self.sample.population, self.dimensions);
        self.sample.classes.is_none()
            && matches!(self.choices.centers.0, CenterChoice::Auto | CenterChoice::All)
            && self.arrival == Arrival::AtOnce
            && self.choices.summation != Summation::Direct
            && ITERATION_FLOPS * rows as f64 * data.features * data.outputs <= self.limits.budget
            && self.is_local(candidate, rows)
    }
}

impl Placer<'_> {
    /// The best shape for a center on every site, and its leave-one-out loss.
    pub(super) fn local_shape(&self) -> Result<(Shape, f64)> {
        let probes = self.sites.first(PROBES);
        let all = self.study.shaped(self.study.sample.merged_sites(), &self.start)?;
        let algebra = &self.validator.algebra;
        let basis =
            |it: &Shape| it.candidate.basis(&probes.points.select_rows(&[0]), &probes, algebra);
        let mut starts = self.local_starts()?;
        let (mut shapes, mut losses) = (Vec::new(), Vec::new());
        while let Some(scaling) = starts.first().map(|shape| shape.candidate.scaling.clone()) {
            let own =
                Vec::from_iter(starts.extract_if(.., |shape| shape.candidate.scaling == scaling));
            let frame = &self.start.frame;
            let local =
                Local::new(&all, &probes, frame, &basis(&own[0])?, algebra, &mut self.random())?;
            let mut trials = self.trials(&probes, None);
            trials.local = Some(&local);
            for mut shape in own {
                for round in 0..ROUNDS {
                    let before = shape.assessment.loss;
                    shape = trials.polish(&shape)?;
                    if round > 0 && shape.assessment.loss == before && before.is_finite() {
                        break;
                    }
                }
                let dense =
                    local.dense_loss(&self.validator, &basis(&shape)?, shape.assessment.ridge)?;
                losses.push((shape.assessment.loss, dense));
                shapes.push(shape);
            }
        }
        rank(&mut shapes);
        let best = shapes.swap_remove(0);
        let dense = losses.iter().find(|(loss, _)| *loss == best.assessment.loss);
        Ok((best, dense.map_or(f64::INFINITY, |&(_, dense)| dense)))
    }

    /// The shapes that iteration suits. Given a choice, that leaves out the smoothest kernel: its neighbors
    /// precondition badly, and at this density the next one is as accurate.
    fn local_starts(&self) -> Result<Vec<Shape>> {
        let start = &self.start;
        let mut shapes = match self.is_as_raced()? {
            true => {
                let length = start.scaling.radius(&start.frame.profile) * start.epsilon;
                let as_wide = |it: Candidate| {
                    let candidate =
                        Candidate { epsilon: length / it.scaling.radius(&it.frame.profile), ..it };
                    self.kernels(&candidate)
                };
                let shape =
                    |candidate| Shape { candidate, assessment: Assessment::none(start.ridge) };
                self.scalings().into_iter().flat_map(as_wide).map(shape).collect()
            }
            false => self.screened_shapes()?,
        };
        if let [smoothest, _, ..] = &self.study.kernels[..] {
            shapes.retain(|shape| shape.candidate.kernel.name() != smoothest.name());
        }
        Ok(shapes)
    }

    /// For `--centers auto`: a shape for a center on every row, and the loss that fewer centers must
    /// reach to be preferred. `None` if that many centers are beyond the limits.
    pub(super) fn rival_on_all_rows(&self) -> Result<Option<(Shape, f64)>> {
        if !(self.study.may_iterate(&self.start) && self.is_square(&self.start.probe()?)?) {
            return Ok(None);
        }
        let (shape, loss) = self.local_shape()?;
        let loss = (loss.exp() + self.validator.algebra.tolerance.powi(2)).ln() + CLEARLY_BETTER;
        Ok(shape.assessment.loss.is_finite().then_some((shape, loss)))
    }
}
