//! Reading the derivatives that rows were given.

use rbfnet_core::{Data, DataCases, Error, Matrix, Result, Values, text};

use crate::{Batches, for_each_checked, names};

/// The name of the column that holds a `target`'s derivative by a `feature`.
pub fn gradient_name(target: &str, feature: &str) -> String {
    format!("d({target})/d({feature})")
}

/// The derivatives of one of some targets, in rows that have these encoded columns.
pub struct GradientsOf<'a> {
    pub target: usize,
    pub targets: &'a [String],
    pub columns: &'a [String],
}

impl GradientsOf<'_> {
    /// A row for each of the rising `positions` among the `batches`, with NaN for a derivative that is not known.
    pub fn read(&self, batches: &dyn Batches, positions: &[usize]) -> Result<Matrix> {
        let mut all = Matrix::from_fn(positions.len(), self.columns.len(), |_, _| f64::NAN);
        for_each_checked(batches, |batch, before| {
            let Some(gradients) = batch.gradients else { return Ok(()) };
            let [first, end] = [before, before + batch.rows()]
                .map(|row| positions.partition_point(|&it| it < row));
            for (j, place, values) in self.columns_in(gradients)? {
                for (i, row) in (first..end).map(|i| (i, positions[i] - before)) {
                    if values[row].is_infinite() {
                        return Err(Error::NotFinite {
                            what: "gradients",
                            row,
                            column: place,
                            value: values[row],
                        });
                    }
                    all[(i, j)] = values[row];
                }
            }
            Ok(())
        })?;
        Ok(all)
    }

    /// For each of its derivatives that the `gradients` have: the column that it is by, its place there, and its values.
    fn columns_in(&self, gradients: Data) -> Result<Vec<(usize, usize, Vec<f64>)>> {
        let (width, own) = (self.columns.len(), self.target * self.columns.len());
        let given = match gradients.cases() {
            DataCases::Columns(given) => given,
            DataCases::Matrix(matrix) => {
                Error::check_shape(
                    "columns of gradients",
                    self.targets.len() * width,
                    matrix.columns(),
                )?;
                return Ok((0..width)
                    .map(|j| (j, own + j, matrix.column(own + j).collect()))
                    .collect());
            }
        };
        let of_target =
            |target| self.columns.iter().map(move |column| gradient_name(target, column));
        let known = Vec::from_iter(self.targets.iter().flat_map(|target| of_target(target)));
        let mut found = Vec::new();
        for (place, column) in given.iter().enumerate() {
            let invalid = |why: String| {
                Err(Error::invalid("gradients", format!("{:?} {why}", column.name())))
            };
            let Some(at) = names::find(column.name(), known.iter().map(String::as_str)) else {
                return invalid(format!("is none of {}", text::printable(&text::some_of(&known))));
            };
            let Values::Numbers(values) = column.values() else {
                return invalid("holds text".into());
            };
            if found.iter().any(|&(j, _, _)| own + j == at) {
                return invalid("is given twice".into());
            }
            found.extend(
                (own..own + width).contains(&at).then(|| (at - own, place, values.clone())),
            );
        }
        Ok(found)
    }
}
