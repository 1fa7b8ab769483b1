//! Leave-one-out residuals of a least-squares fit for every ridge, from one eigendecomposition.
//!
//! Each site has a row `e` in the coordinates of a [`Spectrum`], and its residual needs two sums
//! over `e`.

use rbfnet_core::{Matrix, Result, RowSource, Sites};
use rbfnet_design::{Basis, DesignRows};
use rbfnet_solvers::{Algebra, Form, Penalty, Summary};

use super::alone::{are_alone, count_as_typical};
use super::factors::LEAST_FREEDOM;
use super::spectrum::{Frame, LEAST_RIDGE, Spectrum};
use crate::parallel::map_at_once;
use crate::score::Score;

const BLOCK_ROWS: usize = 512;
/// The residuals of a site, over ridges and outputs, that one pass makes at most.
pub(crate) const RIDGE_COLUMNS: usize = 1280;
/// The blocks in flight take at most one part in this many of the memory.
const MEMORY_PARTS: u64 = 8;

pub(crate) struct RidgePath<'a> {
    basis: &'a Basis,
    sites: &'a Sites,
    spectrum: Spectrum,
    frame: Frame,
    /// Whether each site alone determines a term of the tail.
    alone: Vec<bool>,
    algebra: &'a Algebra,
}

impl<'a> RidgePath<'a> {
    pub fn new(
        basis: &'a Basis,
        penalty: &Penalty,
        sites: &'a Sites,
        algebra: &'a Algebra,
    ) -> Result<Self> {
        let offsets = vec![0.0; sites.targets.columns()];
        let summary =
            Summary::of(&DesignRows::of_sites(basis, sites, &offsets), Form::Triangular, algebra)?;
        let (spectrum, frame) = Spectrum::of_summary(basis, penalty, &summary, algebra)?;
        let alone = are_alone(&basis.tail, sites.points.view(), sites.points.view(), algebra)?;
        Ok(Self { basis, sites, spectrum, frame, alone, algebra })
    }

    /// The least ridge at which the residuals here can be trusted.
    pub fn least_ridge(&self) -> f64 {
        let floor = LEAST_RIDGE * self.spectrum.norm;
        if self.spectrum.values.iter().all(|value| value.abs() > floor) { 0.0 } else { floor }
    }

    /// A bound on the problem's condition at this ridge, were it to have `growth` times the rows.
    pub fn condition(&self, ridge: f64, growth: f64) -> f64 {
        let Frame { transform, gram_norm, penalty_norm, .. } = &self.frame;
        let lengths = transform
            .block(0..self.basis.centers().rows(), 0..self.spectrum.values.len())
            .to_matrix()
            .column_squares();
        let inverse: f64 = lengths
            .iter()
            .zip(&self.spectrum.values)
            .map(|(length, value)| length / (growth * value + ridge))
            .sum();
        ((growth * gram_norm + ridge * penalty_norm) * inverse).sqrt()
    }

    /// The ridge with the least squared error: by leave-one-out, or by generalized cross-validation
    /// if that pass over the sites is `too_costly`.
    pub fn best_ridge(&self, score: &Score, too_costly: bool) -> Result<f64> {
        self.spectrum.best_ridge(|ridges| {
            if too_costly {
                return Ok(self.spectrum.gcv(ridges, &self.frame, self.sites.len(), score));
            }
            let per_pass = (RIDGE_COLUMNS / self.spectrum.coordinates.columns()).max(1);
            let passes = ridges.chunks(per_pass).map(|ridges| self.squared_errors(ridges, score));
            Ok(passes.collect::<Result<Vec<_>>>()?.concat())
        })
    }

    fn squared_errors(&self, ridges: &[f64], score: &Score) -> Result<Vec<f64>> {
        let outputs = self.spectrum.coordinates.columns();
        let blocks = self.map_blocks(ridges, self.sites.len(), |start, residuals| {
            let mut errors = vec![0.0; ridges.len()];
            for (row, weight) in residuals.iter_rows().zip(&self.sites.weights[start..]) {
                let pairs = errors.iter_mut().zip(row.chunks_exact(outputs));
                pairs.for_each(|(error, residuals)| {
                    *error += weight * score.squared(residuals.iter().copied())
                });
            }
            errors
        })?;
        Ok((0..ridges.len()).map(|step| blocks.iter().map(|errors| errors[step]).sum()).collect())
    }

    /// The residuals of the first `count` sites in fits without them.
    pub fn left_out(&self, ridge: f64, count: usize) -> Result<Matrix> {
        let blocks = self.map_blocks(&[ridge], count, |_, residuals| residuals)?;
        let none = Matrix::zeros(0, self.spectrum.coordinates.columns());
        let mut residuals = blocks.iter().fold(none, Matrix::stacked);
        count_as_typical(&mut residuals, &self.alone);
        Ok(residuals)
    }

    /// Calls `visit(first site, residuals)` for blocks of sites, with the outputs of each ridge side
    /// by side.
    fn map_blocks<T: Send>(
        &self,
        ridges: &[f64],
        count: usize,
        visit: impl Fn(usize, Matrix) -> T + Sync,
    ) -> Result<Vec<T>> {
        let directions = self.spectrum.coordinates.rows();
        let outputs = self.spectrum.coordinates.columns();
        let filter = |j: usize, step: usize| {
            self.spectrum.values.get(j).map_or(1.0, |value| (value + ridges[step]).recip())
        };
        let filters = Matrix::from_fn(directions, ridges.len(), filter);
        let filtered = Matrix::from_fn(directions, ridges.len() * outputs, |j, k| {
            filters[(j, k / outputs)] * self.spectrum.coordinates[(j, k % outputs)]
        });
        let block = |&start: &usize| {
            self.algebra.monitor.check()?;
            let mut rows = self.rows(start..count.min(start + BLOCK_ROWS))?;
            let sums = self.algebra.product(rows.view(), filtered.view());
            rows.as_mut_slice().iter_mut().for_each(|entry| *entry *= *entry);
            let leverages = self.algebra.product(rows.view(), filters.view());
            let residual = |i: usize, k: usize| {
                let fitted = sums[(i, k)] / self.sites.weights[start + i].sqrt();
                match 1.0 - leverages[(i, k / outputs)] {
                    _ if self.alone[start + i] => 0.0,
                    ..LEAST_FREEDOM => f64::INFINITY,
                    freedom => (self.sites.targets[(start + i, k % outputs)] - fitted) / freedom,
                }
            };
            Ok(visit(start, Matrix::from_fn(sums.rows(), sums.columns(), residual)))
        };
        let block_bytes = 2 * BLOCK_ROWS * (directions + filtered.columns()) * size_of::<f64>();
        let at_once = self.algebra.memory / MEMORY_PARTS / block_bytes as u64;
        map_at_once(&Vec::from_iter((0..count).step_by(BLOCK_ROWS)), at_once as usize, block)
    }

    fn rows(&self, range: std::ops::Range<usize>) -> Result<Matrix> {
        let offsets = vec![0.0; self.sites.targets.columns()];
        let source = DesignRows::of_sites(self.basis, self.sites, &offsets);
        let mut design = Matrix::zeros(range.len(), source.columns());
        source.fill(range.start, design.view_mut())?;
        let design = design.block(0..range.len(), 0..self.basis.columns());
        Ok(self.algebra.product(design, self.frame.transform.view()))
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use rbfnet_backends::default_backend;
    use rbfnet_core::{Random, Scaling};
    use rbfnet_design::Structure;
    use rbfnet_kernels::{Kernel, Matern32, ThinPlate};
    use rbfnet_solvers::{Auto, Layout, LeastSquares, Square};

    use super::*;
    use crate::{Factors, Problem};

    /// The residual of each site by a fit without it, with the basis and the ridge as they are.
    fn refitted(basis: &Basis, problem: &LeastSquares, sites: &Sites) -> Matrix {
        Matrix::from_fn(sites.len(), 2, |site, output| {
            let others = sites.select(&Vec::from_iter((0..sites.len()).filter(|&it| it != site)));
            let rows = DesignRows::of_sites(basis, &others, &[0.0; 2]);
            let solution = problem.solve(&rows, &Auto::default()).unwrap();
            let point = sites.points.view().row_range(site..site + 1);
            sites.targets[(site, output)]
                - basis.evaluate(point, &solution.weights.transposed())[(0, output)]
        })
    }

    /// The same from the factors of a square system.
    fn of_square(basis: &Basis, sites: &Sites, ridge: f64, algebra: &Algebra) -> Matrix {
        let square = Square {
            source: &DesignRows { weights: None, ..DesignRows::of_sites(basis, sites, &[0.0; 2]) },
            tail: basis.tail.len(),
            nuggets: &Vec::from_iter(sites.weights.iter().map(|weight| ridge / weight)),
            definite: true,
            algebra,
        };
        let solution = square.solve(&Auto::default()).unwrap();
        let (weights, factors) = (&solution.weights.clone(), &Factors::Square(Box::new(solution)));
        let groups = Vec::from_iter((0..sites.len()).map(|site| vec![site]));
        let problem = Problem { basis, ridge, offsets: &[0.0; 2], weights, factors };
        problem.of_square(sites, sites, &groups, algebra).unwrap().residuals
    }

    #[test]
    fn closed_forms_equal_refitting_also_with_huge_weights_and_repeated_rows() {
        let algebra = Algebra::new(default_backend().unwrap());
        let mut random = Random::new(1);
        let x = Matrix::from_fn(24, 2, |_, _| random.uniform())
            .select_rows(&Vec::from_iter((0..30).map(|i| i % 24)));
        let y = Matrix::from_fn(30, 2, |i, j| (3.0 * x[(i, j)]).sin() + 0.1 * random.normal());
        let kernels: [Arc<dyn Kernel>; 2] = [Arc::new(Matern32), Arc::new(ThinPlate)];
        for (kernel, unit) in kernels.iter().flat_map(|kernel| [(kernel, 1.0), (kernel, 1e12)]) {
            let weights: Vec<f64> = (0..30).map(|i| unit * f64::from(1 + i % 3)).collect();
            let sites = Sites::sorted(x.view(), y.view(), Some(&weights), (0..30).collect());
            for (count, ridge) in [(8, 1.0), (24, 0.05 * unit)] {
                let centers = sites.points.block(0..count, 0..2).to_matrix();
                let mut basis =
                    Basis::new(kernel.clone(), Scaling::identity(2), centers, vec![3.0; count])
                        .unwrap();
                Structure::default().complete(&mut basis, sites.points.view(), &algebra).unwrap();
                let kernel_penalty = Structure::default().penalty(&basis).unwrap();
                let mut closed = Vec::new();
                for penalty in [kernel_penalty.clone(), Penalty::default()] {
                    let path = RidgePath::new(&basis, &penalty, &sites, &algebra).unwrap();
                    closed.push((path.left_out(ridge, 24).unwrap(), penalty));
                }
                if count == 24 {
                    closed.push((of_square(&basis, &sites, ridge, &algebra), kernel_penalty));
                }
                for (residuals, penalty) in closed {
                    let layout = Layout::kernels(count, basis.tail.len());
                    let problem = LeastSquares::new(layout, ridge, penalty, algebra.clone());
                    let mut error = refitted(&basis, &problem, &sites);
                    error.add_scaled(-1.0, &residuals);
                    let error = error.max_abs();
                    assert!(error < 1e-7, "{kernel:?}, {unit}, {count}: {error:e}");
                }
            }
        }
    }

    #[test]
    fn generalized_cross_validation_finds_about_the_ridge_of_leave_one_out() {
        let algebra = Algebra::new(default_backend().unwrap());
        let mut random = Random::new(2);
        let x = Matrix::from_fn(2000, 1, |_, _| random.uniform());
        let y = Matrix::from_fn(2000, 1, |i, _| (9.0 * x[(i, 0)]).sin() + random.normal());
        let sites = Sites::sorted(x.view(), y.view(), None, (0..2000).collect());
        let centers = Matrix::from_fn(50, 1, |k, _| k as f64 / 49.0);
        let basis =
            Basis::new(Arc::new(Matern32), Scaling::identity(1), centers, vec![5.0; 50]).unwrap();
        let path = RidgePath::new(&basis, &Penalty::default(), &sites, &algebra).unwrap();
        let score = Score { classes: None, factors: vec![1.0] };
        let [exact, cheap] = [false, true].map(|dear| path.best_ridge(&score, dear).unwrap());
        assert!(
            (exact / cheap).log10().abs() < 0.5 && (0.01..100.0).contains(&exact),
            "{exact} {cheap}"
        );
    }
}
