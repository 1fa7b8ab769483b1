//! `rbfnet plot`

use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, ValueEnum};

use crate::input::{Known, ReadingOptions, Roles};
use crate::pictures::Given;
use crate::{App, output, pictures, usage};

#[derive(Args)]
#[command(after_help = "Examples:
  rbfnet plot model.json test.csv -o fit.png
  rbfnet plot model.json --kind basis -o basis.svg")]
pub struct Plot {
    /// A model saved by fit
    model: PathBuf,

    /// A table with the model's features and targets, or - for standard input
    data: Option<PathBuf>,

    #[arg(long, value_enum, default_value = "fit")]
    kind: Picture,

    /// The picture: .svg or .png
    #[arg(short, long, value_name = "FILE", value_parser = pictures::path)]
    output: PathBuf,

    #[command(flatten)]
    reading: ReadingOptions,
}

#[derive(Clone, Copy, ValueEnum)]
enum Picture {
    /// The curve, the surface, or slices of three features; with more, the errors
    Fit,
    /// The residuals; or for classes the confusion matrix, and ROC and calibration curves
    Errors,
    /// The unweighted basis functions of one or two features
    Basis,
}

impl Plot {
    pub fn run(&self, app: &App) -> Result<()> {
        output::check_paths(
            &[Some(&self.output)],
            self.data.as_deref().into_iter().chain([&*self.model]),
        )?;
        let model = super::load(app, &self.model)?;
        let known = Known::from(&model);
        let open = |path| Roles::like(&known, self.reading.open(path, &known)?, None);
        let roles = self.data.as_deref().map(open).transpose()?;
        let given =
            roles.as_ref().zip(self.data.as_deref()).map(|(rows, path)| Given::File { rows, path });
        let figure = match self.kind {
            Picture::Fit => pictures::fit(&model, given.as_ref())?,
            Picture::Errors if given.is_none() => {
                return Err(usage("--kind errors needs a table after the model"));
            }
            Picture::Errors => pictures::errors(&model, given.as_ref())?,
            Picture::Basis => pictures::basis(&model, given.as_ref())?,
        };
        pictures::save(&figure, &self.output)
    }
}
