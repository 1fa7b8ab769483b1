//! Making a guard: a small fit is repeated without the rows that it suspects, which are then judged.
//!
//! The first suspects come from the medians of each site's neighbors, which two wild rows side by side
//! cannot capture as they would a fit.

use std::sync::Arc;

use rbfnet_core::{KdTree, Matrix, Profile, Result, Sites};
use rbfnet_data::{Block, Embedding, FEW_ROWS, Sample, ordinary_range};
use rbfnet_design::Structure;
use rbfnet_kernels::Matern32;
use rbfnet_solvers::Algebra;

use super::verdict::{self, Ordinary};
use super::{Guard, Pilot, WILD_WEIGHT, median};
use crate::candidate::{Candidate, Metric};
use crate::cost::Dimensions;
use crate::descend::unless_broken;
use crate::frame::Frame;
use crate::learn::{STEPS, ScaleSearch};
use crate::left_out::SquareFit;
use crate::limits::{FEWEST_SITES, Limits};
use crate::projection::Projection;
use crate::proposers::HEATS;
use crate::score::Score;
use crate::study::{Arrival, less};
use crate::{Choices, Loss};

const ROUNDS: usize = 4;
/// A residual of this many standard deviations is suspect, and is where Huber's loss turns linear.
/// Left-out residuals have long tails even on clean data, which Huber's own 1.345 would cut.
const SUSPECT: f64 = 4.0;
/// A pilot has this many sites, and up to half as many more that hold suspects.
const PILOT_SITES: usize = 500;
const NEIGHBORS: usize = 7;

/// The guard that the options and the data call for. The `sites` are the sample's, in random order.
pub(crate) fn settle(
    choices: &Choices,
    sample: &Sample,
    sites: &Sites,
    arrival: Arrival,
    limits: &Limits,
    algebra: &Algebra,
) -> Result<Option<Guard>> {
    let is_huber = choices.loss == Loss::Huber;
    let is_wanted = is_huber || (choices.loss == Loss::Auto && choices.fixed_ridge().is_none());
    if !is_wanted || sample.classes.is_some() || sites.len() < 3 {
        return Ok(None);
    }
    let transform = choices.shaping.transform.unwrap_or_default();
    let mut given = sample.block();
    given.transform(transform)?;
    // Huber's loss cuts whatever its pilot cannot follow, so that needs more detail.
    let most = if is_huber { FEW_ROWS } else { PILOT_SITES }.min(sites.len());
    let features = sample.features.columns() as f64;
    let dimensions = Dimensions { features, outputs: sample.targets.columns() as f64, terms: 1.0 };
    let size = limits.take(FEWEST_SITES, most, |size| {
        let learning = dimensions.likelihood(size.min(HEATS[0].sites)).times(STEPS[0]);
        learning.then(dimensions.square_inverse(size).times(2)).times(ROUNDS)
    });
    let inquiry = Inquiry::new(sample, &given, sites, size, algebra);
    let middle = Vec::from_iter(inquiry.ordinary.iter().map(|it| it.middle));
    let mut guard = Guard { transform, middle, pilot: None, wild: inquiry.fences(), cut: None };

    if let Some(fit) = unless_broken(inquiry.robust_fit(is_huber))?.flatten() {
        let wild = inquiry.wild_cells(&fit);
        if is_huber || wild.iter().flatten().any(|&is_wild| is_wild) {
            unless_broken(inquiry.arm(&mut guard, &fit, &wild, is_huber))?;
        }
    }
    let has_seen_all = sample.is_complete && arrival != Arrival::Unseen;
    Ok((guard.pilot.is_some() || !has_seen_all).then_some(guard))
}

/// The rows of some sites, under examination.
struct Inquiry<'a> {
    sample: &'a Sample,
    sites: &'a Sites,
    /// The rows of one site after another, each with the place of its site.
    rows: Vec<(usize, usize)>,
    targets: Matrix,
    weights: Vec<f64>,
    ordinary: Vec<Ordinary>,
    /// The sites of the pilot, beside those of suspects.
    size: usize,
    algebra: &'a Algebra,
}

/// What a pilot says of each row.
struct Fit {
    candidate: Candidate,
    /// Without the row's own site.
    predicted: Matrix,
    /// The size of each residual, shrunk where the pilot is less sure than usual. A row far from all others
    /// may have any target.
    sizes: Matrix,
    /// For each target, the size beyond which a row is suspect.
    thresholds: Vec<f64>,
}

impl<'a> Inquiry<'a> {
    fn new(
        sample: &'a Sample,
        given: &Block,
        sites: &'a Sites,
        size: usize,
        algebra: &'a Algebra,
    ) -> Self {
        let of_site = |site: usize| sites.members[site].iter().map(move |&row| (row, site));
        let rows = Vec::from_iter((0..sites.len()).flat_map(of_site));
        let places = Vec::from_iter(rows.iter().map(|&(row, _)| row));
        let targets = given.targets.view().select_rows(&places);
        let weights = places.iter().map(|&row| given.weights.as_ref().map_or(1.0, |all| all[row]));
        let ordinary = (0..targets.columns()).map(|j| Ordinary::of(&targets.column(j))).collect();
        Self { sample, sites, rows, weights: weights.collect(), targets, ordinary, size, algebra }
    }

    /// For each target, a distance from its median that lies a gap beyond all rows.
    fn fences(&self) -> Vec<f64> {
        let fence = |(j, ordinary): (usize, &Ordinary)| {
            let distances =
                self.targets.view().column(j).map(|target| (target - ordinary.middle).abs());
            Some(3.0 * distances.fold(0.0, f64::max))
                .filter(|it| it.is_normal())
                .unwrap_or(f64::MAX)
        };
        self.ordinary.iter().enumerate().map(fence).collect()
    }

    /// The fit whose suspects are those that it was made without. `None` if no row is worth a verdict.
    fn robust_fit(&self, is_huber: bool) -> Result<Option<Fit>> {
        let mut fit = self.neighbors_medians();
        let mut suspects = self.suspects(&fit, 1.0);
        for _ in 0..ROUNDS {
            fit = self.refit(&fit, &suspects)?;
            if !is_huber && !self.suspects(&fit, 1.5).contains(&true) {
                return Ok(None);
            }
            let before = std::mem::replace(&mut suspects, self.suspects(&fit, 1.0));
            if before == suspects {
                break;
            }
        }
        Ok(Some(fit))
    }

    /// Predicts the pilot's sites by their neighbors. Any other row passes, unless its target is wild
    /// whatever its features.
    fn neighbors_medians(&self) -> Fit {
        let frame = Frame::new(Embedding::default(), None, self.sample);
        let scaling = frame.standard_scaling();
        let points = scaling.apply(self.sites.points.view().row_range(0..self.size));
        let tree = KdTree::new(&points);
        let examined = self.rows.partition_point(|&(_, site)| site < self.size);
        let first_row = |site: usize| self.rows.partition_point(|&(_, other)| other < site);
        let neighbors = Vec::from_iter((0..self.size).map(|site| {
            let nearest = tree.nearest(points.row(site), NEIGHBORS, |other| other.point != site);
            Vec::from_iter(nearest.iter().map(|other| first_row(other.point)))
        }));
        let mut predicted = self.targets.clone();
        for (j, ordinary) in self.ordinary.iter().enumerate() {
            let range = ordinary_range(self.targets.column(j));
            for (row, &(_, site)) in self.rows.iter().enumerate() {
                if range.as_ref().is_some_and(|range| !range.contains(&self.targets[(row, j)])) {
                    predicted[(row, j)] = ordinary.middle;
                } else if row < examined {
                    predicted[(row, j)] =
                        median(neighbors[site].iter().map(|&it| self.targets[(it, j)]).collect());
                }
            }
        }
        let candidate = Candidate {
            transform: Default::default(),
            structure: Structure::default(),
            kernel: Arc::new(Matern32),
            metric: Metric::Scales,
            epsilon: 1.0,
            ridge: 0.0,
            seen: 0,
            has_open_kernel: false,
            frame,
            scaling,
        };
        self.assess(candidate, predicted, &vec![1.0; self.sites.len()], examined)
    }

    /// The thresholds come from the first rows, of which this many were `examined`. Each site's residuals
    /// are divided by one of the `doubts`.
    fn assess(
        &self,
        candidate: Candidate,
        predicted: Matrix,
        doubts: &[f64],
        examined: usize,
    ) -> Fit {
        let sizes = Matrix::from_fn(predicted.rows(), predicted.columns(), |row, j| {
            (self.targets[(row, j)] - predicted[(row, j)]).abs() / doubts[self.rows[row].1]
        });
        // The floor leaves exact data alone.
        let threshold = |(j, ordinary): (usize, &Ordinary)| {
            let scale =
                ordinary.scale(sizes.view().column(j).take(examined)).max(1e-3 * ordinary.spread);
            if scale > 0.0 { SUSPECT * scale } else { f64::MAX }
        };
        let thresholds = self.ordinary.iter().enumerate().map(threshold).collect();
        Fit { candidate, predicted, sizes, thresholds }
    }

    /// The largest of a row's residuals, in units of their thresholds.
    fn excess(&self, fit: &Fit, row: usize) -> f64 {
        let judged = (0..self.ordinary.len()).filter(|&j| self.ordinary[j].is_judged[row]);
        judged.map(|j| fit.sizes[(row, j)] / fit.thresholds[j]).fold(0.0, f64::max)
    }

    /// Whether each row is beyond some threshold by this `factor`.
    fn suspects(&self, fit: &Fit, factor: f64) -> Vec<bool> {
        (0..self.rows.len()).map(|row| self.excess(fit, row) > factor).collect()
    }

    /// The places of the pilot's sites and of those with the largest residuals, and those sites with no
    /// weight on the rows that are `left_out`.
    fn members(&self, fit: &Fit, left_out: &[bool]) -> (Vec<usize>, Sites) {
        let beyond = (0..self.rows.len()).filter(|&row| self.rows[row].1 >= self.size);
        let mut worst = Vec::from_iter(beyond.map(|row| (self.excess(fit, row), self.rows[row].1)));
        worst.retain(|&(excess, _)| excess > 1.0);
        worst.sort_by(|a, b| b.0.total_cmp(&a.0));
        let mut places =
            Vec::from_iter((0..self.size).chain(worst.iter().take(self.size / 2).map(|it| it.1)));
        places.sort_unstable();
        places.dedup();

        let (mut targets, mut weights) = (self.targets.clone(), self.weights.clone());
        for row in (0..self.rows.len()).filter(|&row| left_out[row]) {
            weights[row] = (weights[row] * WILD_WEIGHT).max(f64::MIN_POSITIVE);
            targets.row_mut(row).iter_mut().zip(&self.ordinary).for_each(|(y, it)| *y = it.middle);
        }
        let first_row = |site: usize| self.rows.partition_point(|&(_, other)| other < site);
        let groups = places.iter().map(|&site| (first_row(site)..first_row(site + 1)).collect());
        let mut members =
            Sites::from_groups(targets.view(), targets.view(), Some(&weights), groups.collect());
        members.points = self.sites.points.select_rows(&places);
        (places, members)
    }

    /// Learns and fits again, without the `suspects`.
    fn refit(&self, last: &Fit, suspects: &[bool]) -> Result<Fit> {
        let (places, members) = self.members(last, suspects);
        let is_seen = |&it: &usize| !self.sample.is_stray(self.sites.members[places[it]][0]);
        let mut few =
            members.select(&Vec::from_iter((0..self.size).filter(is_seen).take(HEATS[0].sites)));
        if few.is_empty() {
            few = members.first(self.size);
        }
        let score = Score::new(None, &Profile::new(few.targets.view(), Some(&few.weights)));
        if let Some(projection) = Projection::of(&score, 0) {
            few = projection.apply(few, self.algebra);
        }
        let algebra = self.algebra;
        let search =
            ScaleSearch { sites: &few, are_classes: false, algebra, monitor: &algebra.monitor };
        let candidate = search.likeliest(&last.candidate, &[])?;

        let fit = SquareFit::new(&candidate, &members, algebra)?;
        let left_out = fit.left_out(&Vec::from_iter(0..members.len()))?;
        let own = less(&members.targets, &left_out.residuals);
        let mut predicted = fit.predict(self.sites.points.view());
        let noise = candidate.ridge / crate::validation::mean(&few.weights);
        let usual = noise + median(left_out.variances[..self.size].to_vec());
        let mut doubts = vec![1.0; self.sites.len()];
        for (member, &place) in places.iter().enumerate() {
            predicted.row_mut(place).copy_from_slice(own.row(member));
            doubts[place] = ((noise + left_out.variances[member]) / usual).sqrt().max(1.0);
        }
        let predicted =
            predicted.select_rows(&Vec::from_iter(self.rows.iter().map(|&(_, site)| site)));
        predicted
            .view()
            .check_finite("predictions")
            .map_err(|_| rbfnet_core::Error::NotPositiveDefinite)?;
        Ok(self.assess(candidate, predicted, &doubts, self.rows.len()))
    }

    /// For each target, whether each row is wild in it.
    fn wild_cells(&self, fit: &Fit) -> Vec<Vec<bool>> {
        let features = self.features();
        let mut cells = Vec::from_iter((0..self.targets.columns()).map(|j| {
            verdict::wild_rows(features.view(), &self.targets.column(j), &fit.sizes.column(j))
        }));
        self.acquit_supported(fit, &mut cells);
        cells
    }

    /// Clears those of the flagged `cells` that two of their nearest rows agree with, as beside a step.
    fn acquit_supported(&self, fit: &Fit, cells: &mut [Vec<bool>]) {
        if !cells.iter().flatten().any(|&is_flagged| is_flagged) {
            return;
        }
        let points = fit.candidate.scaling.apply(self.features().view());
        let tree = KdTree::new(&points);
        for (j, flags) in cells.iter_mut().enumerate() {
            for (row, is_flagged) in flags.iter_mut().enumerate().filter(|it| *it.1) {
                let own = self.targets[(row, j)];
                let near = (own - fit.predicted[(row, j)]).abs() / SUSPECT;
                let nearest =
                    tree.nearest(points.row(row), NEIGHBORS - 2, |other| other.point != row);
                let agreeing =
                    nearest.iter().filter(|it| (self.targets[(it.point, j)] - own).abs() < near);
                *is_flagged = agreeing.count() < 2 || rbfnet_data::is_mark(own);
            }
        }
    }

    fn features(&self) -> Matrix {
        self.sample.features.select_rows(&Vec::from_iter(self.rows.iter().map(|&(row, _)| row)))
    }

    /// Gives the `guard` a pilot without the `wild` cells, and thresholds that tell those from all others.
    fn arm(&self, guard: &mut Guard, fit: &Fit, wild: &[Vec<bool>], is_huber: bool) -> Result<()> {
        let all = 0..self.rows.len();
        let mut left_out = wild.to_vec();
        if is_huber {
            let is_suspect = |j: usize| {
                Vec::from_iter(fit.sizes.view().column(j).map(|it| it > fit.thresholds[j]))
            };
            left_out = (0..wild.len()).map(is_suspect).collect();
            self.acquit_supported(fit, &mut left_out);
        }
        let is_left_out = |row: usize| left_out.iter().chain(wild).any(|flags| flags[row]);
        let (_, members) = self.members(fit, &Vec::from_iter(all.clone().map(is_left_out)));
        let pilot = SquareFit::new(&fit.candidate, &members, self.algebra)?;
        let predicted = pilot.predict(self.features().view());

        for (j, wild) in wild.iter().enumerate() {
            let size = |row: usize| (self.targets[(row, j)] - predicted[(row, j)]).abs();
            let largest_kept = all.clone().filter(|&row| !wild[row]).map(size).fold(0.0, f64::max);
            let least_wild = all.clone().filter(|&row| wild[row]).map(size).reduce(f64::min);
            // Rows beyond the sample may pass the largest in it, so the line is drawn well above that.
            let line = least_wild.map_or(guard.wild[j], |least| (0.8 * least).min(guard.wild[j]));
            let line = line.min(self.ordinary[j].spread.max(10.0 * largest_kept));
            guard.wild[j] = line.max(1.01 * largest_kept).max(f64::MIN_POSITIVE);
        }
        guard.cut = is_huber.then(|| fit.thresholds.clone());
        guard.pilot = Some(Pilot { coefficients: pilot.coefficients(), basis: pilot.basis });
        Ok(())
    }
}
