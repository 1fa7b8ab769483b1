//! Every solver on one design matrix, or on each of a sweep.

mod linear;
mod measure;
mod options;
mod runner;
mod trial;

use options::Range;
pub use options::{Comparison, Sweep};
use rbfnet_core::{Error, Result};
use rbfnet_data::{Blocks, Dataset, Sample, Surveyed, Warning};
use rbfnet_precision::{self as precision, Design, Problem};
use rbfnet_solvers::{Algebra, Solver};
use rbfnet_tune::{Arrival, Scale};
use runner::{Case, Runner};
pub use trial::Trial;

use crate::Builder;
use crate::fit::{Equations, Plan, Recipe};

impl Builder {
    /// Solves one problem by every solver on every backend, or only by those that were set.
    ///
    /// Nothing is tuned unless asked for: the defaults here are no ridge, a Gaussian as wide as the
    /// spacing of the centers, and up to 40 centers by k-means. With [`refine`](Self::refine), each
    /// solver also has a refined trial. A solver that fails is a trial that says why. The
    /// [`budget`](Self::budget) bounds the work in double-double.
    pub fn compare(&self, dataset: &Dataset, comparison: &Comparison) -> Result<Vec<Trial>> {
        compare(self, dataset, None, comparison)
    }

    /// As [`compare`](Self::compare), and also measures each trial's errors on the `test` rows.
    pub fn compare_with_test(
        &self,
        dataset: &Dataset,
        test: &Dataset,
        comparison: &Comparison,
    ) -> Result<Vec<Trial>> {
        compare(self, dataset, Some(test), comparison)
    }
}

fn compare(
    builder: &Builder,
    dataset: &Dataset,
    test: Option<&Dataset>,
    comparison: &Comparison,
) -> Result<Vec<Trial>> {
    comparison.check(builder)?;
    let mut surveyed = builder.surveyed(dataset)?;
    let mut warnings = std::mem::take(&mut surveyed.warnings);
    let Surveyed { schema, sample, rows, .. } = &surveyed;
    let algebra = builder.algebra()?;
    let blocks = Blocks { batches: dataset, schema, rows: *rows, memory: algebra.memory };
    let total_weight = weigh(&blocks, &mut warnings)?;
    let test = test.map(|test| Blocks { batches: test, rows: test.rows(), ..blocks });
    if let Some(test) = &test {
        check_test_rows(test, &mut warnings)?;
    }

    let recipe = |builder: &Builder| {
        let findings = builder.findings(&surveyed, Arrival::AtOnce, &algebra)?;
        Recipe::new(builder, &surveyed, findings, Arrival::AtOnce)
    };
    let steps = steps(comparison.with_defaults(builder, sample.population), comparison, recipe)?;
    let mut runner = Runner::new(builder, comparison, steps.len(), &algebra);
    runner.total_weight = total_weight;
    runner.test = test;
    if let ([low], [high], None) =
        (&sample.profile.min[..], &sample.profile.max[..], comparison.sweep)
    {
        runner.curve_range = Some([*low, *high]);
    }

    let mut trials = Vec::new();
    for (number, step) in steps.iter().enumerate() {
        algebra.monitor.report("comparing", number, steps.len())?;
        let mut own_warnings = Vec::new();
        if comparison.linear {
            builder.check_linear()?;
            trials.extend(step.compare_linear(sample, &blocks, &runner)?);
        } else {
            let recipe = recipe(step)?;
            own_warnings = [&recipe.warnings[..], &recipe.plans[0].warnings].concat();
            let common = describe(&recipe.plans[0], step);
            trials.extend(compare_kernels(&recipe, common, sample, &blocks, &runner)?);
        }
        // The ends of a sweep are meant to be extreme, so its middle speaks for the options.
        if number == steps.len() / 2 {
            warnings.append(&mut own_warnings);
        }
    }
    trials.iter_mut().for_each(|trial| trial.warnings.clone_from(&warnings));
    Ok(trials)
}

/// The total weight of the rows. Encoding them may add to the `warnings`.
fn weigh(blocks: &Blocks, warnings: &mut Vec<Warning>) -> Result<f64> {
    let mut total = 0.0;
    let substitutions = blocks.for_each(|block| {
        total += block.weights.as_ref().map_or(block.rows() as f64, |all| all.iter().sum());
        Ok(())
    })?;
    warnings.extend(substitutions.warnings(&blocks.schema.features));
    Ok(total)
}

fn check_test_rows(test: &Blocks, warnings: &mut Vec<Warning>) -> Result<()> {
    match weigh(test, warnings) {
        Ok(0.0) => Err(Error::Empty { what: "test rows" }),
        Ok(_) => Ok(()),
        Err(error) => Err(Error::invalid("test rows", error.to_string())),
    }
}

/// A builder for each problem.
fn steps(
    mut base: Builder,
    comparison: &Comparison,
    recipe: impl Fn(&Builder) -> Result<Recipe>,
) -> Result<Vec<Builder>> {
    let Some(sweep) = comparison.sweep else { return Ok(vec![base]) };
    let range = match (comparison.range, sweep) {
        (Some(range), _) => range,
        (None, Sweep::Ridge) => Range::RIDGES,
        (None, Sweep::Centers) => Range::CENTERS,
        (None, Sweep::Epsilon) => {
            let Trial { epsilon, scale, .. } = describe(&recipe(&base)?.plans[0], &base);
            base.choices.scale = scale.unwrap_or_default().parse()?;
            Range::epsilons(epsilon.unwrap_or(1.0))
        }
    };
    comparison.steps(&base, sweep, range)
}

/// What the trials of a plan have in common.
fn describe(plan: &Plan, builder: &Builder) -> Trial {
    let basis = &plan.basis;
    let (factor, scale) = match basis.scaling().factor[..] {
        // The scale of a lone feature is only a change of unit, and the data's own is the plainest.
        [factor] if builder.choices.scale == Scale::Auto => (factor, "none"),
        _ => (1.0, &*plan.scale),
    };
    Trial {
        epsilon: basis.shared_epsilon().map(|epsilon| epsilon * factor),
        scale: Some(scale.into()),
        ridge: plan.ridge,
        centers: Some(basis.centers().rows()),
        ..Trial::default()
    }
}

fn compare_kernels(
    recipe: &Recipe,
    common: Trial,
    sample: &Sample,
    blocks: &Blocks,
    runner: &Runner,
) -> Result<Vec<Trial>> {
    // With no offsets, the weights are those of the textbook's problem.
    let plan = Plan { offsets: vec![0.0; sample.targets.columns()], ..recipe.plans[0].clone() };
    let rows = recipe.rows(blocks.batches, blocks.rows, runner.algebra);
    let equations = Equations::unread(&plan, sample, &rows, runner.algebra)?;
    let solve = |solver: &dyn Solver, refine, algebra: &Algebra| {
        equations.clone().solve(solver, refine, algebra).map(|solved| solved.solution)
    };
    let basis = &equations.unknowns().basis;
    let problem = Problem {
        design: Design::Basis(basis),
        equations: match plan.square_sites()? {
            Some(sites) => precision::Equations::Square {
                sites,
                nuggets: plan.nuggets(sites),
                is_definite: plan.structure.has_minimum_tail(&*basis.kernel),
            },
            None => precision::Equations::LeastSquares {
                ridge: plan.ridge,
                is_kernel_penalty: plan.structure.uses_kernel_penalty(basis, false)?,
                side_condition: plan.structure.side_condition(basis),
            },
        },
        blocks,
        targets: plan.offsets.len(),
        monitor: &runner.algebra.monitor,
    };
    let scales = vec![1.0; basis.columns()];
    runner.run(&Case { problem, solve: &solve, scales: &scales, common })
}
