//! A network's tail, as users read it.

use rbfnet_core::Matrix;

use crate::Network;

/// The polynomial `p` of a network. Term `t` adds its row of `coefficients` times the product, over
/// the [`columns`](Network::columns) `j`, of `((x[j] - offset[j]) * factor[j])^powers[t][j]`.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Polynomial {
    /// What is taken off each column.
    pub offset: Vec<f64>,
    /// What each column is then multiplied by.
    pub factor: Vec<f64>,
    /// For each term, the power of each column.
    pub powers: Vec<Vec<usize>>,
    /// A row for each term, and a column for each output.
    pub coefficients: Matrix,
}

impl Network {
    /// The tail `p`. It has no terms if the network has no tail.
    pub fn tail(&self) -> Polynomial {
        let tail = &self.first().basis.tail;
        let powers = |term: &Vec<usize>| {
            let mut powers = vec![0; self.centers().columns()];
            term.iter().for_each(|&column| powers[column] += 1);
            powers
        };
        let terms = self.centers().rows()..self.first().basis.columns();
        Polynomial {
            offset: tail.scaling.offset.clone(),
            factor: tail.scaling.factor.clone(),
            powers: tail.terms.iter().map(powers).collect(),
            coefficients: self.coefficients().into_block(terms, 0..self.outputs().len()),
        }
    }
}
