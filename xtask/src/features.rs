//! `cargo xtask features`

use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};

use crate::shell::{artifact, cargo, output};

/// A set of features, and what it must give.
struct Build {
    features: &'static str,
    /// The solver and the backend of a fit that names neither.
    default: &'static str,
}

const BUILDS: [Build; 8] = [
    Build { features: "faer,nalgebra,lapack,normal,qr,svd,cg", default: "normal faer" },
    Build { features: "faer,normal,qr,svd", default: "normal faer" },
    Build { features: "nalgebra,normal,qr,svd", default: "normal nalgebra" },
    Build { features: "lapack,normal,qr,svd", default: "normal lapack" },
    Build { features: "faer,normal", default: "normal faer" },
    Build { features: "faer,qr", default: "qr faer" },
    Build { features: "faer,cg", default: "cg faer" },
    Build { features: "nalgebra,svd", default: "svd nalgebra" },
];
const BACKENDS: [&str; 3] = ["faer", "nalgebra", "lapack"];
const SOLVERS: [&str; 4] = ["normal", "qr", "svd", "cg"];
const SINE_RMSE: f64 = 0.094_643_157_148;

/// The crates that each set of features compiles again. The probe computes too little for
/// optimizing them to pay.
const RECOMPILED: [&str; 9] = [
    "rbfnet-solvers",
    "rbfnet-design",
    "rbfnet-precision",
    "rbfnet-tune",
    "rbfnet-model",
    "rbfnet-optimize",
    "rbfnet-surface",
    "rbfnet",
    "rbfnet-probe",
];

pub fn check() -> Result<()> {
    let directory = tempfile::tempdir()?;
    let model = directory.path().join("model.json");
    for build in BUILDS {
        println!("features: {}", build.features);
        let features = Vec::from_iter(build.features.split(','));
        let probe = Probe::build(&features, &model)?;
        let used = output(&mut probe.command("fit"))?;
        ensure!(used.trim() == build.default, "it used {used}");
        probe.fits_the_sine()?;
        for (option, choices) in [("backend", &BACKENDS[..]), ("solver", &SOLVERS)] {
            for absent in choices.iter().copied().filter(|choice| !features.contains(choice)) {
                names_feature(probe.command("fit").args([option, absent]), absent)?;
            }
        }
    }
    println!("features: none");
    let probe = Probe::build(&[], &model)?;
    probe.fits_the_sine()?;
    names_feature(&mut probe.command("fit"), "faer")
}

/// The program in `xtask/probe`, and the model file that it writes and reads.
struct Probe<'a> {
    program: String,
    model: &'a Path,
}

impl<'a> Probe<'a> {
    /// The features are given to the command's crate, which is selected but not compiled. That
    /// checks that it forwards them. With `rbfnet-unify`, it also gives the dependencies the
    /// features that they have in `cargo test`, so they are not compiled again.
    fn build(features: &[&str], model: &'a Path) -> Result<Self> {
        let mut build = cargo("build --locked");
        build.args(["-p", "rbfnet-probe", "-p", "rbfnet-cli", "-p", "rbfnet-unify"]);
        build.args(["--bin", "probe", "--no-default-features", "--features", "rbfnet-unify/all"]);
        for feature in features {
            build.args(["--features", &format!("rbfnet-cli/{feature}")]);
        }
        for name in RECOMPILED {
            build.args(["--config", &format!("profile.dev.package.{name}.opt-level=0")]);
        }
        Ok(Self { program: artifact(&mut build, "probe")?, model })
    }

    fn command(&self, action: &str) -> Command {
        let mut command = Command::new(&self.program);
        command.arg(action).arg(self.model);
        command
    }

    fn fits_the_sine(&self) -> Result<()> {
        let rmse: f64 = output(&mut self.command("evaluate"))?.trim().parse()?;
        ensure!((rmse - SINE_RMSE).abs() < 1e-9, "its RMSE on the sine is {rmse}");
        Ok(())
    }
}

fn names_feature(command: &mut Command, feature: &str) -> Result<()> {
    let message = String::from_utf8(command.output()?.stderr)?;
    ensure!(message.contains(&format!("feature `{feature}`")), "{command:?} said: {message}");
    Ok(())
}
