//! What is wrong with a kernel, its width or its tail, as far as that shows before the weights.

use rbfnet_core::{MatrixView, remedy};
use rbfnet_data::Warning;
use rbfnet_design::{Basis, Structure, Tail};
use rbfnet_kernels::Kernel;

/// An activation is as good as zero below this share of the kernel's peak.
const SILENT: f64 = 1e-6;
/// The width is too narrow if more than this share of rows activate nothing.
const MOSTLY: f64 = 0.9;
const ROWS_EXAMINED: usize = 200;

pub(crate) fn low_tail(kernel: &dyn Kernel, structure: &Structure) -> Option<Warning> {
    let message = format!(
        "{} needs a {} tail; with less, the system may have no solution and a ridge need not smooth",
        kernel.name(),
        Tail::name_of(kernel.definiteness().minimum_degree()),
    );
    let low = !structure.has_minimum_tail(kernel);
    low.then(|| Warning::with_remedy("low-tail", &message, remedy!("use "[tail = "auto"])))
}

pub(super) fn narrow_width(basis: &Basis, features: MatrixView) -> Option<Warning> {
    let peak = basis.kernel.value(0.0).abs();
    if basis.normalized || basis.kernel.value(1e6).abs() >= SILENT * peak {
        return None;
    }
    let spread: Vec<usize> =
        (0..features.rows()).step_by(features.rows().div_ceil(ROWS_EXAMINED)).collect();
    let rows = features.select_rows(&spread);
    // A center on the row itself says nothing of the width.
    let others_active = |(row, (_, square)): (usize, (usize, f64))| {
        let activations = basis.activations(rows.view().row_range(row..row + 1));
        activations.as_slice().iter().filter(|value| value.abs() > SILENT * peak).count()
            > usize::from(square == 0.0)
    };
    let active = basis
        .nearest(rows.view())
        .into_iter()
        .enumerate()
        .map(others_active)
        .filter(|&active| active)
        .count();
    let message = "at this width nearly every activation is zero, so between the centers the network \
                   predicts only its tail";
    let remedy = remedy!("check the width's units, or use "[width = "auto"]);
    let narrow = spread.len() > 1 && (active as f64) < (1.0 - MOSTLY) * spread.len() as f64;
    narrow.then(|| Warning::with_remedy("narrow-width", message, remedy))
}
