//! The features that say where a row is, and the ellipse that distances between them may have.

use std::fmt::{self, Display};
use std::str::FromStr;

use rbfnet_core::{Error, Matrix, Result};

use crate::names::{LATITUDES, LONGITUDES, has_word};
use crate::schema::Feature;
use crate::{Embedding, Part};

const EASTINGS: [&str; 3] = ["e", "east", "easting"];
const NORTHINGS: [&str; 3] = ["n", "north", "northing"];
const HEIGHTS: [&str; 2] = ["z", "depth"];
/// Any two quantities may be called x and y. They are no map if their ranges differ more than this.
pub const MOST_ELONGATED: f64 = 12.0;

/// Which columns run east, north and up.
#[derive(Debug, Clone, PartialEq)]
pub struct Coordinates {
    pub east: usize,
    pub north: usize,
    pub vertical: Option<usize>,
    /// Whether the vertical one counts downward.
    pub is_depth: bool,
    pub are_degrees: bool,
    /// Whether their names or their ranges say that they are lengths of one kind.
    pub share_a_unit: bool,
    /// How long a unit east is on the ground, in units north.
    pub east_unit: f64,
}

/// A column of numbers that may be a coordinate.
pub struct NumericColumn<'a> {
    pub place: usize,
    pub name: &'a str,
    pub range: [f64; 2],
}

impl NumericColumn<'_> {
    /// Those of some `features` that hold neither text nor dates. The `ranges` are those of all columns.
    pub fn among<'a>(features: &'a [Feature], ranges: &[[f64; 2]]) -> Vec<NumericColumn<'a>> {
        let (mut found, mut place) = (Vec::new(), 0);
        for feature in features {
            let is_number = feature.categories.is_none() && !feature.notation.dates;
            let range = ranges.get(place).filter(|_| is_number);
            found.extend(range.map(|&range| NumericColumn { place, name: &feature.name, range }));
            place += feature.width();
        }
        found
    }

    fn span(&self) -> f64 {
        self.range[1] - self.range[0]
    }

    fn is_within(&self, most: f64) -> bool {
        self.range.iter().all(|end| end.abs() <= most)
    }
}

impl Coordinates {
    /// Those of a model's `features`, whose columns have these `ranges`: on the sphere of its `embedding`, or by
    /// their names, or by their order if it `has_anisotropy`.
    pub fn of(
        features: &[Feature],
        ranges: &[[f64; 2]],
        embedding: &Embedding,
        has_anisotropy: bool,
    ) -> Option<Self> {
        let columns = NumericColumn::among(features, ranges);
        let column = |place: usize| columns.iter().find(|it| it.place == place);
        let on_sphere = embedding.parts.iter().find_map(|part| match *part {
            Part::Sphere { longitude, latitude } => {
                Some(Self::new(column(longitude)?, column(latitude)?, None, true))
            }
            _ => None,
        });
        let found = on_sphere.or_else(|| Self::named(&columns));
        let found = found.or_else(|| Self::in_order(&columns).filter(|_| has_anisotropy))?;
        Some(Self { share_a_unit: found.share_a_unit || has_anisotropy, ..found })
    }

    /// By the names of the `columns`, of which only one may have the word for each direction.
    pub fn named(columns: &[NumericColumn]) -> Option<Self> {
        let only = |words: &[&str]| {
            let mut all = columns.iter().filter(|column| has_word(column.name, words));
            all.next().filter(|_| all.next().is_none())
        };
        let pair = |east: &[&str], north: &[&str]| {
            only(east).zip(only(north)).filter(|(east, north)| east.place != north.place)
        };
        let angles = pair(&LONGITUDES, &LATITUDES);
        let spelled_out = angles.or(pair(&EASTINGS, &NORTHINGS));
        let (east, north) = spelled_out.or(pair(&["x"], &["y"]))?;
        let is_even =
            east.span().max(north.span()) < MOST_ELONGATED * east.span().min(north.span());
        let vertical = only(&HEIGHTS).filter(|it| ![east.place, north.place].contains(&it.place));
        Some(Self {
            share_a_unit: spelled_out.is_some() || is_even,
            ..Self::new(east, north, vertical, angles.is_some())
        })
    }

    /// The `columns` in their order, if they are two or three.
    pub fn in_order(columns: &[NumericColumn]) -> Option<Self> {
        match columns {
            [east, north] => Some(Self::new(east, north, None, false)),
            [east, north, vertical] => Some(Self::new(east, north, Some(vertical), false)),
            _ => None,
        }
    }

    /// Columns that are `named_as_angles` are degrees if their values can be.
    pub fn new(
        east: &NumericColumn,
        north: &NumericColumn,
        vertical: Option<&NumericColumn>,
        named_as_angles: bool,
    ) -> Self {
        let are_degrees = named_as_angles && east.is_within(360.0) && north.is_within(90.0);
        let middle = north.range[0].midpoint(north.range[1]);
        Self {
            east: east.place,
            north: north.place,
            vertical: vertical.map(|it| it.place),
            is_depth: vertical.is_some_and(|it| has_word(it.name, &["depth"])),
            east_unit: if are_degrees && middle.abs() < 90.0 {
                middle.to_radians().cos()
            } else {
                1.0
            },
            are_degrees,
            share_a_unit: true,
        }
    }

    /// Each column that has the units of the others, with the length of its unit east, north or up. A height is not
    /// in degrees.
    pub fn axes(&self) -> Vec<(usize, f64)> {
        let up = self
            .vertical
            .filter(|_| !self.are_degrees)
            .map(|it| (it, if self.is_depth { -1.0 } else { 1.0 }));
        [(self.east, self.east_unit), (self.north, 1.0)].into_iter().chain(up).collect()
    }
}

/// The ellipse or the ellipsoid on which a map's kernel is level. Angles are in degrees, and each ratio is that of a
/// minor axis to the major one, along which the target changes most slowly.
#[derive(Debug, Clone, PartialEq)]
pub struct Anisotropy {
    angles: Vec<f64>,
    ratios: Vec<f64>,
}

impl Anisotropy {
    /// The major axis has this `azimuth`, clockwise from north. Any vertical coordinate keeps a scale of its own.
    pub fn ellipse(azimuth: f64, ratio: f64) -> Self {
        Self { angles: vec![azimuth], ratios: vec![ratio] }
    }

    /// The major axis also has this `dip` below the horizontal. The first minor axis starts level, to the right of
    /// it, and is turned downward about it by the `plunge`.
    pub fn ellipsoid(azimuth: f64, dip: f64, plunge: f64, ratios: [f64; 2]) -> Self {
        Self { angles: vec![azimuth, dip, plunge], ratios: ratios.into() }
    }

    #[doc(hidden)]
    pub fn check(&self) -> Result<()> {
        let are_ratios =
            self.ratios.iter().all(|&ratio| ratio.is_normal() && ratio > 0.0 && ratio <= 1.0);
        if are_ratios && self.angles.iter().all(|angle| angle.is_finite()) {
            return Ok(());
        }
        let reason = format!(
            "in {self}, angles must be finite, and a ratio, minor over major, above 0 and at most 1"
        );
        Err(Error::invalid("anisotropy", reason))
    }

    /// A row for each of its axes, by east, north and up, that is one over its length.
    #[doc(hidden)]
    pub fn matrix(&self) -> Matrix {
        let turn = |j: usize| self.angles.get(j).map_or(0.0, |it| it.to_radians()).sin_cos();
        let [(east, north), (down, level), (sin, cos)] = [0, 1, 2].map(turn);
        let major = [east * level, north * level, -down];
        let (right, above) = ([north, -east, 0.0], [east * down, north * down, level]);
        let size = self.ratios.len() + 1;
        Matrix::from_fn(size, size, |axis, j| match axis {
            0 => major[j],
            1 => (cos * right[j] - sin * above[j]) / self.ratios[0],
            _ => (sin * right[j] + cos * above[j]) / self.ratios[1],
        })
    }

    /// The angles of the constructors, for unit `axes` from the longest to the shortest.
    #[doc(hidden)]
    pub fn angles_of(axes: &[Vec<f64>]) -> Vec<f64> {
        // An axis and its opposite are one.
        let half_turn = |radians: f64| radians.to_degrees().rem_euclid(180.0) % 180.0;
        let (major, minor) = (&axes[0], &axes[1]);
        let azimuth = half_turn(major[0].atan2(major[1]));
        if axes.len() == 2 {
            return vec![azimuth];
        }
        let (east, north) = azimuth.to_radians().sin_cos();
        let ahead = major[0] * east + major[1] * north;
        let dip = (-major[2] * ahead.signum()).atan2(ahead.abs());
        let above = (minor[0] * east + minor[1] * north) * dip.sin() + minor[2] * dip.cos();
        vec![
            azimuth,
            dip.to_degrees(),
            half_turn((-above).atan2(minor[0] * north - minor[1] * east)),
        ]
    }
}

impl FromStr for Anisotropy {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let numbers: Option<Vec<f64>> = text.split(',').map(|it| it.trim().parse().ok()).collect();
        match numbers.as_deref() {
            Some(&[azimuth, ratio]) => Ok(Self::ellipse(azimuth, ratio)),
            Some(&[azimuth, dip, plunge, first, second]) => {
                Ok(Self::ellipsoid(azimuth, dip, plunge, [first, second]))
            }
            _ => Err(Error::invalid(
                "anisotropy",
                format!("{text:?} is not AZIMUTH,RATIO or AZIMUTH,DIP,PLUNGE,RATIO,RATIO"),
            )),
        }
    }
}

impl Display for Anisotropy {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(
            &Vec::from_iter(self.angles.iter().chain(&self.ratios).map(f64::to_string)).join(","),
        )
    }
}
