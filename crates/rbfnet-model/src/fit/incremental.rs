//! A fit that takes its rows a batch at a time.

use rbfnet_core::{Error, Result, Scaling};
use rbfnet_design::{DesignRows, Polynomials, SUMMARY_COPIES, independent_terms};
use rbfnet_solvers::{Algebra, Form};
use rbfnet_tune::{Ridge, ridge_by_gcv};

use super::problem::{equations, root_means};
use super::tally::{Packed, Tally};
use super::{Problem, Solved, Training, diagnose, error_bars, plan};
use crate::network::coverage::Coverage;
use crate::{Builder, Network};
use rbfnet_data::{ClassWeight, Dataset};

/// A fit that takes its rows a batch at a time, in memory that does not grow with them.
///
/// The first batch settles whatever the builder leaves open of the encoding, the scaling, the centers
/// and the widths, so it should be like the rest. At a fixed ridge, the [`network`](Self::network) is
/// then that of one fit to all rows. Otherwise the ridge is chosen on all rows so far, by generalized
/// cross-validation.
#[derive(Debug, Clone)]
pub struct Incremental {
    pub(super) builder: Builder,
    /// Its tail has all terms, since later rows may determine more of them.
    pub(super) outline: Network,
    reach_and_fade: [f64; 2],
    pub(super) form: Form,
    pub(super) tally: Option<Tally>,
}

impl Builder {
    /// Starts an [`Incremental`] fit with its first batch. That must hold every class, if only in rows
    /// of weight zero.
    pub fn fit_incrementally(&self, first: &Dataset) -> Result<Incremental> {
        if self.class_weight == ClassWeight::Balanced {
            let reason = "balanced needs all rows at once; give sample weights instead";
            return Err(Error::invalid("class weight", reason));
        }
        let mut incremental = Incremental::new(self, first, 0)?;
        incremental.add(first)?;
        Ok(incremental)
    }
}

impl Incremental {
    /// Adds rows. If they are refused, the fit is as it was.
    pub fn add(&mut self, batch: &Dataset) -> Result<()> {
        self.add_weighted(batch, None)
    }

    /// The rows of positive weight so far.
    pub fn rows(&self) -> usize {
        self.tally.as_ref().map_or(0, |tally| tally.rows)
    }

    /// Solves for the rows so far. More can be added afterwards.
    pub fn network(&self) -> Result<Network> {
        let (builder, algebra) = (&self.builder, self.builder.algebra()?);
        let tally = self.tally.as_ref().ok_or(Error::Empty { what: "rows" })?;
        let (mut network, columns) = self.with_determined_terms(tally);
        let summary = |form| tally.summary.select(&columns, form, &algebra);
        let (structure, outputs) = (builder.choices.structure, network.coefficients.rows());
        if let (None | Some(Ridge::Auto), Some(summary)) =
            (builder.choices.ridge, summary(Form::Triangular))
        {
            let factors = if network.classes.is_some() {
                vec![1.0; outputs]
            } else {
                Scaling::standard(&tally.targets).factor
            };
            let penalty = structure.penalty(&network.basis)?;
            network.report.ridge =
                ridge_by_gcv(&network.basis, &penalty, &summary, tally.rows, factors, &algebra)?;
        }

        let is_tuned = network.report.requested.ridge.parse() == Ok(Ridge::Auto);
        let problem =
            equations(&network.basis, structure, network.report.ridge, outputs, &algebra)?
                .tuned(is_tuned);
        // From a triangle, the normal equations save nothing, so only a solver that needs them gets them.
        let solver = builder.chosen_solver();
        let solution = problem.solve_with(&*solver, |form| {
            Ok((form == self.form || form == solver.form()).then(|| summary(form)).flatten())
        })?;
        let (weights, diagnostics) = (solution.weights.clone(), solution.diagnostics.clone());
        let lengths = solution
            .summary
            .residual_lengths(&weights, &algebra)
            .into_iter()
            .map(|(length, _)| length);
        let rmse = root_means(lengths.collect(), tally.targets.total_weight)?;
        let solved = Solved {
            weights,
            diagnostics,
            refined: false,
            rmse,
            least_squares: Some((problem, solution)),
        };

        network.take_weights(&solved, &tally.targets);
        network.report.rows = tally.rows;
        network.report.warnings.extend(diagnose::solution(builder, &network, &solved, None));
        network.coverage = Coverage::new(tally.pool.view(), &tally.features, &algebra.monitor)?;
        if builder.uncertainty {
            let bars = error_bars::linear(
                &network.basis,
                &solved,
                &tally.targets,
                self.reach_and_fade,
                &algebra,
            )?;
            network.uncertainty = Some(bars);
        }
        Ok(network)
    }

    /// The outline with those terms of its tail that the rows determine, and their summary's columns.
    fn with_determined_terms(&self, tally: &Tally) -> (Network, Vec<usize>) {
        let mut network = self.outline.clone();
        let dropped = independent_terms(&mut self.all_terms(), &tally.terms);
        let (centers, terms) = (network.centers().rows(), &self.outline.basis.tail.terms);
        let is_kept = |&column: &usize| {
            column
                .checked_sub(centers)
                .and_then(|term| terms.get(term))
                .is_none_or(|term| !dropped.contains(term))
        };
        let columns = Vec::from_iter((0..tally.summary.matrix.rows()).filter(is_kept));
        network.basis.tail.terms.retain(|term| !dropped.contains(term));
        let kept = &columns[..network.basis.columns()];
        network.coefficients = network.coefficients.view().t().select_rows(kept).transposed();
        network.report.warnings.extend(diagnose::dropped_terms(dropped, &network.features));
        (network, columns)
    }

    /// The tail with its constant, which a normalized network spans without it.
    fn all_terms(&self) -> Polynomials {
        let basis = &self.outline.basis;
        let degree = self.builder.choices.structure.degree(&*basis.kernel);
        degree.map_or_else(
            || basis.tail.clone(),
            |degree| Polynomials::complete(basis.tail.scaling.clone(), degree),
        )
    }

    /// Adds rows, with each weight times its class's factor.
    pub(super) fn add_weighted(
        &mut self,
        batch: &Dataset,
        class_factors: Option<&[f64]>,
    ) -> Result<()> {
        let (outline, algebra) = (&self.outline, self.builder.algebra()?);
        let algebra = Algebra { monitor: algebra.monitor.silent(), ..algebra };
        let rows = match batch.checked_rows() {
            Err(Error::Empty { what }) if what != "features" => return Ok(()),
            rows => rows?,
        };
        let kept = Vec::from_iter((0..rows).filter(|&row| batch.weight(row) > 0.0));
        let (targets, classes) = outline.encode_targets(batch)?;
        let factor = |row: usize| class_factors.map_or(1.0, |factors| factors[classes[row]]);
        let weights = Vec::from_iter(kept.iter().map(|&row| batch.weight(row) * factor(row)));
        let [features, targets] =
            [outline.encode(batch.features)?, targets].map(|all| all.keep(&kept));
        let design = DesignRows {
            basis: &outline.basis,
            features: features.view(),
            targets: targets.view(),
            offsets: &outline.offsets(),
            weights: Some(&weights),
        };
        self.tally = Some(Tally::extend(
            self.tally.clone(),
            &design,
            &self.all_terms(),
            self.form,
            &algebra,
        )?);
        Ok(())
    }
}

/// For the command and the Python package, which settle the basis on a sample.
#[doc(hidden)]
impl Incremental {
    /// A fit with no rows yet, shaped by a `sample` of about `population` rows.
    pub fn new(builder: &Builder, sample: &Dataset, population: usize) -> Result<Self> {
        builder.check()?;
        if builder.refine {
            return Err(Error::invalid("request", "refinement needs all rows at once"));
        }
        let (algebra, structure) = (builder.algebra()?, builder.choices.structure);
        let mut training = Training::new(builder, sample, &algebra)?;
        // There are always more rows to come, so none of the searches may count on a square system.
        training.population = population.max(training.population + 1);
        let mut plan = plan(builder, &training, &algebra)?;
        plan.sites = None;
        plan.warnings.retain(|warning| warning.code() != diagnose::DROPPED_TERMS);
        if let Some(degree) = structure.degree(&*plan.basis.kernel) {
            plan.basis.tail = Polynomials::complete(plan.basis.tail.scaling.clone(), degree);
            plan.basis.tail.terms.drain(..usize::from(structure.normalized));
        }
        algebra.reserve(
            "a least-squares fit",
            SUMMARY_COPIES,
            plan.basis.columns() + training.targets().columns(),
        )?;
        let outline =
            Network::outline(builder, &Problem::new(&plan, &training, structure, true)?, &algebra)?;
        let is_fixed = matches!(builder.choices.ridge, Some(Ridge::Fixed(_)));
        Ok(Self {
            builder: builder.clone(),
            outline,
            reach_and_fade: if builder.uncertainty {
                error_bars::reach_and_fade(&plan.basis, &training)
            } else {
                [1.0; 2]
            },
            form: if is_fixed { builder.chosen_solver().form() } else { Form::Triangular },
            tally: None,
        })
    }

    /// The network's columns and basis, with no weights.
    pub fn into_outline(self) -> Network {
        self.outline
    }

    /// Adds the rows of a fit that has the same origin.
    pub fn merge(&mut self, other: &Self) -> Result<()> {
        if self.outline.to_json() != other.outline.to_json() {
            return Err(Error::invalid("merge", "the two fits have different bases"));
        }
        self.tally = match (self.tally.take(), &other.tally) {
            (Some(ours), Some(theirs)) => Some(ours.merge(theirs, &self.builder.algebra()?)?),
            (ours, theirs) => ours.or_else(|| theirs.clone()),
        };
        Ok(())
    }

    /// For another process of this version. It is not a stored format.
    pub fn to_bytes(&self) -> Vec<u8> {
        let tally = self.tally.clone().map(Packed::from);
        let wire: Wire = (
            VERSION.into(),
            self.outline.to_json(),
            self.reach_and_fade,
            self.form == Form::Gram,
            tally,
        );
        postcard::to_allocvec(&wire).expect("all lengths are known")
    }

    pub fn from_bytes(builder: &Builder, bytes: &[u8]) -> Result<Self> {
        let foreign = || Error::invalid("summary", "it is from another version of rbfnet");
        let wire = postcard::from_bytes::<Wire>(bytes).ok().filter(|wire| wire.0 == VERSION);
        let (_, outline, reach_and_fade, is_gram, tally) = wire.ok_or_else(foreign)?;
        Ok(Self {
            builder: builder.clone(),
            outline: Network::from_json(&outline)?,
            reach_and_fade,
            form: if is_gram { Form::Gram } else { Form::Triangular },
            tally: tally.map(Tally::try_from).transpose()?,
        })
    }
}

const VERSION: &str = env!("CARGO_PKG_VERSION");
type Wire = (String, String, [f64; 2], bool, Option<Packed>);
