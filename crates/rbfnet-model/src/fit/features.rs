//! Features that a search would be misled by.

use rbfnet_core::text::{self, short};
use rbfnet_core::{Matrix, Profile, vector};
use rbfnet_data::schema::Schema;
use rbfnet_data::{Embedding, Part, Sample, Warning};

const ROWS_EXAMINED: usize = 1000;
/// Fewer rows, or distinct values, can agree by chance.
const FEWEST: usize = 20;
/// A copy of the target in other units or to fewer digits has a correlation this close to 1.
const COPY: f64 = 1e-6;
/// A feature is crowded if its upper quartile is this many times its lower one.
const CROWDED: f64 = 1000.0;

/// The model measures its distances under the `embedding`.
pub(super) fn warnings(schema: &Schema, sample: &Sample, embedding: &Embedding) -> Vec<Warning> {
    let rows = Vec::from_iter((0..sample.rows()).step_by(sample.rows().div_ceil(ROWS_EXAMINED)));
    if rows.len() < FEWEST {
        return Vec::new();
    }
    let features = sample.features.select_rows(&rows);
    let targets = sample.targets.select_rows(&rows).transposed();
    let classes =
        sample.row_classes.as_ref().map(|all| Vec::from_iter(rows.iter().map(|&row| all[row])));

    let mut warnings = Vec::new();
    let mut first = 0;
    for feature in &schema.features {
        let columns = first..first + feature.width();
        first = columns.end;
        let is_number = feature.categories.is_none();
        let values = match is_number {
            true => features.column(columns.start),
            false => Vec::from_iter(
                features.iter_rows().map(|row| vector::argmax(&row[columns.clone()]) as f64),
            ),
        };
        let mut order = Vec::from_iter(0..values.len());
        order.sort_by(|&a, &b| values[a].total_cmp(&values[b]));
        let copied = match &classes {
            Some(classes) => names_classes(&values, &order, classes).then_some(0),
            None if is_number => copied_target(&values, &order, &targets),
            None => None,
        };
        // A lone feature is meant to determine the target.
        let copied = copied.filter(|_| schema.features.len() > 1);
        warnings.extend(copied.map(|target| leak(&feature.name, &schema.targets[target])));
        let is_as_given =
            embedding.is_identity() || embedding.parts.contains(&Part::Column(columns.start));
        warnings.extend(
            (is_number && is_as_given).then(|| crowded(&feature.name, &values, &order)).flatten(),
        );
    }
    warnings.truncate(text::SHOWN);
    warnings
}

/// Whether each class has one value and each value one class. `order` sorts the values.
fn names_classes(values: &[f64], order: &[usize], classes: &[usize]) -> bool {
    let runs = Vec::from_iter(order.chunk_by(|&a, &b| values[a] == values[b]));
    let mut named = Vec::from_iter(runs.iter().map(|run| classes[run[0]]));
    named.sort_unstable();
    named.dedup();
    let is_pure = |run: &&[usize]| run.iter().all(|&row| classes[row] == classes[run[0]]);
    runs.len() > 1 && named.len() == runs.len() && runs.iter().all(is_pure)
}

/// The first of the `targets`, one in each row, that the values follow on a line or in strict order.
/// Order proves nothing where the table is sorted by them, as a running total is by time.
fn copied_target(values: &[f64], order: &[usize], targets: &Matrix) -> Option<usize> {
    let distinct = order.chunk_by(|&a, &b| values[a] == values[b]).count();
    let order_counts =
        distinct >= FEWEST && !values.is_sorted() && !values.iter().rev().is_sorted();
    let own = standardized(values);
    targets.iter_rows().position(|target| {
        let follows = |sign: f64| {
            order.windows(2).all(|pair| {
                let rise =
                    |of: &[f64], sign: f64| (sign * of[pair[1]]).partial_cmp(&(sign * of[pair[0]]));
                rise(values, 1.0) == rise(target, sign)
            })
        };
        let correlation = vector::dot(&own, &standardized(target)) / values.len() as f64;
        correlation.abs() > 1.0 - COPY || (order_counts && (follows(1.0) || follows(-1.0)))
    })
}

/// They are not numbers if they do not vary.
fn standardized(values: &[f64]) -> Vec<f64> {
    let profile = Profile::new(values.into(), None);
    values.iter().map(|value| (value - profile.mean[0]) / profile.deviation[0]).collect()
}

fn leak(feature: &str, target: &str) -> Warning {
    let cause = format!(
        "{feature:?} alone determines {target:?}; if it is the target under another name, or is made \
         from it, the reported error says nothing of new rows"
    );
    Warning::new("target-leak", format!("{cause}: leave it out with --ignore"))
        .spelled_in_python(format!("{cause}: leave it out of X"))
}

fn crowded(feature: &str, values: &[f64], order: &[usize]) -> Option<Warning> {
    let mut sorted = Vec::from_iter(order.iter().map(|&row| values[row]));
    sorted.dedup();
    let [lower, upper] = [1, 3].map(|quarters| sorted[quarters * sorted.len() / 4]);
    let is_crowded = sorted.len() >= FEWEST && sorted[0] > 0.0 && upper > CROWDED * lower;
    is_crowded.then(|| {
        let message = format!(
            "{feature:?} runs over many decades, from {} to {}, so its small values are all one point \
             to the network; fit to its logarithm",
            short(sorted[0]),
            short(sorted[sorted.len() - 1]),
        );
        Warning::new("many-decades", message)
    })
}
