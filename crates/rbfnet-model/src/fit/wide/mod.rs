//! The wide search: whole fits under several geometries, and a blend of the best.

mod blend;
mod offsets;

use std::sync::Arc;

use blend::{best_blend, blend};
use offsets::allows_offsets;
use rayon::prelude::*;
use rbfnet_core::{Column, Distance, Error, Matrix, Random, Result, Values, named_options, text};
use rbfnet_data::{Batches, Dataset, Drawn, FEW_ROWS, Transform, Warp};
use rbfnet_kernels::{Definiteness, Matern12};
use rbfnet_tune::{Centers, Choices, LearntWarp, Scale, Validation};

use super::{Fitted, Wanted, fit_with_loss};
use crate::network::left_out::Predictions;
use crate::{Builder, Network};

/// Candidates are compared on at most this many rows. Of more, only the chosen ones see all.
const COMPARED_ROWS: usize = 5000;
/// A candidate gets this share of the budget. The chosen ones that are fitted again get these, the best
/// first, which needs the whole to afford as many centers as a plain fit. A search leaves about half of
/// its budget unspent.
const CANDIDATE_SHARE: f64 = 1.0 / 14.0;
const CHOSEN_SHARES: [f64; 3] = [1.0, 0.15, 0.15];
/// Candidates run side by side only if there is memory for this many kernel matrices.
const MATRICES_AT_ONCE: usize = 20;

named_options! {
    /// How much a fit tries.
    Search, "search" {
        /// Kernels, widths, ridges and a scale for each feature. The result is a plain network.
        Plain = "plain",
        /// Also learnt warps, the Manhattan distance, a full metric and the log of the target, and a blend of
        /// up to three of those fits. It takes several times as long.
        Wide = "wide",
    }
}

struct Candidate {
    builder: Builder,
    network: Network,
    validation: Validation,
    residuals: Matrix,
    /// Every row left out in turn, where that was wanted.
    all_left_out: Option<Predictions>,
}

pub(super) fn fit(builder: &Builder, batches: &dyn Batches) -> Result<Network> {
    let survey = builder.survey(batches, 0)?;
    let has_classes = survey.has_classes();
    let (all_rows, counted) = (survey.rows(), survey.counted_rows());
    let Drawn { features, targets, mut weights } = survey.into_drawn()?;
    let is_all = weights.len() == counted && counted <= COMPARED_ROWS;
    let rows = Random::new(builder.choices.seed).subset(weights.len(), COMPARED_ROWS);
    let [features, targets] = [features, targets]
        .map(|columns| Vec::from_iter(columns.iter().map(|column| column.select(&rows))));
    weights = rows.iter().map(|&row| weights[row]).collect();
    let some = match has_classes {
        true => Dataset::classification(&features, &targets[0]),
        false => Dataset::regression(&features, &targets),
    };
    let some = some.weights(&weights);

    let mut base =
        builder.clone().estimate_error(true).budget(CANDIDATE_SHARE * builder.choices.seconds());
    // Growing the centers would cost more than giving each of these few rows one.
    if base.choices.centers.is_auto() && rows.len() > FEW_ROWS {
        base = base.centers(Centers::all());
    }
    let has_room =
        builder.algebra()?.reserve("", MATRICES_AT_ONCE, rows.len().max(FEW_ROWS)).is_ok();
    // The copy has no rows of weight zero, so it would number the others differently.
    let compared = match (is_all && counted < all_rows, has_room) {
        (true, _) => Rows::InTurn(batches),
        (false, false) => Rows::InTurn(&some),
        (false, true) => Rows::SideBySide(&some),
    };
    let is_positive = |target: &Column| matches!(target.values(), Values::Numbers(all) if all.iter().all(|&it| it > 0.0));
    let may_take_logs = base.shaping.transform.is_none() && targets.iter().all(is_positive);
    // Rare classes have too few of the rows that the error is measured on to tell their offsets.
    let wanted = if has_classes && is_all && allows_offsets(builder) {
        Wanted::AllResiduals
    } else {
        Wanted::Network
    };
    let mut candidates = match compare(&base, &compared, may_take_logs, wanted)? {
        Ok(candidates) => candidates,
        Err(only) => {
            return Ok(if is_all {
                only
            } else {
                fit_with_loss(builder, batches, wanted)?.network
            });
        }
    };
    let tried = candidates.len();
    if !is_all {
        let again = |((candidate, _), share): ((Candidate, f64), f64)| {
            let own = candidate.builder.centers(builder.choices.centers.clone());
            Candidate::fit(own.budget(share * builder.choices.seconds()), batches, wanted)
        };
        let chosen = best_blend(candidates).parts.into_iter().zip(CHOSEN_SHARES);
        let fitted = chosen.map(again).collect::<Result<Vec<_>>>()?;
        candidates = match fitted.into_iter().collect() {
            Ok(candidates) => candidates,
            Err(unmeasured) => return Ok(unmeasured),
        };
    }
    Ok(blend(candidates, tried))
}

/// A fit that has no residuals to be compared by, as with one or two rows.
type Unmeasured = Network;

/// The rows that candidates are compared on.
enum Rows<'a> {
    InTurn(&'a dyn Batches),
    /// One fit leaves cores idle, so rows in memory are fitted by several at once.
    SideBySide(&'a Dataset<'a>),
}

impl Rows<'_> {
    fn fit_each(
        &self,
        builders: Vec<Builder>,
        wanted: Wanted,
    ) -> Vec<Result<Result<Candidate, Unmeasured>>> {
        match *self {
            Self::InTurn(rows) => {
                builders.into_iter().map(|it| Candidate::fit(it, rows, wanted)).collect()
            }
            Self::SideBySide(rows) => {
                builders.into_par_iter().map(|it| Candidate::fit(it, rows, wanted)).collect()
            }
        }
    }
}

/// Fits `base`, and each variation of it that the user left open and the data allow.
fn compare(
    base: &Builder,
    rows: &Rows,
    may_take_logs: bool,
    wanted: Wanted,
) -> Result<Result<Vec<Candidate>, Unmeasured>> {
    let unless_unsuited = |outcome: Result<Result<Candidate, Unmeasured>>| match outcome {
        Err(error @ (Error::Cancelled | Error::Io { .. })) => Some(Err(error)),
        outcome => outcome.ok()?.ok().map(Ok),
    };
    let others =
        if may_take_logs { vec![base.clone().transform(Transform::Log)] } else { variations(base) };
    let mut outcomes = rows.fit_each([vec![base.clone()], others].concat(), wanted);
    let mut candidates = match outcomes.remove(0)? {
        Ok(first) => vec![first],
        Err(unmeasured) => return Ok(Err(unmeasured)),
    };
    // Components are added before the transform is undone, so they all have the same one.
    if may_take_logs {
        let logs = outcomes.pop().and_then(unless_unsuited).transpose()?;
        if let Some(logs) = logs.filter(|logs| logs.loss() < candidates[0].loss()) {
            candidates[0] = logs;
        }
        outcomes = rows.fit_each(variations(&candidates[0].builder), wanted);
    }
    for candidate in outcomes.into_iter().filter_map(unless_unsuited) {
        candidates.push(candidate?);
    }
    Ok(Ok(candidates))
}

/// The other geometries that the options of `base` leave open. There are at most two.
fn variations(base: &Builder) -> Vec<Builder> {
    let Choices { kernel, width, scale, centers, .. } = &base.choices;
    let is_covariance =
        kernel.as_ref().is_none_or(|it| it.definiteness() == Definiteness::Positive);
    let mut variations = Vec::new();
    if width.is_auto() && *scale == Scale::Auto && is_covariance && centers.points().is_none() {
        let learnt = |distance, warp, seconds| {
            let mut builder =
                base.clone().distance(base.distance.unwrap_or(distance)).budget(seconds);
            builder.choices.kernel.get_or_insert_with(|| Arc::new(Matern12));
            builder.choices.learnt_warp =
                Some(if base.shaping.warp.is_none() { warp } else { LearntWarp::None });
            builder
        };
        let seconds = base.choices.seconds();
        variations.push(learnt(Distance::Manhattan, LearntWarp::Thresholds, seconds));
        // A mixing leaves the search after it no scales to learn.
        variations.push(learnt(Distance::Euclidean, LearntWarp::Gradual, seconds / 2.0));
    } else {
        variations
            .extend(base.distance.is_none().then(|| base.clone().distance(Distance::Manhattan)));
        variations.extend(base.shaping.warp.is_none().then(|| base.clone().warp(Warp::Quantile)));
    }
    variations.retain(|builder| builder.check().is_ok());
    variations
}

impl Candidate {
    fn fit(
        builder: Builder,
        batches: &dyn Batches,
        wanted: Wanted,
    ) -> Result<Result<Self, Unmeasured>> {
        let Fitted { network, measured, left_out: all_left_out } =
            fit_with_loss(&builder, batches, wanted)?;
        Ok(match measured {
            Some((validation, residuals)) => {
                Ok(Self { builder, network, validation, residuals, all_left_out })
            }
            None => Err(network),
        })
    }

    fn loss(&self) -> f64 {
        self.validation.measure(self.residuals.clone()).map_or(f64::INFINITY, |it| it.loss)
    }

    fn in_words(&self) -> String {
        let report = &self.network.report;
        let mut words =
            vec![format!("{} {}", text::count(report.centers, "center"), report.kernel)];
        if self.builder.distance == Some(Distance::Manhattan) {
            words.push("the Manhattan distance".into());
        }
        words.extend(match (self.builder.choices.learnt_warp, self.builder.shaping.warp) {
            (Some(LearntWarp::Thresholds), _) => Some("features stretched at thresholds".into()),
            (Some(LearntWarp::Gradual), _) => Some("learnt warps".into()),
            (_, Some(Warp::Quantile)) => Some("warped features".into()),
            _ => None,
        });
        words.push(match &*report.scale {
            "learned-metric" => "a learnt full metric".into(),
            "learned" => "learnt scales".into(),
            other => format!("scale {other}"),
        });
        words.join(", ")
    }
}
