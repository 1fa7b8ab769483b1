//! Dividing rows into folds, and the errors on them. A fold is a set of sample weights.

use rbfnet_core::{Column, DataCases, Error, Matrix, Random, Result, vector};
use rbfnet_data::{Dataset, Targets, Warning, classes_of};

use super::evaluator::Evaluator;
use crate::{Builder, Evaluation};

/// The share of the intervals whose coverage is measured unless another is asked for.
#[doc(hidden)]
pub const USUAL_INTERVAL: f64 = 0.9;

/// How rows are divided for [`Builder::cross_validate`].
///
/// ```
/// use rbfnet::{Dataset, Folds, Network, centers::Grid};
///
/// # let x = Vec::from_iter((0..40).map(|i| f64::from(i) / 8.0));
/// # let y = Vec::from_iter(x.iter().map(|x| x.sin()));
/// let builder = Network::builder().centers(Grid::new(10));
/// let tested = builder.cross_validate(&Dataset::regression(&x, &y), Folds::shuffled(5))?;
/// assert!(tested.evaluation.headline() < 0.05);
/// # Ok::<(), rbfnet::Error>(())
/// ```
#[derive(Debug, Clone, Copy)]
pub struct Folds<'a> {
    count: usize,
    division: Division<'a>,
}

#[derive(Debug, Clone, Copy)]
enum Division<'a> {
    Shuffled,
    Blocks,
    Grouped(&'a Column),
}

/// The outcome of [`Builder::cross_validate`].
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct CrossValidation {
    /// The errors of all rows, each predicted by the fit that did not see it.
    pub evaluation: Evaluation,
    /// The RMSE or the accuracy on each fold alone.
    pub folds: Vec<f64>,
    /// The first warning of each kind that a fold's fit gave.
    pub warnings: Vec<Warning>,
}

impl<'a> Folds<'a> {
    /// Rows dealt at random by the builder's seed, and evenly within each class.
    pub fn shuffled(count: usize) -> Self {
        Self { count, division: Division::Shuffled }
    }

    /// Runs of consecutive rows, as for a time series.
    pub fn blocks(count: usize) -> Self {
        Self { count, division: Division::Blocks }
    }

    /// Rows with the same value in `groups` stay in one fold.
    pub fn grouped(count: usize, groups: &'a Column) -> Self {
        Self { count, division: Division::Grouped(groups) }
    }

    /// The rows of each fold. None is empty.
    fn divide(self, dataset: &Dataset, seed: u64) -> Result<Vec<Vec<usize>>> {
        let mut rows = shuffled_by_class(dataset, seed)?;
        let mut units: Vec<Vec<usize>> = match self.division {
            Division::Grouped(groups) => {
                Error::check_shape("rows of groups", dataset.checked_rows()?, groups.rows())?;
                let (names, codes) = groups.categories();
                let mut members = vec![Vec::new(); names.len()];
                rows.iter().for_each(|&row| members[codes[row]].push(row));
                members.retain(|rows| !rows.is_empty());
                Random::new(seed).shuffle(&mut members);
                members
            }
            Division::Shuffled | Division::Blocks => rows.iter().map(|&row| vec![row]).collect(),
        };
        if !(2..=units.len()).contains(&self.count) {
            let reason = format!(
                "there must be at least 2, and no more than the {} rows or groups",
                units.len()
            );
            return Err(Error::invalid("number of folds", reason));
        }
        if let Division::Blocks = self.division {
            rows.sort_unstable();
            let end = |fold: usize| fold * rows.len() / self.count;
            return Ok((0..self.count)
                .map(|fold| rows[end(fold)..end(fold + 1)].to_vec())
                .collect());
        }
        // The largest first, each into the smallest fold. For single rows that is dealing in turn.
        units.sort_by_key(|rows| std::cmp::Reverse(rows.len()));
        let (mut folds, mut sizes) = (vec![Vec::new(); self.count], vec![0.0; self.count]);
        for unit in units {
            let (smallest, _) = vector::smallest(&sizes);
            sizes[smallest] += unit.len() as f64;
            folds[smallest].extend(unit);
        }
        Ok(folds)
    }
}

/// The rows of positive weight, shuffled and then gathered by class.
fn shuffled_by_class(dataset: &Dataset, seed: u64) -> Result<Vec<usize>> {
    dataset.checked_rows()?;
    let mut rows = Vec::from_iter(dataset.counted_rows());
    Random::new(seed).shuffle(&mut rows);
    if let Targets::Classes(labels) = dataset.targets {
        let (_, classes) = classes_of(labels);
        rows.sort_by_key(|&row| classes[row]);
    }
    Ok(rows)
}

impl Builder {
    /// Estimates the error on new rows. Each fold is predicted by a whole fit to the others, with
    /// its own encoding, scaling, centers and tuning. With [`uncertainty`](Self::uncertainty), it also
    /// measures the coverage of the 90% intervals.
    pub fn cross_validate(&self, dataset: &Dataset, folds: Folds) -> Result<CrossValidation> {
        let total = dataset.checked_rows()?;
        let folds = folds.divide(dataset, self.choices.seed)?;
        let mut scores = Matrix::default();
        let mut chances = Matrix::default();
        let mut bounds = Some(<[Matrix; 2]>::default());
        let mut warnings = Vec::<Warning>::new();
        let mut last = None;
        for fold in &folds {
            let mut weights = Vec::from_iter((0..total).map(|row| dataset.weight(row)));
            fold.iter().for_each(|&row| weights[row] = 0.0);
            let model = self.fit_dataset(&dataset.weights(&weights))?;
            let rows = match dataset.features.cases() {
                DataCases::Matrix(matrix) => matrix.select_rows(fold),
                DataCases::Columns(columns) => model
                    .encode(&Vec::from_iter(columns.iter().map(|column| column.select(fold))))?
                    .into_matrix(),
            };
            let predicted = model.predict(&rows)?;
            bounds = match bounds.filter(|_| model.check_interval(USUAL_INTERVAL).is_ok()) {
                Some([lower, upper]) => {
                    let own = model.interval(&rows, USUAL_INTERVAL)?;
                    Some([lower.stacked(&own[0]), upper.stacked(&own[1])])
                }
                None => None,
            };
            if let Some(classes) = &model.classes {
                chances = chances.stacked(&classes.probabilities(&predicted));
            }
            scores = scores.stacked(&predicted);
            for warning in &model.report.warnings {
                if warnings.iter().all(|known| known.code() != warning.code()) {
                    warnings.push(warning.clone());
                }
            }
            last = Some(model);
        }
        let in_order = |pooled: Matrix| pooled.scatter_rows(&folds.concat(), total);
        let [scores, chances] = [scores, chances].map(in_order);
        let bounds = bounds.map(|bounds| bounds.map(in_order));
        let model = last.ok_or(Error::Empty { what: "folds" })?;
        let evaluate = |rows: &Dataset| {
            let mut evaluator = Evaluator::new(&model);
            bounds.iter().try_for_each(|bounds| evaluator.add_bounds(rows, bounds))?;
            evaluator.add_predicted(rows, &scores, &chances).map(|()| evaluator.finish())
        };
        let of_fold = |fold: &Vec<usize>| {
            let mut weights = vec![0.0; total];
            fold.iter().for_each(|&row| weights[row] = dataset.weight(row));
            Ok(evaluate(&dataset.weights(&weights))?.headline())
        };
        let folds = folds.iter().map(of_fold).collect::<Result<_>>()?;
        Ok(CrossValidation { evaluation: evaluate(dataset)?, folds, warnings })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn folds_keep_classes_even_groups_whole_and_blocks_in_order() {
        let labels =
            Column::text("class", (0..12).map(|row| if row < 9 { "common" } else { "rare" }));
        let dataset = Dataset::classification(&[0.0; 12], &labels);
        for fold in Folds::shuffled(3).divide(&dataset, 1).unwrap() {
            assert_eq!((fold.len(), fold.iter().filter(|&&row| row >= 9).count()), (4, 1));
        }
        let groups =
            Column::numbers("group", Vec::from_iter((0..12).map(|row| f64::from(row % 3))));
        for fold in Folds::grouped(3, &groups).divide(&dataset, 1).unwrap() {
            assert!(fold.len() == 4 && fold.iter().all(|row| row % 3 == fold[0] % 3));
        }
        assert_eq!(Folds::blocks(3).divide(&dataset, 1).unwrap()[1], [4, 5, 6, 7]);
        assert!(Folds::grouped(4, &groups).divide(&dataset, 1).is_err());

        let [kept, aside] = dataset.split(1.0 / 3.0, 1).unwrap();
        assert_eq!(
            [&kept[..9], &kept[9..], &aside[..9], &aside[9..]].map(|part| part.iter().sum::<f64>()),
            [6.0, 2.0, 3.0, 1.0]
        );
    }
}
