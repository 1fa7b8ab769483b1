//! What a fit was asked for, what it used, and how it went.

use std::collections::BTreeMap;
use std::fmt::{self, Display};

use rbfnet_core::text::{self, short, some_of};
use rbfnet_data::Warning;
use rbfnet_tune::{Estimate, Grouping, Link};
use serde::{Deserialize, Serialize};

use super::component_report::TREND_ALONE;
use crate::ComponentReport;
use crate::assess::evaluation::against_baseline;

/// The error on a new row is told beside that on a new group where they differ by this share.
const NOTABLE: f64 = 0.1;

/// The account of a fit. It prints as a few lines for people, and is stored with the model.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Report {
    /// `regression` or `classification`.
    pub task: String,
    /// The rows used: those with a positive weight.
    pub rows: usize,
    /// The input columns, before any encoding.
    pub features: Vec<String>,
    /// The target columns.
    pub targets: Vec<String>,
    /// `none`, or `log` if the components add up to the targets' logarithms, or `mixed` if only some do.
    #[serde(default)]
    pub transform: String,
    /// For each output, the least and the greatest value that it can have, where there is one.
    #[serde(default)]
    pub bounds: Vec<[Option<f64>; 2]>,
    /// What was chosen for each component, the largest share first. The kernel, the scale and the other
    /// fields here that describe one network are the first's. Files of earlier releases have none.
    #[serde(default)]
    pub components: Vec<ComponentReport>,
    /// The kernel, with any parameters.
    pub kernel: String,
    /// The number of centers, over all components.
    pub centers: usize,
    /// The least and the greatest epsilon of a center, in the units that `scale` leaves.
    pub epsilon_range: [f64; 2],
    /// `none`, `standard`, `range`, `learned` or `learned-metric`; or `trend-alone` if the tail is the whole model.
    pub scale: String,
    /// With learnt scales, the inverse of each feature's length scale, in its standard deviations and as a
    /// share of the largest. A large one says that the target changes quickly with the feature, not that it
    /// changes much; for that, see [`Network::explain`](crate::Network::explain).
    pub relevance: Option<Vec<f64>>,
    /// The tail's degree, by name.
    pub tail: String,
    /// The factor on the penalty.
    pub ridge: f64,
    /// `kernel` or `weights`.
    pub penalty: String,
    /// Whether the activations sum to one.
    pub normalized: bool,
    /// `kernel`, or `stable` if the Gaussians were solved for and are stored as a series.
    #[serde(default)]
    pub basis: String,
    /// The options as they were given.
    pub requested: Requested,
    /// How the weights were solved for.
    pub solver: SolverReport,
    /// The error on the training rows; for classes, that of the scores.
    pub training: TrainingFit,
    /// The error on rows that were left out, if the fit measured it: whenever it chose something by
    /// that error, and with [`Builder::estimate_error`](crate::Builder::estimate_error).
    pub cross_validated: Option<HeldOutFit>,
    /// The rows whose targets were weighed down, counted from 0 and the most first. At most 1,000 are listed.
    #[serde(default)]
    pub weighed_down: Vec<usize>,
    /// What may be wrong.
    pub warnings: Vec<Warning>,
    /// Remarks on how to read the report.
    #[serde(default)]
    pub notes: Vec<String>,
}

/// The options of a fit as they were given, in the words of the command line.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each is the option of that name")]
pub struct Requested {
    pub kernel: String,
    pub centers: String,
    pub width: String,
    pub scale: String,
    pub tail: String,
    pub ridge: String,
    pub penalty: String,
    pub class_weight: String,
    pub seed: u64,
    /// Those given of `warp`, `periodic`, `geographic`, `anisotropy`, `distance`, `transform`, `loss`, `bounds` and `search`.
    #[serde(default)]
    pub shaping: BTreeMap<String, String>,
    /// Centers that were given as points, in the data's units.
    #[serde(default)]
    pub points: Option<Vec<Vec<f64>>>,
}

/// How the weights were solved for.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SolverReport {
    /// The solver asked for.
    pub requested: String,
    /// The solver that gave the weights.
    pub used: String,
    /// The backend it ran on.
    pub backend: String,
    /// How many of the `columns` are independent to working precision.
    pub rank: usize,
    /// The unknowns: centers and tail terms, or the sites of a square system.
    pub columns: usize,
    /// An estimate of the condition of the scaled, penalized matrix; `f64::MAX` if it is singular.
    pub condition: f64,
    /// Whether the weights were refined to full precision.
    pub refined: bool,
    /// The solvers that were passed over, each with the cause.
    pub passed_over: Vec<String>,
    /// The steps of an iterative solver.
    pub iterations: Option<usize>,
    /// The largest residual that it left, as a share of the target's range.
    pub residual: Option<f64>,
}

/// Weighted training errors, as means over the outputs. For a blend of classes, or one that was fitted
/// incrementally, the RMSE is the mean of the components', which is at least the blend's own.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct TrainingFit {
    /// The root mean squared error.
    pub rmse: f64,
    /// The share of the variance explained.
    pub r2: f64,
}

/// The error on training rows while they were left out of the fit.
///
/// Each row is predicted by a fit to all others, with scales, centers and widths that were chosen
/// without it. Where the rows come in groups, it is predicted without its whole group.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct HeldOutFit {
    /// `nested` where the search was repeated without each of several folds, `holdout` where these
    /// rows were kept from it, and `leave-one-out` where it chose nothing but the ridge.
    pub method: String,
    /// The rows that it was measured on.
    pub rows: usize,
    /// For regression, as a mean over the targets.
    pub rmse: Option<f64>,
    /// For classes.
    pub accuracy: Option<f64>,
    /// The same on these rows for their mean, or for their most common class. Files of the first release
    /// lack it.
    pub baseline: Option<f64>,
    /// The groups that were left out whole, if there are any, as in `48 values of hole`.
    #[serde(default)]
    pub groups: Option<String>,
    /// With groups, the RMSE or the accuracy on a new row of a known group.
    #[serde(default)]
    pub new_row: Option<f64>,
}

/// Those of a `link`, with `None` for an open end.
pub(crate) fn finite_bounds(link: &Link) -> [Option<f64>; 2] {
    link.bounds.map(|end| end.is_finite().then_some(end))
}

impl HeldOutFit {
    pub(crate) fn new(
        Estimate { method, rows, value, baseline }: Estimate,
        classes: bool,
        groups: Option<&(Grouping, usize)>,
    ) -> Self {
        let spell = |(grouping, count): &(Grouping, usize)| match grouping {
            Grouping::Named => format!("{count} groups"),
            Grouping::Labels(feature) => format!("{count} values of {feature}"),
            Grouping::Periods(feature) => format!("{count} periods of {feature}"),
            Grouping::Clusters => format!("{count} clusters or tracks"),
        };
        Self {
            groups: groups.map(spell),
            new_row: None,
            method: method.into(),
            rows,
            rmse: (!classes).then_some(value),
            accuracy: classes.then_some(value),
            baseline: baseline.is_finite().then_some(baseline),
        }
    }
}

impl Display for HeldOutFit {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let value = self.rmse.or(self.accuracy).unwrap_or(f64::NAN);
        let error = against_baseline(value, self.baseline, self.rmse.is_none());
        let rows = text::count(self.rows, "left-out row");
        let Some(groups) = &self.groups else {
            return write!(
                f,
                "{error}  (cross-validated on {rows}, {})",
                text::printable(&self.method)
            );
        };
        write!(f, "{error}")?;
        let loss = |value: f64| if self.rmse.is_some() { value } else { 1.0 - value };
        if let Some(near) =
            self.new_row.filter(|&it| (loss(it) / loss(value) - 1.0).abs() > NOTABLE)
        {
            let near =
                if self.rmse.is_some() { short(near) } else { format!("{:.1}%", 100.0 * near) };
            write!(f, "; {near} on a new row of a known group")?;
        }
        write!(
            f,
            "  (cross-validated on {rows}, with each of {} kept together)",
            text::printable(groups)
        )
    }
}

impl Report {
    /// As scripts get it, with the warnings as text and their codes beside them.
    #[doc(hidden)]
    pub fn to_json(&self) -> serde_json::Value {
        let mut json = serde_json::json!(self);
        json["holdout"] = serde_json::Value::Null;
        json["warnings"] = self.warnings.iter().map(ToString::to_string).collect();
        json["warning_codes"] = self.warnings.iter().map(Warning::code).collect();
        json
    }

    /// The line that leads the report, as a label and a text.
    #[doc(hidden)]
    pub fn expected_error(&self) -> (&'static str, String) {
        let is_balanced = self.requested.class_weight == "balanced";
        let error =
            self.cross_validated.as_ref().map_or("not measured".into(), ToString::to_string);
        let is_grouped = self.cross_validated.as_ref().is_some_and(|it| it.groups.is_some());
        (
            if is_grouped { "new groups" } else { "new rows" },
            if is_balanced { format!("with the classes balanced, {error}") } else { error },
        )
    }

    /// The lines on the one component of a network that is no blend.
    fn network_lines(&self) -> Vec<(&'static str, String)> {
        let given = &self.requested;
        let beside = |used: String, given: &str| {
            if used == given { used } else { format!("{used}  ({given})") }
        };
        let [least, greatest] = self.epsilon_range.map(short);
        let epsilon = if least == greatest { least } else { format!("{least} to {greatest}") };
        let only = self.components.first();
        let lengths = only.map_or(&[][..], |it| &it.lengths);
        let width = match &*self.scale {
            "none" => format!("epsilon {epsilon} in the data's units"),
            "standard" if given.width != "auto" || lengths.is_empty() => {
                format!("epsilon {epsilon} in standardized units")
            }
            _ if lengths.is_empty() => format!("epsilon {epsilon} in scaled units"),
            _ => format!("lengths {}, in their own units", some_of(lengths)),
        };
        let normalized = if self.normalized { ", normalized" } else { "" };
        let penalty =
            if self.ridge > 0.0 { format!(", {} penalty", self.penalty) } else { String::new() };

        let mut lines = Vec::new();
        if let Some(relevance) = &self.relevance {
            let mut ranked: Vec<_> = self.features.iter().zip(relevance).collect();
            ranked.sort_by(|a, b| b.1.total_cmp(a.1));
            lines.push((
                "inverse lengths",
                some_of(ranked.iter().map(|(name, share)| format!("{name} {share:.2}"))),
            ));
        }
        let shape = only.map(ComponentReport::shape).filter(|shape| !shape.is_empty());
        lines.extend(shape.map(|shape| ("shape", shape.join("; "))));
        if only.is_some_and(ComponentReport::is_trend_alone) {
            lines.push(("model", TREND_ALONE.into()));
            return lines;
        }
        lines.extend([
            ("kernel", beside(self.kernel.clone(), &given.kernel) + normalized),
            ("centers", beside(self.centers.to_string(), &given.centers)),
            ("width", beside(width, &given.width)),
            ("tail", beside(self.tail.clone(), &given.tail)),
            ("ridge", beside(short(self.ridge), &given.ridge) + &penalty),
        ]);
        lines
    }

    /// The lines on the data and the choices, each as a label and a text.
    #[doc(hidden)]
    pub fn lines(&self) -> Vec<(&'static str, String)> {
        let given = &self.requested;
        let how = if self.transform == "log" { ", fitted as its logarithm" } else { "" };
        let rows = text::count(self.rows, "row");
        let mut lines = vec![
            ("target", format!("{}{how}  ({}, {rows})", some_of(&self.targets), self.task)),
            ("features", some_of(&self.features)),
        ];
        let bounded =
            |(target, ends): (&String, &[Option<f64>; 2])| match ends.map(|it| it.map(short)) {
                [Some(low), Some(high)] => Some(format!("{target} from {low} to {high}")),
                [Some(low), None] => Some(format!("{target} at least {low}")),
                [None, high] => Some(format!("{target} at most {}", high?)),
            };
        let bounds = Vec::from_iter(self.targets.iter().zip(&self.bounds).filter_map(bounded));
        lines.extend((!bounds.is_empty()).then(|| ("bounds", some_of(&bounds))));
        if self.components.len() > 1 {
            let labels = ["components"].into_iter().chain(std::iter::repeat(""));
            let listed = self.components.iter().take(text::SHOWN).map(ToString::to_string);
            let more = self.components.len().saturating_sub(text::SHOWN);
            lines.extend(labels.zip(listed.chain((more > 0).then(|| format!("and {more} more")))));
        } else {
            lines.extend(self.network_lines());
            lines.extend(
                self.components.iter().filter_map(|it| Some(("gradients", it.gradients()?))),
            );
        }
        let variogram = self.components.first().and_then(|it| it.variogram.as_ref());
        let whose = if self.components.len() > 1 { "  (of the first component)" } else { "" };
        lines.extend(variogram.map(|it| ("variogram", format!("{it}{whose}"))));
        lines.extend((self.basis == "stable").then(|| ("basis", self.basis.clone())));
        lines.push(("solver", self.solver.to_string()));
        lines.extend(self.solver.passed_over.iter().map(|reason| ("", format!("not {reason}"))));
        let options =
            Vec::from_iter(given.shaping.iter().map(|(name, value)| format!("{name} {value}")));
        lines.extend((!options.is_empty()).then(|| ("options", options.join(", "))));
        let label = |place: usize| if place == 0 { "note" } else { "" };
        lines.extend(
            self.notes.iter().enumerate().map(|(place, note)| (label(place), note.clone())),
        );
        lines.into_iter().map(|(label, line)| (label, text::printable(&line))).collect()
    }
}

impl Display for SolverReport {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} on {}", self.used, self.backend)?;
        if self.requested != self.used {
            write!(f, "  ({})", self.requested)?;
        }
        if let (Some(steps), Some(residual)) = (self.iterations, self.residual) {
            return write!(f, ", {}, residual {residual:.0e}", text::count(steps, "step"));
        }
        write!(
            f,
            ", rank {} of {}, condition {}",
            self.rank,
            self.columns,
            text::condition(self.condition)
        )?;
        f.write_str(if self.refined { ", refined" } else { "" })
    }
}

impl Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let warnings = self.warnings.iter().map(|warning| ("warning", warning.to_string()));
        let mut lines = [self.expected_error()].into_iter().chain(warnings).chain(self.lines());
        lines.try_for_each(|(label, line)| writeln!(f, "{label:<17}{line}"))?;
        let [rmse, r2] = [self.training.rmse, self.training.r2].map(short);
        let of = if self.task == "classification" { " of the scores" } else { "" };
        write!(f, "{:<17}RMSE {rmse}, R² {r2}{of}", "training rows")
    }
}
