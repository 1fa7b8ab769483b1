//! `rbfnet demo`

mod generated;

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::{Args, Parser, ValueEnum};
use rbfnet::internal::text;

use super::{Command, inspect};
use crate::model_options::Source;
use crate::{App, Arguments, output, pictures, usage};

const SINE: &str = include_str!("../../../data/sine.csv");
const IRIS: &str = include_str!("../../../data/iris.csv");

#[derive(Args)]
#[command(after_help = "Example:\n  rbfnet demo sine --data sine.csv --plot sine.png")]
pub struct Demo {
    name: Name,

    /// Also write the example's data to this file
    #[arg(long, value_name = "FILE")]
    data: Option<PathBuf>,

    /// Draw the result, as .svg or .png
    #[arg(long, value_name = "FILE", value_parser = pictures::path)]
    plot: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Name {
    /// Ten Gaussians through a noisy sine
    Sine,
    /// Four Gaussians tell two species of iris apart
    Iris,
    /// Ever flatter Gaussians defeat the textbook's inverse, QR and more precision, but not a better basis
    Stability,
    /// A day's temperature curve, with its error band
    Temperature,
    /// A table of house prices, with a category and a feature that does not matter
    Houses,
    /// A surrogate for the simulation of a pump
    Pump,
    /// A map of lead in the soil along a river
    River,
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
                story: "The noisy sine with 20 Gaussians, from narrow ones to ones 64 times as wide.\n\
                        A good fit has an RMSE near the noise, 0.1. `inverse` is the textbook's formula, and\n\
                        `off by` is the distance from the true least-squares fit.",
                file: "sine.csv",
                data: SINE.into(),
                subcommand: "compare",
                options: "--centers grid:20 --tail none --sweep --range 25.6:0.4:7 --solver qr \
                          --precision double,extended --basis kernel,stable",
            },
            Self::Temperature => Example {
                story: "Generated readings of one day's temperature, with noise 0.4, smoothed by nine Gaussians.",
                file: "temperature.csv",
                data: generated::temperatures(),
                subcommand: "fit",
                options: "--kernel gaussian --centers grid:9 --uncertainty",
            },
            Self::Houses => Example {
                story: "600 generated house prices in thousands, with noise of a tenth of the price.",
                file: "houses.csv",
                data: generated::houses(),
                subcommand: "fit",
                options: "--transform log --uncertainty",
            },
            Self::Pump => Example {
                story: "120 generated runs of a pump: its head by speed, impeller diameter and flow, with no noise.",
                file: "pump.csv",
                data: generated::pump(),
                subcommand: "fit",
                options: "--kernel gaussian --centers all",
            },
            Self::River => Example {
                story: "200 generated soil samples along a river, with coordinates in meters and lead in mg/kg.",
                file: "river.csv",
                data: generated::river(),
                subcommand: "fit",
                options: "--uncertainty",
            },
        }
    }
}

impl Demo {
    pub fn run(&self, app: &App) -> Result<()> {
        let Example { story, file, data, subcommand, options } = self.name.example();
        output::check_paths(&[self.data.as_deref(), self.plot.as_deref()], [])?;
        if let Some(path) = &self.data {
            let differs = |size: u64| {
                size != data.len() as u64
                    || std::fs::read(path).ok().as_deref() != Some(data.as_bytes())
            };
            if path.metadata().is_ok_and(|it| it.is_file() && it.len() > 0 && differs(it.len())) {
                return Err(usage(format!(
                    "{path:?} exists and holds other data; choose another path"
                )));
            }
            output::write_to(Some(path), |out| Ok(out.write_all(data.as_bytes())?))?;
        }
        output::print(format!("{story}\n"))?;

        let words = [&*app.name, subcommand, file].into_iter().chain(options.split(' '));
        match Arguments::try_parse_from(words)?.command {
            Command::Fit(mut fit) => {
                fit.plot.clone_from(&self.plot);
                output::print(format!(
                    "\n{}",
                    inspect::centers_table(&fit.run_on(app, Source::Text(&data))?)
                ))?
            }
            Command::Compare(mut compare) => {
                compare.plot.clone_from(&self.plot);
                compare.run_on(app, Source::Text(&data))?
            }
            _ => unreachable!("every example is a fit or a comparison"),
        }

        output::print("\nTo repeat this:")?;
        let (program, name) =
            (&app.name, self.name.to_possible_value().expect("no name is skipped"));
        if self.data.is_none() {
            output::print(format!("  {program} demo {} --data {file}", name.get_name()))?;
        }
        let file = self.data.as_deref().map_or(file.into(), as_argument);
        let plot = self
            .plot
            .as_deref()
            .map_or(String::new(), |path| format!(" --plot {}", as_argument(path)));
        output::print(format!("  {program} {subcommand} {file} {options}{plot}"))
    }
}

fn as_argument(path: &Path) -> String {
    let word = path.display().to_string();
    if word.contains(' ') { format!("{word:?}") } else { text::printable(&word) }
}
