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
    let refusals: [(Builder, &str); 12] = [
        (Network::builder().width(Width::sigma(0.0)), "sigma must be positive"),
        (Network::builder().width(Width::epsilon(1e-200)), "epsilon is 1e-200"),
        (kernel("cubic").width(Width::sigma(1.0)), "belongs to the Gaussian"),
        (Network::builder().ridge(-1.0), "ridge"),
        (Network::builder().centers(KMeans::new(0)), "no centers"),
        (Network::builder().centers(KMeansPerClass::new(2)), "needs a classification task"),
        (Network::builder().centers(Centers::given(&[[0.0, 1.0]])), "expected 1 coordinates"),
        (Network::builder().centers(Centers::given(&[[0.0; 0]; 2])), "expected 1 coordinates"),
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
fn extreme_magnitudes_give_a_model_or_say_what_is_out_of_range() {
    let units = [1e-300, 1e-160, 1e-30, 1.0, 1e30, 1e160, 4e307];
    let builders = [
        Network::builder(),
        interpolant("thin-plate"),
        Network::builder().centers(KMeans::new(2)).uncertainty(true),
    ];
    let y = [1.0, -1.0, 0.5, 2.0];
    let cases =
        units.iter().flat_map(|&x| units.iter().flat_map(move |&y| units.map(|u| [x, y, u])));
    for case @ [x_unit, y_unit, weight] in cases {
        let x = X.map(|x| x * x_unit);
        let scaled = y.map(|y| y * y_unit);
        let weights = [weight; 4];
        // Squares and products of these stay far inside the range of a float.
        let is_moderate = case.iter().all(|unit| unit.log10().abs() < 31.0);
        for (number, builder) in builders.iter().enumerate() {
            match builder.fit_dataset(&Dataset::regression(&x, &scaled).weights(&weights)) {
                Ok(model) => {
                    let loaded = Network::from_json(&model.to_json())
                        .unwrap_or_else(|error| panic!("{case:?}: {error}"));
                    assert_eq!(loaded.predict(&x), model.predict(&x), "{case:?}");
                    if is_moderate {
                        // A free constant makes the fit's mean that of the targets.
                        let mean = model.predict(&x).unwrap().as_slice().iter().sum::<f64>() / 4.0;
                        assert!((mean / y_unit - 0.625).abs() < 1e-6, "{number}, {case:?}: {mean}");
                    }
                }
                Err(error) => {
                    let names_the_range = matches!(error, Error::Overflow { .. })
                        || error.to_string().contains("must lie between");
                    // Sums of the largest weights overflow in the means of k-means.
                    let has_infinite_means =
                        weight > 1e300 && error.to_string().contains("centers hold");
                    assert!(
                        (names_the_range || has_infinite_means) && !is_moderate,
                        "{number}, {case:?}: {error}"
                    );
                }
            }
        }
    }
}
