//! The order of categories and classes, and which of them are the same.

use std::collections::HashMap;

use crate::{Warning, names};
use rbfnet_core::text;

/// Sorts by value if all labels are numbers, so that 10 follows 9, and otherwise as text.
pub fn sort_labels(labels: &mut [String]) {
    labels.sort();
    if labels.iter().all(|label| label.parse::<f64>().is_ok()) {
        let value = |label: &String| label.parse().unwrap_or(f64::NAN);
        labels.sort_by(|a, b| value(a).total_cmp(&value(b)));
    }
}

/// What labels share if they differ only in case, spacing, Unicode form or a number's spelling.
pub fn label_key(label: &str) -> String {
    let key = names::key(label);
    key.parse::<f64>().map_or(key, |number| (number + 0.0).to_string())
}

/// Where each of `labels` stands in `known`: as it is, or else as the only one with its key.
pub fn places(labels: &[String], known: &[String]) -> Vec<Option<usize>> {
    let exact: HashMap<&String, usize> = known.iter().zip(0..).collect();
    let alike = std::cell::LazyCell::new(|| by_key(known));
    let only = |label: &str| {
        alike.get(&label_key(label)).filter(|group| group.len() == 1).map(|group| group[0])
    };
    labels.iter().map(|label| exact.get(label).copied().or_else(|| only(label))).collect()
}

fn by_key(labels: &[String]) -> HashMap<String, Vec<usize>> {
    let mut groups = HashMap::<_, Vec<_>>::new();
    labels
        .iter()
        .enumerate()
        .for_each(|(place, label)| groups.entry(label_key(label)).or_default().push(place));
    groups
}

/// Names the training `labels` of a column that are probably one, spelled in several ways.
pub fn similar_labels(column: &str, labels: &[String]) -> Option<Warning> {
    let mut groups = Vec::from_iter(by_key(labels).into_values().filter(|group| group.len() > 1));
    groups.sort();
    let spell = |group: &Vec<usize>| {
        Vec::from_iter(group.iter().map(|&place| format!("{:?}", labels[place]))).join(" and ")
    };
    let message = format!(
        "{column:?} has labels that differ only in case, spacing or spelling, and are kept apart: {}; \
         if they mean the same, write them alike",
        text::some_of(groups.iter().map(spell))
    );
    (!groups.is_empty()).then(|| Warning::new("similar-labels", message))
}
