//! Things looked up by name.

use crate::{Error, Result};

/// Named items of one kind, in the order they were added, each with a line of help.
#[doc(hidden)]
#[derive(Clone)]
pub struct Catalog<T> {
    kind: &'static str,
    entries: Vec<(Listing, T)>,
}

/// One line of `rbfnet list`.
#[doc(hidden)]
#[derive(Debug, Clone)]
pub struct Listing {
    /// The name, and after a colon any arguments: `kmeans:K` or `forward[:K]`.
    pub usage: String,
    pub summary: String,
}

impl Listing {
    fn name(&self) -> &str {
        self.usage.split([':', '[']).next().unwrap_or_default()
    }
}

impl<T> Catalog<T> {
    pub fn new(kind: &'static str) -> Self {
        Self { kind, entries: Vec::new() }
    }

    /// Adds an item, in place of any of the same name.
    pub fn add(&mut self, usage: &str, summary: &str, item: T) {
        let listing = Listing { usage: usage.into(), summary: summary.into() };
        self.entries.retain(|(known, _)| known.name() != listing.name());
        self.entries.push((listing, item));
    }

    pub fn get(&self, name: &str) -> Result<&T> {
        let entry = self.entries.iter().find(|(listing, _)| listing.name() == name);
        let unknown = || Error::Unknown { what: self.kind, name: name.into(), known: self.names() };
        entry.map(|(_, item)| item).ok_or_else(unknown)
    }

    pub fn names(&self) -> Vec<String> {
        self.entries.iter().map(|(listing, _)| listing.name().to_owned()).collect()
    }

    pub fn listings(&self) -> Vec<Listing> {
        self.entries.iter().map(|(listing, _)| listing.clone()).collect()
    }

    pub fn items(&self) -> impl Iterator<Item = &T> {
        self.entries.iter().map(|(_, item)| item)
    }
}

impl<T> std::fmt::Debug for Catalog<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.names().fmt(f)
    }
}
