//! Moving the centers and their widths down the gradient of the squared error.
//!
//! The weights are solved for at each step, so the gradient may treat them as fixed (Golub and Pereyra,
//! 1973). Sites that take no part in them say when to stop, and whether the move has paid.

use rbfnet_core::{Matrix, Monitor, PointSet, Result, Sites, vector};
use rbfnet_design::Basis;

use crate::adam::Adam;
use crate::descend::unless_broken;
use crate::left_out::holdout::Holdout;
use crate::left_out::validator::Validator;
use crate::score::Losses;
use crate::study::less;

pub(super) const MOST_STEPS: usize = 400;
/// The search ends after this many steps without a better held-out error.
const PATIENCE: usize = 60;
/// About the longest step in the log of a width, and in a coordinate as a share of its spread.
const STEP: f64 = 0.04;
/// The ridge during the search, as a share of the mean squared length of a column.
const RIDGE: f64 = 1e-7;
/// The best of many steps is ahead by chance too, so it must be ahead by this many standard errors.
const SURE_LEAD: f64 = 2.0;

pub(super) struct Mover<'a> {
    pub validator: &'a Validator,
    pub monitor: &'a Monitor,
    pub moves_widths: bool,
    pub steps: usize,
}

impl Mover<'_> {
    /// `start` has its tail. `None` if no move is surely better.
    pub fn run(&self, start: Basis, sites: &Sites) -> Result<Option<Basis>> {
        let Holdout { training, held_out } = Holdout::new(sites);
        let points = start.scaling().apply(training.points.view());
        let columns = points.columns();
        let spreads = rbfnet_core::Profile::new(points.view(), None).deviation;
        // A row for each center: its scaled coordinates, and then the log of its epsilon.
        let logs = Matrix::from_fn(start.epsilon().len(), 1, |k, _| start.epsilon()[k].ln());
        let mut parameters = start.scaling().apply(start.centers().view()).beside(&logs);
        // The steps are in units of each coordinate's spread.
        let units = [spreads, vec![f64::from(self.moves_widths)]].concat();
        let first = parameters.clone();
        let mut moves = Adam::new(vec![0.0; first.as_slice().len()], STEP, f64::MIN_POSITIVE);
        let (mut best, mut best_step) = (start.clone(), 0);
        let (mut unmoved, mut least) = (Losses::none(), Losses::none());
        let mut basis = start;
        for step in (0..self.steps).filter(|_| !held_out.is_empty()) {
            self.monitor.report("moving the centers", step, self.steps)?;
            let Some(weights) = unless_broken(self.solve(&basis, &training))? else {
                break;
            };
            let predicted = basis.evaluate(held_out.points.view(), &weights);
            let losses =
                self.validator.score.of_residuals(&held_out, &less(&held_out.targets, &predicted));
            if step == 0 {
                unmoved = losses.clone();
            }
            if losses.log < least.log {
                (best, least, best_step) = (basis.clone(), losses, step);
            }
            let gradient = self.gradient(&basis, &parameters, &weights, &training, &points);
            if step > best_step + PATIENCE || !gradient.is_finite() {
                break;
            }
            moves.step(gradient.as_slice(), 1.0);
            parameters = Matrix::from_vec(first.rows(), first.columns(), moves.values.clone())?;
            parameters.scale_columns(&units);
            parameters.add_scaled(1.0, &first);
            let centers = parameters.block(0..parameters.rows(), 0..columns).to_matrix();
            let epsilon = match self.moves_widths {
                true => parameters.view().column(columns).map(f64::exp).collect(),
                false => basis.epsilon().to_vec(),
            };
            basis = basis.with_centers(basis.scaling().undo(&centers), epsilon)?;
        }
        Ok((least.lead_over(&unmoved) > SURE_LEAD).then_some(best))
    }

    /// The coefficients, with a row for each output.
    fn solve(&self, basis: &Basis, sites: &Sites) -> Result<Matrix> {
        let algebra = &self.validator.algebra;
        let roots = Vec::from_iter(sites.weights.iter().map(|weight| weight.sqrt()));
        let mut design = basis.matrix(sites.points.view());
        let mut targets = sites.targets.clone();
        design.scale_rows(&roots);
        targets.scale_rows(&roots);
        let mut gram = algebra.outer(design.view().t());
        let centers = basis.centers().rows();
        let ridge = RIDGE * (0..centers).map(|k| gram[(k, k)]).sum::<f64>() / centers as f64;
        gram.add_to_diagonal(|k| if k < centers { ridge } else { 0.0 });
        Ok(algebra
            .solve_definite(gram, algebra.product(design.view().t(), targets.view()))?
            .transposed())
    }

    /// That of half the squared error by the `parameters`. The `points` are the sites', scaled.
    fn gradient(
        &self,
        basis: &Basis,
        parameters: &Matrix,
        coefficients: &Matrix,
        sites: &Sites,
        points: &Matrix,
    ) -> Matrix {
        let factors = Vec::from_iter(self.validator.score.factors.iter().map(|it| it * it));
        let mut residuals = residuals(basis, coefficients, sites);
        residuals.scale_rows(&sites.weights);
        residuals.scale_columns(&factors);
        let weights = coefficients.block(0..coefficients.rows(), 0..parameters.rows());
        let mut pulls = self.validator.algebra.product(weights.t(), residuals.view().t());

        let distance = basis.distance();
        let packed = PointSet::new(points).measuring(distance);
        let axes = points.transposed();
        let mut gradient = Matrix::zeros(parameters.rows(), parameters.columns());
        let mut squares = vec![0.0; points.rows()];
        for (k, epsilon) in basis.epsilon().iter().enumerate() {
            let (center, pulls) = (&parameters.row(k)[..points.columns()], pulls.row_mut(k));
            packed.squared_distances(center, &mut squares);
            let mut slopes =
                Vec::from_iter(squares.iter().map(|square| square * epsilon * epsilon));
            basis.kernel.slopes(&mut slopes);
            vector::multiply(pulls, &slopes);
            vector::scale(pulls, epsilon * epsilon);
            gradient[(k, points.columns())] = -vector::dot(pulls, &squares);
            for (j, axis) in axes.iter_rows().enumerate() {
                gradient[(k, j)] = -distance.pull(center[j], axis, pulls, &squares);
            }
        }
        gradient
    }
}

fn residuals(basis: &Basis, coefficients: &Matrix, sites: &Sites) -> Matrix {
    let mut residuals = sites.targets.clone();
    residuals.add_scaled(-1.0, &basis.evaluate(sites.points.view(), coefficients));
    residuals
}
