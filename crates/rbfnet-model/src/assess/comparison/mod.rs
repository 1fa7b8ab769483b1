//! Every solver on one design matrix, or on each of a sweep.
//!
//! Each step of a sweep is planned anew, with its value as an option, so a printed value gives the same problem
//! when it is passed back.

mod convergence;
mod linear;
mod measure;
mod options;
mod runner;
mod trial;
mod truth;

use std::time::Instant;

use options::Range;
pub use options::{Comparison, Sweep};
use rbfnet_core::{Error, Result};
use rbfnet_data::{Blocks, Dataset, Sample, Surveyed, Warning};
use rbfnet_design::{Basis, BasisKind, StableBasis};
use rbfnet_precision::{self as precision, Design, Problem};
use rbfnet_solvers::{Algebra, Solver};
use rbfnet_tune::{Arrival, Scale};
use runner::{Case, Runner};
pub use trial::Trial;

use crate::Builder;
use crate::fit::{Equations, Plan, Recipe, StableEquations, between};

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
    let builder = &comparison.with_bases(builder);
    comparison.check(builder)?;
    if comparison.sweep == Some(Sweep::Centers) && builder.choices.centers.is_all() {
        return convergence::study(builder, dataset, test, comparison);
    }
    let table = Table::new(builder, dataset, test)?;
    let base = comparison.with_defaults(builder, table.surveyed.sample.population);
    let steps = table.steps(base, comparison)?;
    table.compare(builder, &steps, steps.len(), comparison)
}

/// The rows that some problems share.
struct Table<'a> {
    dataset: &'a Dataset<'a>,
    test: Option<&'a Dataset<'a>>,
    surveyed: Surveyed,
    algebra: Algebra,
}

impl<'a> Table<'a> {
    fn new(builder: &Builder, dataset: &'a Dataset, test: Option<&'a Dataset>) -> Result<Self> {
        Ok(Self {
            dataset,
            test,
            surveyed: builder.surveyed(dataset)?,
            algebra: builder.algebra()?,
        })
    }

    fn blocks(&self) -> Blocks<'_> {
        let Surveyed { schema, rows, .. } = &self.surveyed;
        Blocks { batches: self.dataset, schema, rows: *rows, memory: self.algebra.memory }
    }

    fn recipe(&self, builder: &Builder) -> Result<Recipe> {
        let findings = builder.findings(&self.surveyed, Arrival::AtOnce, &self.algebra)?;
        Recipe::new(builder, &self.surveyed, findings, Arrival::AtOnce)
    }

    /// The epsilon that `builder` leads to, with the scale that it is in.
    fn width(&self, builder: &Builder) -> Result<(f64, Scale)> {
        let Trial { epsilon, scale, .. } = describe(&self.recipe(builder)?.plans[0], builder);
        Ok((epsilon.unwrap_or(1.0), scale.unwrap_or_default().parse()?))
    }

    /// A builder for each problem.
    fn steps(&self, mut base: Builder, comparison: &Comparison) -> Result<Vec<Builder>> {
        let Some(sweep) = comparison.sweep else { return Ok(vec![base]) };
        let range = match (comparison.range, sweep) {
            (Some(range), _) => range,
            (None, Sweep::Ridge) => Range::RIDGES,
            (None, Sweep::Centers) => Range::CENTERS,
            (None, Sweep::Epsilon) => {
                let (epsilon, scale) = self.width(&base)?;
                base.choices.scale = scale;
                Range::epsilons(epsilon)
            }
        };
        comparison.steps(&base, sweep, range)
    }

    /// The trials of these `steps`, which are among this many `problems`.
    fn compare(
        &self,
        builder: &Builder,
        steps: &[Builder],
        problems: usize,
        comparison: &Comparison,
    ) -> Result<Vec<Trial>> {
        let (blocks, sample) = (self.blocks(), &self.surveyed.sample);
        let mut warnings = self.surveyed.warnings.clone();
        let mut runner = Runner::new(builder, comparison, problems, &self.algebra);
        runner.total_weight = weigh(&blocks, &mut warnings)?;
        runner.test = self.test.map(|test| Blocks { batches: test, rows: test.rows(), ..blocks });
        if let Some(test) = &runner.test {
            check_test_rows(test, &mut warnings)?;
        }
        runner.probes = between(sample.features.view());
        if let ([low], [high], None) =
            (&sample.profile.min[..], &sample.profile.max[..], comparison.sweep)
        {
            runner.curve_range = Some([*low, *high]);
        }

        let mut trials = Vec::new();
        for (number, step) in steps.iter().enumerate() {
            self.algebra.monitor.report("comparing", number, steps.len())?;
            let mut own_warnings = Vec::new();
            if comparison.linear {
                builder.check_linear()?;
                trials.extend(step.compare_linear(sample, &blocks, &runner)?);
            } else {
                let recipe = self.recipe(step)?;
                own_warnings = [&recipe.warnings[..], &recipe.plans[0].warnings].concat();
                let common = describe(&recipe.plans[0], step);
                trials.extend(compare_kernels(&recipe, common, sample, &blocks, &runner)?);
            }
            // The ends of a sweep are meant to be extreme, so its middle speaks for the options.
            if number == steps.len() / 2 {
                own_warnings.retain(|warning| !warnings.contains(warning));
                warnings.append(&mut own_warnings);
            }
        }
        trials.iter_mut().for_each(|trial| trial.warnings.clone_from(&warnings));
        Ok(trials)
    }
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
        basis: Some(BasisKind::Kernel.to_string()),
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
    let scales = vec![1.0; basis.columns()];
    let case = Case {
        problem: problem(&plan, basis, blocks, runner)?,
        solve: &solve,
        scales: &scales,
        common,
    };
    let stable = |stretch: f64| {
        if plan.ridge > 0.0 {
            return Err(Error::invalid("basis", "stable needs a ridge of 0"));
        }
        StableEquations::new(&plan, equations.unknowns(), sample, &rows, stretch, runner.algebra)
    };

    let mut judges = runner.judges(&case)?;
    if judges.needs_stable_basis() {
        let found = stable(StableBasis::OTHER_STRETCH).and_then(|stable| {
            let solution = stable.solve(&*runner.most_careful(), false, runner.algebra)?.solution;
            runner.truth(&problem(&plan, &stable.stable.basis, blocks, runner)?, &solution)
        });
        match found {
            Err(Error::Cancelled) => return Err(Error::Cancelled),
            found => judges.truth = found.ok().or(judges.truth),
        }
    }

    let mut trials = Vec::new();
    for &kind in &runner.bases {
        if kind != BasisKind::Stable {
            trials.extend(runner.run(&case, &judges)?);
            continue;
        }
        let start = Instant::now();
        let stable = stable(StableBasis::STRETCH);
        let seconds = start.elapsed().as_secs_f64();
        let solve = |solver: &dyn Solver, refine, algebra: &Algebra| {
            Ok(stable.as_ref().map_err(Error::clone)?.solve(solver, refine, algebra)?.solution)
        };
        let basis = stable.as_ref().map_or(basis, |it| &it.stable.basis);
        let common = Trial { basis: Some(kind.to_string()), seconds, ..case.common.clone() };
        let case = Case {
            problem: problem(&plan, basis, blocks, runner)?,
            solve: &solve,
            scales: &[],
            common,
        };
        trials.extend(runner.run_in_stable_basis(&case, judges.truth.as_ref())?);
    }
    Ok(trials)
}

fn problem<'a>(
    plan: &'a Plan,
    basis: &'a Basis,
    blocks: &'a Blocks,
    runner: &'a Runner,
) -> Result<Problem<'a>> {
    Ok(Problem {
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
    })
}
