//! The width and the ridge by left-out error, where likelihood cannot give them: on few centers, under a
//! ridge that the user fixed, or for a kernel that is no covariance.

use rbfnet_centers::neighbor_distances;
use rbfnet_core::{Matrix, Result, Sites};

use super::Placer;
use crate::candidate::{Candidate, Metric};
use crate::descend::{WORTHWHILE, descend, least_gain};
use crate::left_out::local::Local;
use crate::left_out::validator::{Assessment, RIDGE_REACH, RIDGE_STEP};
use crate::parallel::map_at_once;

/// How many doublings or halvings of the width a kernel may add to the best of the first scan.
pub(super) const WIDTH_REACH: i32 = 5;
/// Polishing changes the width by this factor at a time.
pub(super) const WIDTH_STEP: f64 = 1.5;

/// A candidate, with how it did.
#[derive(Debug, Clone)]
pub(super) struct Shape {
    pub candidate: Candidate,
    pub assessment: Assessment,
}

/// Gives the centers of a candidate.
pub(super) type Rule<'a> = dyn Fn(&Candidate) -> Result<Matrix> + 'a;

/// Sites on which shapes are tried, with the centers that they get there.
pub(super) struct Trials<'a> {
    placer: &'a Placer<'a>,
    sites: &'a Sites,
    /// `None` puts one on every site.
    centers: Option<Matrix>,
    /// If the sites are probes among very many, their neighborhoods.
    pub local: Option<&'a Local<'a>>,
    /// How many shapes there is memory to try at once.
    at_once: usize,
}

impl Placer<'_> {
    /// The shape that the race or the options give.
    pub(super) fn first_shape(&self) -> Shape {
        Shape { candidate: self.start.clone(), assessment: Assessment::none(self.start.ridge) }
    }

    pub(super) fn trials<'a>(&'a self, sites: &'a Sites, centers: Option<Matrix>) -> Trials<'a> {
        let at_once = self.limits.at_once(match &centers {
            Some(centers) => self.searched.least_squares_path(sites.len(), centers.rows()),
            None => self.searched.square_inverse(sites.len()),
        });
        Trials { placer: self, sites, centers, local: None, at_once }
    }

    /// The race's scaling, and the standard one too if that was open. What suits a center on every site
    /// may not suit a few.
    pub(super) fn scalings(&self) -> Vec<Candidate> {
        let start = &self.start;
        let is_open = self.study.choices.has_open_metric() && start.metric != Metric::Standard;
        let standard = is_open.then(|| start.restarted(Metric::Standard, start.frame.clone()));
        standard.into_iter().chain([start.clone()]).collect()
    }

    /// The `candidate` with each kernel that it may have.
    pub(super) fn kernels(&self, candidate: &Candidate) -> Vec<Candidate> {
        match self.study.kernels.len() > 1 && candidate.structure.distance == Default::default() {
            true => self.study.kernels.iter().map(|kernel| candidate.with_kernel(kernel)).collect(),
            false => vec![candidate.clone()],
        }
    }

    /// The open shapes from best to worst, on the first `count` sites, with the centers of a `rule` or with
    /// one on each site.
    pub(super) fn ranked_shapes(&self, count: usize, rule: Option<&Rule>) -> Result<Vec<Shape>> {
        let sites = &self.sites.first(count);
        let trials =
            |it: &Candidate| Ok(self.trials(sites, rule.map(|rule| rule(it)).transpose()?));
        if !self.study.choices.has_open_width() {
            return trials(&self.start)
                .and_then(|it: Trials| Ok(vec![it.attempt(&self.start, 1.0)?]));
        }
        let mut shapes = Vec::new();
        for candidate in self.scalings() {
            shapes.extend(trials(&candidate)?.best_widths(&self.kernels(&candidate))?);
        }
        rank(&mut shapes);
        if rule.is_some() {
            shapes[0] = trials(&shapes[0].candidate)?.walk(
                shapes[0].clone(),
                std::f64::consts::SQRT_2,
                1,
            )?;
        }
        Ok(shapes)
    }

    /// The open shapes for a network of very many centers, from a sample with a center on each site.
    pub(super) fn screened_shapes(&self) -> Result<Vec<Shape>> {
        if self.is_square(&self.start.probe()?)? {
            return self.ranked_shapes(self.screening_sites(), None);
        }
        let extent = self.stand_ins();
        let centers = self.sites.first(extent.centers).points;
        self.ranked_shapes(extent.sites, Some(&|_| Ok(centers.clone())))
    }

    /// The best shape for very many centers: the race's, or the best screened one, polished on more sites.
    pub(super) fn dense_shape(&self) -> Result<Shape> {
        if self.is_as_raced()? {
            return Ok(self.first_shape());
        }
        let screened = self.screened_shapes()?.swap_remove(0);
        let is_open = self.study.choices.has_open_width() || self.validator.ridge.is_none();
        let may_polish = is_open && self.is_square(&self.start.probe()?)?;
        let count = if may_polish { self.polishing_sites() } else { None };
        let Some(count) = count else { return Ok(screened) };
        let polished = self.trials(&self.sites.first(count), None).polish(&screened)?;
        Ok(if polished.assessment.loss.is_finite() { polished } else { screened })
    }
}

/// Sorts shapes from best to worst. Ties keep their order, which puts the plainest first.
pub(super) fn rank(shapes: &mut [Shape]) {
    let grade = |shape: &Shape| (shape.assessment.rank() / WORTHWHILE).round();
    shapes.sort_by(|a, b| grade(a).total_cmp(&grade(b)));
}

fn narrowed(candidate: &Candidate, factor: f64) -> Candidate {
    Candidate { epsilon: factor * candidate.epsilon, ..candidate.clone() }
}

impl Trials<'_> {
    /// The `candidate`, narrowed by a `factor`, with its best ridge.
    pub fn attempt(&self, candidate: &Candidate, factor: f64) -> Result<Shape> {
        let (candidate, validator) = (narrowed(candidate, factor), &self.placer.validator);
        let assessment = match &self.centers {
            Some(centers) => validator
                .assess(&candidate.basis(centers, self.sites, &validator.algebra)?, self.sites)?,
            None => validator.assess_square(&candidate, self.sites)?,
        };
        Ok(Shape { candidate, assessment })
    }

    /// The same with a center on each site, at this `ridge`.
    fn attempt_at(&self, candidate: &Candidate, factor: f64, ridge: f64) -> Result<Shape> {
        self.placer.monitor.report("choosing the ridge", 0, 1)?;
        let (candidate, validator) = (narrowed(candidate, factor), &self.placer.validator);
        let assessment = match self.local {
            Some(local) => {
                let center = self.sites.points.select_rows(&[0]);
                local.assess(
                    validator,
                    &candidate.basis(&center, self.sites, &validator.algebra)?,
                    ridge,
                )?
            }
            None => validator.assess_square_at(&candidate, self.sites, ridge)?,
        };
        Ok(Shape { candidate, assessment })
    }

    /// Each of some `candidates`, which differ in their kernel, at its best width. One of them scans all
    /// widths, so that no local optimum can trap the search, and each then walks downhill from the best.
    fn best_widths(&self, candidates: &[Candidate]) -> Result<Vec<Shape>> {
        let at_length = |it: &Candidate, length| {
            self.attempt(it, it.kernel.epsilon_for_length(length) / it.epsilon)
        };
        let pilot = candidates.len() / 2;
        let lengths = self.lengths(&candidates[pilot]);
        let scan =
            map_at_once(&lengths, self.at_once, |&length| at_length(&candidates[pilot], length))?;
        let loss = |place: usize| scan[place].assessment.rank();
        let best = (0..scan.len())
            .fold(1, |best, next| if loss(next) < loss(best) - WORTHWHILE { next } else { best });
        map_at_once(&Vec::from_iter(0..candidates.len()), self.at_once, |&place| {
            self.placer.monitor.report("choosing the width", 0, 1)?;
            let start = if place == pilot {
                scan[best].clone()
            } else {
                at_length(&candidates[place], lengths[best])?
            };
            self.walk(start, 2.0, WIDTH_REACH)
        })
    }

    /// From four times the data's radius down to the spacing of the centers, in steps of four.
    fn lengths(&self, candidate: &Candidate) -> Vec<f64> {
        let radius = candidate.scaling.radius(&candidate.frame.profile);
        let centers = self.centers.as_ref().unwrap_or(&self.sites.points);
        let spacing = crate::validation::mean(&neighbor_distances(
            &candidate.scaling.apply(centers.view()),
            1,
            radius,
        ));
        let lengths = (0..8).map(|step| (step, radius * 4_f64.powi(1 - step)));
        lengths
            .filter(|&(step, length)| step < 2 || length > spacing / 2.0)
            .map(|it| it.1)
            .collect()
    }

    /// Changes the width by `factor` at a time while that pays, after narrowing it as far as it
    /// takes to make the system regular.
    fn walk(&self, mut start: Shape, factor: f64, reach: i32) -> Result<Shape> {
        for _ in 0..reach {
            if start.assessment.singular || start.assessment.loss.is_infinite() {
                start = self.attempt(&start.candidate, factor)?;
            }
        }
        let from = start.candidate.clone();
        let attempt = |step, _: &Shape| self.attempt(&from, factor.powi(step));
        descend(
            start,
            reach,
            least_gain(self.sites.len()),
            |shape| shape.assessment.rank(),
            attempt,
        )
    }

    /// Moves the ridge of a `shape`, and its width if that is open, while it pays.
    pub fn polish(&self, shape: &Shape) -> Result<Shape> {
        let has_open_width = self.placer.study.choices.has_open_width();
        let has_fixed_ridge = self.placer.validator.ridge.is_some();
        let mut best = self.attempt_at(&shape.candidate, 1.0, shape.assessment.ridge)?;
        // More sites lie closer together, so a width that was regular before may now be singular.
        for _ in (0..WIDTH_REACH).filter(|_| has_open_width && has_fixed_ridge) {
            if best.assessment.loss.is_infinite() {
                best = self.attempt_at(&best.candidate, 2.0, 0.0)?;
            }
        }
        let walk = |start: Shape, reach, narrowing: f64, growth: f64| {
            let Shape { candidate, assessment } = start.clone();
            descend(
                start,
                reach,
                least_gain(self.sites.len()),
                |shape| shape.assessment.rank(),
                |step, _| {
                    self.attempt_at(
                        &candidate,
                        narrowing.powi(step),
                        assessment.ridge * growth.powi(step),
                    )
                },
            )
        };
        let move_ridge = |from| {
            walk(from, if has_fixed_ridge { 0 } else { RIDGE_REACH }, 1.0, RIDGE_STEP.recip())
        };
        best = move_ridge(best)?;
        if has_open_width {
            let (epsilon, growth) =
                (best.candidate.epsilon, best.candidate.ridge_growth(WIDTH_STEP));
            best = walk(best, WIDTH_REACH, WIDTH_STEP, growth)?;
            if best.candidate.epsilon != epsilon {
                best = move_ridge(best)?;
            }
        }
        Ok(best)
    }
}
