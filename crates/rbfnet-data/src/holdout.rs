//! Setting rows aside.

use rbfnet_core::{Error, Random, Result};

use crate::{Dataset, Targets, classes_of};

impl Dataset<'_> {
    /// Sets a `share` of the rows aside at random, evenly within each class. Returns the sample
    /// [`weights`](Self::weights) that select the other rows, and those that select these.
    pub fn split(&self, share: f64, seed: u64) -> Result<[Vec<f64>; 2]> {
        let rows = self.dealing_order(seed)?;
        let due = |place: usize| (place as f64 * share).round();
        let aside: Vec<usize> = (0..rows.len())
            .filter(|&place| due(place + 1) > due(place))
            .map(|place| rows[place])
            .collect();
        if aside.is_empty() || aside.len() == rows.len() {
            return Err(Error::invalid(
                "holdout",
                format!("a share of {share} of {} rows leaves one side empty", rows.len()),
            ));
        }
        let kept = self.weights_without(&aside)?;
        let aside = kept.iter().enumerate().map(|(row, kept)| self.weight(row) - kept).collect();
        Ok([kept, aside])
    }

    /// The rows of positive weight, shuffled and then gathered by class.
    #[doc(hidden)]
    pub fn dealing_order(&self, seed: u64) -> Result<Vec<usize>> {
        let mut rows: Vec<usize> =
            (0..self.checked_rows()?).filter(|&row| self.weight(row) > 0.0).collect();
        Random::new(seed).shuffle(&mut rows);
        if let Targets::Classes(labels) = self.targets {
            let (_, classes) = classes_of(labels)?;
            rows.sort_by_key(|&row| classes[row]);
        }
        Ok(rows)
    }

    #[doc(hidden)]
    pub fn weights_without(&self, rows: &[usize]) -> Result<Vec<f64>> {
        let mut weights: Vec<f64> = (0..self.checked_rows()?).map(|row| self.weight(row)).collect();
        rows.iter().for_each(|&row| weights[row] = 0.0);
        Ok(weights)
    }
}
