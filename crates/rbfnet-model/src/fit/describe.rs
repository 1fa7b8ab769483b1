//! What a fit chose for a component, in the data's own names and units.

use rbfnet_core::text::short;
use rbfnet_data::schema;
use rbfnet_data::{Part, Period};
use rbfnet_design::{Basis, Tail};

use super::{Fitted, Recipe};
use crate::{ComponentReport, Length};

pub(super) fn component(
    recipe: &Recipe,
    Fitted { plan, solved, gradients, .. }: &Fitted,
) -> ComponentReport {
    let (features, basis) = (&recipe.schema.features, &solved.unknowns.basis);
    let names = schema::column_names(features);
    let are_dates =
        Vec::from_iter(features.iter().flat_map(|it| vec![it.notation.dates; it.width()]));
    let are_numbers = schema::numeric_columns(features);
    let mut report = ComponentReport {
        targets: Vec::new(),
        is_log: recipe.transform == rbfnet_data::Transform::Log,
        share: plan.share,
        kernel: basis.kernel.parameters().after(basis.kernel.name()),
        centers: basis.centers().rows(),
        distance: basis.distance().to_string(),
        scale: plan.scale.clone(),
        tail: Tail::name_of(
            plan.structure.degree(&*basis.kernel).filter(|_| !basis.tail.is_empty()),
        ),
        ridge: solved.unknowns.ridge,
        derivatives: gradients.as_ref().map_or(0, |it| it.count),
        gradient_ridge: gradients.as_ref().map(|it| it.noise.of_gradients),
        warped: Vec::new(),
        gaps: Vec::new(),
        periodic: Vec::new(),
        geographic: None,
        lengths: Vec::new(),
        variogram: None,
    };

    let mut lengths = Vec::new();
    let spelled = rbfnet_data::Embedding { parts: plan.embedding.parts_of(names.len()) };
    for (part, places) in spelled.places() {
        let column = part.columns()[0];
        let mut feature = names[column].clone();
        let mut span = recipe.ranges.get(column).map_or(1.0, |[least, greatest]| greatest - least);
        let mut length = length_along(basis, places.start);
        match part {
            Part::Warp { knots, scores, .. } => {
                report.warped.push(feature.clone());
                let (own, warped) = middle_half(knots, scores);
                (span, length) = (2.0 * own, length.map(|length| length * own / warped));
            }
            Part::Circle { period, .. } => {
                let text = if are_dates[column] { Period::spell(*period) } else { short(*period) };
                report.periodic.push(format!("{feature}={text}"));
                (feature, span) = (format!("{feature} within {text}"), *period);
            }
            Part::Sphere { longitude, latitude } => {
                report.geographic = Some([*longitude, *latitude].map(|it| names[it].clone()));
                feature = format!("{feature} and {}", names[*latitude]);
            }
            Part::Gap { .. } => {
                report.gaps.push(feature);
                continue;
            }
            Part::Column(_) | Part::Trend(_) => {}
        }
        let length = length.filter(|_| are_numbers[column] && span > 0.0);
        lengths.extend(
            length.map(|length| {
                (span / length, Length { feature, length, is_time: are_dates[column] })
            }),
        );
    }
    lengths.sort_by(|a, b| b.0.total_cmp(&a.0));
    if !report.is_trend_alone() {
        report.lengths = lengths.into_iter().map(|(_, length)| length).collect();
    }
    report
}

/// The step along one coordinate that is a scaled distance of 1, if there is one such step.
fn length_along(basis: &Basis, coordinate: usize) -> Option<f64> {
    let scaling = basis.scaling();
    let mixed =
        scaling.mixing.as_ref().map_or(1.0, |it| rbfnet_core::vector::norm(&it.column(coordinate)));
    let epsilon = basis.shared_epsilon().filter(|_| !basis.kernel.is_scale_free())?;
    Some((epsilon * scaling.factor[coordinate] * mixed).recip()).filter(|length| length.is_finite())
}

/// How long about the middle half of a warp is, before and after it.
fn middle_half(knots: &[f64], scores: &[f64]) -> (f64, f64) {
    let last = scores.len() - 1;
    let at = |share: f64| {
        scores.partition_point(|&it| it < scores[0] + share * (scores[last] - scores[0]))
    };
    let from = at(0.25).clamp(1, last) - 1;
    let to = at(0.75).clamp(from + 1, last);
    (knots[to] - knots[from], scores[to] - scores[from])
}
