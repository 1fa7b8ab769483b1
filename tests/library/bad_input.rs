//! Bad input gets an error that names the cause and the place.

use rbfnet::centers::{KMeans, KMeansPerClass};
use rbfnet::widths::Cluster;
use rbfnet::{
    Builder, Centers, Column, Dataset, Error, Labels, Monitor, Network, Penalty, Result, Tail,
    Width,
};

use crate::fixtures::*;

const X: [f64; 4] = [0.0, 1.0, 2.0, 4.0];

#[track_caller]
fn assert_says<T>(result: Result<T>, words: &str) {
    let message = result.err().expect("an error").to_string();
    assert!(message.contains(words), "{message}");
}

#[test]
fn bad_data_are_named() {
    let builder = Network::builder();
    let weighted = |weights| builder.fit_dataset(&Dataset::regression(&X, &X).weights(weights));
    assert_says(builder.fit(&[0.0; 0], &[0.0; 0]), "no rows");
    assert_says(builder.fit(&[[0.0; 0]; 4], &X), "no features");
    assert_says(builder.fit(&X, &[1.0, 2.0]), "expected 4 rows of targets, found 2");
    assert_says(
        builder.fit(&[[0.0, 1.0], [2.0, f64::NAN]], &[1.0, 2.0]),
        "features hold NaN in row 2, column 2",
    );
    assert_says(builder.fit(&X, &[0.0, 0.0, f64::INFINITY, 0.0]), "targets hold inf in row 3");
    assert_says(weighted(&[1.0, -2.0, 1.0, 1.0]), "weight in row 2 is -2");
    assert_says(weighted(&[0.0; 4]), "no rows with a weight above zero");
    assert_says(weighted(&[1.0]), "expected 4 sample weights");
}

#[test]
fn bad_options_are_named() {
    let refusals: [(Builder, &str); 11] = [
        (Network::builder().width(Width::sigma(0.0)), "sigma must be positive"),
        (Network::builder().width(Width::epsilon(1e-200)), "epsilon is 1e-200"),
        (kernel("cubic").width(Width::sigma(1.0)), "belongs to the Gaussian"),
        (Network::builder().ridge(-1.0), "ridge"),
        (Network::builder().centers(KMeans::new(0)), "no centers"),
        (Network::builder().centers(KMeansPerClass::new(2)), "needs a classification task"),
        (Network::builder().centers(Centers::given(&[[0.0, 1.0]])), "expected 1 coordinates"),
        (kernel("thin-plate").normalized(true), "can be negative"),
        (kernel("logistic").penalty(Penalty::Kernel), "known to be positive definite"),
        (
            kernel("cubic").centers(KMeans::new(2)).tail(Tail::None).penalty(Penalty::Kernel),
            "minimum degree",
        ),
        (
            Network::builder().centers(KMeans::new(2)).width(Cluster).penalty(Penalty::Kernel),
            "one width",
        ),
    ];
    for (builder, words) in refusals {
        assert_says(builder.fit(&X, &X), words);
    }
    let many: Vec<f64> = (0..11).map(f64::from).collect();
    assert_says(Network::builder().labels(Labels::Ordinal).fit_classes(&many, &many), "10 classes");
}

#[test]
fn bad_requests_to_a_model_are_named() {
    let model =
        interpolant("cubic").fit(&[Column::numbers("depth", X)], &[0.0, 1.0, 0.0, 1.0]).unwrap();
    assert_says(model.predict(&[[1.0, 2.0]]), "expected 1 columns, found 2");
    assert_says(model.predict(&[Column::numbers("dept", X)]), "no column \"depth\"");
    assert_says(model.predict(&[0.0, f64::NAN]), "NaN in row 2");
    assert_says(model.predict(&[0.0, 1e200]), "row 2 overflowed");
    assert_says(model.classify(&X), "no classes");
    assert_says(model.std(&X), "--uncertainty");
    assert_eq!(model.predict(&[0.0; 0]).unwrap().rows(), 0);
}

#[test]
fn a_width_in_the_wrong_units_gets_a_warning() {
    let mut x = cube(200, 2, 0);
    let y = waves(&x, 0.0);
    let builder = Network::builder().centers(KMeans::new(20)).width(Width::sigma(0.2)).ridge(0.01);
    assert!(codes(&builder.fit(&x, &y).unwrap()).is_empty());
    x.as_mut_slice().iter_mut().for_each(|value| *value *= 1000.0);
    assert!(codes(&builder.fit(&x, &y).unwrap()).contains(&"narrow-width"));
}

#[test]
fn a_cancelled_fit_stops() {
    let monitor = Monitor::default();
    let canceller = monitor.clone();
    canceller.cancel();
    assert_eq!(Network::builder().monitor(monitor).fit(&X, &X).unwrap_err(), Error::Cancelled);
}

#[test]
fn extreme_magnitudes_give_an_error_or_a_model_that_loads() {
    let units = [1e-300, 1e-160, 1.0, 1e160, 4e307];
    let builders = [
        Network::builder(),
        interpolant("thin-plate"),
        Network::builder().centers(KMeans::new(2)).uncertainty(true),
    ];
    let mut fitted = 0;
    for (x_unit, y_unit, weight) in
        units.iter().flat_map(|&x| units.iter().flat_map(move |&y| units.map(|u| (x, y, u))))
    {
        let (x, y, weights) =
            (X.map(|x| x * x_unit), [1.0, -1.0, 0.5, 2.0].map(|y| y * y_unit), [weight; 4]);
        for builder in &builders {
            if let Ok(model) = builder.fit_dataset(&Dataset::regression(&x, &y).weights(&weights)) {
                Network::from_json(&model.to_json())
                    .unwrap_or_else(|error| panic!("{x_unit:e} {y_unit:e} {weight:e}: {error}"));
                fitted += 1;
            }
        }
    }
    assert!(fitted > 100);
}
