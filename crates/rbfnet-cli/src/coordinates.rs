//! Which of a model's two features run east and north.

use rbfnet::Network;
use rbfnet::internal::names::{self, LATITUDES, LONGITUDES, has_word};

const EASTINGS: [&str; 4] = ["x", "e", "east", "easting"];
const NORTHINGS: [&str; 4] = ["y", "n", "north", "northing"];
/// Ranges that differ more than this cannot be shown to one scale.
const MOST_ELONGATED: f64 = 12.0;

pub struct Coordinates {
    /// The places of the features that run east and north.
    pub places: [usize; 2],
    /// How long a unit east is on the ground, in units north, unless the area is too elongated for a map.
    pub east_unit: Option<f64>,
}

impl Coordinates {
    /// By the features' names, or by those given to `--geographic`.
    pub fn of(model: &Network) -> Option<Self> {
        let report = model.report();
        let is_number = |name: &String| model.categories(name).is_none();
        let features = <&[String; 2]>::try_from(&report.features[..])
            .ok()
            .filter(|both| both.iter().all(is_number))?;
        let orders = || [[0, 1], [1, 0]].into_iter();
        let find = |east: &[&str], north: &[&str]| {
            orders().find(|&[e, n]| has_word(&features[e], east) && has_word(&features[n], north))
        };
        let given = report.requested.shaping.get("geographic").map(|names| names::key(names));
        let given = orders()
            .find(|&[e, n]| given == Some(names::key(&format!("{},{}", features[e], features[n]))));
        let degrees = given.or_else(|| find(&LONGITUDES, &LATITUDES));
        let places = degrees.or_else(|| find(&EASTINGS, &NORTHINGS))?;

        let [east, north] = places.map(|place| model.ranges()[place]);
        let middle = north[0].midpoint(north[1]);
        let unit =
            if degrees.is_some() && middle.abs() < 90.0 { middle.to_radians().cos() } else { 1.0 };
        let aspect = unit * (east[1] - east[0]) / (north[1] - north[0]);
        Some(Self {
            places,
            east_unit: (aspect.max(aspect.recip()) < MOST_ELONGATED).then_some(unit),
        })
    }
}

/// Whether a feature's name says that it runs north.
pub fn runs_north(name: &str) -> bool {
    has_word(name, &LATITUDES) || has_word(name, &NORTHINGS)
}
