//! Setting rows aside.

use std::collections::HashMap;

use rbfnet_core::{Error, Random, Result};

use crate::schema::sort_labels;
use crate::{Batches, Dataset, Targets, for_each_checked};

/// A division of some batches into rows to fit and rows set aside, at random and evenly within each
/// class. Each side is the same batches, with a weight of zero on the rows of the other.
#[doc(hidden)]
pub struct Holdout<'a> {
    batches: &'a dyn Batches,
    quotas: HashMap<String, Quota>,
    seed: u64,
}

/// Of one class's `rows` that are still to come, `aside` are to be set aside.
#[derive(Clone, Copy, Default)]
struct Quota {
    rows: usize,
    aside: usize,
}

impl<'a> Holdout<'a> {
    /// It takes a pass to count the rows of each class.
    pub fn new(batches: &'a dyn Batches, share: f64, seed: u64) -> Result<Self> {
        let mut quotas = HashMap::<String, Quota>::new();
        for_each_checked(batches, |batch, _| {
            for_each_counted_row(batch, &mut quotas, |_, quota| quota.rows += 1);
            Ok(())
        })?;
        let mut classes = Vec::from_iter(quotas.keys().cloned());
        sort_labels(&mut classes);

        // Rounding the running total keeps both each class's share and the whole share.
        let due = |rows: usize| ((rows as f64 * share).round() as usize).min(rows);
        let mut total = 0;
        for class in classes {
            let quota = quotas.entry(class).or_default();
            quota.aside = due(total + quota.rows) - due(total);
            total += quota.rows;
        }
        if due(total) == 0 || due(total) == total {
            let reason = format!("a share of {share} of {total} rows leaves one side empty");
            return Err(Error::invalid("holdout", reason));
        }
        Ok(Self { batches, quotas, seed })
    }

    pub fn training(&self) -> HoldoutSide<'_> {
        HoldoutSide { holdout: self, is_aside: false }
    }

    pub fn set_aside(&self) -> HoldoutSide<'_> {
        HoldoutSide { holdout: self, is_aside: true }
    }
}

/// The rows to fit, or those set aside.
pub struct HoldoutSide<'a> {
    holdout: &'a Holdout<'a>,
    is_aside: bool,
}

impl Batches for HoldoutSide<'_> {
    /// Selection sampling (Knuth's algorithm S), which makes every subset equally likely.
    fn for_each_batch(&self, visit: &mut dyn FnMut(&Dataset) -> Result<()>) -> Result<()> {
        let mut quotas = self.holdout.quotas.clone();
        let mut random = Random::new(self.holdout.seed);
        self.holdout.batches.for_each_batch(&mut |batch| {
            let mut weights = vec![0.0; batch.check(0)?];
            for_each_counted_row(batch, &mut quotas, |row, quota| {
                let is_aside = random.uniform() * (quota.rows as f64) < quota.aside as f64;
                quota.rows = quota.rows.saturating_sub(1);
                quota.aside -= usize::from(is_aside);
                if is_aside == self.is_aside {
                    weights[row] = batch.weight(row);
                }
            });
            visit(&batch.weights(&weights))
        })
    }
}

/// Visits the rows of positive weight, each with its class's quota. Numeric targets are one class.
fn for_each_counted_row(
    batch: &Dataset,
    quotas: &mut HashMap<String, Quota>,
    mut visit: impl FnMut(usize, &mut Quota),
) {
    let (classes, codes) = match batch.targets {
        Targets::Classes(labels) => labels.categories(),
        Targets::Numbers(_) => (vec![String::new()].into(), vec![0; batch.rows()].into()),
    };
    let known = |class| quotas.get(class).copied().unwrap_or_default();
    let mut of_class = Vec::from_iter(classes.iter().map(known));
    batch.counted_rows().for_each(|row| visit(row, &mut of_class[codes[row]]));
    quotas.extend(classes.iter().cloned().zip(of_class));
}

impl Dataset<'_> {
    /// Sets a `share` of the rows aside at random, evenly within each class. Returns the sample
    /// [`weights`](Self::weights) that select the other rows, and those that select these.
    pub fn split(&self, share: f64, seed: u64) -> Result<[Vec<f64>; 2]> {
        self.checked_rows()?;
        let mut kept = Vec::new();
        Holdout::new(self, share, seed)?.training().for_each_batch(&mut |batch| {
            kept.extend(batch.weights.unwrap_or_default());
            Ok(())
        })?;
        let aside = kept.iter().enumerate().map(|(row, kept)| self.weight(row) - kept).collect();
        Ok([kept, aside])
    }
}
