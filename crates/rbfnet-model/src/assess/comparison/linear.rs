//! A comparison whose design matrix is the features themselves.

use rbfnet_core::{Error, Matrix, Result, RowPasses, RowSource, vector};
use rbfnet_data::{Blocks, Sample};
use rbfnet_design::{BasisKind, SUMMARY_COPIES, Tail};
use rbfnet_precision::{Design, Equations, Problem};
use rbfnet_solvers::{Algebra, Layout, LeastSquares, Penalty, Solver};
use rbfnet_tune::{Ridge, Scale};

use super::Trial;
use super::runner::{Case, Runner};
use crate::Builder;
use crate::fit::{Folded, solve_least_squares};

impl Builder {
    pub(super) fn compare_linear(
        &self,
        sample: &Sample,
        blocks: &Blocks,
        runner: &Runner,
    ) -> Result<Vec<Trial>> {
        let columns = sample.features.columns();
        let Some(Ridge::Fixed(ridge)) = self.choices.ridge else {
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
        let problem = Problem {
            design: Design::Linear(columns),
            equations: Equations::LeastSquares {
                ridge,
                is_kernel_penalty: false,
                side_condition: None,
            },
            blocks,
            targets: sample.targets.columns(),
            monitor: &runner.algebra.monitor,
        };
        let common = Trial { ridge, ..Trial::default() };
        let case = Case { problem, solve: &solve, scales: &lengths, common };
        runner.run(&case, &runner.judges(&case)?)
    }

    /// Fails if an option of the basis was given.
    pub(super) fn check_linear(&self) -> Result<()> {
        let choices = &self.choices;
        let options = [
            ("kernel", choices.kernel.is_some()),
            ("centers", !choices.centers.is_auto()),
            ("width", !choices.width.is_auto()),
            ("scale", choices.scale == Scale::Standard),
            ("tail", !matches!(choices.tail, Tail::Auto | Tail::None)),
            ("penalty", choices.penalty == rbfnet_design::Penalty::Kernel),
            ("normalized", choices.normalized),
            ("basis", self.bases.contains(&BasisKind::Stable)),
        ];
        let ignored =
            Vec::from_iter(options.iter().filter(|option| option.1).map(|option| option.0));
        let message = format!(
            "a linear comparison takes the features as they are, so it has no use for the options given for: \
             {}; for a constant term, add a column of ones",
            ignored.join(", ")
        );
        if ignored.is_empty() { Ok(()) } else { Err(Error::invalid("comparison", message)) }
    }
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
