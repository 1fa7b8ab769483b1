//! k-means within each class.

use std::collections::BTreeMap;

use rbfnet_core::{Error, Matrix, Result};

use crate::{CenterSelector, Context, KMeans, Selection};

/// [`KMeans`] on the rows of each class in turn, so that a small class gets as many centers as a
/// large one.
#[derive(Debug, Clone, Copy)]
pub struct KMeansPerClass {
    count: usize,
}

impl KMeansPerClass {
    /// Finds `count` clusters in each class.
    pub fn new(count: usize) -> Self {
        Self { count }
    }
}

fn rows_by_class(classes: &[usize]) -> BTreeMap<usize, Vec<usize>> {
    let mut members = BTreeMap::<_, Vec<_>>::new();
    classes
        .iter()
        .enumerate()
        .for_each(|(row, &class)| members.entry(class).or_default().push(row));
    members
}

impl CenterSelector for KMeansPerClass {
    fn name(&self) -> String {
        format!("kmeans-per-class:{}", self.count)
    }

    fn select(&self, context: &Context) -> Result<Selection> {
        let no_classes =
            || Error::invalid("centers", "kmeans-per-class needs a classification task");
        let mut random = context.random();
        let mut centers = Matrix::zeros(0, context.rows().columns());
        for rows in rows_by_class(context.classes().ok_or_else(no_classes)?).values() {
            let points = context.rows().select_rows(rows);
            let weights: Vec<f64> = rows.iter().map(|&row| context.weights()[row]).collect();
            let means = KMeans::new(self.count).cluster(
                &points,
                &weights,
                &mut random,
                context.monitor(),
            )?;
            centers = centers.stacked(&means);
        }
        context.select_points(&centers)
    }

    fn count(&self, context: &Context) -> Option<usize> {
        Some(self.count.saturating_mul(rows_by_class(context.classes()?).len()))
    }

    /// A sample holds rows of every class, and a larger one holds more of a rare class.
    fn sample_size(&self) -> usize {
        KMeans::new(self.count.saturating_mul(4)).sample_size()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn interleaved_classes_each_get_their_own_mean() {
        let context = Context::of_points((&[0.0, 1.0, 4.0, 9.0]).into(), Some(&[0, 1, 0, 1]), 0);
        let centers = KMeansPerClass::new(1).select(&context).unwrap().into_centers();
        assert_eq!(centers.as_slice(), [2.0, 5.0]);
    }
}
