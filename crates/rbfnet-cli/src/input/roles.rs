//! A table whose columns have their roles, and passes over it.

use std::cell::Cell;

use anyhow::{Result, bail};
use rbfnet::Network;
use rbfnet_core::{Random, text};
use rbfnet_data::schema::MAX_LABELS;
use rbfnet_table::{Batch, Content, Field, Gatherer, Table};

use super::rows::{Rows, take};
use crate::{output, progress};

/// As many rows as the searches of a fit would sample anyway.
const SAMPLE_ROWS: usize = 1 << 16;

pub struct Roles {
    pub table: Table,
    /// The features, then the targets, then any groups.
    fields: Vec<Field>,
    features: usize,
    targets: usize,
    weights: Option<Field>,
    /// Whether the rows with no target have been counted aloud.
    has_told: Cell<bool>,
}

/// How a pass sets rows aside: each with this chance, and the same ones every time.
#[derive(Clone, Copy, Default)]
pub struct Dealing {
    pub share: f64,
    pub seed: u64,
}

/// The fields that `model` predicts from. A table with no header has them at the numbers that they
/// had in the fit, or else has nothing but them, in order.
pub fn model_features(model: &Network, table: &Table) -> Result<Vec<Field>> {
    let names = &model.report().features;
    let columns = match table.named(names) {
        Err(_) if !table.has_header() && table.columns().count() == names.len() => {
            output::tell(
                "note",
                format!("took the columns to be {}, in that order", text::some_of(names)),
            );
            table.columns().collect()
        }
        found => found?,
    };
    let field = |((name, column), notation): ((&String, usize), &rbfnet_core::Notation)| {
        let content = match model.categories(name) {
            Some(_) => Content::Text,
            None if notation.dates => Content::Dates,
            None => Content::Numbers,
        };
        Ok(table.field(column, content, notation.date_format.as_deref())?.named(name))
    };
    names.iter().zip(columns).zip(model.notations()).map(field).collect()
}

impl Roles {
    pub fn new(
        table: Table,
        features: Vec<Field>,
        targets: Vec<Field>,
        weights: Option<Field>,
        group: Option<Field>,
    ) -> Self {
        let counts = (features.len(), targets.len());
        let targets = targets.into_iter().map(|target| table.with_stand_in(target));
        let fields = features.into_iter().chain(targets).chain(group).collect();
        Self {
            table,
            fields,
            features: counts.0,
            targets: counts.1,
            weights,
            has_told: Cell::new(false),
        }
    }

    /// The features and targets that `model` was fitted on.
    pub fn for_model(model: &Network, table: Table, weights: Option<&str>) -> Result<Self> {
        let (features, names) = (model_features(model, &table)?, &model.report().targets);
        let content = if model.classes().is_some() { Content::Text } else { Content::Numbers };
        let target =
            |(name, column): (&String, usize)| Ok(table.field(column, content, None)?.named(name));
        let targets = names.iter().zip(table.named(names)?).map(target).collect::<Result<_>>()?;
        let weights = weights
            .map(|name| table.field(table.find(name)?, Content::Numbers, None))
            .transpose()?;
        Ok(Self::new(table, features, targets, weights, None))
    }

    pub fn features(&self) -> &[Field] {
        &self.fields[..self.features]
    }

    pub fn all(&self) -> Result<Rows> {
        self.collect(Dealing::default(), |_, _, _, _| true)
    }

    /// Rows to fit, drawn evenly from the whole table, and one more for each label that those lack.
    pub fn sample(&self, dealing: Dealing) -> Result<Rows> {
        let chance = SAMPLE_ROWS as f64 / (self.table.rows() as f64 * (1.0 - dealing.share));
        let mut random = Random::new(!dealing.seed);
        let mut met = Vec::from_iter(self.fields.iter().map(|_| std::collections::HashSet::new()));
        self.collect(dealing, |fields, batch, row, weight| {
            let mut is_new = false;
            for (field, met) in
                fields.iter().zip(&mut met).filter(|(field, _)| weight > 0.0 && field.is_text())
            {
                let label = field.cell(batch, row).filter(|&label| !met.contains(label));
                is_new |= label.is_some_and(|label| met.insert(label.to_owned()));
            }
            (random.uniform() < chance && weight > 0.0) || is_new
        })
    }

    /// Visits all rows, a batch at a time.
    pub fn for_each(
        &self,
        stage: &str,
        dealing: Dealing,
        mut visit: impl FnMut(&Rows) -> Result<()>,
    ) -> Result<()> {
        self.pass(stage, dealing, |batch, weights| {
            let mut gatherers = Vec::from_iter(self.fields.iter().map(Gatherer::new));
            take(&mut gatherers, batch, &Vec::from_iter(0..batch.rows()))?;
            visit(&self.rows(gatherers, weights))
        })
    }

    /// The rows that are `wanted`, given their weight in the fit.
    fn collect(
        &self,
        dealing: Dealing,
        mut wanted: impl FnMut(&[Field], &Batch, usize, f64) -> bool,
    ) -> Result<Rows> {
        let (mut gatherers, mut kept) =
            (Vec::from_iter(self.fields.iter().map(Gatherer::new)), Vec::new());
        self.pass("reading", dealing, |batch, weights| {
            let rows = Vec::from_iter((0..batch.rows()).filter(|&row| wanted(&self.fields, batch, row, weights[row].0)));
            kept.extend(rows.iter().map(|&row| weights[row]));
            take(&mut gatherers, batch, &rows)?;
            // One more than the limit may be the empty label of missing values.
            match gatherers[..self.features + self.targets].iter().position(|gatherer| gatherer.labels() > MAX_LABELS + 1) {
                Some(place) => bail!(
                    "{:?} has more categories or classes than the limit of {MAX_LABELS}; leave it out with --ignore",
                    self.fields[place].name
                ),
                None => Ok(()),
            }
        })?;
        Ok(self.rows(gatherers, kept))
    }

    fn rows(&self, gatherers: Vec<Gatherer>, weights: Vec<(f64, f64)>) -> Rows {
        let mut columns = gatherers.into_iter().map(Gatherer::finish);
        let (features, targets) = (
            columns.by_ref().take(self.features).collect(),
            columns.by_ref().take(self.targets).collect(),
        );
        let (weights, aside) = weights.into_iter().unzip();
        Rows { features, targets, groups: columns.next(), weights, aside }
    }

    /// Visits each batch, with each row's weight in the fit and among the rows set aside.
    fn pass(
        &self,
        stage: &str,
        dealing: Dealing,
        mut visit: impl FnMut(&Batch, Vec<(f64, f64)>) -> Result<()>,
    ) -> Result<()> {
        let (mut random, mut done, mut untargeted) = (Random::new(dealing.seed), 0, 0);
        self.table.for_each_batch(|batch| {
            let weigh = |row: usize| {
                let has_targets = !self.fields[self.features..][..self.targets]
                    .iter()
                    .any(|target| target.is_missing(&batch, row));
                untargeted += usize::from(!has_targets);
                let weight = if has_targets { self.weight(&batch, row)? } else { 0.0 };
                Ok(if dealing.share > 0.0 && random.uniform() < dealing.share {
                    (0.0, weight)
                } else {
                    (weight, 0.0)
                })
            };
            visit(&batch, (0..batch.rows()).map(weigh).collect::<Result<_>>()?)?;
            done += batch.rows();
            progress::show(stage, done, self.table.rows());
            anyhow::Ok(())
        })?;
        if !self.has_told.replace(true) && untargeted > 0 {
            output::tell(
                "note",
                format!("left out {} with no target", text::count(untargeted, "row")),
            );
        }
        Ok(())
    }

    fn weight(&self, batch: &Batch, row: usize) -> Result<f64> {
        let Some(field) = &self.weights else { return Ok(1.0) };
        match field.number(batch, row)? {
            weight if weight >= 0.0 => Ok(weight),
            weight if weight < 0.0 => {
                Err(field.error(batch, row, "is negative, which a sample weight cannot be").into())
            }
            _ => Err(field.error(batch, row, "is missing, which a sample weight cannot be").into()),
        }
    }
}
