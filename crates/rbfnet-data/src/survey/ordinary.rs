//! The statistics of a sample's ordinary values, and warnings of the others.

use rbfnet_core::{Profile, text};

use super::column::{Extreme, SurveyedColumn};
use super::wild::ordinary_range;
use crate::{Warning, date};

/// A column whose range is within this share of its size varies by rounding alone.
const ROUNDING: f64 = 16.0 * f64::EPSILON;

/// A numeric column of a sample, looked over.
pub(super) struct Inspected {
    /// That of its ordinary values, with their range among all rows.
    pub profile: Profile,
    /// The rows of the sample in which it is wild.
    pub wild_rows: Vec<usize>,
    pub warning: Option<Warning>,
}

/// `values` are the column's in the sample, with no gaps.
pub(super) fn inspect(
    column: &SurveyedColumn,
    values: &[f64],
    weights: Option<&[f64]>,
) -> Inspected {
    let extremes = column.extremes.iter().flatten();
    let known = values.iter().copied().chain(extremes.clone().map(|extreme| extreme.value));
    let ordinary = ordinary_range(known.clone().collect());
    let is_wild = |value: &f64| ordinary.as_ref().is_some_and(|range| !range.contains(value));
    let wild_rows = Vec::from_iter((0..values.len()).filter(|&row| is_wild(&values[row])));

    let mut weights = weights.map_or_else(|| vec![1.0; values.len()], <[f64]>::to_vec);
    wild_rows.iter().for_each(|&row| weights[row] = 0.0);
    let mut profile = Profile::new(values.into(), Some(&weights));
    let least = known.clone().filter(|value| !is_wild(value)).fold(f64::INFINITY, f64::min);
    let greatest = known.filter(|value| !is_wild(value)).fold(f64::NEG_INFINITY, f64::max);
    if greatest - least <= ROUNDING * least.abs() {
        profile.max.clone_from(&profile.min);
        profile.deviation = vec![0.0];
    } else {
        // If the sample missed the few rows in which the column varies, its range stands in for its
        // spread, which keeps the scaling free of its units.
        if profile.min == profile.max {
            profile.deviation = vec![greatest / 2.0 - least / 2.0];
        }
        profile.min = vec![least];
        profile.max = vec![greatest];
    }

    let wild = Vec::from_iter(extremes.filter(|extreme| is_wild(&extreme.value)));
    let warning = (!wild.is_empty()).then(|| warning(column, &wild, [least, greatest]));
    Inspected { profile, wild_rows, warning }
}

fn warning(column: &SurveyedColumn, wild: &[&Extreme], ordinary: [f64; 2]) -> Warning {
    // A mark must be typed with all of its digits.
    let exact = |value: f64| match value {
        _ if column.notation.dates => date::show(value),
        _ if value.abs() < 1e15 => value.to_string(),
        _ => format!("{value:e}"),
    };
    let [least, greatest] = ordinary
        .map(|value| if column.notation.dates { date::show(value) } else { text::short(value) });
    let cells =
        wild.iter().map(|extreme| format!("{} in row {}", exact(extreme.value), extreme.row + 1));
    let cause = format!(
        "{:?} holds {}, far from its other values of {least} to {greatest}; correct it if it is a \
         slip, and if it marks a missing value",
        column.name,
        Vec::from_iter(cells).join(" and "),
    );
    let marks = Vec::from_iter(wild.iter().map(|extreme| exact(extreme.value))).join(",");
    Warning::new("wild-value", format!("{cause} use --na {marks}"))
        .spelled_in_python(format!("{cause} make it NaN in a data frame, or drop those rows"))
}
