//! Looking a finished fit over for what its user should know.

use rbfnet_core::text::{self, short};
use rbfnet_core::{Matrix, Profile, remedy, vector};
use rbfnet_data::schema::{self, Schema};
use rbfnet_data::{Part, Warning};
use rbfnet_design::Basis;
use rbfnet_solvers::{Diagnostics, Form};

use rbfnet_tune::Factors;

use super::solved::{Solution, Solved};
use super::swing::swing_warning;
use super::{Fitted, Plan, RidgeOrigin};
use crate::Builder;

/// A center is idle if its column is shorter than this share of the longest.
const IDLE: f64 = 1e-8;
/// An interpolant may miss a site by this share of the targets' spread.
const MISS: f64 = 1e-6;
/// Weights whose estimated relative error is above this deserve a word.
const INACCURATE: f64 = 1e-3;

/// What the weights show.
pub(super) fn solution(
    builder: &Builder,
    schema: &Schema,
    Fitted { plan, solved, gradients, .. }: &Fitted,
    targets: &Profile,
) -> Vec<Warning> {
    let Solved { unknowns, solution } = solved;
    // The error of a tuned fit to gradients is measured under the same rounding, so its predictions are known to hold.
    let is_proven = plan.ridge_origin != RidgeOrigin::Given
        && gradients.as_ref().is_some_and(|it| it.is_measured());
    let unrefined = (builder.refine && !solution.refined).then(|| {
        let message = "refinement did not converge, so the weights are those of the plain solve; the \
                       system is too ill-conditioned for this solver";
        Warning::new("not-refined", message)
    });
    let names = coordinate_names(schema, plan);
    let found = [
        dropped_terms(&unknowns.dropped, &names),
        idle_centers(&unknowns.basis, solution),
        inaccuracy(plan, solved, targets).filter(|_| !is_proven),
        swing_warning(plan, solved),
        unrefined,
    ];
    found.into_iter().flatten().collect()
}

/// Why the weights cannot be trusted, if so.
pub(super) fn inaccuracy(plan: &Plan, solved: &Solved, targets: &Profile) -> Option<Warning> {
    match solved.solution.factors {
        // An iteration on a square system has been held to its tolerance.
        Factors::None { .. } => None,
        _ => missed_sites(plan, solved, targets).or_else(|| poor_condition(plan, &solved.solution)),
    }
}

/// For each coordinate, the name of its column if it follows one numeric column.
fn coordinate_names(schema: &Schema, plan: &Plan) -> Vec<Option<String>> {
    let (names, are_numbers) =
        (schema::column_names(&schema.features), schema::numeric_columns(&schema.features));
    let of_part = |part: &Part| {
        let column = part.columns()[0];
        vec![
            (part.width() == 1 && !part.is_gap() && are_numbers[column])
                .then(|| names[column].clone());
            part.width()
        ]
    };
    plan.embedding.parts_of(names.len()).iter().flat_map(of_part).collect()
}

/// Names these terms of the tail, if there are any. A category's indicators always sum to the
/// constant, and the squares on a circle do too, which is no news.
fn term_names(terms: &[Vec<usize>], names: &[Option<String>]) -> Option<String> {
    let spell = |term: &Vec<usize>| {
        let factors: Option<Vec<&str>> =
            term.iter().map(|&column| names[column].as_deref()).collect();
        Some(factors?.join("*"))
    };
    let spelled = Vec::from_iter(terms.iter().filter_map(spell));
    (!spelled.is_empty()).then(|| text::some_of(spelled))
}

fn dropped_terms(dropped: &[Vec<usize>], names: &[Option<String>]) -> Option<Warning> {
    let terms = term_names(dropped, names)?;
    let message = format!(
        "the rows determine these terms of the tail barely or not at all, so they were dropped: {terms}"
    );
    Some(Warning::new("dropped-terms", message))
}

fn idle_centers(basis: &Basis, solution: &Solution) -> Option<Warning> {
    let mut lengths = solution.least_squares()?.1.summary.column_lengths();
    lengths.truncate(basis.centers().rows());
    let threshold = IDLE * vector::max_abs(&lengths);
    let idle: Vec<usize> =
        (1..=lengths.len()).filter(|center| lengths[center - 1] <= threshold).collect();
    let message = format!(
        "no row activates {} {}; place centers nearer to the data, or widen the kernel",
        if idle.len() == 1 { "center" } else { "centers" },
        text::some_of(&idle)
    );
    (!idle.is_empty()).then(|| Warning::new("idle-centers", message))
}

fn missed_sites(plan: &Plan, solved: &Solved, profile: &Profile) -> Option<Warning> {
    let sites = plan.sites.as_ref().filter(|_| plan.ridge == 0.0)?;
    let (basis, weights) = (&solved.unknowns.basis, solved.solution.weights.transposed());
    let (fitted, offsets) =
        (basis.evaluate(sites.points.view(), &weights), basis.offsets(&plan.offsets));
    let miss = |site, j| fitted[(site, j)] + offsets[j] - sites.targets[(site, j)];
    let misses = Matrix::from_fn(sites.len(), plan.offsets.len(), miss);
    let beyond_rounding = |j: usize| {
        let allowed = MISS * profile.deviation[j] + 1e-12 * profile.mean[j].abs();
        Some(vector::max_abs(&misses.column(j))).filter(|&miss| miss > allowed)
    };
    let miss = (0..misses.columns()).filter_map(beyond_rounding).reduce(f64::max)?;
    let message = format!(
        "the interpolant misses its data by up to {}, since the system has condition {}",
        short(miss),
        text::condition(solved.solution.diagnostics.condition),
    );
    let remedy = remedy!("use a narrower or rougher kernel, or "[ridge = "auto"]);
    Some(Warning::with_remedy("missed-sites", &message, remedy))
}

fn poor_condition(plan: &Plan, solved: &Solution) -> Option<Warning> {
    let Diagnostics { rank, columns, condition, .. } = solved.diagnostics;
    let squared =
        solved.least_squares().is_some_and(|(_, solution)| solution.summary.form == Form::Gram);
    let error = f64::EPSILON * condition.powi(if squared { 2 } else { 1 });
    let remedy = remedy!("use fewer centers, a narrower kernel or "[ridge = "auto"]);
    if rank < columns {
        let message = format!(
            "only {rank} of the {columns} columns are independent, so the data do not determine the \
             weights, and predictions away from the rows may be wild"
        );
        return Some(Warning::with_remedy("rank-deficient", &message, remedy));
    }
    let remedy =
        if squared { remedy!("use " [solver = "qr"] " or " [refine = true]) } else { remedy };
    let message = format!(
        "at condition {} the weights may have few correct digits",
        text::condition(condition)
    );
    // Left-out rows chose such a ridge under the same rounding, so the predictions are known to hold.
    let is_proven =
        matches!(solved.factors, Factors::Square(_)) && plan.ridge_origin != RidgeOrigin::Given;
    (error > INACCURATE && !solved.refined && !is_proven)
        .then(|| Warning::with_remedy("ill-conditioned", &message, remedy))
}
