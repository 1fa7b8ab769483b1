//! `cargo xtask accuracy`

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result};
use clap::Args;
use serde_json::Value;

use crate::python::install;
use crate::shell::{cargo, output, root, run};

const FOLDS: usize = 5;
/// Smaller tables are tested on all folds, larger ones on the first.
const POOLED_BELOW: usize = 2000;

#[derive(Args)]
pub struct Accuracy {
    /// Only these tables, or these parts: benchmark, everyday, cases, scattered, shaped, smooth, gradients, problems, optima
    tables: Vec<String>,

    /// Do not time the peers. `python3` must otherwise have scikit-learn and CatBoost
    #[arg(long)]
    alone: bool,

    /// Options for our fits on the benchmark and everyday tables, such as --with="--search plain"
    #[arg(long, value_name = "OPTIONS", default_value = "", allow_hyphen_values = true)]
    with: String,
}

/// A row of a folder's `peers.csv`.
struct Table {
    name: String,
    path: PathBuf,
    task: String,
    /// The published errors of the peers.
    peers: Vec<f64>,
}

#[derive(Default)]
struct Outcome {
    /// The RMSE, or the share of wrong labels.
    error: f64,
    /// The same as the fits reported it.
    reported: f64,
    log_loss: Option<f64>,
    seconds: f64,
    /// What the first fold chose.
    choice: String,
    warnings: BTreeSet<String>,
}

impl Accuracy {
    pub fn run(&self) -> Result<()> {
        output(&mut cargo("build --quiet --release -p rbfnet-cli"))?;
        let mut outcomes = self.benchmark()?;
        outcomes.extend(self.everyday()?);
        if !outcomes.is_empty() {
            print_reported(&outcomes);
        }
        if self.wants("cases") {
            cases()?;
        }
        if self.wants("scattered") {
            scattered()?;
        }
        if self.wants("shaped") {
            shaped()?;
        }
        for part in ["smooth", "gradients", "problems"].into_iter().filter(|part| self.wants(part))
        {
            run(Command::new("python3")
                .arg(root().join(format!("xtask/{part}.py")))
                .arg(command()))?;
        }
        if self.wants("optima") {
            self.optima()?;
        }
        Ok(())
    }

    /// Both sides run through Python, from a temporary folder.
    fn optima(&self) -> Result<()> {
        let site = tempfile::tempdir()?;
        install(site.path(), [root()])?;
        if !self.alone {
            install(site.path(), ["egobox==1.0.0"])?;
        }
        let mut script = Command::new("python3");
        script.env("PYTHONPATH", site.path()).arg(root().join("xtask/optima.py"));
        run(script.args(self.alone.then_some("--alone")))
    }

    fn ours(&self, path: &Path, task: &str) -> Result<Outcome> {
        measure(folds(&std::fs::read_to_string(path)?), task, &self.with)
    }

    fn wants(&self, name: &str) -> bool {
        self.tables.is_empty() || self.tables.iter().any(|table| table == name)
    }

    fn tables(&self, part: &str) -> Result<Vec<Table>> {
        let folder = reference_data()?.join(part);
        let table = |line: &str| {
            let cells = Vec::from_iter(line.split(','));
            Table {
                name: cells[0].into(),
                path: folder.join(cells[0]).with_extension("csv"),
                task: cells[1].into(),
                peers: cells[2..].iter().map(|cell| cell.parse().unwrap_or(f64::NAN)).collect(),
            }
        };
        let text = std::fs::read_to_string(folder.join("peers.csv"))?;
        let tables = text.lines().skip(1).map(table);
        Ok(tables.filter(|table| self.wants(part) || self.wants(&table.name)).collect())
    }

    /// The peers' times and log loss are measured in this run.
    fn benchmark(&self) -> Result<Vec<(String, Outcome)>> {
        let mut outcomes = Vec::new();
        let mut ratios = Vec::new();
        let mut their_time = 0.0;
        for Table { name, path, task, peers } in self.tables("benchmark")? {
            if outcomes.is_empty() {
                println!(
                    "| Table | rbfnet | `nystroem` | `svm` | `boosting` | Ratio | Seconds | Peers' seconds | Log loss | SVC's | Chosen |"
                );
                println!("|---|--:|--:|--:|--:|--:|--:|--:|--:|--:|---|");
            }
            let outcome = self.ours(&path, &task)?;
            let Outcome { error, log_loss, seconds, choice, .. } = &outcome;
            let script = root().join("xtask/peers.py");
            let timed = match self.alone {
                true => Value::Null,
                false => json(Command::new("python3").arg(script).arg(&path).arg(&task))?,
            };
            let theirs = number(&timed["nystroem"]["seconds"]) + number(&timed["svm"]["seconds"]);
            let [nystroem, svm, boosting] = [0, 1, 2].map(|j| peers[j]);
            let ratio = error / nystroem.min(svm);
            let [log_loss, svc] = [*log_loss, timed["svm"]["log_loss"].as_f64()]
                .map(|loss| loss.map_or(String::new(), |loss| format!("{loss:.3}")));
            let shown = if self.alone { String::new() } else { format!("{theirs:.1}") };
            println!(
                "| {name} | {error:.4} | {nystroem:.4} | {svm:.4} | {boosting:.4} | {ratio:.2} | {seconds:.1} | {shown} | {log_loss} | {svc} | {choice} |"
            );
            ratios.push(ratio);
            their_time += theirs;
            outcomes.push((name, outcome));
        }
        let against =
            if self.alone { String::new() } else { format!(" The peers took {their_time:.0} s.") };
        print_summary(&ratios, &outcomes, &against);
        Ok(outcomes)
    }

    /// The error for classes is the log loss here.
    fn everyday(&self) -> Result<Vec<(String, Outcome)>> {
        let mut outcomes = Vec::new();
        let mut ratios = Vec::new();
        let mut their_time = 0.0;
        for Table { name, path, task, peers } in self.tables("everyday")? {
            if !self.alone {
                let script = root().join("xtask/time_catboost.py");
                their_time +=
                    number(&json(Command::new("python3").arg(script).arg(&path).arg(&task))?);
            }
            if outcomes.is_empty() {
                println!("| Table | rbfnet | `catboost` | Ratio | Seconds | Chosen |");
                println!("|---|--:|--:|--:|--:|---|");
            }
            let outcome = self.ours(&path, &task)?;
            let Outcome { seconds, choice, .. } = &outcome;
            let error = outcome.log_loss.unwrap_or(outcome.error);
            let catboost = peers[0];
            let ratio = error / catboost;
            println!(
                "| {name} | {error:.4} | {catboost:.4} | {ratio:.2} | {seconds:.1} | {choice} |"
            );
            ratios.push(ratio);
            outcomes.push((name, outcome));
        }
        let against =
            if self.alone { String::new() } else { format!(" CatBoost took {their_time:.0} s.") };
        print_summary(&ratios, &outcomes, &against);
        Ok(outcomes)
    }
}

fn reference_data() -> Result<PathBuf> {
    let folder = std::env::var_os("RBFNET_REFERENCE_DATA").context("set RBFNET_REFERENCE_DATA")?;
    Ok(std::fs::canonicalize(folder)?)
}

/// Small tables with wild targets, a skewed feature, a season, a trend or gaps.
fn cases() -> Result<()> {
    let split = |training: &str, test: &str| -> Result<[String; 2]> {
        let read = |name: &str| {
            std::fs::read_to_string(root().join(format!("tests/data/cases/{name}.csv")))
        };
        Ok([read(training)?, read(&format!("{test}_query"))?])
    };
    let own = |name| split(name, name);
    print_fits(&[
        ("one_wild_target", &own("one_wild_target")?, ""),
        ("slipped_decimals", &split("slipped_decimals", "one_wild_target")?, ""),
        ("wild_pair", &own("wild_pair")?, ""),
        ("wild_pair", &own("wild_pair")?, "--loss huber"),
        ("five_decades", &own("five_decades")?, ""),
        ("season", &own("season")?, ""),
        ("plain_trend", &own("plain_trend")?, ""),
        ("trend_under_waves", &own("trend_under_waves")?, ""),
        ("absent_category", &own("absent_category")?, ""),
        ("absent_number", &own("absent_number")?, ""),
        ("slanted_layers", &own("slanted_layers")?, ""),
        ("outage", &own("outage")?, ""),
        ("tracks", &own("tracks")?, ""),
    ])
}

/// Drill holes, and tables with more rows than a stored kernel matrix can have.
fn scattered() -> Result<()> {
    let satellite = [read("scattered/satellite_train.csv")?, read("scattered/satellite_test.csv")?];
    let holes = [read("scattered/drill_holes_train.csv")?, read("scattered/drill_holes_test.csv")?];
    print_intervals(&satellite)?;
    print_fits(&[
        ("drill_holes", &holes, ""),
        ("satellite", &satellite, "--kernel linear --centers all --ridge 0"),
        ("satellite", &satellite, ""),
        ("kin40k", &folds(&read("scattered/kin40k.csv")?)[0], "--centers all"),
    ])
}

/// The score of a 95% interval is its width, plus 40 times any miss (Gneiting and Raftery, 2007).
fn print_intervals([training, test]: &[String; 2]) -> Result<()> {
    let directory = tempfile::tempdir()?;
    std::fs::write(directory.path().join("train.csv"), training)?;
    std::fs::write(directory.path().join("test.csv"), test)?;
    let rbfnet = |words: &str| {
        output(Command::new(command()).current_dir(&directory).args(words.split_whitespace()))
    };
    rbfnet("fit train.csv --uncertainty -o model.json")?;
    let written = rbfnet("predict model.json test.csv --append --interval 0.95")?;
    let (mut rows, mut held, mut score) = (0.0, 0.0, 0.0);
    for line in written.lines().skip(1) {
        let cells = line.split(',').map(str::parse).collect::<Result<Vec<f64>, _>>()?;
        let &[actual, _, lower, upper] = cells.last_chunk().context("too few columns")?;
        let miss = (lower - actual).max(actual - upper).max(0.0);
        rows += 1.0;
        held += f64::from(miss == 0.0);
        score += upper - lower + 40.0 * miss;
    }
    let [held, score] = [100.0 * held / rows, score / rows];
    println!("The satellite's 95% intervals cover {held:.1}%, with a mean score of {score:.2}.\n");
    Ok(())
}

/// Forecasts, and heights of which one has a slipped decimal.
fn shaped() -> Result<()> {
    let forecast = |file: &str, rows: usize| -> Result<[String; 2]> {
        let table = read(file)?;
        let lines = Vec::from_iter(table.trim_end().lines());
        let (past, future) = lines.split_at(lines.len() - rows);
        Ok([past.join("\n"), [&lines[..1], future].concat().join("\n")])
    };
    let temperatures = forecast("as-saved/daily-min-temperatures.csv", 730)?;
    let passengers = forecast("scattered/airline_passengers.csv", 24)?;

    let volcano = read("scattered/volcano.csv")?;
    let all = Vec::from_iter(volcano.lines());
    // Steps of the golden ratio spread the rows evenly, and miss the grid's own pattern.
    let drawn = (0..500).map(|i| (f64::from(i) * 0.618_034).fract() * (all.len() - 1) as f64);
    let rows = drawn.map(|place| all[1 + place as usize]);
    let mut lines = Vec::from_iter([all[0]].into_iter().chain(rows).map(String::from));
    let clean = [lines.join("\n"), volcano.clone()];
    lines[250].push('0');
    let slipped = [lines.join("\n"), volcano.clone()];
    print_fits(&[
        ("temperatures", &temperatures, ""),
        ("temperatures", &temperatures, "--search plain"),
        ("passengers", &passengers, ""),
        ("passengers", &passengers, "--search plain"),
        ("volcano", &clean, ""),
        ("volcano, slipped", &slipped, ""),
        ("volcano, slipped", &slipped, "--loss squared"),
    ])
}

fn read(file: &str) -> Result<String> {
    Ok(std::fs::read_to_string(reference_data()?.join(file))?)
}

/// Each fit is a regression with a name, training and test rows, and options.
fn print_fits(fits: &[(&str, &[String; 2], &str)]) -> Result<()> {
    println!("| Table | Options | RMSE | Reported | Seconds | Chosen |");
    println!("|---|---|--:|--:|--:|---|");
    for &(name, split, options) in fits {
        let Outcome { error, reported, seconds, choice, .. } =
            measure(vec![split.clone()], "regression", options)?;
        println!("| {name} | {options} | {error:.4} | {reported:.4} | {seconds:.1} | {choice} |");
    }
    println!();
    Ok(())
}

fn print_summary(ratios: &[f64], outcomes: &[(String, Outcome)], more: &str) {
    if let Some(worst) = ratios.iter().copied().reduce(f64::max) {
        let mean = geometric_mean(ratios);
        let seconds: f64 = outcomes.iter().map(|(_, outcome)| outcome.seconds).sum();
        println!(
            "\nGeometric mean of the ratios {mean:.3}, worst {worst:.2}, in {seconds:.0} s.{more}\n"
        );
    }
}

fn print_reported(outcomes: &[(String, Outcome)]) {
    println!("| Table | Reported | Test | Ratio | Warnings |");
    println!("|---|--:|--:|--:|---|");
    let mut ratios = Vec::new();
    for (name, Outcome { error, reported, warnings, .. }) in outcomes {
        let ratio = reported / error;
        let warnings = Vec::from_iter(warnings.iter().map(|code| format!("`{code}`"))).join(", ");
        println!("| {name} | {reported:.4} | {error:.4} | {ratio:.2} | {warnings} |");
        ratios.push(ratio);
    }
    println!("\nGeometric mean of the ratios {:.3}.\n", geometric_mean(&ratios));
}

fn geometric_mean(ratios: &[f64]) -> f64 {
    (ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp()
}

fn command() -> PathBuf {
    root().join("target/release/rbfnet")
}

fn json(command: &mut Command) -> Result<Value> {
    Ok(serde_json::from_str(&output(command)?)?)
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or(f64::NAN)
}

/// The mean squared error, or the share of wrong labels.
fn mean_loss(metrics: &Value) -> f64 {
    metrics["accuracy"].as_f64().map_or(number(&metrics["rmse"]).powi(2), |right| 1.0 - right)
}

/// The training and the test rows of each fold. Fold `f` holds the rows whose index is `f` modulo five.
fn folds(table: &str) -> Vec<[String; 2]> {
    let lines: Vec<&str> = table.lines().collect();
    let part = |fold: usize, held_out: bool| {
        let is_chosen = |&line: &usize| line == 0 || ((line - 1) % FOLDS == fold) == held_out;
        Vec::from_iter((0..lines.len()).filter(is_chosen).map(|line| lines[line])).join("\n")
    };
    let count = if lines.len() <= POOLED_BELOW { FOLDS } else { 1 };
    (0..count).map(|fold| [part(fold, false), part(fold, true)]).collect()
}

/// The centers, kernel and scales of each component, and any transform.
fn choice(report: &Value) -> String {
    let component = |it: &Value| {
        let distance = if it["distance"] == "manhattan" { " Manhattan" } else { "" };
        format!("{} {}{distance}, {}", it["centers"], it["kernel"], it["scale"]).replace('"', "")
    };
    let all = report["components"].as_array().into_iter().flatten().map(component);
    Vec::from_iter(all).join(" + ") + if report["transform"] == "log" { "; log" } else { "" }
}

/// The time runs from file to errors.
fn measure(splits: Vec<[String; 2]>, task: &str, options: &str) -> Result<Outcome> {
    let directory = tempfile::tempdir()?;
    let rbfnet = |words: &str| {
        json(Command::new(command()).current_dir(&directory).args(words.split_whitespace()))
    };
    let mut outcome = Outcome::default();
    let mut rows = 0.0;
    for (fold, [training, test]) in splits.into_iter().enumerate() {
        std::fs::write(directory.path().join("train.csv"), training)?;
        std::fs::write(directory.path().join("test.csv"), test)?;
        let start = Instant::now();
        let report =
            rbfnet(&format!("fit train.csv --task {task} -o model.json --json {options}"))?;
        let test = rbfnet("evaluate model.json test.csv --json")?;
        outcome.seconds += start.elapsed().as_secs_f64();

        let count = number(&test["rows"]);
        rows += count;
        outcome.error += count * mean_loss(&test);
        outcome.reported += count * mean_loss(&report["cross_validated"]);
        outcome.log_loss =
            test["log_loss"].as_f64().map(|loss| count * loss + outcome.log_loss.unwrap_or(0.0));
        let codes = report["warning_codes"].as_array().into_iter().flatten();
        outcome.warnings.extend(codes.filter_map(Value::as_str).map(String::from));
        if fold == 0 {
            outcome.choice = choice(&report);
        }
    }
    let pooled = |sum: f64| if task == "regression" { (sum / rows).sqrt() } else { sum / rows };
    Ok(Outcome {
        error: pooled(outcome.error),
        reported: pooled(outcome.reported),
        log_loss: outcome.log_loss.map(|loss| loss / rows),
        ..outcome
    })
}
