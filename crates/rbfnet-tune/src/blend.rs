//! A weighted mean of some candidates.
//!
//! All have predicted the same sites, which none of them has learnt from. A blend is built on those by
//! adding one equal share at a time (Caruana and others, 2004).

use rbfnet_core::{Matrix, Sites};
use rbfnet_data::Transform;

use crate::descend::least_gain;
use crate::score::{Losses, simplest_of_the_best};
use crate::split::FOLDS;
use crate::study::Study;

const SHARES: usize = 6;
const MOST_COMPONENTS: usize = 3;
/// A blend's squared error is never above the mean of its parts', and a few large errors hide a steady gain. So
/// in a regression it must lead by only this share of a standard error.
const LEAD: f64 = 0.25;

pub(crate) struct Blend<'a> {
    study: &'a Study<'a>,
    transform: Transform,
    /// Of each candidate at the study's tested sites, the simplest first.
    predictions: Vec<&'a Matrix>,
}

/// The sums of a blend at the tested sites.
pub(crate) struct Blended {
    /// Under the shares of the model.
    pub chosen: Matrix,
    /// For each of some parts of the sites, the sums of all under the shares that the other parts choose.
    pub without_part: Vec<Matrix>,
}

impl<'a> Blend<'a> {
    pub fn new(study: &'a Study, transform: Transform, predictions: Vec<&'a Matrix>) -> Self {
        Self { study, transform, predictions }
    }

    /// The share of each candidate. With no predictions to go by, the first has all.
    pub fn shares(&self) -> Vec<f64> {
        self.choose(&Vec::from_iter(0..self.study.split.tested))
    }

    /// The sums under these `shares`, and under those that are chosen without each part of the sites.
    pub fn cross_validated(&self, shares: &[f64]) -> Option<Blended> {
        let tested = self.study.split.tested;
        let without = |part: usize| {
            let others = Vec::from_iter((0..tested).filter(|site| site % FOLDS != part));
            mix(&self.predictions, &self.choose(&others))
        };
        (!self.predictions.is_empty()).then(|| Blended {
            chosen: mix(&self.predictions, shares),
            without_part: (0..FOLDS).map(without).collect(),
        })
    }

    /// The simplest of the single candidates, and then of the blends, that is about as good as any on the
    /// tested sites at these `places`.
    fn choose(&self, places: &[usize]) -> Vec<f64> {
        let count = self.predictions.len();
        if count <= 1 {
            return vec![1.0];
        }
        let sites = self.study.sites.select(places);
        let own = Vec::from_iter(self.predictions.iter().map(|it| it.select_rows(places)));
        let own = Vec::from_iter(&own);
        let with_one_more = |counts: &[usize]| {
            let used = counts.iter().filter(|&&count| count > 0).count();
            let open = (0..count).filter(|&place| counts[place] > 0 || used < MOST_COMPONENTS);
            let more = |place: usize| {
                let mut more = counts.to_vec();
                more[place] += 1;
                (self.losses(&sites, &own, &more), more)
            };
            Vec::from_iter(open.map(more))
        };
        let best_of = |all: &[(Losses, Vec<usize>)]| {
            all.iter().min_by(|a, b| a.0.log.total_cmp(&b.0.log)).cloned()
        };

        let mut options = with_one_more(&vec![0; count]);
        if self.study.choices.is_wide() {
            let path =
                std::iter::successors(best_of(&options), |it| best_of(&with_one_more(&it.1)));
            let best = best_of(&Vec::from_iter(path.take(SHARES)));
            options.extend(best);
        }
        let (simplest, counts) = &options[simplest_of_the_best(options.iter().map(|it| &it.0))];
        let blend = options.get(count).filter(|(losses, counts)| {
            let needed = (LEAD * losses.error_against(simplest)).max(least_gain(places.len()));
            self.study.score.classes.is_none()
                && counts.iter().filter(|&&count| count > 0).count() > 1
                && simplest.log - losses.log > needed
        });
        as_shares(blend.map_or(counts, |(_, counts)| counts))
    }

    fn losses(&self, sites: &Sites, predictions: &[&Matrix], counts: &[usize]) -> Losses {
        self.study.score.losses(sites, &mix(predictions, &as_shares(counts)), self.transform)
    }
}

fn as_shares(counts: &[usize]) -> Vec<f64> {
    let total: usize = counts.iter().sum();
    counts.iter().map(|&count| count as f64 / total as f64).collect()
}

fn mix(predictions: &[&Matrix], shares: &[f64]) -> Matrix {
    let mut sums = Matrix::zeros(predictions[0].rows(), predictions[0].columns());
    for (predicted, &share) in predictions.iter().zip(shares).filter(|(_, share)| **share > 0.0) {
        sums.add_scaled(share, predicted);
    }
    sums
}
