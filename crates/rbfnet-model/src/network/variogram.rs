//! A component of a map, in the words of geostatistics.

use std::fmt::{self, Display};

use rbfnet_core::text::{short, some_of};
use serde::{Deserialize, Serialize};

/// The variogram that a component stands for, along its coordinates. Under the log, it is that of the logarithm.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Variogram {
    /// The features that run east and north, and any vertical one in the same units.
    pub coordinates: Vec<String>,
    /// The distances at which the correlation is down to 5%, along each axis from the major to the minor one. They
    /// are in the coordinates' units, or in degrees of latitude.
    pub ranges: Vec<f64>,
    /// The azimuth of the major axis, and with three coordinates the dip and the plunge, as
    /// [`Anisotropy`](rbfnet_data::Anisotropy) takes them. There are none if all ranges are the same.
    pub angles: Vec<f64>,
    /// For each target, the variance that the variogram levels off at, with the nugget. There are none unless each
    /// row has a center.
    pub sill: Vec<f64>,
    /// For each target likewise, the variance of the noise.
    pub nugget: Vec<f64>,
}

impl Display for Variogram {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let rounded = |values: &[f64]| {
            some_of(values.iter().map(|&it| short(format!("{it:.2e}").parse().unwrap_or(it))))
        };
        match self.angles[..] {
            [azimuth] => write!(
                f,
                "range {} at azimuth {azimuth:.0}, and {} across",
                rounded(&self.ranges[..1.min(self.ranges.len())]),
                rounded(self.ranges.get(1..).unwrap_or_default())
            )?,
            [azimuth, dip, plunge] => write!(
                f,
                "ranges {} at azimuth {azimuth:.0}, dip {:.0} and plunge {:.0}",
                rounded(&self.ranges),
                dip.round() + 0.0,
                plunge.round() % 180.0 + 0.0
            )?,
            _ => write!(f, "range {}", rounded(&self.ranges[..1.min(self.ranges.len())]))?,
        }
        if !self.sill.is_empty() {
            write!(f, "; sill {}, nugget {}", rounded(&self.sill), rounded(&self.nugget))?;
        }
        Ok(())
    }
}
