//! The error bars of a whole network, from those of its components.
//!
//! A blend is a mixture: its variance is the weighted mean of its components' variances, and of their squared
//! distances from its own prediction. So its bars widen where the components disagree.

use rbfnet_core::{Data, Error, Matrix, MatrixView, Monitor, Result};
use rbfnet_design::Order;
use rbfnet_solvers::DEFAULT_MEMORY;

use super::Network;
use super::component::Summing;
use super::compute::{Quantity, check_results};

/// The matrices of the size of a covariance that are held while one is made.
const COVARIANCE_COPIES: usize = 4;

/// A network at some rows, before its links. Each matrix has a column for each output.
pub(super) struct Spread {
    sums: Matrix,
    /// For each component of a blend, how far it lies from the sums, times the root of its share.
    disagreements: Vec<Matrix>,
    /// The variance of the sums, and that of a new observation.
    function: Matrix,
    observation: Matrix,
    /// What the left-out residuals multiply those by.
    factors: Matrix,
}

impl Network {
    /// The lower and the upper bounds that hold this `share` of new observations, with a column for each
    /// target. They come from the fit's left-out residuals, and go through any transform and bounds.
    ///
    /// It needs what [`std`](Self::std) needs.
    pub fn interval<'a>(&self, rows: impl Into<Data<'a>>, share: f64) -> Result<[Matrix; 2]> {
        let bounds = self.compute(Quantity::Interval(share), rows.into(), &Monitor::default())?;
        Ok([0, 1].map(|end| {
            Matrix::from_fn(bounds.rows(), bounds.columns() / 2, |i, j| bounds[(i, 2 * j + end)])
        }))
    }

    /// Fails unless the network has intervals for this `share`.
    #[doc(hidden)]
    pub fn check_interval(&self, share: f64) -> Result<()> {
        if !(share > 0.0 && share < 1.0) {
            return Err(Error::invalid(
                "interval",
                format!("its share must lie between 0 and 1, not {share}"),
            ));
        }
        self.error_bars()?;
        rbfnet_backends::default_backend()?;
        if self.intervals.is_empty() {
            let reason = "the model keeps no left-out residuals: it is from an earlier release or a \
                          singular system; fit it again";
            return Err(Error::invalid("interval", reason));
        }
        self.intervals.iter().try_for_each(|intervals| intervals.quantile(share).map(drop))
    }

    /// The standard deviation of a new observation at each row, noise included, with a column for
    /// each target. It needs a model fitted with [`Builder::uncertainty`](crate::Builder::uncertainty), and a
    /// compiled backend.
    pub fn std<'a>(&self, rows: impl Into<Data<'a>>) -> Result<Matrix> {
        self.compute(Quantity::Std, rows.into(), &Monitor::default())
    }

    /// As [`std`](Self::std) without the noise: how uncertain the prediction itself is.
    pub fn function_std<'a>(&self, rows: impl Into<Data<'a>>) -> Result<Matrix> {
        self.compute(Quantity::FunctionStd, rows.into(), &Monitor::default())
    }

    /// For each target, the covariance of the predictions at the `rows`, without the noise. Its diagonal is the
    /// square of [`function_std`](Self::function_std).
    pub fn covariance<'a>(&self, rows: impl Into<Data<'a>>) -> Result<Vec<Matrix>> {
        self.covariance_under(rows.into(), &Monitor::default())
    }

    #[doc(hidden)]
    pub fn covariance_under(&self, rows: Data, monitor: &Monitor) -> Result<Vec<Matrix>> {
        let (count, outputs) = (rows.rows()?, self.links.len());
        let floats = (count as f64).powi(2) * (outputs + COVARIANCE_COPIES) as f64;
        Error::check_memory(|| format!("the covariance of {count} rows"), floats, DEFAULT_MEMORY)?;
        let rows = self.encode(rows)?;
        let how = Summing { summation: self.summation, rows: count, residual: None, monitor };
        let spread = self.spread(rows.view(), how)?;

        let mut all = vec![Matrix::zeros(count, count); outputs];
        for (component, bars) in
            self.components.iter().zip(self.error_bars()?).filter(|_| count > 0)
        {
            let points = component.embedding.apply(rows.view());
            bars.add_covariances(&component.basis, points.view(), &mut all, monitor)?;
        }
        let finished = |(j, own): (usize, Matrix)| {
            let (link, widens) = (&self.links[j], self.widens_std(j));
            let factor = |i: usize| if widens { spread.factors[(i, j)].sqrt() } else { 1.0 };
            let covariance = Matrix::from_fn(count, count, |a, b| {
                let apart = spread.disagreements.iter().map(|it| it[(a, j)] * it[(b, j)]);
                let of_sums = (own[(a, b)] + apart.sum::<f64>()) * (factor(a) * factor(b));
                let mean = |i: usize| link.apply(spread.sums[(i, j)]);
                if link.log_factor.is_some() {
                    mean(a) * mean(b) * of_sums.exp_m1()
                } else {
                    of_sums
                }
            });
            check_results(&covariance).map(|()| covariance)
        };
        all.into_iter().enumerate().map(finished).collect()
    }

    fn widens_std(&self, output: usize) -> bool {
        self.intervals.get(output).is_some_and(|intervals| intervals.widens_std)
    }

    pub(super) fn spread(&self, rows: MatrixView, how: Summing) -> Result<Spread> {
        let all_bars = self.error_bars()?;
        let zeros = Matrix::zeros(rows.rows(), self.links.len());
        let parts = self.components.iter().map(|it| it.evaluate(Order::Value, rows, how));
        let parts = parts.collect::<Result<Vec<_>>>()?;
        let (mut sums, mut function) = (zeros.clone(), zeros.clone());
        parts.iter().for_each(|part| sums.add_scaled(1.0, part));
        for (component, bars) in self.components.iter().zip(all_bars) {
            let points = component.embedding.apply(rows);
            function
                .add_scaled(1.0, &bars.variances(&component.basis, points.view(), how.monitor)?);
        }

        // A blend from version 2 of the model file has only its first component's bars.
        let blended = parts.iter().zip(all_bars).filter(|_| parts.len() > 1 && all_bars.len() > 1);
        let disagreements = Vec::from_iter(blended.map(|(part, bars)| {
            Matrix::from_fn(rows.rows(), sums.columns(), |i, j| match bars.shares[j] {
                0.0 => 0.0,
                share => share.sqrt() * (part[(i, j)] / share - sums[(i, j)]),
            })
        }));
        let each = |entry: &dyn Fn(usize, usize) -> f64| {
            Matrix::from_fn(rows.rows(), sums.columns(), entry)
        };
        let function = each(&|i, j| {
            function[(i, j)] + disagreements.iter().map(|it| it[(i, j)].powi(2)).sum::<f64>()
        });
        let observation = each(&|i, j| {
            function[(i, j)] + all_bars.iter().map(|it| it.shares[j] * it.noise[j]).sum::<f64>()
        });

        let mut factors = each(&|_, _| 1.0);
        for (j, intervals) in
            self.intervals.iter().enumerate().filter(|(_, it)| !it.curves.is_empty())
        {
            let points = intervals.embedding.apply(rows).into_matrix();
            for (i, point) in
                points.iter_rows().enumerate().filter(|&(i, _)| observation[(i, j)] > 0.0)
            {
                let variance = observation[(i, j)];
                factors[(i, j)] = intervals.widened(variance, point, sums[(i, j)]) / variance;
            }
        }
        Ok(Spread { sums, disagreements, function, observation, factors })
    }
}

impl Spread {
    /// In the targets' units, `with_noise` or without. Under a logarithm it is that of a log-normal distribution
    /// with the predicted mean.
    pub fn std(&self, network: &Network, with_noise: bool) -> Matrix {
        let variances = if with_noise { &self.observation } else { &self.function };
        Matrix::from_fn(variances.rows(), variances.columns(), |i, j| {
            let link = &network.links[j];
            let factor = if network.widens_std(j) { self.factors[(i, j)] } else { 1.0 };
            match (link.log_factor, factor * variances[(i, j)]) {
                (Some(_), variance) => link.apply(self.sums[(i, j)]) * variance.exp_m1().sqrt(),
                (None, variance) => variance.sqrt(),
            }
        })
    }

    /// For each target, the lower and the upper bound of this `share` of new observations.
    pub fn bounds(&self, network: &Network, share: f64) -> Result<Matrix> {
        let quantiles =
            network.intervals.iter().map(|it| it.quantile(share)).collect::<Result<Vec<_>>>()?;
        Ok(Matrix::from_fn(self.sums.rows(), 2 * self.sums.columns(), |i, place| {
            let j = place / 2;
            let half = quantiles[j] * (self.factors[(i, j)] * self.observation[(i, j)]).sqrt();
            network.links[j].quantile(self.sums[(i, j)], [-half, half][place % 2])
        }))
    }
}
