//! Scoring a center on each of very many sites, from the neighborhoods of a few.
//!
//! A sample of the sites is far sparser than they are, and would choose for the wrong scale. But a
//! site's nearest neighbors predict it about as all sites do. Thinned sets of the sites count too,
//! since a model is also used in gaps, and since a neighborhood is too small to average much noise.

use rayon::prelude::*;
use rbfnet_core::{Matrix, Random, Result, Sites};
use rbfnet_design::{Basis, Locator, Neighborhood, Polynomials};
use rbfnet_kernels::Definiteness;
use rbfnet_solvers::{Algebra, Penalty};

use super::validator::{Assessment, Validator};
use crate::frame::Frame;
use crate::groups::places_between;

pub(crate) const PROBES: usize = 1000;
const NEIGHBORS: usize = 30;
/// Each set of sites is this many times sparser than the last, down to this many sites.
const THINNING: usize = 8;
const FEWEST_SITES: usize = 200;
/// Iteration needs the variance of nearly all sites, given their neighbors, to be at least this share
/// of the kernel's peak.
const LEAST_VARIANCE: f64 = 1e-9;
const NEARLY_ALL: f64 = 0.9;

/// The neighborhoods of some probes, under one scaling.
pub(crate) struct Local<'a> {
    all: &'a Sites,
    probes: &'a Sites,
    /// Those of each, less any trend.
    targets: Matrix,
    probe_targets: Matrix,
    /// Among all sites, and then among ever fewer.
    densities: Vec<Density>,
    /// For each of those, the share of the places between the sites that are as far from any site as
    /// a probe is at that density.
    shares: Vec<f64>,
}

struct Density {
    /// Places among all sites.
    sites: Vec<usize>,
    neighborhoods: Vec<Neighborhood>,
}

impl Density {
    /// The median distance from a probe to the nearest other site.
    fn spacing(&self) -> f64 {
        let mut gaps = Vec::from_iter(self.neighborhoods.iter().map(|around| around.gap));
        *gaps.select_nth_unstable_by(self.neighborhoods.len() / 2, f64::total_cmp).1
    }
}

impl<'a> Local<'a> {
    /// The `probes` are among `all` sites, which lie in a `frame`. The scaling, the tail and the kind of kernel
    /// are those of `basis`.
    pub fn new(
        all: &'a Sites,
        probes: &'a Sites,
        frame: &Frame,
        basis: &Basis,
        algebra: &Algebra,
        random: &mut Random,
    ) -> Result<Self> {
        // A narrow kernel falls back on the tail of all sites. A tail of the neighborhood's own would
        // flatter it, so only a kernel that needs one gets that.
        let no_tail = Polynomials::none(probes.points.columns());
        let (local, global) = match basis.kernel.definiteness() {
            Definiteness::Positive => (&no_tail, &basis.tail),
            _ => (&basis.tail, &no_tail),
        };
        let design = global.matrix(probes.points.view()).transposed();
        let mut gram = algebra.outer(design.view());
        let jitter = f64::EPSILON.sqrt() * Penalty::norm(&gram);
        gram.add_to_diagonal(|_| jitter);
        let trend =
            algebra.solve_definite(gram, algebra.product(design.view(), probes.targets.view()))?;
        let [targets, probe_targets] = [all, probes].map(|sites| {
            let mut targets = sites.targets.clone();
            let design = global.matrix(sites.points.view());
            algebra.multiply_add(targets.view_mut(), -1.0, design.view(), trend.view());
            targets
        });

        let (scaling, terms) = (basis.scaling(), &local.terms);
        let queries = scaling.apply(probes.points.view());
        let places = scaling.apply(places_between(&probes.points, frame).view());
        let mut gaps = Vec::new();
        let density = |count: usize| {
            let sites = random.subset(all.len(), count);
            let locator = Locator::new(scaling.apply(all.points.select_rows(&sites).view()), terms);
            if count == all.len() {
                gaps.extend(places.iter_rows().map(|place| locator.around(place, 1, |_| true).gap));
            }
            let around = |probe: usize| {
                let is_other =
                    |site: usize| all.members[sites[site]][0] != probes.members[probe][0];
                locator.around(queries.row(probe), NEIGHBORS, is_other)
            };
            Density {
                neighborhoods: (0..probes.len()).into_par_iter().map(around).collect(),
                sites,
            }
        };
        let sparser = |count: &usize| Some(count / THINNING).filter(|&count| count >= FEWEST_SITES);
        let densities =
            Vec::from_iter(std::iter::successors(Some(all.len()), sparser).map(density));

        let spacings = Vec::from_iter(densities.iter().map(Density::spacing));
        let mut shares = vec![0.0; densities.len()];
        for &gap in &gaps {
            let denser = spacings.windows(2).take_while(|pair| gap * gap > pair[0] * pair[1]);
            shares[denser.count()] += 1.0 / gaps.len() as f64;
        }
        Ok(Self { all, probes, targets, probe_targets, densities, shares })
    }

    /// Assesses the kernel and width of `basis` at one ridge: the user's, or `near` if that can be solved.
    ///
    /// Half of the loss is the error to expect between the sites, and half is that of all densities alike.
    pub fn assess(&self, validator: &Validator, basis: &Basis, near: f64) -> Result<Assessment> {
        let least = LEAST_VARIANCE * basis.kernel.value(0.0).abs();
        let mean_weight = self.probes.weights.iter().sum::<f64>() / self.probes.len() as f64;
        let ridge = validator.ridge.unwrap_or(near.max(least * mean_weight));
        let (dense, variance) = self.loss_among(&self.densities[0], validator, basis, ridge)?;
        if validator.ridge.is_some() && variance < least {
            return Ok(Assessment::none(ridge));
        }
        let mut losses = vec![dense.loss];
        for density in &self.densities[1..] {
            losses.push(self.loss_among(density, validator, basis, ridge)?.0.loss);
        }
        let expected: f64 =
            losses.iter().zip(&self.shares).map(|(loss, share)| share * loss.exp()).sum();
        let loss = (expected.ln() + losses.iter().sum::<f64>() / losses.len() as f64) / 2.0;
        Ok(if loss.is_finite() { Assessment { loss, ..dense } } else { Assessment::none(ridge) })
    }

    /// The leave-one-out loss among all sites.
    pub fn dense_loss(&self, validator: &Validator, basis: &Basis, ridge: f64) -> Result<f64> {
        Ok(self.loss_among(&self.densities[0], validator, basis, ridge)?.0.loss)
    }

    /// Also returns the variance that nearly all probes keep, noise included.
    fn loss_among(
        &self,
        density: &Density,
        validator: &Validator,
        basis: &Basis,
        ridge: f64,
    ) -> Result<(Assessment, f64)> {
        validator.algebra.monitor.check()?;
        let radial = basis.radial();
        let nugget = |site: usize| ridge / self.all.weights[density.sites[site]];
        let neighborhoods = density.neighborhoods.par_iter();
        let krigings =
            Vec::from_par_iter(neighborhoods.map(|around| around.kriging(&radial, nugget)));
        let residuals = Matrix::from_fn(krigings.len(), self.all.targets.columns(), |probe, j| {
            let terms = density.neighborhoods[probe].sites.iter().zip(&krigings[probe].weights);
            let terms =
                terms.map(|(&site, weight)| weight * self.targets[(density.sites[site], j)]);
            self.probe_targets[(probe, j)] - terms.sum::<f64>()
        });
        let variances = krigings.iter().zip(&self.probes.weights);
        let mut variances =
            Vec::from_iter(variances.map(|(it, weight)| it.variance + ridge / weight));
        variances.sort_by(|a, b| b.total_cmp(a));
        let variance = variances[(NEARLY_ALL * variances.len() as f64) as usize];
        Ok((validator.assessment(self.probes, &residuals, ridge), variance))
    }
}
