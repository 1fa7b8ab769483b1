//! How well one class's probability ranks the rows, and how far it can be trusted.

/// Curves are thinned to about this many points.
const CURVE_POINTS: f64 = 200.0;
const CALIBRATION_BINS: usize = 10;

/// Rows of about one probability: the weight of those in the class, and of the others.
#[derive(Clone, Copy)]
struct Level {
    chance: f64,
    inside: f64,
    outside: f64,
}

/// The rows so far. Beyond twice its `room`, neighbors are merged, so its memory is bounded. The area is
/// then off by about one part in `room`.
#[derive(Clone)]
pub(super) struct Ranking {
    levels: Vec<Level>,
    room: usize,
}

/// The curves of one class against all others.
#[doc(hidden)]
#[derive(Debug, Clone, PartialEq)]
pub struct Curves {
    /// Its place among the classes.
    pub class: usize,
    pub area: f64,
    /// The shares of the other rows and of the class's own that lie above a falling threshold.
    pub roc: Vec<(f64, f64)>,
    /// For each tenth of the range that holds rows: their mean probability, and their share in the class.
    pub calibration: Vec<(f64, f64)>,
}

impl Level {
    fn weight(&self) -> f64 {
        self.inside + self.outside
    }

    fn absorb(&mut self, other: &Self) {
        self.inside += other.inside;
        self.outside += other.outside;
        self.chance += (other.chance - self.chance) * (other.weight() / self.weight());
    }
}

impl Ranking {
    pub fn new(room: usize) -> Self {
        Self { levels: Vec::new(), room }
    }

    /// The `weight` is positive.
    pub fn add(&mut self, chance: f64, is_inside: bool, weight: f64) {
        if self.levels.len() >= 2 * self.room {
            let total: f64 = self.levels.iter().map(Level::weight).sum();
            let most = 2.0 * total / self.room as f64;
            self.merge(|first, next| first.weight() + next.weight() <= most);
        }
        let [inside, outside] = if is_inside { [weight, 0.0] } else { [0.0, weight] };
        self.levels.push(Level { chance, inside, outside });
    }

    /// Sorts the levels from the highest down, and joins equal ones and those that `may_join`.
    fn merge(&mut self, may_join: impl Fn(&Level, &Level) -> bool) {
        self.levels.sort_by(|a, b| b.chance.total_cmp(&a.chance));
        self.levels.dedup_by(|next, first| {
            let joins = first.chance == next.chance || may_join(first, next);
            if joins {
                first.absorb(next);
            }
            joins
        });
    }

    /// `None` unless there are rows both in the class and outside it.
    pub fn curves(mut self, class: usize) -> Option<Curves> {
        self.merge(|_, _| false);
        let inside: f64 = self.levels.iter().map(|level| level.inside).sum();
        let outside: f64 = self.levels.iter().map(|level| level.outside).sum();
        if inside == 0.0 || outside == 0.0 {
            return None;
        }
        let (mut x, mut y) = (0.0, 0.0);
        let mut area = 0.0;
        let mut roc = vec![(x, y)];
        for level in &self.levels {
            area += level.outside / outside * (y + level.inside / inside / 2.0);
            x += level.outside / outside;
            y += level.inside / inside;
            if roc.last().is_some_and(|last| x + y - last.0 - last.1 > 2.0 / CURVE_POINTS) {
                roc.push((x, y));
            }
        }
        roc.push((1.0, 1.0));

        let bin = |level: &Level| {
            ((level.chance * CALIBRATION_BINS as f64) as usize).min(CALIBRATION_BINS - 1)
        };
        self.merge(|first, next| bin(first) == bin(next));
        let calibration =
            self.levels.iter().map(|it| (it.chance, it.inside / it.weight())).collect();
        Some(Curves { class, area: area.min(1.0), roc, calibration })
    }
}

#[cfg(test)]
mod tests {
    use rbfnet_core::Random;

    use super::*;

    #[test]
    fn a_tie_counts_half() {
        let mut ranking = Ranking::new(10);
        for (chance, is_inside) in [(0.95, true), (0.55, true), (0.55, false), (0.15, false)] {
            ranking.add(chance, is_inside, 1.0);
        }
        let curves = ranking.curves(0).unwrap();
        assert_eq!(curves.area, 3.5 / 4.0);
        assert_eq!(curves.calibration, [(0.95, 1.0), (0.55, 0.5), (0.15, 0.0)]);
    }

    #[test]
    fn merging_bounds_the_memory_and_keeps_the_area() {
        // Calibrated, uniform probabilities have an area of 5/6.
        let mut random = Random::new(0);
        let mut ranking = Ranking::new(500);
        for _ in 0..200_000 {
            let chance = random.uniform();
            ranking.add(chance, random.uniform() < chance, 1.0);
            assert!(ranking.levels.len() <= 1002);
        }
        assert!((ranking.curves(0).unwrap().area - 5.0 / 6.0).abs() < 3e-3);
    }
}
