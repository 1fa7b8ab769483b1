//! Running a network over rows, a block at a time.

use rbfnet_core::{Data, DataCases, Error, Matrix, MatrixView, Monitor, Result, vector};
use rbfnet_data::for_each_slice;
use rbfnet_design::Order;
use rbfnet_tune::Link;

use super::component::{Component, Summing};
use crate::{InputCheck, Network};

/// The activations that are computed between two looks at the monitor.
const ACTIVATIONS_PER_BLOCK: usize = 1 << 27;
/// The Hessian of a basis function costs as many activations as this, and one more for each of its entries.
const COST_OF_A_HESSIAN: usize = 100;
/// The numbers that are encoded at a time.
const ENCODED_PER_BLOCK: usize = 1 << 19;
/// Fast sums take this many rows at a time, so that each leaf of their tree gets several.
const FAST_BLOCK_ROWS: usize = 1 << 20;

/// What a network can give for each row.
#[doc(hidden)]
#[derive(Debug, Clone, Copy)]
pub enum Quantity {
    Scores,
    Probabilities,
    /// The place of the predicted class among the classes.
    Classes,
    Std,
    /// The same without the noise.
    FunctionStd,
    /// For each target, the lower and the upper bound of this share of new rows.
    Interval(f64),
    Gradient,
    Hessian,
    Activations,
    Design,
}

impl Network {
    /// The outputs for each row: a column for each target, or for classes the scores.
    pub fn predict<'a>(&self, rows: impl Into<Data<'a>>) -> Result<Matrix> {
        self.compute(Quantity::Scores, rows.into(), &Monitor::default())
    }

    /// The class of each row.
    pub fn classify<'a>(&self, rows: impl Into<Data<'a>>) -> Result<Vec<&str>> {
        let classes = self.classifier()?;
        let places = self.compute(Quantity::Classes, rows.into(), &Monitor::default())?;
        Ok(places.as_slice().iter().map(|&place| &*classes.names[place as usize]).collect())
    }

    /// The probability of each of the [`classes`](Self::classes), calibrated on held-out scores. The
    /// most probable is the one that [`classify`](Self::classify) gives.
    pub fn probabilities<'a>(&self, rows: impl Into<Data<'a>>) -> Result<Matrix> {
        self.compute(Quantity::Probabilities, rows.into(), &Monitor::default())
    }

    /// The derivatives of the outputs by the [`columns`](Self::columns), in the data's units. Each
    /// row holds those of the first output, then those of the second, and so on. Exactly on a
    /// center, that center adds nothing.
    pub fn gradient<'a>(&self, rows: impl Into<Data<'a>>) -> Result<Matrix> {
        self.compute(Quantity::Gradient, rows.into(), &Monitor::default())
    }

    /// The second derivatives of the outputs by the [`columns`](Self::columns), in the data's units. Each row
    /// holds the first output's square matrix, row after row, then the second's, and so on. It fails if a kernel
    /// has no second derivative at its center.
    pub fn hessian<'a>(&self, rows: impl Into<Data<'a>>) -> Result<Matrix> {
        self.compute(Quantity::Hessian, rows.into(), &Monitor::default())
    }

    /// The value of each center's basis function at each row.
    pub fn activations<'a>(&self, rows: impl Into<Data<'a>>) -> Result<Matrix> {
        self.compute(Quantity::Activations, rows.into(), &Monitor::default())
    }

    /// The [`activations`](Self::activations), then the terms of the tail. Times the
    /// [`coefficients`](Self::coefficients), it gives the predictions.
    pub fn design_matrix<'a>(&self, rows: impl Into<Data<'a>>) -> Result<Matrix> {
        self.compute(Quantity::Design, rows.into(), &Monitor::default())
    }

    /// A finite result for each of `rows`, unless the `monitor` cancels the work.
    #[doc(hidden)]
    pub fn compute(&self, quantity: Quantity, rows: Data, monitor: &Monitor) -> Result<Matrix> {
        self.compute_and_check(quantity, rows, None, monitor)
    }

    /// The same, and shows the rows to a `check` while they are encoded anyway.
    #[doc(hidden)]
    pub fn compute_and_check(
        &self,
        quantity: Quantity,
        rows: Data,
        mut check: Option<&mut InputCheck>,
        monitor: &Monitor,
    ) -> Result<Matrix> {
        let mut results: Option<Matrix> = None;
        let residual = self.report.solver.residual;
        let how = Summing { summation: self.summation, rows: rows.rows()?, residual, monitor };
        let order = match quantity {
            Quantity::Hessian | Quantity::Activations | Quantity::Design => None,
            Quantity::Gradient => Some(Order::Gradient),
            _ => Some(Order::Value),
        };
        let mut height = FAST_BLOCK_ROWS.min(self.encoded_rows(rows));
        for component in &self.components {
            if order.map(|order| component.fast_sums(order, how)).transpose()?.flatten().is_none() {
                height = height.min(ACTIVATIONS_PER_BLOCK.div_ceil(component.basis.functions()));
            }
        }
        if matches!(quantity, Quantity::Hessian) {
            height = height.div_ceil(COST_OF_A_HESSIAN + self.ranges.len().pow(2));
        }
        for_each_slice(rows, height, |slice| {
            monitor.check()?;
            let encoded = self.encode(slice)?;
            check.iter_mut().try_for_each(|check| check.add_encoded(slice, encoded.view()))?;
            let more = self.compute_block(quantity, encoded.view(), how)?;
            results = Some(match results.take() {
                Some(above) => above.stacked(&more),
                None => more,
            });
            Ok(())
        })?;
        let results = results.unwrap_or_default();
        check_results(&results).map(|()| results)
    }

    /// A matrix is borrowed, while columns are encoded into a block that must stay small.
    pub(crate) fn encoded_rows(&self, rows: Data) -> usize {
        match rows.cases() {
            DataCases::Matrix(_) => usize::MAX,
            DataCases::Columns(_) => ENCODED_PER_BLOCK.div_ceil(self.ranges.len()),
        }
    }

    fn sum(&self, order: Order, rows: MatrixView, how: Summing) -> Result<Matrix> {
        let mut sum = self.first().evaluate(order, rows, how)?;
        for component in &self.components[1..] {
            sum.add_scaled(1.0, &component.evaluate(order, rows, how)?);
        }
        Ok(sum)
    }

    /// Turns the sums of the components, row after row, into the outputs.
    pub(crate) fn apply_links(&self, sums: &mut [f64]) {
        sums.iter_mut()
            .zip(self.links.iter().cycle())
            .for_each(|(sum, link)| *sum = link.apply(*sum));
    }

    /// A link `f` of a sum with the gradient `g` and the Hessian `H` has the Hessian `f' H + f'' g g'`.
    fn hessians(&self, rows: MatrixView, how: Summing) -> Result<Matrix> {
        let mut hessians = self.first().hessian(rows)?;
        for component in &self.components[1..] {
            hessians.add_scaled(1.0, &component.hessian(rows)?);
        }
        if self.links.iter().all(Link::is_identity) {
            return Ok(hessians);
        }
        let (sums, gradients) =
            (self.sum(Order::Value, rows, how)?, self.sum(Order::Gradient, rows, how)?);
        let width = rows.columns();
        let each = hessians
            .as_mut_slice()
            .chunks_mut(width * width)
            .zip(gradients.as_slice().chunks(width));
        for ((hessian, gradient), (&sum, link)) in
            each.zip(sums.as_slice().iter().zip(self.links.iter().cycle()))
        {
            vector::scale(hessian, link.slope(sum));
            for (row, part) in hessian.chunks_mut(width).zip(gradient) {
                vector::add_scaled(row, link.curvature(sum) * part, gradient);
            }
        }
        Ok(hessians)
    }

    fn compute_block(&self, quantity: Quantity, rows: MatrixView, how: Summing) -> Result<Matrix> {
        let scores = || {
            let mut sums = self.sum(Order::Value, rows, how)?;
            self.apply_links(sums.as_mut_slice());
            Ok::<_, Error>(sums)
        };
        let Component { embedding, basis, .. } = self.first();
        Ok(match quantity {
            Quantity::Scores => scores()?,
            Quantity::Probabilities => self.classifier()?.probabilities(&scores()?),
            Quantity::Classes => {
                let classes = self.classifier()?;
                let scores = scores()?;
                Matrix::from_fn(rows.rows(), 1, |row, _| match scores.row(row) {
                    scores if scores.iter().all(|score| score.is_finite()) => {
                        classes.decode(scores) as f64
                    }
                    _ => f64::NAN,
                })
            }
            Quantity::Std => self.spread(rows, how)?.std(self, true),
            Quantity::FunctionStd => self.spread(rows, how)?.std(self, false),
            Quantity::Interval(share) => {
                self.check_interval(share)?;
                self.spread(rows, how)?.bounds(self, share)?
            }
            Quantity::Gradient => {
                let mut gradients = self.sum(Order::Gradient, rows, how)?;
                if !self.links.iter().all(Link::is_identity) {
                    let sums = self.sum(Order::Value, rows, how)?.into_vec();
                    let each = gradients.as_mut_slice().chunks_mut(rows.columns()).zip(sums);
                    for ((gradient, sum), link) in each.zip(self.links.iter().cycle()) {
                        vector::scale(gradient, link.slope(sum));
                    }
                }
                gradients
            }
            Quantity::Hessian => self.hessians(rows, how)?,
            Quantity::Activations | Quantity::Design if self.components.len() > 1 => {
                let reason = "the model blends several networks, so it has no one set of activations; fit it with a plain search";
                return Err(Error::invalid("request", reason));
            }
            Quantity::Activations => basis.of_kernels().activations(embedding.apply(rows).view()),
            Quantity::Design => basis.of_kernels().matrix(embedding.apply(rows).view()),
        })
    }
}

pub(crate) fn check_results(results: &Matrix) -> Result<()> {
    match results.view().check_finite("results") {
        Err(Error::NotFinite { row, .. }) => {
            Err(Error::Overflow { what: format!("the result for row {}", row + 1) })
        }
        other => other,
    }
}
