//! The order of categories and classes, and which of them are the same.

use std::borrow::Cow;
use std::collections::HashMap;

use crate::{Warning, names};
use rbfnet_core::{Column, Values, text};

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

/// The numbers that some `marks` for a missing value stand for. A column in single precision holds -999.9 as
/// another number, which no one would write for its own sake.
pub fn marked_numbers(marks: &[String]) -> Vec<f64> {
    let both = |mark: f64| {
        let single = mark as f32;
        let is_another = f64::from(single) != mark && single.to_string().parse() == Ok(mark);
        [mark].into_iter().chain(is_another.then_some(single.into()))
    };
    marks.iter().filter_map(|mark| mark.parse().ok()).flat_map(both).collect()
}

/// The number that `true` or `false` stands for, in any letter case.
pub fn boolean(text: &str) -> Option<f64> {
    ["false", "true"].iter().position(|word| word.eq_ignore_ascii_case(text)).map(|bit| bit as f64)
}

/// Finds the known label that spells a number: `1.0` or `True` for 1.
#[derive(Debug, Clone, Default)]
pub struct Spellings(HashMap<u64, Vec<String>>);

impl Spellings {
    pub fn new(known: &[String]) -> Self {
        let mut spellings = Self::default();
        for label in known {
            if let Some(number) = label.parse().ok().or_else(|| boolean(label)) {
                spellings.0.entry((number + 0.0).to_bits()).or_default().push(label.clone());
            }
        }
        spellings
    }

    /// The only label that spells `number`.
    pub fn of(&self, number: f64) -> Option<&str> {
        match &self.0.get(&(number + 0.0).to_bits())?[..] {
            [only] => Some(only),
            _ => None,
        }
    }
}

/// [`Column::categories`], with numbers spelled as they are among the `known` labels.
pub fn categories_among<'a>(
    column: &'a Column,
    known: &[String],
) -> (Cow<'a, [String]>, Cow<'a, [usize]>) {
    let (mut levels, codes) = column.categories();
    if let Values::Numbers(_) = column.values() {
        let spellings = Spellings::new(known);
        for level in levels.to_mut() {
            if let Some(label) = level.parse().ok().and_then(|number| spellings.of(number)) {
                *level = label.into();
            }
        }
    }
    (levels, codes)
}

/// Where each of `labels` stands in `known`: as it is, or else as the only one that differs from it
/// in no more than case, spacing or Unicode form.
pub fn places(labels: &[String], known: &[String]) -> Vec<Option<usize>> {
    let exact: HashMap<&String, usize> = known.iter().zip(0..).collect();
    let keys: [fn(&str) -> String; 2] = [caseless, names::key];
    let alike = std::cell::LazyCell::new(|| keys.map(|key| (key, by_key(known, key))));
    let only = |label: &str| {
        let mut groups = alike.iter().filter_map(|(key, groups)| groups.get(&key(label)));
        groups.next().filter(|group| group.len() == 1).map(|group| group[0])
    };
    labels.iter().map(|label| exact.get(label).copied().or_else(|| only(label))).collect()
}

/// A `label` in lower case, with single spaces between its words and none around them.
fn caseless(label: &str) -> String {
    Vec::from_iter(label.split_whitespace()).join(" ").to_lowercase()
}

/// For each of some sorted `labels` with these `totals`, the place of the usual spelling of its word.
///
/// People type `Yes`, `yes` and `YES` for one thing. But case tells codes apart: those of one letter such as `AA`
/// and `Aa`, those that turn to capitals within a word such as `mW`, and those of two letters in a column with
/// no longer word.
pub fn usual_spellings(labels: &[String], totals: &[f64]) -> Vec<usize> {
    let is_word = |label: &String, least: usize| {
        let letters = Vec::from_iter(caseless(label).chars().filter(|it| it.is_alphabetic()));
        letters.len() >= least && letters.iter().any(|&it| it != letters[0])
    };
    let has_inner_capital = |label: &String| {
        label.chars().zip(label.chars().skip(1)).any(|(a, b)| a.is_lowercase() && b.is_uppercase())
    };
    let has_words = labels.iter().any(|label| is_word(label, 3));
    let mut usual = Vec::from_iter(0..labels.len());
    for group in by_key(labels, caseless).into_values() {
        let spellings = || group.iter().map(|&place| &labels[place]);
        let differ_in_blanks = spellings().all(|it| it.trim() == labels[group[0]].trim());
        if differ_in_blanks
            || (has_words && spellings().all(|it| is_word(it, 2) && !has_inner_capital(it)))
        {
            // Readers of text trim their cells, so blanks have no say.
            let total = |place: usize| {
                group
                    .iter()
                    .filter(|&&it| labels[it].trim() == labels[place].trim())
                    .map(|&it| totals[it])
                    .sum::<f64>()
            };
            let is_trimmed = |place: usize| labels[place].trim() == labels[place];
            let best = group.iter().max_by(|&&a, &&b| {
                total(a).total_cmp(&total(b)).then(is_trimmed(a).cmp(&is_trimmed(b)))
            });
            group.iter().for_each(|&place| usual[place] = *best.unwrap_or(&place));
        }
    }
    usual
}

fn by_key(labels: &[String], key: fn(&str) -> String) -> HashMap<String, Vec<usize>> {
    let mut groups = HashMap::<_, Vec<_>>::new();
    for (place, label) in labels.iter().enumerate() {
        groups.entry(key(label)).or_default().push(place);
    }
    groups
}

/// Names the training `labels` of a column that are probably one, spelled in several ways.
pub fn similar_labels(column: &str, labels: &[String]) -> Option<Warning> {
    let mut groups =
        Vec::from_iter(by_key(labels, label_key).into_values().filter(|group| group.len() > 1));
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_take_their_commonest_spelling_and_codes_stay_apart() {
        for (labels, expected) in [
            ("NO,Yes,no,yes,yes ", vec![0, 3, 0, 3, 3]),
            ("AA,Aa,aa,unknown", vec![0, 1, 2, 3]),
            ("CO,Co,Fe", vec![0, 1, 2]),
            ("AABB,AaBb,aabb", vec![0, 1, 2]),
        ] {
            let labels = Vec::from_iter(labels.split(',').map(String::from));
            assert_eq!(usual_spellings(&labels, &[9.0, 5.0, 1.0, 3.0, 4.0]), expected);
        }
    }
}
