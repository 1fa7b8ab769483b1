//! `rbfnet optimize`

use std::path::PathBuf;

use anyhow::Result;
use clap::{ArgGroup, Args};
use rbfnet::internal::names;
use rbfnet::internal::text::{short, some_of};
use rbfnet::optimize::{Optimizer, Optimum};
use rbfnet::{Matrix, Network};

use crate::pictures::Goal;
use crate::results::{Cells, Part};
use crate::{App, output, pictures, progress, render, space, usage};

#[derive(Args)]
#[command(group(ArgGroup::new("objective").required(true)))]
#[command(after_help = "Examples:
  rbfnet optimize model.json --minimize power --subject-to 'head>=40' --box flow=20
  rbfnet optimize model.json --maximize yield --next 4 -o next.csv")]
pub struct Optimize {
    /// A model saved by fit
    model: PathBuf,

    /// The target to make as low as it can be
    #[arg(long, value_name = "TARGET", group = "objective")]
    minimize: Option<String>,

    /// The target to make as high as it can be
    #[arg(long, value_name = "TARGET", group = "objective")]
    maximize: Option<String>,

    /// A limit on a target, with <= or >=; give it again for another
    #[arg(long, value_name = "TARGET<=VALUE", value_parser = limit)]
    subject_to: Vec<Limit>,

    /// Where to search, as for sample; NAME=VALUE fixes a feature [default: the training rows' box]
    #[arg(long = "box", value_name = "NAME=LOW:HIGH[:STEP]|NAME=A/B,...")]
    space: Vec<String>,

    /// Write the N runs to make next, not the best point (fit with --uncertainty)
    #[arg(long, value_name = "N")]
    next: Option<usize>,

    /// The seed of the search's starts
    #[arg(long, default_value = "0")]
    seed: u64,

    /// Write here, not to standard output: .csv or .tsv
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,

    /// Draw the progress of the runs so far, as .svg or .png (fit with --uncertainty)
    #[arg(long, value_name = "FILE", value_parser = pictures::path)]
    plot: Option<PathBuf>,
}

#[derive(Clone)]
struct Limit {
    target: String,
    is_upper: bool,
    value: f64,
}

impl Optimize {
    pub fn run(&self, app: &App) -> Result<()> {
        let path = self.output.as_deref();
        output::check_paths(&[path, self.plot.as_deref()], [&*self.model])?;
        space::delimiter(path)?;
        let model = super::load(app, &self.model)?;
        let given = space::parse(&self.space, Some(&model))?;
        let (optimizer, goal) = self.optimizer(&model);
        let optimizer =
            optimizer.within(given.clone()).seed(self.seed).monitor(progress::monitor());

        let (points, optimum) = match self.next {
            Some(count) => (optimizer.next_runs(count)?, None),
            None => optimizer.optimum().map(|optimum| (optimum.point.clone(), Some(optimum)))?,
        };
        if let Some(path) = &self.plot {
            pictures::save(&pictures::progress(&model, &goal, optimum.as_ref())?, path)?;
        }
        let results = optimum.as_ref().map(|optimum| results(&model, optimum));
        space::write(&points, Some(&model), &results.unwrap_or_default(), path)?;
        space::remark_on_steps(&given, points.space());
        optimum.inspect(|optimum| remark(&model, &goal, optimum));
        Ok(())
    }

    /// The places in the goal mean something only once the optimizer has found its targets.
    fn optimizer<'a>(&self, model: &'a Network) -> (Optimizer<'a>, Goal) {
        let targets = model.outputs();
        let find = |name: &str| match names::find(name, targets.iter().map(String::as_str)) {
            Some(place) => (place, targets[place].clone()),
            None => (0, name.into()),
        };
        let (target, name) =
            find(self.minimize.as_ref().or(self.maximize.as_ref()).map_or("", |it| it));
        let (mut optimizer, sign) = match self.minimize {
            Some(_) => (Optimizer::minimize(model, &name), 1.0),
            None => (Optimizer::maximize(model, &name), -1.0),
        };
        let mut limits = Vec::new();
        for &Limit { ref target, is_upper, value } in &self.subject_to {
            let (place, name) = find(target);
            optimizer = if is_upper {
                optimizer.at_most(&name, value)
            } else {
                optimizer.at_least(&name, value)
            };
            limits.push((place, if is_upper { f64::MIN..=value } else { value..=f64::MAX }));
        }
        (optimizer, Goal { target, sign, limits })
    }
}

/// The predictions, and any error bars under the names that `predict` gives them.
fn results(model: &Network, optimum: &Optimum) -> Vec<Part<'static>> {
    let part = |names: Vec<String>, values: &[f64]| {
        Part(names, Cells::Numbers(Matrix::from_fn(1, values.len(), |_, j| values[j])))
    };
    let of_std = model.outputs().iter().map(|target| format!("function_std({target})"));
    let std = optimum.std.as_ref().map(|std| part(of_std.collect(), std));
    [part(model.outputs().into(), &optimum.predictions)].into_iter().chain(std).collect()
}

/// Says how far the `optimum` can be trusted.
fn remark(model: &Network, goal: &Goal, optimum: &Optimum) {
    let left_out = model.report().cross_validated.as_ref().and_then(|it| it.rmse);
    let doubt = match (&optimum.std, left_out.filter(|_| model.outputs().len() == 1)) {
        (Some(std), _) => format!(", with a standard deviation of {}", short(std[goal.target])),
        (_, Some(rmse)) => format!(
            ", by a model with an RMSE of {} on new rows; fit with --uncertainty for error bars at this point",
            short(rmse)
        ),
        _ => "; fit with --uncertainty to learn how certain that is".into(),
    };
    let (name, value) = (&model.outputs()[goal.target], short(optimum.predictions[goal.target]));
    output::tell("note", format!("{name:?} is predicted to be {value} there{doubt}"));
    if let Some(chance) = optimum.chance.filter(|_| !goal.limits.is_empty()) {
        output::tell(
            "note",
            format!("the chance that the constraints hold there is {}", render::percent(chance)),
        );
    }
    if !optimum.at_ends.is_empty() {
        let ends = some_of(&optimum.at_ends);
        output::tell("note", format!("the point is at the edge of the box in {ends}"));
    }
    if optimum.is_far {
        let warning = "the point lies far from the training rows, where predictions can be wildly wrong; run it, and fit again";
        output::tell("warning", warning);
    }
}

fn limit(text: &str) -> Result<Limit> {
    let parts =
        text.rfind(['<', '>']).map(|at| (text[..at].trim(), &text[at..at + 1], &text[at + 1..]));
    let limit = parts.and_then(|(target, side, rest)| {
        let value = rest.strip_prefix('=').unwrap_or(rest).trim().parse().ok()?;
        Some(Limit { target: target.into(), is_upper: side == "<", value })
    });
    limit.ok_or_else(|| {
        usage(
            "write 'TARGET<=VALUE' or 'TARGET>=VALUE', in quotes so that the shell leaves it alone",
        )
    })
}
