//! Setting rows aside.
//!
//! The rows are counted in a pass of their own, since only known counts give each class its exact share.

use std::collections::{BTreeMap, HashMap};

use rbfnet_core::{Data, Error, Random, Result, Values};

use crate::schema::sort_labels;
use crate::{Batches, Dataset, Targets, Warning, for_each_checked};

/// A division of some batches into rows to fit and rows set aside, either the last ones, or at
/// random and evenly within each class. Each side is the same batches, with a weight of zero on the rows of the other.
#[doc(hidden)]
pub struct Holdout<'a> {
    batches: &'a dyn Batches,
    quotas: HashMap<String, Quota>,
    /// Without one, the last rows are set aside.
    seed: Option<u64>,
    /// Of setting the last rows aside where they are not the latest.
    pub warning: Option<Warning>,
}

/// Of one class's `rows` that are still to come, `aside` are to be set aside.
#[derive(Clone, Copy, Default)]
struct Quota {
    rows: usize,
    aside: usize,
}

impl<'a> Holdout<'a> {
    /// It takes a pass to count the rows of each class.
    pub fn new(batches: &'a dyn Batches, share: f64, seed: Option<u64>) -> Result<Self> {
        let mut order = DateOrder::default();
        let mut quotas = HashMap::<String, Quota>::new();
        for_each_checked(batches, |batch, _| {
            for_each_counted_row(batch, seed.is_some(), &mut quotas, |_, quota| quota.rows += 1);
            order.add(batch);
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
        Ok(Self { batches, quotas, seed, warning: order.warning().filter(|_| seed.is_none()) })
    }

    pub fn training(&self) -> HoldoutSide<'_> {
        HoldoutSide { holdout: self, is_aside: false }
    }

    pub fn set_aside(&self) -> HoldoutSide<'_> {
        HoldoutSide { holdout: self, is_aside: true }
    }
}

/// For each feature of dates, its latest value so far, or `None` once it has gone back in time.
#[derive(Default)]
struct DateOrder(BTreeMap<String, Option<f64>>);

impl DateOrder {
    fn add(&mut self, batch: &Dataset) {
        let Data::Columns(columns) = batch.features else { return };
        for column in columns.iter().filter(|column| column.notation().dates) {
            let Values::Numbers(dates) = column.values() else { continue };
            let latest = self.0.entry(column.name().into()).or_insert(Some(f64::MIN));
            for date in batch.counted_rows().map(|row| dates[row]).filter(|date| !date.is_nan()) {
                *latest = latest.filter(|&latest| latest <= date).and(Some(date));
            }
        }
    }

    fn warning(&self) -> Option<Warning> {
        let name = self.0.keys().next().filter(|_| self.0.values().all(Option::is_none))?;
        let message = format!(
            "the rows are not in the order of {name:?}, so the last ones are not the latest; to test a \
             forecast, sort the file with the oldest first"
        );
        Some(Warning::new("unsorted-dates", message))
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
        let mut random = self.holdout.seed.map(Random::new);
        self.holdout.batches.for_each_batch(&mut |batch| {
            let mut weights = vec![0.0; batch.check(0)?];
            for_each_counted_row(batch, random.is_some(), &mut quotas, |row, quota| {
                let is_aside = match &mut random {
                    Some(random) => random.uniform() * (quota.rows as f64) < quota.aside as f64,
                    None => (1..=quota.aside).contains(&quota.rows),
                };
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

/// Visits the rows of positive weight, each with its class's quota. Numeric targets are one class, and
/// so are all rows unless they go `by_class`.
fn for_each_counted_row(
    batch: &Dataset,
    by_class: bool,
    quotas: &mut HashMap<String, Quota>,
    mut visit: impl FnMut(usize, &mut Quota),
) {
    let (classes, codes) = match batch.targets {
        Targets::Classes(labels) if by_class => labels.categories(),
        _ => (vec![String::new()].into(), vec![0; batch.rows()].into()),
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
        Holdout::new(self, share, Some(seed))?.training().for_each_batch(&mut |batch| {
            kept.extend(batch.weights.unwrap_or_default());
            Ok(())
        })?;
        let aside = kept.iter().enumerate().map(|(row, kept)| self.weight(row) - kept).collect();
        Ok([kept, aside])
    }
}
