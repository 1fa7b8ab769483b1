//! The statistics of columns, and the scalings made from them.

use std::ops::Range;

use crate::{Matrix, MatrixView, reduce_ranges, vector};

/// Rows that one thread sums at a time.
const ROWS_PER_TASK: usize = 8192;
/// Rows that stay in the cache while their columns are gone through one by one.
const CACHED_ROWS: usize = 128;
/// From this many columns on, going along the rows is faster. The sums have the same bits either way.
const WIDE_ROW: usize = 8;

/// The range, weighted mean and weighted standard deviation of each column. Rows of weight zero do
/// not count.
#[derive(Debug, Clone, PartialEq)]
#[doc(hidden)]
pub struct Profile {
    pub min: Vec<f64>,
    pub max: Vec<f64>,
    pub mean: Vec<f64>,
    pub deviation: Vec<f64>,
    pub total_weight: f64,
}

impl Profile {
    /// Measures `values`, of which at least one row has a positive weight.
    pub fn new(values: MatrixView, weights: Option<&[f64]>) -> Self {
        let total_weight = weights.map_or(values.rows() as f64, |weights| weights.iter().sum());
        let pass = Pass { values, weights };
        let (min, max) = Self::ranges(values, weights);

        // The sums run over values mapped to [-1, 1], so that no offset or unit can hurt them.
        let unit = Scaling::onto_unit_box(&min, &max);
        let mapped = |j: usize, x: f64| (x - unit.offset[j]) * unit.factor[j];
        let sums = pass.run(0.0, |j, x, u| u * mapped(j, x), |a, b| a + b);
        let means: Vec<f64> = sums.iter().map(|sum| sum / total_weight).collect();
        let squares = pass.run(0.0, |j, x, u| u * (mapped(j, x) - means[j]).powi(2), |a, b| a + b);

        let columns = 0..values.columns();
        let mean = columns.clone().map(|j| unit.offset[j] + means[j] / unit.factor[j]).collect();
        let deviation = columns.map(|j| (squares[j] / total_weight).sqrt() / unit.factor[j]);
        Self { min, max, mean, deviation: deviation.collect(), total_weight }
    }

    /// Only the least and the greatest value of each column.
    pub fn ranges(values: MatrixView, weights: Option<&[f64]>) -> (Vec<f64>, Vec<f64>) {
        let pass = Pass { values, weights };
        let widen = |a: (f64, f64), b: (f64, f64)| {
            (if b.0 < a.0 { b.0 } else { a.0 }, if b.1 > a.1 { b.1 } else { a.1 })
        };
        let ranges = pass.run((f64::INFINITY, f64::NEG_INFINITY), |_, x, _| (x, x), widen);
        ranges.into_iter().unzip()
    }

    /// The figures of one column.
    pub fn column(&self, j: usize) -> Self {
        let [min, max, mean, deviation] =
            [&self.min, &self.max, &self.mean, &self.deviation].map(|all| vec![all[j]]);
        Self { min, max, mean, deviation, total_weight: self.total_weight }
    }

    /// Replaces one column's figures by those of `single`, which has only that column.
    pub fn set_column(&mut self, column: usize, single: &Self) {
        self.min[column] = single.min[0];
        self.max[column] = single.max[0];
        self.mean[column] = single.mean[0];
        self.deviation[column] = single.deviation[0];
    }

    /// The profile of the rows of both (Chan, Golub and LeVeque, 1979).
    pub fn merge(mut self, other: &Self) -> Self {
        let total = self.total_weight + other.total_weight;
        let (ours, theirs) = (self.total_weight / total, other.total_weight / total);
        for j in 0..self.mean.len() {
            let gap = other.mean[j] - self.mean[j];
            let within =
                (self.deviation[j] * ours.sqrt()).hypot(other.deviation[j] * theirs.sqrt());
            self.deviation[j] = within.hypot(gap * (ours * theirs).sqrt());
            self.mean[j] += gap * theirs;
            self.min[j] = self.min[j].min(other.min[j]);
            self.max[j] = self.max[j].max(other.max[j]);
        }
        Self { total_weight: total, ..self }
    }
}

struct Pass<'a> {
    values: MatrixView<'a>,
    weights: Option<&'a [f64]>,
}

impl Pass<'_> {
    /// Combines `term(column, value, weight)` down each column.
    fn run<T: Copy + Send + Sync>(
        &self,
        neutral: T,
        term: impl Fn(usize, f64, f64) -> T + Sync,
        combine: impl Fn(T, T) -> T + Sync,
    ) -> Vec<T> {
        let leaf = |rows: Range<usize>| {
            let mut totals = vec![neutral; self.values.columns()];
            for start in rows.clone().step_by(CACHED_ROWS) {
                let block = self.values.row_range(start..rows.end.min(start + CACHED_ROWS));
                let weight = |row| self.weights.map_or(1.0, |weights| weights[start + row]);
                if block.is_row_major() && block.columns() >= WIDE_ROW {
                    let (entries, stride) = block.storage();
                    let mut own = vec![neutral; block.columns()];
                    for row in (0..block.rows()).filter(|&row| weight(row) > 0.0) {
                        let values = own.iter_mut().zip(&entries[row * stride..]).enumerate();
                        let weight = weight(row);
                        values.for_each(|(j, (own, &x))| *own = combine(*own, term(j, x, weight)));
                    }
                    totals
                        .iter_mut()
                        .zip(own)
                        .for_each(|(total, own)| *total = combine(*total, own));
                    continue;
                }
                for (j, total) in totals.iter_mut().enumerate() {
                    let counted = block.column(j).enumerate().filter(|&(row, _)| weight(row) > 0.0);
                    let terms = counted.map(|(row, value)| term(j, value, weight(row)));
                    *total = combine(*total, terms.fold(neutral, &combine));
                }
            }
            totals
        };
        let merge = |a: Vec<T>, b: Vec<T>| a.iter().zip(b).map(|(&a, b)| combine(a, b)).collect();
        reduce_ranges(0..self.values.rows(), ROWS_PER_TASK, &leaf, &merge)
    }
}

/// The map `(x - offset) * factor`, column by column, and then any mixing. A factor is positive, or zero
/// for a column that distances ignore.
#[derive(Debug, Clone, PartialEq)]
#[doc(hidden)]
pub struct Scaling {
    pub offset: Vec<f64>,
    pub factor: Vec<f64>,
    /// A square matrix with orthogonal rows, each of which gives a scaled coordinate.
    pub mixing: Option<Matrix>,
}

impl Scaling {
    pub fn diagonal(offset: Vec<f64>, factor: Vec<f64>) -> Self {
        Self { offset, factor, mixing: None }
    }

    /// The same, with each scaled coordinate multiplied by one of the `scales`.
    pub fn stretched(mut self, scales: &[f64]) -> Self {
        match &mut self.mixing {
            Some(mixing) => mixing.scale_rows(scales),
            None => vector::multiply(&mut self.factor, scales),
        }
        self
    }

    /// Turns a `step` along the columns into the same step along the scaled coordinates.
    pub fn push_forward(&self, step: &mut [f64]) {
        vector::multiply(step, &self.factor);
        if let Some(mixing) = &self.mixing {
            let mixed = Vec::from_iter(mixing.iter_rows().map(|row| vector::dot(row, step)));
            step.copy_from_slice(&mixed);
        }
    }

    /// Turns derivatives by the scaled coordinates into those by the columns.
    pub fn pull_back(&self, gradient: &mut [f64]) {
        if let Some(mixing) = &self.mixing {
            let mut mixed = vec![0.0; gradient.len()];
            for (row, &part) in mixing.iter_rows().zip(&*gradient) {
                vector::add_scaled(&mut mixed, part, row);
            }
            gradient.copy_from_slice(&mixed);
        }
        gradient.iter_mut().zip(&self.factor).for_each(|(part, factor)| *part *= factor);
    }

    /// The same for second derivatives.
    pub fn pull_back_hessian(&self, mut hessian: Matrix) -> Matrix {
        for _ in 0..2 {
            (0..hessian.rows()).for_each(|row| self.pull_back(hessian.row_mut(row)));
            hessian.transpose_square();
        }
        hessian
    }

    pub fn identity(columns: usize) -> Self {
        Self::diagonal(vec![0.0; columns], vec![1.0; columns])
    }

    /// To mean 0 and standard deviation 1.
    pub fn standard(profile: &Profile) -> Self {
        let factor = profile.deviation.iter().copied().map(reciprocal).collect();
        Self::diagonal(profile.mean.clone(), factor)
    }

    /// The same, but the `indicators` of categories stay as they are. Two categories are then as far apart,
    /// on average, as two rows are in a standardized feature, and a rare one is not blown up.
    pub fn standard_beside(profile: &Profile, indicators: &[Range<usize>]) -> Self {
        let mut scaling = Self::standard(profile);
        indicators.iter().for_each(|columns| scaling.factor[columns.clone()].fill(1.0));
        scaling
    }

    /// From the box between `min` and `max` onto `[-1, 1]`.
    pub fn onto_unit_box(min: &[f64], max: &[f64]) -> Self {
        let ends = || min.iter().zip(max);
        Self {
            offset: ends().map(|(&min, &max)| min.midpoint(max)).collect(),
            factor: ends().map(|(min, max)| reciprocal(max / 2.0 - min / 2.0)).collect(),
            mixing: None,
        }
    }

    /// The root mean square distance of the data from their mean, scaled; 1 if they are one point.
    pub fn radius(&self, profile: &Profile) -> f64 {
        let mut factors = self.factor.clone();
        for (factor, square) in
            factors.iter_mut().zip(self.mixing.iter().flat_map(Matrix::column_squares))
        {
            *factor *= square.sqrt();
        }
        let spreads = profile.deviation.iter().zip(&factors);
        let radius = spreads.fold(0.0, |radius, (spread, factor)| (spread * factor).hypot(radius));
        if radius.is_normal() { radius } else { 1.0 }
    }

    /// Scales the rows of `values` into `out`, where they lie end to end.
    pub fn apply_into(&self, values: MatrixView, out: &mut [f64]) {
        for (row, out) in out.chunks_exact_mut(values.columns().max(1)).enumerate() {
            let maps = self.offset.iter().zip(&self.factor);
            if let Some(mixing) = &self.mixing {
                out.fill(0.0);
                for (j, (offset, factor)) in maps.enumerate() {
                    let scaled = (values.get(row, j) - offset) * factor;
                    out.iter_mut()
                        .zip(mixing.iter_rows())
                        .for_each(|(out, of)| *out += of[j] * scaled);
                }
                continue;
            }
            for ((out, value), (offset, factor)) in
                out.iter_mut().zip(values.t().column(row)).zip(maps)
            {
                *out = (value - offset) * factor;
            }
        }
    }

    pub fn apply(&self, values: MatrixView) -> Matrix {
        let mut scaled = Matrix::zeros(values.rows(), values.columns());
        self.apply_into(values, scaled.as_mut_slice());
        scaled
    }

    pub fn undo(&self, scaled: &Matrix) -> Matrix {
        let mut points = scaled.clone();
        if let Some(mixing) = &self.mixing {
            for (row, scaled) in scaled.iter_rows().enumerate() {
                points.row_mut(row).fill(0.0);
                for (axis, part) in mixing.iter_rows().zip(scaled) {
                    vector::add_scaled(points.row_mut(row), part / vector::dot(axis, axis), axis);
                }
            }
        }
        Matrix::from_fn(points.rows(), points.columns(), |i, j| match self.factor[j] {
            0.0 => self.offset[j],
            factor => points[(i, j)] / factor + self.offset[j],
        })
    }
}

/// The factor that undoes a spread. A column without spread keeps its units.
fn reciprocal(spread: f64) -> f64 {
    if spread.is_normal() { spread.recip() } else { 1.0 }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn weights_count_as_rows_whatever_the_offset_or_unit() {
        // 2, 4, 4, 4, 5, 5, 7, 9 has mean 5 and standard deviation 2.
        let weights = [1.0, 3.0, 2.0, 1.0, 1.0, 0.0];
        let rows = [2.0, 4.0, 5.0, 7.0, 9.0, 99.0].map(|x| [x + 1.7e9, x * 1e200, 0.1]);
        let profile = Profile::new((&rows).into(), Some(&weights));
        assert_eq!((profile.mean[0], profile.max[0]), (1.7e9 + 5.0, 1.7e9 + 9.0));
        assert!((profile.deviation[0] - 2.0).abs() < 1e-14);
        assert!((profile.deviation[1] / 1e200 - 2.0).abs() < 1e-14);
        assert_eq!((profile.mean[2], profile.deviation[2]), (0.1, 0.0));
    }

    #[test]
    fn a_wide_matrix_has_the_same_profile_by_rows_and_by_columns() {
        let mut random = crate::Random::new(0);
        let by_rows = Matrix::from_fn(300, 11, |_, _| random.normal());
        let weights = Vec::from_iter((0..300).map(|row| f64::from(row % 3)));
        let by_columns = by_rows.transposed();
        let profile = |view| Profile::new(view, Some(&weights));
        assert_eq!(profile(by_rows.view()), profile(by_columns.view().t()));
    }
}
