//! Noticing times that have a zone where the training times had none, or the reverse.

use std::collections::BTreeSet;

use rbfnet_core::{Column, Data, DataCases, Result, Values};

use crate::schema::{self, Feature};
use crate::{Warning, date};

/// The features, by their places, that were given times of the other kind in the rows so far.
#[derive(Debug, Default)]
pub struct ZoneCheck(BTreeSet<usize>);

/// Whether the training times had a zone. A model with no format may have had either kind.
fn was_zoned(feature: &Feature) -> Option<bool> {
    // Seconds since 1970 need no zone.
    feature.notation.date_format.as_deref().filter(|&format| format != "%s").map(date::is_zoned)
}

fn differs(feature: &Feature, column: &Column) -> bool {
    let Some(zoned) = was_zoned(feature) else { return false };
    let notation = column.notation();
    match column.values() {
        Values::Numbers(seconds) => {
            notation.dates
                && !column.is_utc()
                && notation.date_format.as_deref().is_some_and(date::is_zoned) != zoned
                && seconds.iter().any(|second| !second.is_nan())
        }
        Values::Text { levels, .. } => levels
            .iter()
            .filter_map(|level| date::read(level, feature.notation.date_format.as_deref()))
            .any(|moment| moment.zoned != zoned),
    }
}

impl ZoneCheck {
    pub fn add(&mut self, features: &[Feature], rows: Data) -> Result<()> {
        let DataCases::Columns(columns) = rows.cases() else { return Ok(()) };
        if features.iter().any(|feature| feature.notation.dates) {
            let names = features.iter().map(|feature| &feature.name);
            let columns = schema::find_columns(names, columns)?;
            self.0.extend((0..features.len()).filter(|&j| differs(&features[j], columns[j])));
        }
        Ok(())
    }

    pub fn warnings(&self, features: &[Feature]) -> Vec<Warning> {
        let warning = |feature: &Feature| {
            let problem = if was_zoned(feature) == Some(true) {
                "had a time zone in training, but has none here and counts as UTC; give these \
                 times their zone"
            } else {
                "had no time zone in training, but has one here and is converted to UTC; give \
                 these times as the training clock showed them"
            };
            Warning::new("time-zone", format!("{:?} {problem}", feature.name))
        };
        self.0.iter().map(|&j| warning(&features[j])).collect()
    }
}
