//! The columns of an earlier table, by which another is read alike.

use rbfnet::Network;
use rbfnet::internal::{Notation, Values};
use rbfnet_table::Habits;

use super::Rows;

#[derive(Default)]
pub struct Known {
    pub features: Vec<KnownColumn>,
    pub targets: Vec<KnownColumn>,
    pub habits: Habits,
}

pub struct KnownColumn {
    pub name: String,
    pub notation: Notation,
    /// Its categories or classes, if it is text.
    pub labels: Option<Vec<String>>,
}

pub fn names(columns: &[KnownColumn]) -> Vec<String> {
    columns.iter().map(|column| column.name.clone()).collect()
}

impl From<&Network> for Known {
    fn from(model: &Network) -> Self {
        let feature = |(name, notation): (&String, &Notation)| KnownColumn {
            name: name.clone(),
            notation: notation.clone(),
            labels: model.categories(name).map(Vec::from),
        };
        let target = |name: &String| KnownColumn {
            name: name.clone(),
            notation: Notation::default(),
            labels: model.classes().map(Vec::from),
        };
        Self {
            features: model.report().features.iter().zip(model.notations()).map(feature).collect(),
            targets: model.report().targets.iter().map(target).collect(),
            habits: model.file_habits().clone(),
        }
    }
}

impl From<&Rows> for Known {
    fn from(rows: &Rows) -> Self {
        let known = |column: &rbfnet::Column| KnownColumn {
            name: column.name().into(),
            notation: column.notation().clone(),
            labels: match column.values() {
                Values::Numbers(_) => None,
                Values::Text { levels, .. } => Some(levels.clone()),
            },
        };
        Self {
            features: rows.features.iter().map(known).collect(),
            targets: rows.targets.iter().map(known).collect(),
            habits: Habits::new(),
        }
    }
}
