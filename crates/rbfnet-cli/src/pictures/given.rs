//! The rows that a picture shows beside a model.

use std::path::Path;

use anyhow::Result;
use rbfnet::Batches;

use super::scene::Shown;
use crate::render;

/// The rows that are drawn with a model.
pub enum Given<'a> {
    /// Those of the fit that has just made it.
    Fit {
        training: &'a dyn Batches,
        aside: Option<&'a dyn Batches>,
    },
    File {
        rows: &'a dyn Batches,
        path: &'a Path,
    },
}

impl Given<'_> {
    pub(super) fn shown(&self) -> Result<Shown> {
        match *self {
            Self::Fit { training, aside } => Shown::new(training, aside, "training rows"),
            Self::File { rows, path } => {
                Shown::new(rows, None, &format!("rows of {}", render::name_of(path)))
            }
        }
    }
}
