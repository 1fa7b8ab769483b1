//! Which of a model's two features run east and north.

use rbfnet::Network;
use rbfnet::internal::names::{self, LATITUDES, LONGITUDES};

const EASTINGS: [&str; 4] = ["x", "east", "easting", "utmx"];
const NORTHINGS: [&str; 4] = ["y", "north", "northing", "utmy"];
/// Ranges that differ more than this are of two quantities, whatever their names.
const MOST_ELONGATED: f64 = 12.0;

pub struct Coordinates {
    /// The places of the features that run east and north.
    pub places: [usize; 2],
    /// How long a unit east is on the ground, in units north.
    pub east_unit: f64,
}

impl Coordinates {
    /// By the features' names, or by those given to `--geographic`.
    pub fn of(model: &Network) -> Option<Self> {
        let report = model.report();
        let is_number = |name: &String| model.categories(name).is_none();
        let features = <&[String; 2]>::try_from(&report.features[..])
            .ok()
            .filter(|both| both.iter().all(is_number))?;
        let keys = features.each_ref().map(|name| names::key(name));
        let find = |east: &[&str], north: &[&str]| {
            [[0, 1], [1, 0]]
                .into_iter()
                .find(|&[e, n]| east.contains(&&*keys[e]) && north.contains(&&*keys[n]))
        };
        let given =
            report.requested.shaping.get("geographic").and_then(|names| names.split_once(','));
        let given =
            given.and_then(|(east, north)| find(&[&names::key(east)], &[&names::key(north)]));
        let degrees = given.or_else(|| find(&LONGITUDES, &LATITUDES));
        let places = degrees.or_else(|| find(&EASTINGS, &NORTHINGS))?;

        let [east, north] = places.map(|place| model.ranges()[place]);
        let middle = north[0].midpoint(north[1]);
        let east_unit =
            if degrees.is_some() && middle.abs() < 90.0 { middle.to_radians().cos() } else { 1.0 };
        Some(Self { places, east_unit }).filter(|_| {
            let aspect = east_unit * (east[1] - east[0]) / (north[1] - north[0]);
            aspect.max(aspect.recip()) < MOST_ELONGATED
        })
    }
}

/// Whether a feature's name says that it runs north.
pub fn runs_north(name: &str) -> bool {
    LATITUDES.iter().chain(&NORTHINGS).any(|&north| north == names::key(name))
}
