//! The finish of a fit whose targets were fitted in several sets. Each set's components add nothing to the
//! other outputs.

use rbfnet_core::Matrix;

use crate::network::component::Component;
use crate::network::left_out::{LISTED_RESIDUALS, LeftOutRows, Predictions};
use crate::network::uncertainty::Uncertainty;
use crate::{ComponentReport, HeldOutFit, Network, Report, TrainingFit};

/// The places of some targets among all, and their network.
pub(super) type Set = (Vec<usize>, Network);

/// There is at least one of the `sets`, and together they hold each of the `targets` once.
pub(super) fn join(mut sets: Vec<Set>, targets: &[String]) -> Network {
    // What describes one network is taken from the set that has the most rows.
    sets.sort_by_key(|(_, network)| std::cmp::Reverse(network.report.rows));
    let count = targets.len();
    let mut components = Vec::new();
    let mut uncertainty = Vec::new();
    for (places, network) in &sets {
        let padded = |own: &[f64]| {
            Matrix::from_fn(own.len(), 1, |j, _| own[j]).scatter_rows(places, count).into_vec()
        };
        components.extend(network.components.iter().map(|it| {
            Component::new(
                it.embedding.clone(),
                it.basis.clone(),
                it.coefficients.scatter_rows(places, count),
            )
        }));
        uncertainty.extend(network.uncertainty.iter().map(|it| {
            let [shares, noise, signal] =
                [&it.shares, &it.noise, &it.signal].map(|own| padded(own));
            Uncertainty { shares, noise, signal, shape: it.shape.clone() }
        }));
    }
    let by_rank = (0..LISTED_RESIDUALS)
        .flat_map(|rank| sets.iter().filter_map(move |(_, it)| it.largest_residuals.get(rank)));
    Network {
        links: by_target(&sets, |it| &it.links),
        intervals: by_target(&sets, |it| &it.intervals),
        report: report(&sets, targets),
        largest_residuals: by_rank.take(LISTED_RESIDUALS).cloned().collect(),
        left_out: LeftOutRows {
            measured: predictions(&sets, count, |it| &it.measured),
            inspected: predictions(&sets, count, |it| &it.inspected),
            filled: Default::default(),
        },
        components,
        uncertainty,
        ..sets.swap_remove(0).1
    }
}

/// What each set has for each of its targets, in the order of all. It is empty if some set has none.
fn by_target<T: Clone>(sets: &[Set], own: impl Fn(&Network) -> &[T]) -> Vec<T> {
    let mut all =
        Vec::from_iter(sets.iter().flat_map(|(places, network)| places.iter().zip(own(network))));
    all.sort_by_key(|&(place, _)| place);
    let is_whole = sets.iter().all(|(_, network)| !own(network).is_empty());
    all.into_iter().filter(|_| is_whole).map(|(_, it)| it.clone()).collect()
}

/// The rows of all sets. A target is not a number in a row that its set did not leave out.
fn predictions(
    sets: &[Set],
    count: usize,
    which: impl Fn(&LeftOutRows) -> &Predictions,
) -> Predictions {
    let mut rows =
        Vec::from_iter(sets.iter().flat_map(|(_, it)| &which(&it.left_out).rows).copied());
    rows.sort_unstable();
    rows.dedup();
    let unknown = Matrix::from_fn(rows.len(), count, |_, _| f64::NAN);
    let mut all = Predictions {
        weights: vec![0.0; rows.len()],
        actual: unknown.clone(),
        predicted: unknown,
        rows,
    };
    for (places, network) in sets {
        let own = which(&network.left_out);
        for (i, row) in own.rows.iter().enumerate() {
            let at = all.rows.partition_point(|other| other < row);
            all.weights[at] = own.weights[i];
            for (j, &place) in places.iter().enumerate() {
                all.actual[(at, place)] = own.actual[(i, j)];
                all.predicted[(at, place)] = own.predicted[(i, j)];
            }
        }
    }
    all
}

fn report(sets: &[Set], targets: &[String]) -> Report {
    let reports = || sets.iter().map(|(_, network)| &network.report);
    let mean = |figure: &dyn Fn(&Report) -> Option<f64>| {
        reports()
            .map(|it| Some(figure(it)? * it.targets.len() as f64 / targets.len() as f64))
            .sum::<Option<f64>>()
    };
    let first = &sets[0].1.report;
    let of_set = |report: &Report| {
        let named = |it: &ComponentReport| match it.targets.is_empty() {
            true => ComponentReport { targets: report.targets.clone(), ..it.clone() },
            false => it.clone(),
        };
        Vec::from_iter(report.components.iter().map(named))
    };
    let cross_validated = first.cross_validated.clone().and_then(|own| {
        Some(HeldOutFit {
            rmse: Some(mean(&|it| it.cross_validated.as_ref()?.rmse)?),
            baseline: mean(&|it| it.cross_validated.as_ref()?.baseline),
            new_row: mean(&|it| it.cross_validated.as_ref()?.new_row),
            ..own
        })
    });
    let is_uniform = reports().all(|it| it.transform == first.transform);
    Report {
        targets: targets.into(),
        transform: if is_uniform { first.transform.clone() } else { "mixed".into() },
        bounds: by_target(sets, |it| &it.report.bounds),
        components: reports().flat_map(of_set).collect(),
        centers: reports().map(|it| it.centers).sum(),
        relevance: None,
        training: TrainingFit {
            rmse: mean(&|it| Some(it.training.rmse)).unwrap_or_default(),
            r2: mean(&|it| Some(it.training.r2)).unwrap_or_default(),
        },
        cross_validated,
        weighed_down: distinct(reports().flat_map(|it| &it.weighed_down)),
        warnings: distinct(reports().flat_map(|it| &it.warnings)),
        ..first.clone()
    }
}

fn distinct<'a, T: Clone + PartialEq + 'a>(all: impl Iterator<Item = &'a T>) -> Vec<T> {
    let mut kept = Vec::new();
    all.for_each(|it| kept.extend((!kept.contains(it)).then(|| it.clone())));
    kept
}
