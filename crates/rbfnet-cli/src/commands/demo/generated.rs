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
