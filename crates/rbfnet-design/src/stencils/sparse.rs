//! The matrix that holds stencils.

use rbfnet_core::{Error, Result};

/// A matrix with a row for each point and a column for each node. All rows have equally many entries.
#[derive(Debug, Clone, PartialEq)]
pub struct SparseMatrix {
    pub(super) columns: usize,
    /// The entries of a row. It is at least 1.
    pub(super) size: usize,
    pub(super) nodes: Vec<usize>,
    pub(super) weights: Vec<f64>,
}

impl SparseMatrix {
    /// The number of points.
    pub fn rows(&self) -> usize {
        self.nodes.len() / self.size
    }

    /// The number of nodes.
    pub fn columns(&self) -> usize {
        self.columns
    }

    /// Each entry as its row, its column and its weight, row after row, with the nearest node first.
    pub fn entries(&self) -> impl ExactSizeIterator<Item = (usize, usize, f64)> {
        (0..self.nodes.len())
            .map(|entry| (entry / self.size, self.nodes[entry], self.weights[entry]))
    }

    /// The operator's result at each point, for a function with these `values` at the nodes.
    pub fn apply(&self, values: &[f64]) -> Result<Vec<f64>> {
        Error::check_shape("values", self.columns, values.len())?;
        let sum = |(nodes, weights): (&[usize], &[f64])| {
            nodes.iter().zip(weights).map(|(&node, weight)| weight * values[node]).sum()
        };
        Ok(self.nodes.chunks(self.size).zip(self.weights.chunks(self.size)).map(sum).collect())
    }

    /// The entries of a row, and the column and the weight of every entry.
    #[doc(hidden)]
    pub fn into_parts(self) -> (usize, Vec<usize>, Vec<f64>) {
        (self.size, self.nodes, self.weights)
    }
}
