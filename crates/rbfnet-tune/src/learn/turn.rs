//! Turning a candidate's axes to where its fit changes the most and the least.
//!
//! Those are the eigenvectors of the mean outer product of the fit's gradient (Samarov, 1993). Better scales
//! along them give a better gradient, so the two are learnt in turn.

use rbfnet_core::{Matrix, Result, Scaling, Sites, vector};
use rbfnet_solvers::Algebra;

use crate::candidate::Candidate;
use crate::descend::unless_broken;
use crate::left_out::SquareFit;

pub(super) const ROUNDS: usize = 3;

/// The `candidate` with its numeric coordinates turned, and with the scales that it had along the new axes.
pub(super) fn turned(candidate: &Candidate, sites: &Sites, algebra: &Algebra) -> Result<Candidate> {
    let Some(fit) = unless_broken(SquareFit::new(candidate, sites, algebra))? else {
        return Ok(candidate.clone());
    };
    let standard = candidate.frame.standard_scaling();
    let places = candidate.frame.turnable();
    let (width, outputs) = (sites.points.columns(), sites.targets.columns());

    // The scales shape the kernel's part alone, and all outputs count alike.
    let mut coefficients = fit.coefficients();
    (0..outputs).for_each(|j| coefficients.row_mut(j)[sites.len()..].fill(0.0));
    let gradients = fit.basis.gradient(sites.points.view(), &coefficients);
    let factors = Scaling::standard(&rbfnet_core::Profile::new(sites.targets.view(), None)).factor;
    let slopes = Matrix::from_fn(places.len(), sites.len() * outputs, |axis, k| {
        let (site, output, place) = (k / outputs, k % outputs, places[axis]);
        gradients[(site, output * width + place)] * factors[output] / standard.factor[place]
    });
    let spread = Some(algebra.outer(slopes.view())).filter(Matrix::is_finite);
    let Some(axes) =
        unless_broken(spread.map(|it| algebra.symmetric_eigen(&it)).transpose())?.flatten()
    else {
        return Ok(candidate.clone());
    };

    let mut mixing = Matrix::identity(width);
    for (axis, &row) in axes.vectors.iter_rows().zip(&places) {
        axis.iter().zip(&places).for_each(|(&entry, &column)| mixing[(row, column)] = entry);
    }
    let unit = Scaling { mixing: Some(mixing), ..standard };
    let steps = unit.undo(&Matrix::identity(width));
    let before =
        Scaling { offset: unit.offset.clone(), ..candidate.scaling.clone() }.apply(steps.view());
    let scales = Vec::from_iter(before.iter_rows().map(vector::norm));
    Ok(Candidate { scaling: unit.stretched(&scales), ..candidate.clone() })
}
