//! The coordinates in which a candidate measures distances.

use std::ops::Range;
use std::sync::Arc;

use rbfnet_core::{Profile, Scaling, vector};
use rbfnet_data::{Embedding, FEW_ROWS, Part, Sample};
use rbfnet_design::MOST_DIMENSIONS;

use crate::ground::Ground;

/// An embedding, with the spread of the sample under it.
#[derive(Debug)]
pub(crate) struct Frame {
    pub embedding: Embedding,
    /// It leaves out wild values.
    pub profile: Profile,
    /// The coordinates that are the indicators of each text feature, or of a gap.
    pub indicators: Vec<Range<usize>>,
    /// The embedding's parts, spelled out even where it is the identity, each with its coordinates.
    pub parts: Vec<(Part, Range<usize>)>,
    /// That of the table. See [`map`](Self::map) for what is left of it here.
    pub ground: Option<Ground>,
}

impl Frame {
    pub fn new(embedding: Embedding, ground: Option<Ground>, sample: &Sample) -> Arc<Self> {
        let spelled = Embedding { parts: embedding.parts_of(sample.features.columns()) };
        let parts = Vec::from_iter(spelled.places().map(|(part, places)| (part.clone(), places)));
        let mut profile = sample.profile.clone();
        if !embedding.is_identity() {
            // Distinct rows give the same spread whether they are repeated or weighted.
            let sites = sample.distinct_sites();
            let spread = (0..sites.len()).step_by(sites.len().div_ceil(FEW_ROWS));
            let ordinary = spread.filter(|&site| !sample.is_stray(sites.members[site][0]));
            let sites = sites.select(&Vec::from_iter(ordinary));
            profile =
                Profile::new(embedding.apply(sites.points.view()).view(), Some(&sites.weights));
            for (part, places) in &parts {
                if let Part::Column(column) | Part::Trend(column) = part {
                    profile.set_column(places.start, &sample.profile.column(*column));
                }
            }
        }
        let moved = |columns: &Range<usize>| {
            let (_, first) = parts.iter().find(|(part, _)| *part == Part::Column(columns.start))?;
            Some(first.start..first.start + columns.len())
        };
        let gaps = parts.iter().filter(|(part, _)| part.is_gap()).map(|(_, place)| place.clone());
        let indicators = sample.indicators.iter().filter_map(moved).chain(gaps).collect();
        Arc::new(Self { embedding, profile, indicators, parts, ground })
    }

    /// The frame in which `parts` take the place of whatever was made from their columns.
    pub fn replacing(&self, parts: Vec<Part>, sample: &Sample) -> Arc<Self> {
        Self::new(
            self.embedding.replacing(parts, sample.features.columns()),
            self.ground.clone(),
            sample,
        )
    }

    /// The ground and the places of its axes, unless one that shares a scale is warped, periodic or on a sphere.
    pub fn map(&self) -> Option<(&Ground, Vec<usize>)> {
        let ground = self.ground.as_ref()?;
        let place = |&(column, _): &(usize, f64)| self.embedding.place_of(&Part::Column(column));
        let places = Vec::from_iter(ground.axes.iter().map_while(place));
        (places.len() >= ground.shared()).then_some((ground, places))
    }

    /// The places of the map's axes that have one scale under any metric that is not turned.
    pub fn tied(&self) -> Vec<usize> {
        let map = self.map().filter(|(ground, _)| ground.is_tied);
        map.map_or(Vec::new(), |(ground, places)| places[..ground.shared()].into())
    }

    /// The places of the coordinates that may be turned: a few numbers, or else the axes of a map.
    pub fn turnable(&self) -> Vec<usize> {
        let numbers = Vec::from_iter(self.plain_numbers().into_iter().map(|(_, place)| place));
        match self.map() {
            Some((ground, _)) if ground.ellipse.is_some() => Vec::new(),
            _ if numbers.len() <= MOST_DIMENSIONS => numbers,
            map => map.map_or(Vec::new(), |(_, places)| places),
        }
    }

    pub fn standard_scaling(&self) -> Scaling {
        self.constrained(Scaling::standard_beside(&self.profile, &self.indicators))
    }

    /// The nearest scaling that keeps circles, spheres and maps round, and trends out of the distances.
    pub fn constrained(&self, mut scaling: Scaling) -> Scaling {
        for (part, places) in &self.parts {
            let factors = &mut scaling.factor[places.clone()];
            if let Part::Trend(_) = part {
                factors.fill(0.0);
            } else if places.len() > 1 {
                let spreads = &self.profile.deviation[places.clone()];
                let scaled = Vec::from_iter(factors.iter().zip(spreads).map(|(a, b)| a * b));
                let shared = vector::norm(&scaled) / vector::norm(spreads);
                factors.fill(if shared.is_normal() { shared } else { 1.0 });
            }
        }
        if let Some((ground, places)) = self.map() {
            ground.tie(&mut scaling, &places, &self.profile);
        }
        scaling
    }

    /// The groups of coordinates that each have one scale.
    pub fn scale_groups(&self) -> Vec<Vec<usize>> {
        let tied = self.tied();
        let measured = self.parts.iter().filter(|(part, _)| !matches!(part, Part::Trend(_)));
        let mut groups = Vec::from_iter(measured.map(|(_, places)| Vec::from_iter(places.clone())));
        groups.retain(|group| !tied.contains(&group[0]));
        groups.extend((!tied.is_empty()).then_some(tied));
        groups
    }

    /// The numeric columns that are coordinates as they are, each with the place of that coordinate.
    pub fn plain_numbers(&self) -> Vec<(usize, usize)> {
        let is_indicator = |place: &usize| self.indicators.iter().any(|all| all.contains(place));
        let uses = |column| {
            self.parts.iter().filter(|(it, _)| it.columns()[0] == column && !it.is_gap()).count()
        };
        let number = |(part, places): &(Part, Range<usize>)| match *part {
            Part::Column(column) if !is_indicator(&places.start) && uses(column) == 1 => {
                Some((column, places.start))
            }
            _ => None,
        };
        self.parts.iter().filter_map(number).collect()
    }

    /// Moves `point` out onto the circles and spheres that the rows lie on.
    pub fn project(&self, point: &mut [f64]) {
        for (part, places) in &self.parts {
            if let Some(radius) = part.radius() {
                let own = &mut point[places.clone()];
                vector::scale(own, radius / vector::norm(own).max(f64::EPSILON * radius));
            }
        }
    }
}
