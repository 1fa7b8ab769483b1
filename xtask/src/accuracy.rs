//! `cargo xtask accuracy`

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result};
use clap::Args;
use serde_json::Value;

use crate::shell::{cargo, output, root};

const FOLDS: usize = 5;
/// Smaller tables are tested on all folds, larger ones on the first.
const POOLED_BELOW: usize = 2000;

#[derive(Args)]
pub struct Accuracy {
    /// Only these tables
    tables: Vec<String>,

    /// Skip scikit-learn, which `python3` must otherwise have
    #[arg(long)]
    alone: bool,
}

#[derive(Default)]
struct Outcome {
    error: f64,
    log_loss: Option<f64>,
    seconds: f64,
    /// What the first fold chose.
    choice: String,
}

impl Accuracy {
    /// The peers' errors are the published ones in `peers.csv`; their times and log loss are
    /// measured in this run.
    pub fn run(&self) -> Result<()> {
        let data =
            std::env::var_os("RBFNET_REFERENCE_DATA").context("set RBFNET_REFERENCE_DATA")?;
        let folder = PathBuf::from(data).join("benchmark");
        output(&mut cargo("build --quiet --release -p rbfnet-cli"))?;
        println!(
            "| Table | rbfnet | `nystroem` | `svm` | `boosting` | Ratio | Seconds | Peers' seconds | Log loss | SVC's | Chosen |"
        );
        println!("|---|--:|--:|--:|--:|--:|--:|--:|--:|--:|---|");
        let (mut ratios, mut our_time, mut their_time) = (Vec::new(), 0.0, 0.0);
        for line in std::fs::read_to_string(folder.join("peers.csv"))?.lines().skip(1) {
            let cells: Vec<&str> = line.split(',').collect();
            let (name, task) = (cells[0], cells[1]);
            if !self.tables.is_empty() && !self.tables.iter().any(|table| table == name) {
                continue;
            }
            let (path, [nystroem, svm, boosting]) = (
                folder.join(name).with_extension("csv"),
                [2, 3, 4].map(|j| cells[j].parse().unwrap_or(f64::NAN)),
            );
            let Outcome { error, log_loss, seconds, choice } = ours(&path, task)?;
            let peers = if self.alone {
                Value::Null
            } else {
                json(
                    Command::new("python3").arg(root().join("xtask/peers.py")).arg(&path).arg(task),
                )?
            };
            let theirs = number(&peers["nystroem"]["seconds"]) + number(&peers["svm"]["seconds"]);
            let ratio = error / nystroem.min(svm);
            let [log_loss, svc] = [log_loss, peers["svm"]["log_loss"].as_f64()]
                .map(|loss| loss.map_or(String::new(), |loss| format!("{loss:.3}")));
            let shown = if self.alone { String::new() } else { format!("{theirs:.1}") };
            println!(
                "| {name} | {error:.4} | {nystroem:.4} | {svm:.4} | {boosting:.4} | {ratio:.2} | {seconds:.1} | {shown} | {log_loss} | {svc} | {choice} |"
            );
            ratios.push(ratio);
            (our_time, their_time) = (our_time + seconds, their_time + theirs);
        }
        let mean = (ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp();
        let worst = ratios.iter().copied().fold(0.0, f64::max);
        let against =
            if self.alone { String::new() } else { format!(" against {their_time:.0} s") };
        println!(
            "\nGeometric mean of the ratios {mean:.3}, worst {worst:.2}; {our_time:.0} s{against}."
        );
        Ok(())
    }
}

fn json(command: &mut Command) -> Result<Value> {
    Ok(serde_json::from_str(&output(command)?)?)
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or(f64::NAN)
}

/// Fold `f` holds the rows whose index is `f` modulo five. The time runs from file to errors.
fn ours(path: &Path, task: &str) -> Result<Outcome> {
    let text = std::fs::read_to_string(path)?;
    let lines: Vec<&str> = text.lines().collect();
    let directory = tempfile::tempdir()?;
    let rbfnet = |words: &str| {
        json(
            Command::new(root().join("target/release/rbfnet"))
                .current_dir(&directory)
                .args(words.split(' ')),
        )
    };
    let (mut outcome, mut rows) = (Outcome::default(), 0.0);
    for fold in 0..if lines.len() <= POOLED_BELOW { FOLDS } else { 1 } {
        for (name, held_out) in [("train.csv", false), ("test.csv", true)] {
            let chosen = (0..lines.len())
                .filter(|&line| line == 0 || ((line - 1) % FOLDS == fold) == held_out);
            std::fs::write(
                directory.path().join(name),
                Vec::from_iter(chosen.map(|line| lines[line])).join("\n"),
            )?;
        }
        let start = Instant::now();
        let report = rbfnet(&format!("fit train.csv --task {task} -o model.json --json"))?;
        let test = rbfnet("evaluate model.json test.csv --json")?;
        outcome.seconds += start.elapsed().as_secs_f64();

        let count = number(&test["rows"]);
        rows += count;
        outcome.error += count
            * test["accuracy"].as_f64().map_or(number(&test["rmse"]).powi(2), |right| 1.0 - right);
        outcome.log_loss =
            test["log_loss"].as_f64().map(|loss| count * loss + outcome.log_loss.unwrap_or(0.0));
        if fold == 0 {
            outcome.choice =
                format!("{} {}, {}", report["centers"], report["kernel"], report["scale"])
                    .replace('"', "");
        }
    }
    let error =
        if task == "regression" { (outcome.error / rows).sqrt() } else { outcome.error / rows };
    Ok(Outcome { error, log_loss: outcome.log_loss.map(|loss| loss / rows), ..outcome })
}
