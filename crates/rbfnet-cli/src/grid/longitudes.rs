//! Longitudes on both sides of the date line.

use rbfnet::Network;

/// The shortest stretch that holds all `longitudes`. If it crosses the end of their range, its eastern end is a
/// turn greater than they say.
pub fn stretch(mut longitudes: Vec<f64>) -> Option<[f64; 2]> {
    longitudes.sort_by(f64::total_cmp);
    let (&west, &east) = longitudes.first().zip(longitudes.last())?;
    let width = |gap: &&[f64]| gap[1] - gap[0];
    // Where the rows go all around the globe, no gap stands out, and the usual edge is best.
    let widest = longitudes.windows(2).max_by(|a, b| width(a).total_cmp(&width(b)));
    let open = widest.filter(|gap| width(gap) > (west + 360.0 - east).max(90.0));
    Some(open.map_or([west, east], |gap| [gap[1], gap[0] + 360.0]))
}

/// That of a `model`'s training rows, if it knows them and they cross the date line.
pub fn of_training_rows(model: &Network) -> Option<[f64; 2]> {
    let [west, east] = stretch(model.eastings()?)?;
    (east > model.ranges()[model.ground()?.east][1]).then_some([west, east])
}

/// The `longitude` of the same meridian that lies nearest to the training `range`.
pub fn near(longitude: f64, [west, east]: [f64; 2]) -> f64 {
    let outside = |it: f64| (west - it).max(it - east).max(0.0);
    [-360.0, 360.0]
        .iter()
        .map(|turn| longitude + turn)
        .fold(longitude, |best, it| if outside(it) < outside(best) { it } else { best })
}
