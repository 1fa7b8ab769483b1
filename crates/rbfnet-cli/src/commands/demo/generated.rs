//! The examples' data that come from a formula and seeded noise.

use rbfnet::centers::Random;
use rbfnet::internal::date;

/// Every quarter of an hour of a day that is coldest before dawn and warmest in the afternoon.
pub fn temperatures() -> String {
    /// 2024-06-21 in seconds since 1970.
    const MIDNIGHT: f64 = 1_718_928_000.0;
    let mut random = Random::new(0);
    let reading = |quarter: i32| {
        let angle = std::f64::consts::TAU * (f64::from(quarter) / 96.0 - 15.0 / 24.0);
        let celsius = 18.0 + 6.0 * angle.cos() + (2.0 * angle + 0.6).cos() + 0.4 * random.normal();
        format!("{},{celsius:.1}\n", date::show(MIDNIGHT + 900.0 * f64::from(quarter)))
    };
    std::iter::once("time,celsius\n".into()).chain((0..=96).map(reading)).collect()
}

/// The price grows with the area, is highest for new and for very old houses, and differs by district. The
/// house number has no effect. The noise is a tenth of the price.
pub fn houses() -> String {
    let mut random = Random::new(1);
    let house = |_| {
        let area = (4.7 + 0.35 * random.normal()).exp().round();
        let age = (120.0 * random.uniform()).round();
        let number = (1.0 + 200.0 * random.uniform()).floor();
        let (district, factor) =
            [("center", 1.4), ("harbor", 1.0), ("suburb", 0.85)][(3.0 * random.uniform()) as usize];
        let by_age = 1.0 + 0.4 * ((age - 65.0) / 65.0).powi(2);
        let price = 5.0 * area.powf(0.85) * by_age * factor * (0.1 * random.normal()).exp();
        format!("{area},{age},{district},{number},{price:.0}\n")
    };
    std::iter::once("area,age,district,number,price\n".into()).chain((0..600).map(house)).collect()
}

/// The head of a centrifugal pump in meters, which falls with the flow and follows the affinity laws. It
/// stands in for a slow simulation, so it has no noise.
pub fn pump() -> String {
    let mut random = Random::new(2);
    let run = |_| {
        let [speed, diameter, flow] = [(1200.0, 1800.0), (180.0, 70.0), (5.0, 35.0)]
            .map(|(least, range): (f64, f64)| (least + range * random.uniform()).round());
        let tip = std::f64::consts::PI * diameter / 1000.0 * speed / 60.0;
        let head = tip * tip / 18.0 * (-(flow / (3.0 * tip)).powi(2)).exp();
        format!("{speed},{diameter},{flow},{head}\n")
    };
    std::iter::once("speed,diameter,flow,head\n".into()).chain((0..120).map(run)).collect()
}

/// Soil samples along a bend of a river. The lead falls off with the distance from it, and downstream.
pub fn river() -> String {
    let mut random = Random::new(3);
    let sample = |_| {
        let along = random.uniform();
        let across = 1200.0 * random.uniform() - 600.0;
        let (sine, cosine) = (2.2 * along).sin_cos();
        let easting = 412_000.0 + (2800.0 + across) * cosine;
        let northing = 5_630_000.0 + (2800.0 + across) * sine;
        let level = 30.0
            + 300.0 * (-(across / 300.0).powi(2) - along).exp() * (1.2 + (9.0 * along).sin() / 2.0);
        format!("{easting:.0},{northing:.0},{:.1}\n", level * (0.08 * random.normal()).exp())
    };
    std::iter::once("easting,northing,lead\n".into()).chain((0..200).map(sample)).collect()
}
