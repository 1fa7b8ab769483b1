//! How the size of errors changes along one quantity.
//!
//! The rows are sorted by the quantity, and cut where the mean size changes by more than chance would
//! explain (binary segmentation; Scott and Knott, 1974). That finds a step or a category. A steady rise takes
//! one parameter where it would take many cuts, so it competes with them.

use rbfnet_core::vector;

use crate::validation::mean;

/// A stretch has at least this many rows, which give its mean size to about a fifth.
const FEWEST_ROWS: usize = 12;
/// A stretch of exact rows counts as having this share of the mean size, so that no factor is zero.
const LEAST_SHARE: f64 = 0.01;
/// The squared coefficient of variation of the size of a normal error, which is `pi / 2 - 1`.
const NORMAL_DISPERSION: f64 = 0.571;
const RISE_STEPS: usize = 8;

/// Straight lines through some knots, each a place and a value. It is constant beyond them.
#[doc(hidden)]
#[derive(Debug, Clone, PartialEq)]
pub struct Curve(pub Vec<[f64; 2]>);

impl Curve {
    pub fn at(&self, place: f64) -> f64 {
        let (from, value, slope) = self.line_at(place);
        if slope == 0.0 { value } else { value + slope * (place - from) }
    }

    pub fn slope(&self, place: f64) -> f64 {
        self.line_at(place).2
    }

    /// Where the line around a `place` starts, its value there, and its slope.
    fn line_at(&self, place: f64) -> (f64, f64, f64) {
        let above = self.0.partition_point(|[knot, _]| *knot <= place);
        let [from, low] = self.0[above.saturating_sub(1)];
        let next = self.0.get(above).filter(|_| above > 0);
        (from, low, next.map_or(0.0, |[to, high]| (high - low) / (to - from)))
    }

    pub fn map(mut self, change: impl Fn(f64) -> f64) -> Self {
        self.0.iter_mut().for_each(|[_, value]| *value = change(*value));
        self
    }

    /// The mean of some `sizes` along their `places`, as a share of that of all, and the log likelihood
    /// that this gains beyond what the best of this many `tries` would by chance. `None` if that is nothing.
    /// So many `alike` rows tell as much as one independent row.
    pub fn of_sizes(
        places: &[f64],
        sizes: &[f64],
        tries: usize,
        alike: f64,
    ) -> Option<(Self, f64)> {
        let typical = Some(mean(sizes)).filter(|it| it.is_normal())?;
        let shares = sizes.iter().map(|size| size / typical + LEAST_SHARE);
        let mut rows = Vec::from_iter(places.iter().copied().zip(shares));
        rows.sort_by(|a, b| a.0.total_cmp(&b.0));
        let needed = alike * ((rows.len() * tries) as f64).ln();
        let mut knots = Vec::new();
        let mut gain = segment(&rows, needed, &mut knots);
        // A rise has no place to search for, so chance gives it half as much as a cut.
        if let Some((steady, own)) = rise(&rows).filter(|(_, own)| own - needed / 2.0 > gain) {
            (knots, gain) = (steady, own - needed / 2.0);
        }
        knots.dedup_by_key(|[place, _]| *place);
        (gain > 0.0).then_some((Self(knots), gain))
    }
}

/// Adds the `knots` of some sorted `rows`, cut wherever that gains what is `needed`. Returns the gain
/// beyond that. A stretch is level over its middle half.
fn segment(rows: &[(f64, f64)], needed: f64, knots: &mut Vec<[f64; 2]>) -> f64 {
    if let Some((cut, gain)) = best_cut(rows).filter(|&(_, gain)| gain > needed) {
        let (below, above) = rows.split_at(cut);
        return gain - needed + segment(below, needed, knots) + segment(above, needed, knots);
    }
    knots.extend([1, 3].map(|quarters| [rows[quarters * rows.len() / 4].0, mean_size(rows)]));
    0.0
}

/// The knots of the likeliest mean size `exp(a + b t)`, where `t` is the rank of a place, and its gain.
fn rise(rows: &[(f64, f64)]) -> Option<(Vec<[f64; 2]>, f64)> {
    let count = rows.len();
    let quartiles = [1, 2, 3].map(|quarters| rows[quarters * count / 4].0);
    if count < 2 * FEWEST_ROWS || !quartiles.is_sorted_by(|a, b| a < b) {
        return None;
    }
    let rank = |place: f64| {
        let ends =
            rows.partition_point(|it| it.0 < place) + rows.partition_point(|it| it.0 <= place);
        ends as f64 / (2 * count) as f64 - 0.5
    };
    let ranks = Vec::from_iter(rows.iter().map(|&(place, _)| rank(place)));
    let leveled =
        |b: f64| Vec::from_iter(rows.iter().zip(&ranks).map(|(it, t)| it.1 * (-b * t).exp()));
    // Fisher's scoring. Ranks have a mean of 0 and a variance of a twelfth.
    let mut b = 0.0;
    for _ in 0..RISE_STEPS {
        let sizes = leveled(b);
        b += 12.0 * vector::dot(&sizes, &ranks) / sizes.iter().sum::<f64>();
    }
    let sizes = leveled(b);
    let typical = mean(&sizes);
    let dispersion = mean(&Vec::from_iter(sizes.iter().map(|size| (size / typical - 1.0).powi(2))));
    let gain = count as f64 * (mean_size(rows) / typical).ln() / dispersion.max(NORMAL_DISPERSION);
    let knot = |row: usize| [rows[row].0, typical * (b * ranks[row]).exp()];
    Some(((0..8).map(|eighth| knot((2 * eighth + 1) * count / 16)).collect(), gain))
}

/// The cut that gains the most, if the sizes have a gamma distribution, and its gain.
fn best_cut(rows: &[(f64, f64)]) -> Option<(usize, f64)> {
    let count = rows.len() as f64;
    let total = count * mean_size(rows);
    let cost = |sum: f64, count: f64| count * (sum / count).ln();
    let mut below = 0.0;
    let mut best: Option<(usize, f64)> = None;
    for cut in 1..=rows.len().saturating_sub(FEWEST_ROWS) {
        below += rows[cut - 1].1;
        let gain =
            cost(total, count) - cost(below, cut as f64) - cost(total - below, count - cut as f64);
        if cut >= FEWEST_ROWS && rows[cut - 1].0 < rows[cut].0 && best.is_none_or(|it| gain > it.1)
        {
            best = Some((cut, gain));
        }
    }
    let (cut, gain) = best?;
    // Long tails make large differences likely by chance.
    let scatter = |side: &[(f64, f64)]| {
        let typical = mean_size(side);
        side.iter().map(|(_, size)| (size / typical - 1.0).powi(2)).sum::<f64>()
    };
    let dispersion = (scatter(&rows[..cut]) + scatter(&rows[cut..])) / count;
    Some((cut, gain / dispersion.max(NORMAL_DISPERSION)))
}

fn mean_size(rows: &[(f64, f64)]) -> f64 {
    rows.iter().map(|(_, size)| size).sum::<f64>() / rows.len() as f64
}

#[cfg(test)]
mod tests {
    use rbfnet_core::Random;

    use super::*;

    #[test]
    fn a_step_and_a_rise_in_the_noise_are_found_and_even_noise_has_no_curve() {
        let mut random = Random::new(0);
        let places = Vec::from_iter((0..600).map(|_| random.uniform()));
        let even = Vec::from_iter(places.iter().map(|_| random.normal().abs()));
        assert_eq!(Curve::of_sizes(&places, &even, 1, 1.0), None);

        let noisy = |(place, size): (&f64, &f64)| if *place > 0.7 { 5.0 * size } else { *size };
        let sizes = Vec::from_iter(places.iter().zip(&even).map(noisy));
        let (curve, _) = Curve::of_sizes(&places, &sizes, 1, 1.0).unwrap();
        assert!((curve.at(0.9) / curve.at(0.3) - 5.0).abs() < 1.0, "{curve:?}");

        let rising = places.iter().zip(&even).map(|(place, size)| (2.0 * place).exp() * size);
        let (curve, _) = Curve::of_sizes(&places, &Vec::from_iter(rising), 1, 1.0).unwrap();
        for place in [0.1, 0.3, 0.5, 0.7] {
            let growth = curve.at(place + 0.2) / curve.at(place);
            assert!((growth.ln() - 0.4).abs() < 0.1, "{curve:?}");
        }
    }
}
