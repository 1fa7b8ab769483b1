//! Estimating the noise and the signal that error bars are made of.

use rbfnet_core::{Error, Matrix, Profile, Result, Sites, vector};
use rbfnet_data::{Embedding, Transform};
use rbfnet_solvers::Algebra;

use super::solved::Solved;
use super::{Fading, Figures, Fitted, Plan, Recipe, RidgeOrigin};
use crate::network::intervals::{Intervals, Misses};
use crate::network::left_out::Predictions;
use crate::network::uncertainty::{Shape, Uncertainty};

/// Small errors beside the rows say little of those far away, so they halve the bars at most.
const LEAST_FACTOR: f64 = 0.25;
/// The shares of the error on a new group that are tried for its own offset.
const GROUP_SHARES: [f64; 5] = [0.0, 0.1, 0.25, 0.5, 0.75];

/// What left-out rows say of a fit's error bars.
#[derive(Debug, Clone, Default)]
pub(crate) enum Bars {
    #[default]
    Unknown,
    Tested(Box<Tested>),
    /// The rows come in batches, so this is all that is kept of those that the search tested.
    Ahead {
        rmse: Vec<f64>,
        intervals: Vec<Intervals>,
    },
}

/// The rows that the error is from, with any wild ones among them, which intervals must hold too.
#[derive(Debug, Clone)]
pub(crate) struct Tested {
    pub rows: Predictions,
    pub features: Matrix,
    /// Their weights after the guard.
    pub weights: Vec<f64>,
    /// The places of those that are not wild.
    pub tame: Vec<usize>,
    /// So many of them tell as much as one that is independent of the others.
    pub alike: f64,
    pub transform: Transform,
    /// That of each target, under the transform.
    pub rmse: Vec<f64>,
    /// Whether a search chose the basis, or the rows come in groups. The fit's own residuals are then too small to make error bars from.
    pub was_searched: bool,
    /// At each row, what each component's error bars are made of, and how the components disagree on each target.
    pub expected: Option<[Matrix; 2]>,
    /// The same rows, each left out with a hole around it.
    pub in_holes: Option<Box<Tested>>,
}

impl Tested {
    /// Those of error bars that are the same everywhere.
    pub(super) fn intervals_ahead(&self, geometry: &Embedding) -> Vec<Intervals> {
        self.intervals(geometry, true, |_, _, j| self.rmse[j].powi(2))
    }

    /// For each target, given the `variance` that the error bars expect of some tested rows, one
    /// of them and a target.
    fn intervals(
        &self,
        geometry: &Embedding,
        widens_std: bool,
        variance: impl Fn(&Self, usize, usize) -> f64,
    ) -> Vec<Intervals> {
        let of_target = |j: usize| {
            let in_holes = self.in_holes.as_ref().map(|it| it.misses(j, &variance));
            Intervals::new(&self.misses(j, &variance), in_holes.as_ref(), geometry, widens_std)
        };
        (0..self.rows.actual.columns())
            .filter(|_| self.features.rows() > 0)
            .map(of_target)
            .collect()
    }

    fn misses(&self, target: usize, variance: impl Fn(&Self, usize, usize) -> f64) -> Misses<'_> {
        let Self { rows, features, transform, .. } = self;
        Misses {
            rows: features.view(),
            weights: &rows.weights,
            alike: self.alike,
            tame: &self.tame,
            predicted: rows.predicted.column(target),
            sizes: (0..features.rows()).map(|i| rows.miss(i, target, *transform)).collect(),
            variances: (0..features.rows()).map(|i| variance(self, i, target)).collect(),
        }
    }

    /// A new group may have an offset of its own, however near it lies to a known one, while kriging takes those
    /// offsets for signal. This moves the likeliest share of one `component`'s variance into its noise.
    fn add_group_noise(&self, bars: &mut Uncertainty, component: usize) {
        let Some([variances, _]) = self.expected.as_ref().filter(|_| self.alike > 1.0) else {
            return;
        };
        for (j, rmse) in
            self.rmse.iter().enumerate().filter(|_| matches!(bars.shape, Shape::Kriging { .. }))
        {
            let cost = |share: f64| {
                let of_row = |i: usize| {
                    let kriged = bars.noise[j] + bars.signal[j] * variances[(i, component)];
                    let variance = share * rmse * rmse + (1.0 - share) * kriged;
                    self.weights[i]
                        * (variance.ln() + self.rows.miss(i, j, self.transform).powi(2) / variance)
                };
                (0..variances.rows()).map(of_row).sum::<f64>()
            };
            let best = GROUP_SHARES
                .map(|it| (it, cost(it)))
                .into_iter()
                .min_by(|a, b| a.1.total_cmp(&b.1));
            let share = best.map_or(0.0, |(share, _)| share);
            bars.noise[j] = share * rmse * rmse + (1.0 - share) * bars.noise[j];
            bars.signal[j] *= 1.0 - share;
        }
    }

    /// The mean of what one `component`'s error bars are made of.
    fn mean_variance(&self, component: usize) -> Option<f64> {
        let [variances, _] = self.expected.as_ref()?;
        Some(
            vector::dot(&variances.column(component), &self.weights)
                / self.weights.iter().sum::<f64>(),
        )
    }
}

/// The error bars of each component and the intervals of each target, if the plans provide for them.
pub(super) fn estimate(
    recipe: &Recipe,
    components: &[Fitted],
    bars: &Bars,
    algebra: &Algebra,
) -> Result<(Vec<Uncertainty>, Vec<Intervals>)> {
    let mut all = Vec::new();
    for (place, component) in components.iter().enumerate() {
        let Some(fading) = component.plan.fading else { return Ok(Default::default()) };
        let goal = match bars {
            Bars::Tested(it) if it.was_searched => {
                it.mean_variance(place).map(|mean| (&it.rmse[..], Some(mean)))
            }
            // More rows than the search saw make a better model, whose error it has not measured.
            Bars::Ahead { rmse, .. } if component.figures.rows <= recipe.surveyed_rows => {
                Some((&rmse[..], None))
            }
            _ => None,
        };
        let mut own = of_component(component, fading, goal, algebra)?;
        if let Bars::Tested(tested) = bars {
            tested.add_group_noise(&mut own, place);
        }
        all.push(own);
    }
    let is_tuned = recipe.plans[0].ridge_origin != RidgeOrigin::Given;
    let intervals = match bars {
        Bars::Unknown => Vec::new(),
        Bars::Ahead { intervals, .. } => intervals.clone(),
        Bars::Tested(tested) => {
            tested.intervals(&recipe.geometry, tested.was_searched || is_tuned, |tested, i, j| {
                let [variances, disagreements] = match &tested.expected {
                    Some(expected) => expected.each_ref().map(|it| it.row(i)),
                    None => return all.iter().map(|it| it.left_out_variance(j, 0.0)).sum(),
                };
                let each = all
                    .iter()
                    .zip(variances)
                    .map(|(it, &variance)| it.left_out_variance(j, variance));
                each.sum::<f64>() + disagreements[j]
            })
        }
    };
    Ok((all, intervals))
}

/// The `goal` is the RMSE of each target on left-out rows, with the mean of what the bars are made of there if
/// that is known.
fn of_component(
    component: &Fitted,
    fading: Fading,
    goal: Option<(&[f64], Option<f64>)>,
    algebra: &Algebra,
) -> Result<Uncertainty> {
    let Fitted { plan, solved, figures, .. } = component;
    let targets = &figures.targets;
    let repeats = repeats(figures);
    let (mut uncertainty, leverage) = match plan.square_sites()? {
        None => linear(plan, solved, targets, repeats, fading, algebra)?,
        Some(sites) if plan.structure.has_minimum_tail(&*plan.basis.kernel) => {
            (kriging(component, sites, repeats), 0.0)
        }
        Some(_) => {
            let reason = "error bars need a tail of the kernel's minimum degree";
            return Err(Error::invalid("uncertainty", reason));
        }
    };
    if let Some((rmse, variance)) = goal {
        calibrate(&mut uncertainty, rmse, variance.unwrap_or(leverage * repeats), repeats);
    }
    if !uncertainty.noise.iter().chain(&uncertainty.signal).all(|variance| variance.is_finite()) {
        return Err(Error::Overflow { what: "the variance of the targets".into() });
    }
    Ok(uncertainty)
}

/// What weights are multiplied by. Each counts as that many repeats, but no row as less than one on average.
fn repeats(figures: &Figures) -> f64 {
    (figures.rows as f64 / figures.targets.total_weight).max(1.0)
}

/// The likeliest variances of each target, if the `component` is a Gaussian process.
pub(super) fn signal_and_noise(component: &Fitted) -> Option<[Vec<f64>; 2]> {
    let sites = component.plan.square_sites().ok()??;
    let is_of_kernels = component.solved.unknowns.basis.series.is_none();
    let bars = is_of_kernels.then(|| kriging(component, sites, repeats(&component.figures)))?;
    Some([bars.signal, bars.noise])
}

/// Scales the variances to the errors of left-out rows.
fn calibrate(uncertainty: &mut Uncertainty, rmse: &[f64], variance: f64, repeats: f64) {
    let Uncertainty { noise, signal, shape, .. } = uncertainty;
    for ((noise, signal), rmse) in noise.iter_mut().zip(signal).zip(rmse) {
        let actual = rmse * rmse;
        match shape {
            // Its signal is the targets' variance, which no search has flattered.
            Shape::Linear { .. } => *noise = actual / (1.0 + variance / repeats),
            Shape::Kriging { .. } => {
                let factor = actual / (*noise + *signal * variance);
                if factor.is_finite() {
                    *noise *= factor.max(LEAST_FACTOR);
                    *signal *= factor.max(LEAST_FACTOR);
                }
            }
        }
    }
}

/// Restricted maximum likelihood for a Gaussian process with the network's kernel and ridge.
fn kriging(
    Fitted { plan, solved, figures, gradients }: &Fitted,
    sites: &Sites,
    repeats: f64,
) -> Uncertainty {
    let (derivatives, their_energy) =
        gradients.as_ref().map_or((0.0, 0.0), |it| (it.count as f64, it.energy));
    let weights: &Matrix = &solved.solution.weights;
    let terms = solved.unknowns.basis.tail.len() as f64;
    let variances = |j: usize| {
        // `w'y` is `y'(K + N)^-1 y`.
        let fit = |site: usize| weights[(site, j)] * (sites.targets[(site, j)] - plan.offsets[j]);
        let energy = (0..sites.len()).map(fit).fold(their_energy, |sum, part| sum + part).max(0.0);
        let within_sites: f64 = sites.scatter.column(j).iter().sum();
        // With no ridge the sites are fitted exactly, and only their repeats tell of noise.
        let spent = if plan.ridge > 0.0 { terms - derivatives } else { sites.len() as f64 };
        let freedom = (repeats * figures.targets.total_weight - spent).max(1.0);
        let noise = repeats * (plan.ridge * energy + within_sites) / freedom;
        (noise, energy / (sites.len() as f64 + derivatives - terms).max(1.0))
    };
    let (noise, signal) = (0..sites.targets.columns()).map(variances).unzip();
    let nuggets = gradients.as_ref().map_or_else(|| plan.nuggets(sites), |it| it.nuggets.clone());
    let shape = Shape::Kriging { nuggets, factors: Default::default() };
    Uncertainty { shares: vec![plan.share; plan.offsets.len()], noise, signal, shape }
}

/// The error bars of a least-squares fit, and about the mean leverage of a row that is left out.
fn linear(
    plan: &Plan,
    solved: &Solved,
    targets: &Profile,
    repeats: f64,
    fading: Fading,
    algebra: &Algebra,
) -> Result<(Uncertainty, f64)> {
    let basis = &solved.unknowns.basis;
    let (least_squares, solution) =
        solved.solution.least_squares().ok_or(Error::Empty { what: "summaries" })?;
    let mut root = least_squares.inverse_root(solution)?;
    let spent = solution.summary.total_leverage(&root, algebra);
    let freedom = (repeats * targets.total_weight - spent).max(1.0);
    let lengths = solved.solution.residuals.iter();
    let noise = lengths.map(|length| repeats * length * length / freedom).collect();
    root.scale(repeats.sqrt().recip());

    // With no constant the network decays to zero, not to the mean.
    let decays_to_zero = !(basis.tail.has_constant() || basis.normalized);
    let far_error =
        |(spread, mean): (&f64, &f64)| spread * spread + f64::from(decays_to_zero) * mean * mean;
    let signal = targets.deviation.iter().zip(&targets.mean).map(far_error).collect();
    let shape = Shape::Linear { root, reach: fading.reach, fade: fading.length };
    Ok((
        Uncertainty { shares: vec![plan.share; plan.offsets.len()], noise, signal, shape },
        spent / freedom,
    ))
}
