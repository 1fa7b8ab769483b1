//! The named numbers that shape a kernel.

use std::collections::BTreeMap;

use rbfnet_core::{Error, Result};

/// A kernel's parameters, as written in `NAME:key=value,...` and in model files.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Parameters(BTreeMap<String, f64>);

impl Parameters {
    /// Sets one parameter.
    #[must_use]
    pub fn with(mut self, key: impl Into<String>, value: f64) -> Self {
        self.0.insert(key.into(), value);
        self
    }

    /// One parameter, if it was given.
    pub fn get(&self, key: &str) -> Option<f64> {
        self.0.get(key).copied()
    }

    /// All parameters, sorted by key.
    pub fn iter(&self) -> impl Iterator<Item = (&str, f64)> {
        self.0.iter().map(|(key, &value)| (key.as_str(), value))
    }

    /// Reads `key=value,...`.
    pub(crate) fn parse(text: &str) -> Result<Self> {
        text.split(',').try_fold(Self::default(), |parameters, pair| {
            let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
            let problem = match value.trim().parse::<f64>() {
                Ok(_) if parameters.get(key.trim()).is_some() => "repeats a key",
                Ok(value) if value.is_finite() => return Ok(parameters.with(key.trim(), value)),
                _ => "is not of the form key=number",
            };
            Err(Error::invalid("kernel parameter", format!("{pair:?} {problem}")))
        })
    }

    /// `name:key=value,...`, or the name alone.
    #[doc(hidden)]
    pub fn after(&self, name: &str) -> String {
        let pairs: Vec<_> = self.iter().map(|(key, value)| format!("{key}={value}")).collect();
        if pairs.is_empty() { name.to_owned() } else { format!("{name}:{}", pairs.join(",")) }
    }
}
