//! Named columns of numbers, dates and text.

use rbfnet::{Centers, Column, Network, Tail, Width};

use crate::fixtures::*;

const DAY: f64 = 86_400.0;

#[test]
fn a_loaded_model_predicts_from_raw_values_by_name() {
    // The price is `2 area`, 100 more in Bern, and 1 more each day.
    let features = [
        Column::dates("day", [0.0, DAY, 2.0 * DAY, 4.0 * DAY, 9.0 * DAY]),
        Column::text("town", ["Oslo", "Bern", "Oslo", "Bern", "Oslo"]),
        Column::numbers("floor area", [1.0, 7.0, 3.0, 2.0, 20.0]),
    ];
    let builder =
        Network::builder().centers(Centers::all()).width(Width::sigma(1.0)).tail(Tail::Linear);
    let fitted = builder.ridge(1.0).fit(&features, &[2.0, 115.0, 8.0, 108.0, 49.0]).unwrap();
    let model = Network::from_json(&fitted.to_json()).unwrap();

    let rows = [
        Column::numbers("Floor Area", [10.0, f64::NAN]),
        Column::text("comment", ["ignored", "too"]),
        Column::text("TOWN", ["Bern", ""]),
        Column::text("day", ["1970-01-06", "1970-01-02T12:00"]),
    ];
    assert_close(model.predict(&rows).unwrap().as_slice(), &[125.0, 7.5], 1e-8);
    assert_eq!(model.warnings_for(&rows).unwrap()[0].code(), "missing-values");
}
