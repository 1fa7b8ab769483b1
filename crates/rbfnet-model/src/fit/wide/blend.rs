//! A weighted mean of the candidates of a wide search.
//!
//! Every candidate measures its error on the same sites, which none of their searches has seen. The
//! blend is chosen on those residuals, by adding one equal share at a time (Caruana and others, 2004).

use rbfnet_core::{Matrix, text};
use rbfnet_tune::Measured;

use super::Candidate;
use super::offsets::{allows_offsets, class_offsets, shifted};
use crate::network::component::Component;
use crate::network::left_out::{LeftOutRows, Predictions};
use crate::{HeldOutFit, Network};

const SHARES: usize = 6;
/// A further component must cut the loss by this much over the number of sites.
const ALLOWANCE: f64 = 2.0;

/// The error of a blend, on the sites that all candidates have residuals for.
fn measure(candidates: &[Candidate], shares: &[f64]) -> Option<Measured> {
    let sites = candidates.iter().map(|candidate| candidate.residuals.rows()).min()?;
    let mut blend = Matrix::zeros(sites, candidates[0].residuals.columns());
    for (candidate, &share) in candidates.iter().zip(shares) {
        blend.add_scaled(share, &candidate.residuals.view().row_range(0..sites).to_matrix());
    }
    candidates[0].validation.measure(blend)
}

/// The share of each candidate in the best blend.
fn shares(candidates: &[Candidate]) -> Vec<f64> {
    let as_shares = |counts: &[usize]| {
        let total: usize = counts.iter().sum();
        Vec::from_iter(counts.iter().map(|&count| count as f64 / total as f64))
    };
    let components = |counts: &Vec<usize>| counts.iter().filter(|&&count| count > 0).count();
    let loss = |counts: &Vec<usize>| {
        let measured = measure(candidates, &as_shares(counts));
        measured.map_or(f64::INFINITY, |it| {
            it.loss + ALLOWANCE * components(counts) as f64 / it.sites as f64
        })
    };
    let best_of = |all: &mut dyn Iterator<Item = Vec<usize>>| {
        let scored = all.map(|counts| (loss(&counts), counts));
        scored.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, counts)| counts)
    };
    let with_one_more = |counts: &Vec<usize>| {
        best_of(&mut (0..counts.len()).map(|place| {
            let mut more = counts.clone();
            more[place] += 1;
            more
        }))
    };
    let path = std::iter::successors(Some(vec![0; candidates.len()]), with_one_more);
    as_shares(&best_of(&mut path.skip(1).take(SHARES)).unwrap_or_default())
}

/// The best blend of some candidates.
pub(super) struct Blend {
    /// Those that have a share, with it. The largest comes first.
    pub parts: Vec<(Candidate, f64)>,
    measured: Option<Measured>,
}

pub(super) fn best_blend(candidates: Vec<Candidate>) -> Blend {
    let shares = shares(&candidates);
    let measured = measure(&candidates, &shares);
    let mut parts = Vec::from_iter(candidates.into_iter().zip(shares).filter(|part| part.1 > 0.0));
    parts.sort_by(|a, b| b.1.total_cmp(&a.1));
    Blend { parts, measured }
}

/// What to add to each class's score, from all rows where they were left out, or else from the `measured` ones.
fn offsets(parts: &[(Candidate, f64)], measured: &Predictions, sharpness: f64) -> Option<Vec<f64>> {
    let Candidate { builder, network, .. } = &parts[0].0;
    let has_constant = network.first().basis.tail.has_constant();
    if !(network.classes.is_some() && has_constant && allows_offsets(builder)) {
        return None;
    }
    let all = parts.iter().map(|(part, share)| Some((part.all_left_out.as_ref()?, *share)));
    let all = all.collect::<Option<Vec<_>>>().map(|all| Predictions::blend(&all));
    class_offsets(all.as_ref().unwrap_or(measured), sharpness)
}

/// The network of the largest share, with the others added to it.
pub(super) fn blend(candidates: Vec<Candidate>, tried: usize) -> Network {
    let Blend { mut parts, mut measured } = best_blend(candidates);
    let heading = format!("a wide search compared {}, and chose", text::count(tried, "fit"));
    let described =
        parts.iter().map(|(part, share)| format!("{:.0}%: {}", 100.0 * share, part.in_words()));
    let mut notes = Vec::from_iter([heading].into_iter().chain(described));
    notes
        .extend(parts[0].0.network.log_factors.as_ref().map(|_| "on the log of the target".into()));
    let scaled = |(part, share): &(Candidate, f64)| {
        let Component { embedding, basis, mut coefficients, .. } = part.network.first().clone();
        coefficients.scale(*share);
        Component::new(embedding, basis, coefficients)
    };
    let mut components = Vec::from_iter(parts.iter().map(scaled));
    let blended = |rows: fn(&LeftOutRows) -> &Predictions| {
        Predictions::blend(&Vec::from_iter(
            parts.iter().map(|(part, share)| (rows(&part.network.left_out), *share)),
        ))
    };
    let mut left_out = LeftOutRows {
        measured: blended(|it| &it.measured),
        inspected: blended(|it| &it.inspected),
    };
    if let Some(blend) = &measured
        && let Some(offsets) = offsets(&parts, &left_out.measured, blend.sharpness)
    {
        let Component { basis, coefficients, .. } = &mut components[0];
        for (class, offset) in offsets.iter().enumerate() {
            coefficients[(class, basis.centers().rows())] += offset;
        }
        left_out.measured.predicted = shifted(&left_out.measured.predicted, &offsets);
        let opposite = Vec::from_iter(offsets.iter().map(|offset| -offset));
        measured = parts[0].0.validation.measure(shifted(&blend.residuals, &opposite));
        notes.push("with an offset for each class, which calibrates it".into());
    }
    let Candidate { mut network, validation, residuals, .. } = parts.swap_remove(0).0;
    network.report.centers = components.iter().map(|it| it.basis.centers().rows()).sum();
    network.report.notes = notes;
    network.components = components;

    let Some((blend, own)) = measured.zip(validation.measure(residuals)) else { return network };
    if let Some(uncertainty) = &mut network.uncertainty {
        for (j, (blend, own)) in blend.rmse.iter().zip(own.rmse).enumerate() {
            let factor = Some((blend / own).powi(2)).filter(|it| it.is_normal()).unwrap_or(1.0);
            uncertainty.noise[j] *= factor;
            uncertainty.signal[j] *= factor;
        }
    }
    network.classes.iter_mut().for_each(|classes| classes.sharpness = blend.sharpness);
    network.log_factors = network.log_factors.map(|_| blend.log_factors);
    network.report.cross_validated =
        Some(HeldOutFit::new(blend.estimate, network.classes.is_some()));
    network.with_left_out(left_out)
}
