//! The solvers side by side.

use rbfnet::results::Trial;
use rbfnet_plot::{Axis, Color, Figure, Layer, Mark, Panel, Ticks};

/// What a panel shows of a trial.
type Measure = fn(&Trial) -> Option<f64>;

const DIGITS: Measure = |trial| trial.digits;
const LOG_RMSE: Measure = |trial| Some(trial.rmse?.max(1e-17).log10());

/// Against the condition if the trials are a sweep, and otherwise by solver.
pub fn comparison(trials: &[Trial]) -> Figure {
    let widths = Vec::from_iter(trials.chunk_by(|a, b| a.epsilon == b.epsilon));
    let has_backends = trials.iter().any(|trial| trial.backend != trials[0].backend);
    let name = |trial: &Trial| {
        let backend = if has_backends { format!(", {}", trial.backend) } else { String::new() };
        format!("{}{}{backend}", trial.solver, if trial.refined { " refined" } else { "" })
    };
    let names = Vec::from_iter(widths.iter().take(1).copied().flatten().map(name));
    let digits = Axis::covering("correct digits of the worst weight", [0.0, 16.0], 0.04);
    let errors = Axis::covering(
        "RMSE",
        trials.iter().filter_map(LOG_RMSE).flat_map(|power| [power - 0.3, power + 0.3]),
        0.0,
    )
    .with(Ticks::Powers);
    let panel = |(title, measure, axis): (&str, Measure, Axis)| {
        let (x, y, layers) = match widths[..] {
            [only] => (
                Axis::of_names("solver", names.clone()),
                axis.clone(),
                bars(only, measure, axis.range[0]),
            ),
            _ => {
                let x = Axis::covering(
                    "condition of the design matrix",
                    widths.iter().filter_map(|trials| log_condition(trials)),
                    0.04,
                );
                (x.with(Ticks::Powers), axis, lines(&widths, &names, measure))
            }
        };
        Panel { title: title.into(), x, y, layers }
    };
    let panels =
        [("Accuracy of the weights", DIGITS, digits), ("Error of the fit", LOG_RMSE, errors)];
    let has_digits = trials.iter().any(|trial| trial.digits.is_some());
    let panels = panels.into_iter().skip(usize::from(!has_digits)).map(panel).collect();
    let title = if widths.len() > 1 {
        "Solvers from narrow to flat kernels; a line ends where its solver refuses"
    } else {
        "Solvers on one problem"
    };
    Figure { title: title.into(), panels }
}

/// The highest estimate among the solvers of one problem.
fn log_condition(trials: &[Trial]) -> Option<f64> {
    let estimates = trials.iter().filter(|trial| trial.ok).filter_map(|trial| trial.condition);
    estimates.filter(|&condition| condition < f64::MAX).reduce(f64::max).map(f64::log10)
}

/// Each is thinner than the one before, so that none hides another.
fn lines(widths: &[&[Trial]], names: &[String], measure: Measure) -> Vec<Layer> {
    let series = |(number, name): (usize, &String)| {
        let mut points = Vec::from_iter(
            widths
                .iter()
                .filter_map(|trials| log_condition(trials).zip(measure(trials.get(number)?))),
        );
        points.sort_by(|a, b| a.0.total_cmp(&b.0));
        let (color, weight) = (Color::series(number), 1.0 - number as f64 / names.len() as f64);
        [
            Mark::Line(points.clone(), 0.6 + 2.6 * weight).color(color),
            Mark::Dots(points, 2.0 + 3.0 * weight, number).color(color).label(name),
        ]
    };
    names.iter().enumerate().flat_map(series).collect()
}

fn bars(trials: &[Trial], measure: Measure, floor: f64) -> Vec<Layer> {
    let bar = |(place, trial): (usize, &Trial)| {
        let (x, absent) = (place as f64, if trial.ok { "unknown" } else { "refused" });
        match measure(trial) {
            Some(height) => {
                Mark::rectangle([x - 0.3, x + 0.3], [floor, height]).color(Color::series(place))
            }
            None => Mark::Text((x, floor + 0.5), absent.into()).color(Color::BLACK),
        }
    };
    trials.iter().enumerate().map(bar).collect()
}
