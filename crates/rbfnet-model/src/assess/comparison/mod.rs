//! Every solver on one design matrix.

pub(crate) mod trial;

use rbfnet_centers::{KMeans, Spacing};
use rbfnet_core::{Error, Matrix, Result, RowPasses, RowSource, vector};
use rbfnet_data::{Blocks, Dataset, Sample, Surveyed, Warning};
use rbfnet_design::{SUMMARY_COPIES, Tail};
use rbfnet_solvers::{Algebra, Layout, LeastSquares, Penalty, Solver};
use rbfnet_tune::{Ridge, Scale};

use crate::fit::{Equations, Folded, Plan, solve_least_squares};
use crate::{Builder, Registry};
use trial::{Runner, Trial};

/// Unless told otherwise, a comparison has a center for every four rows, and at most this many.
const DEFAULT_CENTERS: usize = 40;
/// A sweep widens the kernel from a quarter of the centers' spacing to sixteen times it.
const SWEEP: std::ops::RangeInclusive<i32> = -4..=8;

/// What [`Builder::compare`] is to do.
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct Comparison {
    sweep: bool,
    linear: bool,
    registry: Registry,
}

impl Comparison {
    /// Whether to repeat the comparison for 13 widths from narrow to flat, in place of the
    /// builder's.
    pub fn sweep(self, sweep: bool) -> Self {
        Self { sweep, ..self }
    }

    /// Whether the features themselves are the design matrix, with no kernel, scaling or tail.
    pub fn linear(self, linear: bool) -> Self {
        Self { linear, ..self }
    }

    /// Where the solvers and backends come from, if there are more than the built-in ones.
    pub fn registry(self, registry: Registry) -> Self {
        Self { registry, ..self }
    }
}

impl Builder {
    /// Solves one problem by every solver on every backend, or only by those that were set.
    ///
    /// Nothing is tuned unless asked for: the defaults here are no ridge, a Gaussian as wide as the
    /// spacing of the centers, and up to 40 centers by k-means. With [`refine`](Self::refine), each
    /// solver also has a refined trial. A solver that fails is a trial that says why.
    pub fn compare(&self, dataset: &Dataset, comparison: &Comparison) -> Result<Vec<Trial>> {
        if comparison.linear && comparison.sweep {
            return Err(Error::invalid("comparison", "a linear one has no width to sweep"));
        }
        let Surveyed { schema, sample, rows, mut warnings } = self.surveyed(dataset)?;
        let algebra = self.algebra()?;
        let blocks = Blocks { batches: dataset, schema: &schema, rows, memory: algebra.memory };
        let mut total_weight = 0.0;
        let substitutions = blocks.for_each(|block| {
            total_weight +=
                block.weights.as_ref().map_or(block.rows() as f64, |all| all.iter().sum());
            Ok(())
        })?;
        warnings.extend(substitutions.warnings(&schema.features));

        let runner = Runner::new(self, &comparison.registry, total_weight, &algebra);
        let mut trials = if comparison.linear {
            warnings.extend(self.ignored_when_linear());
            self.compare_linear(&blocks, sample.features.columns(), &runner)?
        } else {
            let builder = self.with_plain_defaults(sample.population, comparison.sweep)?;
            let plan = Plan::new(&builder, schema.clone(), &sample, warnings, &algebra)?;
            warnings = plan.warnings.clone();
            compare_kernels(&plan, &sample, &blocks, comparison.sweep, &runner)?
        };
        trials.iter_mut().for_each(|trial| trial.warnings.clone_from(&warnings));
        Ok(trials)
    }

    fn with_plain_defaults(&self, rows: usize, sweep: bool) -> Result<Self> {
        let mut builder = self.clone();
        let scale_free = self.choices.kernel.as_ref().is_some_and(|kernel| kernel.is_scale_free());
        if sweep && scale_free {
            return Err(Error::invalid("comparison", "this kernel has no width to sweep"));
        }
        builder.choices.ridge.get_or_insert(Ridge::Fixed(0.0));
        if self.choices.centers.is_auto() {
            builder.choices.centers = KMeans::new((rows / 4).clamp(1, DEFAULT_CENTERS)).into();
        }
        if sweep || (self.choices.width.is_auto() && !scale_free) {
            builder.choices.width = Spacing.into();
        }
        Ok(builder)
    }

    fn compare_linear(
        &self,
        blocks: &Blocks,
        columns: usize,
        runner: &Runner,
    ) -> Result<Vec<Trial>> {
        let Ridge::Fixed(ridge) = self.choices.ridge.unwrap_or(Ridge::Fixed(0.0)) else {
            return Err(Error::invalid("ridge", "a linear comparison takes a number"));
        };
        runner.algebra.reserve("a linear comparison", SUMMARY_COPIES, columns)?;
        let rows = LinearRows(blocks);
        let solve = |solver: &dyn Solver, refine, algebra: &Algebra| {
            let layout = Layout::linear(columns);
            let problem = LeastSquares::new(layout, ridge, Penalty::default(), algebra.clone());
            solve_least_squares(problem, Folded::default(), Some(&rows), solver, refine, algebra)
        };
        let mut lengths = vec![0.0_f64; columns];
        rows.for_each_matrix(|matrix| {
            for (j, length) in lengths.iter_mut().enumerate() {
                *length = length.hypot(vector::norm(&matrix.column(j)));
            }
            Ok(())
        })?;
        runner.run(solve, &lengths, None)
    }

    fn ignored_when_linear(&self) -> Option<Warning> {
        let choices = &self.choices;
        let options = [
            ("kernel", choices.kernel.is_some()),
            ("centers", !choices.centers.is_auto()),
            ("width", !choices.width.is_auto()),
            ("scale", choices.scale == Scale::Standard),
            ("tail", !matches!(choices.structure.tail, Tail::Auto | Tail::None)),
            ("penalty", choices.structure.penalty == rbfnet_design::Penalty::Kernel),
            ("normalized", choices.structure.normalized),
        ];
        let ignored =
            Vec::from_iter(options.iter().filter(|option| option.1).map(|option| option.0));
        let message = format!(
            "a linear comparison takes the features as they are, so it ignores the options given for: \
             {}; for a constant term, add a column of ones",
            ignored.join(", ")
        );
        (!ignored.is_empty()).then(|| Warning::new("ignored-option", message))
    }
}

fn compare_kernels(
    plan: &Plan,
    sample: &Sample,
    blocks: &Blocks,
    sweep: bool,
    runner: &Runner,
) -> Result<Vec<Trial>> {
    let mut trials = Vec::new();
    for step in if sweep { SWEEP } else { 0..=0 } {
        let widening = 2_f64.powf(f64::from(step) / 2.0);
        let epsilon = plan.basis.epsilon().iter().map(|epsilon| epsilon / widening);
        // With no offsets, the weights are those of the textbook's problem.
        let offsets = vec![0.0; plan.offsets.len()];
        let widened =
            Plan { basis: plan.basis.with_epsilon(epsilon.collect())?, offsets, ..plan.clone() };
        let equations = Equations::unread(&widened, sample, blocks, runner.algebra)?;
        let solve = |solver: &dyn Solver, refine, algebra: &Algebra| {
            equations.clone().solve(solver, refine, algebra).map(|solved| solved.solution)
        };
        let scales = vec![1.0; equations.unknowns().basis.columns()];
        trials.extend(runner.run(solve, &scales, widened.basis.shared_epsilon())?);
    }
    Ok(trials)
}

/// The rows `sqrt(u) [X, y]`, for sample weights `u`.
struct LinearRows<'a>(&'a Blocks<'a>);

impl LinearRows<'_> {
    fn for_each_matrix(&self, mut visit: impl FnMut(&Matrix) -> Result<()>) -> Result<()> {
        let substitutions = self.0.for_each(|block| {
            let mut rows =
                block.features.view().to_matrix().beside(&block.targets.view().to_matrix());
            rows.scale_rows(&Vec::from_iter(
                block.weights.iter().flatten().map(|weight| weight.sqrt()),
            ));
            visit(&rows)
        });
        substitutions.map(drop)
    }
}

impl RowPasses for LinearRows<'_> {
    fn for_each_part(&self, visit: &mut dyn FnMut(&dyn RowSource) -> Result<()>) -> Result<()> {
        self.for_each_matrix(|rows| visit(&rows.view()))
    }
}
