//! How many sites and centers each stage gets: its usual number, or fewer if the limits demand it.

use rbfnet_data::FEW_ROWS;
use rbfnet_design::SUMMARY_COPIES;
use rbfnet_solvers::SQUARE_COPIES;

use super::Placer;
use super::grow::FIRST_CENTERS;
use super::moving::MOST_STEPS;
use crate::cost::Cost;
use crate::limits::{FEW_CENTERS, FEWEST_SITES};

/// A least-squares candidate is assessed on this many sites.
pub(super) const LEAST_SQUARES_SITES: usize = 3000;
/// Centers that stand in for many, where the problem is not a square system.
pub(super) const STAND_IN_CENTERS: usize = 300;
/// Forward selection and the learning of widths see this many sites.
pub(super) const LEARNING_SITES: usize = 20_000;
/// Candidates for forward selection: this many, or four for each center wanted.
const FORWARD_POOL: usize = 1000;
/// A least-squares fit is assessed on no fewer sites than this for each center.
const FEWEST_SITES_PER_CENTER: usize = 2;

/// The trials that screening typically makes for a scaling: a scan, and a walk for each kernel.
const SCAN_TRIALS: usize = 6;
const WALK_TRIALS: usize = 3;
/// The ridges that are typically tried for one square system, and the trials that polish one.
const SQUARE_TRIALS: usize = 14;
/// The rounds that learning widths typically takes.
const LEARNING_ROUNDS: usize = 10;

/// Centers are moved on this many sites, or on this many for each, in at least this many steps. A step
/// costs this many passes.
const MOVING_SITES: usize = 6000;
const SITES_PER_MOVED_CENTER: usize = 20;
const FEWEST_STEPS: usize = 10;
const MOVING_PASSES: usize = 4;

/// The sizes of a stage that places its own centers.
pub(super) struct Extent {
    pub sites: usize,
    pub centers: usize,
}

impl Placer<'_> {
    /// The sites and the steps for moving this many centers.
    pub(super) fn moving_extent(&self, centers: usize) -> (usize, usize) {
        let cost = |sites| self.searched.holdout(sites, centers).times(MOVING_PASSES);
        let most = MOVING_SITES.max(SITES_PER_MOVED_CENTER * centers).min(self.sites.len());
        let sites =
            self.limits.largest(fewest_sites(centers), most, |it| cost(it).times(MOST_STEPS / 4));
        (sites, self.limits.take(FEWEST_STEPS, MOST_STEPS, |steps| cost(sites).times(steps)))
    }

    /// For screening shapes with a center on each site.
    pub(super) fn screening_sites(&self) -> usize {
        let trials = self.screening_trials()
            * if self.validator.ridge.is_some() { 1 } else { SQUARE_TRIALS };
        self.take_sites(0, STAND_IN_CENTERS, |sites| {
            self.searched.square_inverse(sites).times(trials)
        })
    }

    /// The sites on which the best of those is polished, if the limits allow more than any screening has.
    pub(super) fn polishing_sites(&self) -> Option<usize> {
        let cost = |sites| self.searched.square_inverse(sites).times(SQUARE_TRIALS);
        let sites = self.limits.largest(0, FEW_ROWS.min(self.sites.len()), cost);
        (sites >= FEWEST_SITES.min(self.sites.len())).then(|| {
            self.limits.spend(cost(sites));
            sites
        })
    }

    /// How many shapes a screening tries.
    pub(super) fn screening_trials(&self) -> usize {
        let each = SCAN_TRIALS + WALK_TRIALS * self.kernels(&self.start).len();
        if self.study.choices.has_open_width() { each * self.scalings().len() } else { 1 }
    }

    /// Whether shapes can be screened on this many centers themselves.
    pub(super) fn can_screen_on(&self, centers: usize) -> bool {
        centers <= FEW_CENTERS
            || (centers <= 2 * STAND_IN_CENTERS
                && self.limits.allows(self.least_path(centers).times(self.screening_trials())))
    }

    /// For screening `trials` shapes on this many centers.
    pub(super) fn least_squares_sites(&self, centers: usize, trials: usize) -> usize {
        self.take_sites(centers, LEAST_SQUARES_SITES, |sites| {
            self.searched.least_squares_path(sites, centers).times(trials)
        })
    }

    /// For screening shapes on centers that stand in for many.
    pub(super) fn stand_ins(&self) -> Extent {
        let trials = self.screening_trials();
        let sites =
            |centers| self.sites.len().min(centers * LEAST_SQUARES_SITES / STAND_IN_CENTERS);
        let centers = self.limits.take(FEW_CENTERS, STAND_IN_CENTERS, |centers| {
            self.searched.least_squares_path(sites(centers), centers).times(trials)
        });
        Extent { sites: sites(centers), centers }
    }

    /// For assessing one basis on at `most` this many sites, which pass through in blocks.
    pub(super) fn assessment_sites(&self, centers: usize, most: usize) -> usize {
        self.take_sites(centers, most, |sites| {
            let cost = match self.validator.needs_holdout(sites, centers) {
                true => self.searched.holdout(sites, centers),
                false => self.searched.least_squares_path(sites, centers),
            };
            cost.in_any_memory()
        })
    }

    /// For forward selection of `count` centers, made `runs` times. The centers are the pool's.
    pub(super) fn forward_pool(&self, count: Option<usize>, runs: usize) -> Extent {
        let available = self.sites.len();
        let wanted = count.unwrap_or(0);
        let sites =
            |pool: usize| available.min(LEARNING_SITES).min(pool * (LEARNING_SITES / FORWARD_POOL));
        let most = FORWARD_POOL.max(wanted.saturating_mul(4)).min(available);
        let centers = self.limits.take(FEWEST_SITES.max(wanted), most, |pool| {
            self.searched
                .forward_selection(sites(pool), pool, count.unwrap_or(pool).min(pool))
                .times(runs)
        });
        Extent { sites: sites(centers), centers }
    }

    /// For learning the widths of this many centers, if the limits allow that at all. The rounds
    /// are paid for as they run.
    pub(super) fn learning_sites(&self, centers: usize) -> Option<usize> {
        let cost = |sites| self.searched.width_round(sites, centers).times(LEARNING_ROUNDS);
        let sites =
            self.limits.largest(fewest_sites(centers), LEARNING_SITES.min(self.sites.len()), cost);
        (centers <= FEW_CENTERS || self.limits.allows(cost(sites))).then_some(sites)
    }

    /// Whether `cv` may go on to this many centers. If so, their placing is paid for.
    pub(super) fn take_clusters(&self, centers: usize) -> bool {
        let placing = self.searched.k_means(self.sites.len(), centers).times(self.scalings().len());
        let screening =
            self.least_path(centers.min(2 * STAND_IN_CENTERS)).times(self.screening_trials());
        let allowed = centers <= FEW_CENTERS
            || (self.limits.allows(placing.then(screening)) && self.can_solve(centers));
        if allowed {
            self.limits.spend(placing);
        }
        allowed
    }

    /// Whether a center on each of a few `sites` is within the limits, or at least takes less memory
    /// than the smallest least-squares fit, as it does with very many targets.
    pub(super) fn can_use_all(&self, sites: usize) -> bool {
        let cost = self.data.square_fit(sites);
        let fits = self.limits.holds(cost)
            && self.validator.algebra.reserve("", SQUARE_COPIES, sites).is_ok();
        sites <= STAND_IN_CENTERS
            || (fits && cost.flops <= self.limits.budget)
            || !self.can_solve(FIRST_CENTERS)
    }

    /// Whether there is memory for the final least-squares fit with this many centers.
    fn can_solve(&self, centers: usize) -> bool {
        let columns = centers + (self.data.terms + self.data.outputs) as usize;
        self.validator.algebra.reserve("", SUMMARY_COPIES, columns).is_ok()
    }

    /// The cheapest ridge path that says anything about this many centers.
    fn least_path(&self, centers: usize) -> Cost {
        self.searched.least_squares_path(fewest_sites(centers).min(self.sites.len()), centers)
    }

    fn take_sites(&self, centers: usize, most: usize, cost: impl Fn(usize) -> Cost) -> usize {
        self.limits.take(fewest_sites(centers), most.min(self.sites.len()), cost)
    }
}

fn fewest_sites(centers: usize) -> usize {
    FEWEST_SITES.max(FEWEST_SITES_PER_CENTER * centers)
}
