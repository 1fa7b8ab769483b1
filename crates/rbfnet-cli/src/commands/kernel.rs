//! `rbfnet kernel`

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use rbfnet::Kernel;
use rbfnet::internal::text::printable;
use rbfnet::internal::{CHECKS, HIGHEST_DIMENSION, first_failure};
use rbfnet::kernels::Definiteness;
use serde_json::{Value, json};

use crate::{App, output, pictures, render, usage};

/// That of the highest tail.
const HIGHEST_DEGREE: usize = 5;

#[derive(Args)]
#[command(after_help = "Example:
  rbfnet kernel gaussian wendland 'formula:max(0,1-s)^2;positive' --plot kernels.svg")]
pub struct Examine {
    /// Each as for --kernel: NAME, NAME:key=value,... or formula:EXPR
    #[arg(required = true, value_name = "KERNEL")]
    kernels: Vec<String>,

    /// Draw the profiles and their slopes, as .svg or .png
    #[arg(long, value_name = "FILE", value_parser = pictures::path)]
    plot: Option<PathBuf>,

    /// Print the findings as JSON
    #[arg(long)]
    json: bool,
}

struct Findings<'a> {
    kernel: &'a dyn Kernel,
    /// Each check, and what it found wrong.
    checks: Vec<(&'static str, Option<String>)>,
    /// Claims from the strongest on, each with the dimension up to which no counterexample was found. Each
    /// has more dimensions than the one before.
    definite: Vec<(Definiteness, usize)>,
}

impl Examine {
    pub fn run(&self, app: &App) -> Result<()> {
        output::check_paths(&[self.plot.as_deref()], [])?;
        let kernels = self.kernels.iter().map(|text| app.registry.parse_kernel(text));
        let kernels: Vec<_> = kernels.collect::<Result<_, _>>().map_err(usage)?;
        let findings = Vec::from_iter(kernels.iter().map(|kernel| Findings::of(&**kernel)));
        if let Some(path) = &self.plot {
            pictures::save(&pictures::profiles(&kernels), path)?;
        }
        match self.json {
            true => output::print_json(&json!({
                "kernels": Vec::from_iter(findings.iter().map(Findings::to_json)),
            }))?,
            false => {
                output::print(Vec::from_iter(findings.iter().map(Findings::to_text)).join("\n\n"))?
            }
        }
        for findings in &findings {
            ensure!(findings.conforms(), "{} failed a check", findings.name());
        }
        Ok(())
    }
}

fn spell(claim: Definiteness) -> String {
    match claim {
        Definiteness::Positive => "positive".into(),
        Definiteness::Conditional(degree) => format!("conditional={degree}"),
        _ => "unknown".into(),
    }
}

impl<'a> Findings<'a> {
    fn of(kernel: &'a dyn Kernel) -> Self {
        let checks =
            CHECKS.map(|(name, check)| (name, check(kernel).err().map(|it| it.to_string())));
        let mut definite = Vec::new();
        let mut reached = 0;
        for claim in [Definiteness::Positive]
            .into_iter()
            .chain((0..=HIGHEST_DEGREE).map(Definiteness::Conditional))
        {
            let failure = first_failure(kernel, claim, HIGHEST_DIMENSION);
            let highest = failure.map_or(HIGHEST_DIMENSION, |lowest| lowest - 1);
            if highest > reached {
                definite.push((claim, highest));
                reached = highest;
            }
            if failure.is_none() {
                break;
            }
        }
        Self { kernel, checks: checks.into(), definite }
    }

    fn conforms(&self) -> bool {
        self.checks.iter().all(|(_, failure)| failure.is_none())
    }

    fn name(&self) -> String {
        self.kernel.parameters().after(self.kernel.name())
    }

    fn to_json(&self) -> Value {
        let check = |(name, failure): &(&str, Option<String>)| json!({ "check": name, "ok": failure.is_none(), "message": failure });
        let seen = |&(claim, highest): &(Definiteness, usize)| json!({ "definiteness": spell(claim), "highest_dimension": highest });
        json!({
            "kernel": self.name(),
            "expression": self.kernel.expression().map(|expression| expression.to_string()),
            "scale_free": self.kernel.is_scale_free(),
            "claimed": spell(self.kernel.definiteness()),
            "seen": Vec::from_iter(self.definite.iter().map(seen)),
            "ok": self.conforms(),
            "checks": Vec::from_iter(self.checks.iter().map(check)),
        })
    }

    fn to_text(&self) -> String {
        let seen = |&(claim, highest): &(Definiteness, usize)| match highest {
            HIGHEST_DIMENSION => {
                format!("{}: no counterexample found in up to {highest} dimensions", spell(claim))
            }
            _ => format!(
                "{}: false from {} dimensions on, and no counterexample found below",
                spell(claim),
                highest + 1
            ),
        };
        let seen = match &self.definite[..] {
            [] => vec!["every claim is false in every dimension".into()],
            definite => Vec::from_iter(definite.iter().map(seen)),
        };
        let seen = ["definiteness"].into_iter().chain(std::iter::repeat("")).zip(seen);
        let expression = self.kernel.expression().map(|expression| expression.to_string());
        let width = if self.kernel.is_scale_free() { "none: it is scale-free" } else { "epsilon" };
        let passed =
            self.checks.iter().filter(|(_, failure)| failure.is_none()).map(|check| check.0);
        let lines = [
            ("kernel", self.name()),
            ("expression", expression.unwrap_or("none".into())),
            ("width", width.into()),
            ("claimed", spell(self.kernel.definiteness())),
        ];
        let passed = ("checks passed", Vec::from_iter(passed).join(", "));
        let failures = self.checks.iter().filter_map(|(name, failure)| {
            Some(("check failed", format!("{name}: {}", failure.as_ref()?)))
        });
        render::labelled(
            lines
                .into_iter()
                .chain(seen)
                .chain([passed])
                .chain(failures)
                .map(|(label, line)| (label, printable(&line))),
        )
    }
}
