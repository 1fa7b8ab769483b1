//! `rbfnet demo`

use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, Parser, ValueEnum};
use rbfnet_table::Table;

use super::{Command, inspect};
use crate::{App, Arguments, output};

const SINE: &str = include_str!("../../data/sine.csv");
const IRIS: &str = include_str!("../../data/iris.csv");

#[derive(Args)]
#[command(after_help = "Example:\n  rbfnet demo sine --data sine.csv")]
pub struct Demo {
    name: Name,

    /// Also write the example's data to this file
    #[arg(long, value_name = "FILE")]
    data: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Name {
    /// Ten Gaussians through a noisy sine
    Sine,
    /// Four Gaussians tell two species of iris apart
    Iris,
    /// The textbook's inverse fails where QR and the SVD do not
    Stability,
}

struct Example {
    story: &'static str,
    file: &'static str,
    data: String,
    subcommand: &'static str,
    options: &'static str,
}

impl Name {
    fn example(self) -> Example {
        match self {
            Self::Sine => Example {
                story: "400 points of sin(2 pi x) with noise 0.1, fitted by ten Gaussians on an even grid.",
                file: "sine.csv",
                data: SINE.into(),
                subcommand: "fit",
                options: "--kernel gaussian --centers grid:10 --width spacing --tail none --ridge 0",
            },
            Self::Iris => Example {
                story: "100 irises (Anderson, 1935; Fisher, 1936), sorted into two species by four Gaussians.",
                file: "iris.csv",
                data: IRIS.split_inclusive('\n').take(101).collect(),
                subcommand: "fit",
                options: "--features Sepal.Length,Petal.Length --centers at:5,1.5/6,4/5,3.3/6.5,4.7 \
                          --alpha 0.5 --tail none --ridge 0 --labels ordinal",
            },
            Self::Stability => Example {
                story: "The noisy sine with 40 Gaussians, each three times as wide as their spacing.\n\
                        A good fit has an RMSE near the noise, 0.1. `inverse` is the textbook's formula.",
                file: "sine.csv",
                data: SINE.into(),
                subcommand: "compare",
                options: "--centers grid:40 --sigma 0.0769230769 --tail none",
            },
        }
    }
}

impl Demo {
    pub fn run(&self, app: &App) -> Result<()> {
        let Example { story, file, data, subcommand, options } = self.name.example();
        if let Some(path) = &self.data {
            output::write_to(Some(path), |out| out.write_all(data.as_bytes()))?;
        }
        output::print(format!("{story}\n"))?;

        let words = [&*app.name, subcommand, file].into_iter().chain(options.split(' '));
        let table = || Ok(Table::read(data.as_bytes())?);
        match Arguments::try_parse_from(words)?.command {
            Command::Fit(fit) => {
                output::print(format!("\n{}", inspect::centers_table(&fit.run_on(app, table)?)))?
            }
            Command::Compare(compare) => compare.run_on(app, table)?,
            _ => unreachable!("every example is a fit or a comparison"),
        }

        output::print("\nTo repeat this:")?;
        let (program, name) =
            (&app.name, self.name.to_possible_value().expect("no name is skipped"));
        if self.data.is_none() {
            output::print(format!("  {program} demo {} --data {file}", name.get_name()))?;
        }
        let file = self.data.as_ref().map_or(file.into(), |path| path.display().to_string());
        let file = if file.contains(' ') {
            format!("{file:?}")
        } else {
            rbfnet_core::text::printable(&file)
        };
        output::print(format!("  {program} {subcommand} {file} {options}"))
    }
}
