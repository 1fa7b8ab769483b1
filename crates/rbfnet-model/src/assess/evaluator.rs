//! Adding up a model's errors.

use rbfnet_core::{Error, Matrix, MatrixView, Profile, Result, vector};
use rbfnet_data::{Batches, Dataset, Targets, check_counts, classes_of, for_each_checked, schema};

use super::evaluation::r_squared;
use super::ranking::Ranking;
use crate::{ClassMetrics, Evaluation, Network, RegressionMetrics, TargetMetrics};

const LEAST_CHANCE: f64 = 1e-15;
/// The rankings of all classes have room for this many rows together, and each for at least this many.
const RANKED_ROWS: usize = 1 << 17;
const FEWEST_RANKED: usize = 1000;
/// The scores that are held at a time.
const SCORES_PER_BLOCK: usize = 1 << 18;

impl Network {
    /// Predicts the rows of `dataset`, and measures the errors.
    pub fn evaluate(&self, dataset: &Dataset) -> Result<Evaluation> {
        self.evaluate_batches(dataset)
    }

    /// As [`evaluate`](Self::evaluate), in one pass over rows that come in [`Batches`].
    pub fn evaluate_batches(&self, batches: &(impl Batches + ?Sized)) -> Result<Evaluation> {
        self.evaluate_with_interval(batches, None)
    }

    /// The same, with the coverage of the intervals for any `share`.
    #[doc(hidden)]
    pub fn evaluate_with_interval(
        &self,
        batches: &(impl Batches + ?Sized),
        share: Option<f64>,
    ) -> Result<Evaluation> {
        share.iter().try_for_each(|&share| self.check_interval(share))?;
        let mut evaluator = Evaluator::new(self);
        let height = SCORES_PER_BLOCK.div_ceil(self.outputs().len());
        let rows = for_each_checked(&batches, |batch, _| {
            batch.for_each_slice(height, |slice| evaluator.add(slice, share))
        })?;
        check_counts(rows, evaluator.rows)?;
        Ok(evaluator.finish())
    }
}

/// The errors on the rows so far.
pub(crate) struct Evaluator<'a> {
    model: &'a Network,
    rows: usize,
    numbers: NumberErrors,
    classes: ClassErrors,
}

impl<'a> Evaluator<'a> {
    pub fn new(model: &'a Network) -> Self {
        let classes = ClassErrors::new(model.classes().unwrap_or_default());
        Self { model, rows: 0, numbers: NumberErrors::default(), classes }
    }

    fn add(&mut self, dataset: &Dataset, share: Option<f64>) -> Result<()> {
        if dataset.counted_rows().next().is_none() {
            return Ok(());
        }
        if let Some(share) = share {
            self.add_bounds(dataset, &self.model.interval(dataset.features, share)?)?;
        }
        let scores = self.model.predict(dataset.features)?;
        let chances = self.model.classes.as_ref().map(|classes| classes.probabilities(&scores));
        self.add_predicted(dataset, &scores, &chances.unwrap_or_default())
    }

    /// Counts the targets that lie within their `bounds`.
    pub fn add_bounds(&mut self, dataset: &Dataset, [lower, upper]: &[Matrix; 2]) -> Result<()> {
        let Targets::Numbers(targets) = dataset.targets else {
            return Err(schema::wrong_task(false));
        };
        let actual = schema::targets(&self.model.report.targets, targets)?;
        let covered = self.numbers.covered.get_or_insert(0.0);
        for row in 0..lower.rows() {
            let holds = |&j: &usize| {
                (lower[(row, j)]..=upper[(row, j)]).contains(&actual.view().get(row, j))
            };
            *covered += dataset.weight(row) * (0..lower.columns()).filter(holds).count() as f64;
        }
        Ok(())
    }

    /// Adds rows whose `scores` and, for classes, `chances` are known.
    pub fn add_predicted(
        &mut self,
        dataset: &Dataset,
        scores: &Matrix,
        chances: &Matrix,
    ) -> Result<()> {
        let report = &self.model.report;
        match (dataset.targets, &self.model.classes) {
            (Targets::Numbers(targets), None) => {
                self.numbers.add(
                    schema::targets(&report.targets, targets)?.view(),
                    scores.view(),
                    dataset,
                );
            }
            (Targets::Classes(labels), Some(classes)) => {
                let (met, actual) = classes_of(labels);
                let places = self.classes.admit(&met)?;
                let pair = |(&class, scores): (&usize, _)| (places[class], classes.decode(scores));
                self.classes.add(actual.iter().zip(scores.iter_rows()).map(pair), chances, dataset);
            }
            _ => return Err(schema::wrong_task(self.model.classes.is_some())),
        }
        self.rows += (0..scores.rows()).filter(|&row| dataset.weight(row) > 0.0).count();
        Ok(())
    }

    pub fn finish(self) -> Evaluation {
        match self.numbers.metrics(&self.model.report.targets, self.rows) {
            Some(metrics) => Evaluation::Regression(metrics),
            None => Evaluation::Classification(self.classes.metrics(self.rows)),
        }
    }
}

#[derive(Default)]
struct NumberErrors {
    targets: Vec<TargetErrors>,
    /// The weight of the targets that lie within their intervals.
    covered: Option<f64>,
}

/// Those on the rows that have the target.
#[derive(Default, Clone)]
struct TargetErrors {
    actual: Option<Profile>,
    /// The Euclidean length of the weighted errors, and the sum of their sizes.
    length: f64,
    sum: f64,
}

impl NumberErrors {
    fn add(&mut self, actual: MatrixView, predicted: MatrixView, dataset: &Dataset) {
        self.targets.resize(actual.columns(), TargetErrors::default());
        for (j, own) in self.targets.iter_mut().enumerate() {
            let rows =
                Vec::from_iter(dataset.counted_rows().filter(|&row| !actual.get(row, j).is_nan()));
            let weights = Vec::from_iter(rows.iter().map(|&row| dataset.weight(row)));
            let values = Vec::from_iter(rows.iter().map(|&row| actual.get(row, j)));
            let profile =
                (!rows.is_empty()).then(|| Profile::new((&values).into(), Some(&weights)));
            own.actual = profile.into_iter().chain(own.actual.take()).reduce(|a, b| a.merge(&b));

            let roots = Vec::from_iter(weights.iter().map(|weight| weight.sqrt()));
            let error = |i: usize| roots[i] * (predicted.get(rows[i], j) - values[i]).abs();
            let errors = Vec::from_iter((0..rows.len()).map(error));
            own.length = own.length.hypot(vector::norm(&errors));
            own.sum += vector::dot(&errors, &roots);
        }
    }

    /// A target that no row has is left out.
    fn metrics(&self, names: &[String], rows: usize) -> Option<RegressionMetrics> {
        let known = || {
            self.targets
                .iter()
                .zip(names)
                .filter_map(|(own, name)| Some((own, name, own.actual.as_ref()?)))
        };
        let per_target = Vec::from_iter(known().map(|(own, name, actual)| {
            let (rmse, mae) =
                (own.length / actual.total_weight.sqrt(), own.sum / actual.total_weight);
            TargetMetrics {
                target: name.clone(),
                rmse,
                mae,
                r2: r_squared(rmse, actual.deviation[0], actual.mean[0]),
            }
        }));
        let count = per_target.len() as f64;
        let mean =
            |metric: fn(&TargetMetrics) -> f64| per_target.iter().map(metric).sum::<f64>() / count;
        let (rmse, mae, r2) = (mean(|t| t.rmse), mean(|t| t.mae), mean(|t| t.r2));
        let baseline = known().map(|(.., actual)| actual.deviation[0] / count).sum();
        let total_weight: f64 = known().map(|(.., actual)| actual.total_weight).sum();
        let coverage = self.covered.map(|covered| covered / total_weight);
        (!self.targets.is_empty()).then_some(RegressionMetrics {
            rows,
            rmse,
            mae,
            r2,
            baseline,
            coverage,
            per_target,
        })
    }
}

/// The log loss of a row whose `actual` class may lie beyond those that have `chances`.
pub(super) fn surprise(chances: &[f64], actual: usize) -> f64 {
    chances.get(actual).map_or(LEAST_CHANCE, |chance| chance.max(LEAST_CHANCE)).recip().ln()
}

#[derive(Default)]
struct ClassErrors {
    names: Vec<String>,
    confusion: Vec<Vec<f64>>,
    surprise: f64,
    /// Of each of the model's classes, with its place. Of two classes, the second says all.
    rankings: Vec<(usize, Ranking)>,
}

impl ClassErrors {
    fn new(names: &[String]) -> Self {
        let ranked = usize::from(names.len() == 2)..names.len();
        let room = (RANKED_ROWS / ranked.len().max(1)).max(FEWEST_RANKED);
        let rankings = ranked.map(|class| (class, Ranking::new(room))).collect();
        Self { names: names.into(), rankings, ..Self::default() }
    }

    /// The place of each of `labels`, after making one for those that are new.
    fn admit(&mut self, labels: &[String]) -> Result<Vec<usize>> {
        let known = schema::places(labels, &self.names);
        let mut append = |label: &String| {
            self.names.push(label.clone());
            self.names.len() - 1
        };
        let places = labels
            .iter()
            .zip(known)
            .map(|(label, place)| place.unwrap_or_else(|| append(label)))
            .collect();
        let count = self.names.len();
        if count > schema::MAX_LABELS {
            let reason = format!("it has more classes than the limit of {}", schema::MAX_LABELS);
            return Err(Error::invalid("target", reason));
        }
        self.confusion.resize(count, Vec::new());
        self.confusion.iter_mut().for_each(|row| row.resize(count, 0.0));
        Ok(places)
    }

    /// Counts each row's actual and predicted class.
    fn add(
        &mut self,
        pairs: impl Iterator<Item = (usize, usize)>,
        chances: &Matrix,
        dataset: &Dataset,
    ) {
        for (row, (actual, predicted)) in pairs.enumerate() {
            self.confusion[actual][predicted] += dataset.weight(row);
            self.surprise += dataset.weight(row) * surprise(chances.row(row), actual);
            for (class, ranking) in self.rankings.iter_mut().filter(|_| dataset.weight(row) > 0.0) {
                let chance = chances.row(row).get(*class).copied().unwrap_or(0.0);
                ranking.add(chance, actual == *class, dataset.weight(row));
            }
        }
    }

    fn metrics(self, rows: usize) -> ClassMetrics {
        let totals: Vec<f64> = self.confusion.iter().map(|row| row.iter().sum()).collect();
        let right = Vec::from_iter((0..totals.len()).map(|class| self.confusion[class][class]));
        let total: f64 = totals.iter().sum();
        let precision = |(class, right): (usize, &f64)| {
            let predicted: f64 = self.confusion.iter().map(|row| row[class]).sum();
            (predicted > 0.0).then(|| right / predicted)
        };
        let curves = self.rankings.into_iter().filter_map(|(class, ranking)| ranking.curves(class));
        let curves = Vec::from_iter(curves);
        let areas: f64 = curves.iter().map(|curves| curves.area).sum();
        ClassMetrics {
            rows,
            baseline: vector::max_abs(&totals) / total,
            precision: right.iter().enumerate().map(precision).collect(),
            auc: (!curves.is_empty()).then(|| areas / curves.len() as f64),
            curves,
            accuracy: right.iter().sum::<f64>() / total,
            recall: right
                .iter()
                .zip(&totals)
                .map(|(right, &total)| (total > 0.0).then(|| right / total))
                .collect(),
            log_loss: self.surprise / total,
            classes: self.names,
            confusion: self.confusion,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn regression_errors_count_a_weight_as_rows_across_batches() {
        // Errors 1, 1, 1, -3 on targets 0, 0, 0, 4, whose variance is 3.
        let (actual, predicted) = ([0.0, 4.0, 9.0], [1.0, 1.0, 0.0]);
        let mut errors = NumberErrors::default();
        for weights in [[1.0, 1.0, 0.0], [2.0, 0.0, 0.0]] {
            let dataset = Dataset::regression(&actual, &actual).weights(&weights);
            errors.add((&actual).into(), (&predicted).into(), &dataset);
        }
        let metrics = errors.metrics(&["y".into()], 3).unwrap();
        for (got, expected) in [(metrics.rmse, 3_f64.sqrt()), (metrics.mae, 1.5), (metrics.r2, 0.0)]
        {
            assert!((got - expected).abs() < 1e-14);
        }
    }

    #[test]
    fn confusion_rows_are_the_actual_classes() {
        let mut errors = ClassErrors::default();
        errors.admit(&["a", "b", "c"].map(String::from)).unwrap();
        let (pairs, chances) =
            ([(0, 0), (0, 1), (1, 1), (1, 1)], Matrix::from_fn(4, 2, |_, _| 0.5));
        errors.add(pairs.into_iter(), &chances, &Dataset::regression(&[0.0; 4], &[0.0; 4]));
        let metrics = errors.metrics(4);
        assert!((metrics.log_loss - 2_f64.ln()).abs() < 1e-15);
        assert_eq!(
            (metrics.baseline, &metrics.precision[..]),
            (0.5, &[Some(1.0), Some(2.0 / 3.0), None][..])
        );
        assert_eq!(metrics.confusion[0], [1.0, 1.0, 0.0]);
        assert_eq!((metrics.accuracy, metrics.recall), (0.75, vec![Some(0.5), Some(1.0), None]));
    }
}
