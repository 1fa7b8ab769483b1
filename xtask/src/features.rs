//! `cargo xtask features`

use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};
use serde_json::Value;

use crate::shell::{cargo, output, root};

/// Features, the solver and backend that they must give by default, and an option they must refuse
/// along with the feature that the refusal names.
type Build = (&'static str, &'static str, &'static str, Option<(&'static str, &'static str)>);

const BUILDS: [Build; 8] = [
    ("faer,nalgebra,lapack,normal,qr,svd", "normal", "faer", None),
    ("faer,normal,qr,svd", "normal", "faer", Some(("--backend", "nalgebra"))),
    ("nalgebra,normal,qr,svd", "normal", "nalgebra", Some(("--backend", "faer"))),
    ("lapack,normal,qr,svd", "normal", "lapack", Some(("--backend", "faer"))),
    ("faer,normal", "normal", "faer", Some(("--solver", "svd"))),
    ("faer,qr", "qr", "faer", Some(("--solver", "normal"))),
    ("faer,svd", "svd", "faer", Some(("--solver", "qr"))),
    ("nalgebra,svd", "svd", "nalgebra", Some(("--solver", "qr"))),
];
const SINE: &str = "--kernel gaussian --centers grid:10 --width spacing --tail none --ridge 0";
const SINE_RMSE: f64 = 0.094_643_157_148;

/// Each build is one `cargo -p`, so that no other member of the workspace adds features to it.
fn rbfnet(features: &str, subcommand: &str, model: Option<&Path>) -> Command {
    let mut command = cargo("run --quiet --profile features -p rbfnet-cli --no-default-features");
    command.args(["--features", features, "--", subcommand]).args(model);
    command.arg(root().join("crates/rbfnet-cli/data/sine.csv"));
    command
}

pub fn check() -> Result<()> {
    let directory = tempfile::tempdir()?;
    let model = directory.path().join("model.json");
    for (features, solver, backend, absent) in BUILDS {
        println!("features: {features}");
        let mut fit = rbfnet(features, "fit", None);
        let report = json(fit.args(SINE.split(' ')).arg("-o").arg(&model))?;
        let used = &report["solver"];
        ensure!(used["used"] == solver && used["backend"] == backend, "it used {used}");
        fits_the_sine(&report["training"])?;
        if let Some((option, feature)) = absent {
            names_feature(rbfnet(features, "fit", None).args([option, feature]), feature)?;
        }
    }
    println!("features: none");
    fits_the_sine(&json(&mut rbfnet("", "evaluate", Some(&model)))?)?;
    names_feature(&mut rbfnet("", "fit", None), "faer")
}

fn json(command: &mut Command) -> Result<Value> {
    Ok(serde_json::from_str(&output(command.arg("--json"))?)?)
}

fn fits_the_sine(errors: &Value) -> Result<()> {
    let right = errors["rmse"].as_f64().is_some_and(|rmse| (rmse - SINE_RMSE).abs() < 1e-9);
    ensure!(right, "its errors on the sine are {errors}");
    Ok(())
}

fn names_feature(command: &mut Command, feature: &str) -> Result<()> {
    let message = String::from_utf8(command.output()?.stderr)?;
    ensure!(message.contains(&format!("feature `{feature}`")), "{command:?} said: {message}");
    Ok(())
}
