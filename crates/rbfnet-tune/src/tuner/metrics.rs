//! The scalings of the features that a search tries.

use std::sync::Arc;

use rbfnet_core::{Distance, Result, Scaling, vector};
use rbfnet_kernels::{Definiteness, Kernel, Matern12, Matern32};

use super::Tuner;
use super::sizes::LikelihoodSize;
use crate::Scale;
use crate::likelihood::{Learned, ScaleSearch};
use crate::loss::Assessment;
use crate::options::WidthChoice;
use crate::parallel::map_at_once;
use crate::shape::{Metric, Origin, Shape};

/// The fewest sites from which feature scales are learnt unasked.
const FEWEST_TO_LEARN_FROM: usize = 12;
/// A kernel whose log likelihood for each site is this far ahead has the learnt scales to itself.
/// The likelihood tells smoothness more surely than the errors of a few sites do.
const FAR_LIKELIER: f64 = 0.1;
/// Where the likeliest ridge is below this, none is tried too, however unlikely.
const NEARLY_EXACT: f64 = 1e-6;

/// A Gaussian process, with the scales that it has learnt so far.
pub(super) struct Process {
    pub kernel: Arc<dyn Kernel>,
    /// Whether it has no noise.
    is_exact: bool,
    pub learned: Learned,
}

impl Tuner<'_> {
    /// The scalings to try, the plainest first.
    pub(super) fn metrics(&self) -> Result<&[Metric]> {
        if let Some(metrics) = self.metrics.get() {
            return Ok(metrics);
        }
        let width = &self.choices.width.0;
        let profile = &self.sample.profile;
        let standardize = match self.choices.scale {
            Scale::Auto => {
                !self.kernels[0].is_scale_free() && !matches!(width, WidthChoice::Number { .. })
            }
            scale => scale == Scale::Standard,
        };
        let plain = match standardize {
            true => Metric::plain(self.sample.standard_scaling(), "standard"),
            false => {
                Metric::plain(self.sample.constrained(Scaling::identity(profile.min.len())), "none")
            }
        };
        let open = self.choices.scale == Scale::Auto
            && matches!(width, WidthChoice::Auto)
            && self.width_is_open();
        let metrics = match width {
            WidthChoice::LearnFeatures | WidthChoice::LearnMetric => self.learned_metrics()?,
            _ if open && profile.min.len() > 1 && self.sites.len() >= FEWEST_TO_LEARN_FROM => {
                // Standardizing blows up a feature that is nearly always the same; its range does not.
                let range =
                    self.sample.constrained(Scaling::onto_unit_box(&profile.min, &profile.max));
                let range = Metric { freedom: 1.0, ..Metric::plain(range, "range") };
                [vec![plain, range], self.learned_metrics()?].concat()
            }
            _ => vec![plain],
        };
        Ok(self.metrics.get_or_init(|| metrics))
    }

    /// Each kernel learns scales of its own on a few sites, and the likeliest goes on with more.
    fn learned_metrics(&self) -> Result<Vec<Metric>> {
        // A likelihood needs a covariance, so another kernel borrows the scales of a Matern.
        let are_covariances = self.kernels[0].definiteness() == Definiteness::Positive;
        let kernels = match self.choices.structure.distance {
            _ if are_covariances => self.kernels.clone(),
            Distance::Euclidean => vec![Arc::new(Matern32) as _],
            _ => vec![Arc::new(Matern12) as _],
        };
        let standard = self.sample.standard_scaling();
        // On exact data the likeliest noise is often a weak feature, which a fit with none resolves.
        let exact = self.sample.classes.is_none().then(|| (kernels[0].clone(), true));
        let noisy = kernels.into_iter().map(|kernel| (kernel, false));
        let process =
            |(kernel, is_exact)| Process { kernel, is_exact, learned: Learned::default() };
        let processes = Vec::from_iter(noisy.chain(exact).map(process));

        let mut size = self.pilot_likelihood(processes.len());
        let mut found = self.learn(&processes, &standard, &size)?;
        let Learned { cost, ridge, .. } = found[0].learned;
        let likeliest = found[0].kernel.clone();
        let has_rival = found.iter().any(|other| {
            !Arc::ptr_eq(&other.kernel, &likeliest) && other.learned.cost < cost + FAR_LIKELIER
        });
        let others = found.split_off(1);
        found.extend(others.into_iter().filter(|other| other.is_exact && ridge < NEARLY_EXACT));
        if self.choices.width.is_learn_metric() {
            let mut metric = self.full_metric(found.swap_remove(0), size.sites)?;
            metric.origin.take_if(|_| !are_covariances);
            return Ok(vec![metric]);
        }
        if let Some(more) = self.further_likelihood(found.len(), size.sites) {
            found = self.learn(&found, &standard, &more)?;
            size = more;
        }
        let metric = |(place, process)| {
            let mut metric =
                self.metric_of(process, standard.clone(), size.sites, has_rival && place == 0);
            metric.origin.take_if(|_| !are_covariances);
            metric
        };
        Ok(found.into_iter().enumerate().map(metric).collect())
    }

    /// The `kernel` with better scales than among the `screened` shapes: its own where it borrowed
    /// another's, and from more sites if there are many.
    pub(super) fn with_own_scales(
        &self,
        kernel: &Arc<dyn Kernel>,
        screened: &[Shape],
    ) -> Result<Option<Shape>> {
        let is_learnt = |shape: &&Shape| {
            Arc::ptr_eq(&shape.kernel, kernel)
                && shape.metric.origin.is_some()
                && shape.metric.scaling.mixing.is_none()
        };
        let Some(Shape { metric, epsilon, assessment, .. }) = screened.iter().find(is_learnt)
        else {
            return Ok(None);
        };
        let own = metric.origin.as_ref().filter(|origin| Arc::ptr_eq(&origin.kernel, kernel));
        let Some(size) = self.last_likelihood(own.map_or(0, |origin| origin.sites)) else {
            return Ok(None);
        };
        let standard = self.sample.standard_scaling();
        let scale = |(factor, &plain): (&f64, &f64)| {
            if plain > 0.0 { epsilon * factor / plain } else { *epsilon }
        };
        let scales = metric.scaling.factor.iter().zip(&standard.factor).map(scale).collect();
        let learned = Learned { scales, ridge: assessment.ridge, cost: 0.0 };
        let start = Process { kernel: kernel.clone(), is_exact: false, learned };
        let found = self.learn(&[start], &standard, &size)?.swap_remove(0);
        let epsilon = vector::max_abs(&found.learned.scales);
        let assessment = Assessment { ridge: found.learned.ridge, ..*assessment };
        let metric = self.metric_of(found, standard, size.sites, false);
        Ok(Some(Shape { kernel: kernel.clone(), metric, epsilon, assessment }))
    }

    /// The scales of `process`, which are on top of `frame`.
    pub(super) fn metric_of(
        &self,
        process: Process,
        frame: Scaling,
        sites: usize,
        is_shared: bool,
    ) -> Metric {
        let Process { kernel, learned, .. } = process;
        let epsilon = vector::max_abs(&learned.scales);
        let scales = Vec::from_iter(learned.scales.iter().map(|scale| scale / epsilon));
        let scaling = self.sample.constrained(frame.stretched(&scales));
        Metric {
            freedom: learned.scales.len() as f64,
            origin: Some(Origin { kernel, epsilon, ridge: learned.ridge, sites, is_shared }),
            ..Metric::plain(scaling, "learned")
        }
    }

    /// Takes the search of each process further. The likeliest comes back first.
    pub(super) fn learn(
        &self,
        processes: &[Process],
        scaling: &Scaling,
        size: &LikelihoodSize,
    ) -> Result<Vec<Process>> {
        let at_once = self.limits.at_once(self.searched.likelihood(size.sites));
        let sites = &self.sites.first(size.sites);
        let mut found =
            map_at_once(processes, at_once, |Process { kernel, is_exact, learned }| {
                let search = ScaleSearch {
                    kernel: &**kernel,
                    distance: self.choices.structure.distance,
                    sites,
                    scaling,
                    epsilon: kernel.epsilon_for_length(scaling.radius(&self.sample.profile)),
                    are_classes: self.sample.classes.is_some(),
                    is_exact: *is_exact,
                    evaluations: size.evaluations,
                };
                let learned = search.run(learned, &self.validator.algebra, &self.monitor)?;
                Ok(Process { kernel: kernel.clone(), is_exact: *is_exact, learned })
            })?;
        found.sort_by(|a, b| a.learned.cost.total_cmp(&b.learned.cost));
        Ok(found)
    }
}
