//! A full matrix in place of a scale for each feature.
//!
//! The mean outer product of a fit's gradients shows the directions in which the function changes
//! (Trivedi and others, 2014). The likelihood then gives each of them a scale, and the two take turns.

use rbfnet_core::{Matrix, Result, Scaling, Sites, vector};
use rbfnet_design::Basis;
use rbfnet_solvers::Penalty;

use super::Tuner;
use super::metrics::Process;
use crate::exact::LEAST_SQUARE_RIDGE;
use crate::likelihood::Learned;
use crate::shape::Metric;
use crate::validator::unless_broken;

const ROUNDS: usize = 3;
/// No direction starts a round with less than this share of the largest scale.
const LEAST_SCALE: f64 = 0.05;

impl Tuner<'_> {
    /// Turns the scales that `process` has learnt on `seen` sites into a full matrix.
    pub(super) fn full_metric(&self, mut process: Process, seen: usize) -> Result<Metric> {
        let mut frame = self.sample.standard_scaling();
        let mut size = None;
        for _ in 0..ROUNDS {
            let round = size.insert(self.metric_round(seen));
            let sites = self.sites.first(round.sites);
            let Some(outer) = unless_broken(self.gradient_outer_product(&process, &frame, &sites))?
            else {
                break;
            };
            let eigen = self.validator.algebra.symmetric_eigen(&outer)?;
            if !eigen.values[0].is_normal() {
                break;
            }
            let largest = vector::max_abs(&process.learned.scales);
            let scale =
                |value: &f64| largest * (value.abs() / eigen.values[0]).powf(0.25).max(LEAST_SCALE);
            let scales = eigen.values.iter().map(scale).collect();
            frame.mixing = Some(eigen.vectors);
            process.learned = Learned { scales, ..process.learned };
            process = self.learn(&[process], &frame, round)?.swap_remove(0);
        }
        let sites = size.map_or(seen, |size| size.sites);
        Ok(Metric { name: "learned-metric", ..self.metric_of(process, frame, sites, true) })
    }

    /// For a center on each of the `sites`, in standardized units.
    fn gradient_outer_product(
        &self,
        process: &Process,
        frame: &Scaling,
        sites: &Sites,
    ) -> Result<Matrix> {
        let algebra = &self.validator.algebra;
        let scaling = frame.clone().stretched(&process.learned.scales);
        let basis = Basis::new(
            process.kernel.clone(),
            scaling,
            sites.points.clone(),
            vec![1.0; sites.len()],
        )?
        .measuring(self.choices.structure.distance);
        let mut matrix = basis.activations(sites.points.view());
        let least = LEAST_SQUARE_RIDGE * Penalty::norm(&matrix);
        matrix.add_to_diagonal(|site| process.learned.ridge / sites.weights[site] + least);
        let centering =
            Scaling::diagonal(sites.target_means(), self.validator.loss.factors.clone());
        let weights = algebra.solve_definite(matrix, centering.apply(sites.targets.view()))?;

        let gradients = basis.gradient(sites.points.view(), &weights.transposed());
        let columns = sites.points.columns();
        let rows = gradients.as_slice().len() / columns;
        let mut gradients = Matrix::from_vec(rows, columns, gradients.into_vec())?;
        let spread = |factor: &f64| if *factor > 0.0 { factor.recip() } else { 0.0 };
        gradients.scale_columns(&Vec::from_iter(frame.factor.iter().map(spread)));
        Ok(algebra.outer(gradients.view().t()))
    }
}
