//! Predicted against actual values, and the residuals.

use anyhow::Result;
use rbfnet::centers::Random;
use rbfnet::internal::{Predictions, Targets, Values};
use rbfnet::{Batches, Data, Network};
use rbfnet_plot::{Axis, Color, Mark, Panel, Point};

use super::scene::{DOTS, radius, zip};

/// However many rows there are, so many with the largest residuals get a dot.
const WORST: usize = 100;

#[derive(Clone, Copy)]
struct Dot {
    row: usize,
    actual: f64,
    predicted: f64,
    /// The lowest are the sample.
    key: f64,
}

/// The rows of one target that get a dot: the worst, and a sample of the others.
#[derive(Clone)]
pub struct Residuals {
    dots: Vec<Dot>,
    /// How many rows they were chosen from.
    pub rows: usize,
    /// Whether those are themselves only a part of the table.
    is_part: bool,
    /// Beside left-out rows: other training rows whose residuals are among the largest even so.
    others: Vec<Dot>,
}

impl Dot {
    fn residual(&self) -> f64 {
        self.actual - self.predicted
    }
}

impl Residuals {
    const NONE: Self = Self { dots: Vec::new(), rows: 0, is_part: false, others: Vec::new() };

    /// For each of the `shown` targets. The `batches` are those of a file.
    pub fn of_rows(model: &Network, batches: &dyn Batches, shown: &[usize]) -> Result<Vec<Self>> {
        let mut all = vec![Self::NONE; shown.len()];
        let mut random = Random::new(0);
        let mut before = 0;
        batches.for_each_batch(&mut |batch| {
            let Targets::Numbers(Data::Columns(targets)) = batch.targets else { return Ok(()) };
            let predicted = model.predict(batch.features)?;
            for (residuals, &j) in all.iter_mut().zip(shown) {
                let Values::Numbers(actual) = targets[j].values() else { continue };
                for row in batch.counted_rows() {
                    let key = random.uniform();
                    residuals.add(Dot {
                        row: before + row,
                        actual: actual[row],
                        predicted: predicted[(row, j)],
                        key,
                    });
                }
            }
            before += batch.rows();
            Ok(())
        })?;
        all.iter_mut().for_each(Self::thin);
        Ok(all)
    }

    /// The same for the `left_out` rows of a fit, whose sample may lack the worst of its `training` rows.
    pub fn of_left_out(left_out: &Predictions, training: Vec<Self>, shown: &[usize]) -> Vec<Self> {
        let mut random = Random::new(0);
        let of_target = |(training, &j): (Self, &usize)| {
            let mut residuals = Self::NONE;
            for (i, &row) in left_out.rows.iter().enumerate() {
                let key = random.uniform();
                residuals.add(Dot {
                    row,
                    actual: left_out.actual[(i, j)],
                    predicted: left_out.predicted[(i, j)],
                    key,
                });
            }
            residuals.thin();
            residuals.is_part = residuals.rows < training.rows;
            let large =
                residuals.dots.get(WORST / 10).map_or(f64::INFINITY, |dot| dot.residual().abs());
            let is_missing =
                |dot: &Dot| dot.residual().abs() > large && !left_out.rows.contains(&dot.row);
            Self {
                others: training.dots.into_iter().take(WORST).filter(is_missing).collect(),
                ..residuals
            }
        };
        training.into_iter().zip(shown).map(of_target).collect()
    }

    /// A row that lacks the target gets no dot.
    fn add(&mut self, dot: Dot) {
        if dot.actual.is_nan() {
            return;
        }
        self.rows += 1;
        self.dots.push(dot);
        if self.dots.len() >= 2 * DOTS {
            self.thin();
        }
    }

    /// Leaves the worst first.
    fn thin(&mut self) {
        self.dots.sort_by(|a, b| b.residual().abs().total_cmp(&a.residual().abs()));
        self.dots.get_mut(WORST..).unwrap_or_default().sort_by(|a, b| a.key.total_cmp(&b.key));
        self.dots.truncate(DOTS);
    }

    /// `rows` says which these are.
    pub fn panels(&self, target: &str, rows: &str) -> [Panel; 2] {
        let all = || self.dots.iter().chain(&self.others);
        let values = |name: &str| {
            Axis::covering(
                format!("{name} {target}"),
                all().flat_map(|dot| [dot.actual, dot.predicted]),
                0.04,
            )
        };
        let errors = Axis::covering(
            "actual - predicted",
            all().flat_map(|dot| [dot.residual(), -dot.residual()]),
            0.04,
        );
        let ends = values("").range;
        let panel = |title: &str, x, y, place: fn(&Dot) -> Point, exact: [f64; 2]| {
            let dots = |dots: &[Dot], shape| {
                Mark::Dots(dots.iter().map(place).collect(), radius(dots.len()), shape)
            };
            let label = if self.is_part || self.dots.len() < self.rows {
                "the worst, and a sample"
            } else {
                "rows"
            };
            let mut layers =
                vec![dots(&self.dots, 0).color(Color::series(0).opacity(0.6)).label(label)];
            if !self.others.is_empty() {
                layers
                    .push(dots(&self.others, 1).color(Color::series(4)).label("others, as fitted"));
            }
            layers.push(Mark::Line(zip(&ends, &exact), 1.0).color(Color::BLACK).label("no error"));
            Panel { title: format!("{title}: {rows}"), x, y, layers }
        };
        [
            panel(
                "Predicted against actual",
                values("actual"),
                values("predicted"),
                |it| (it.actual, it.predicted),
                ends,
            ),
            panel(
                "Residuals",
                values("predicted"),
                errors,
                |it| (it.predicted, it.residual()),
                [0.0; 2],
            ),
        ]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_worst_rows_outlast_any_number_of_others() {
        let mut residuals = Residuals::NONE;
        for row in 0..50_000 {
            let actual = if row % 20_000 == 7 { -9.0 } else { 1.0 };
            residuals.add(Dot { row, actual, predicted: 0.0, key: -(row as f64) });
        }
        residuals.thin();
        assert_eq!(
            Vec::from_iter(residuals.dots[..3].iter().map(|dot| dot.row)),
            [7, 20_007, 40_007]
        );
        assert_eq!(residuals.dots.len(), DOTS);
    }
}
