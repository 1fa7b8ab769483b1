//! Error bars.

use rbfnet::centers::KMeans;
use rbfnet::{Centers, Dataset, Network, Tail, Width};

use crate::fixtures::*;

#[test]
fn error_bars_are_the_noise_near_the_data_and_do_not_vanish_far_away() {
    let x = cube(800, 2, 1);
    let y = waves(&x, 0.1);
    for (name, normalized) in
        [("gaussian", false), ("gaussian", true), ("thin-plate", false), ("logistic", false)]
    {
        for centers in [KMeans::new(40).into(), Centers::all()] {
            let builder = kernel(name)
                .centers(centers)
                .width(Width::epsilon(3.0))
                .normalized(normalized)
                .ridge(0.003);
            let model = builder.uncertainty(true).fit(&x, &y).unwrap();
            let std = model.std(&[[0.5, 0.5], [30.0, -30.0]]).unwrap().into_vec();
            assert!((0.09..0.12).contains(&std[0]) && std[1] > 0.25, "{name}: {std:?}");
        }
    }
}

#[test]
fn the_linear_kernel_gives_the_variance_of_a_brownian_bridge() {
    // Between two sites it is in proportion to t (1 - t), and beyond the last to the distance.
    let model =
        interpolant("linear").uncertainty(true).fit(&[0.0, 1.0, 2.0], &[0.0, 1.0, -1.0]).unwrap();
    let variances: Vec<f64> =
        model.std(&[1.0, 0.5, 0.25, 5.0]).unwrap().as_slice().iter().map(|std| std * std).collect();
    // The steps 1 and -2 have a mean square of 2.5.
    assert_close(&variances, &[0.0, 0.25, 0.1875, 3.0].map(|share| 2.5 * share), 1e-10);
}

#[test]
fn every_solver_gives_the_same_error_bars() {
    let x = cube(200, 2, 2);
    let builder = kernel("thin-plate").centers(KMeans::new(20)).ridge(0.01).uncertainty(true);
    let std = |builder: &rbfnet::Builder| {
        builder.fit(&x, &waves(&x, 0.1)).unwrap().std(&cube(9, 2, 3)).unwrap()
    };
    for other in with_each(&builder, &["normal", "qr", "svd"]) {
        assert_close(std(&other).as_slice(), std(&builder).as_slice(), 1e-9);
    }
}

#[test]
fn close_sites_and_huge_weights_give_no_negative_or_nan_variance() {
    let (x, y) = ([0.0, 1.0, 1.0 + 1e-6, 2.0, 3.0], [0.0, 1.0, 1.0 + 1e-6, 0.0, 1.0]);
    for centers in [Centers::all(), Centers::given(&x)] {
        for (weight, ridge) in [(1.0, 0.0), (1e12, 1.0), (1e12, 1e-9)] {
            let builder = Network::builder()
                .centers(centers.clone())
                .width(Width::epsilon(1.0))
                .tail(Tail::Constant);
            let model = builder
                .ridge(ridge)
                .uncertainty(true)
                .fit_dataset(&Dataset::regression(&x, &y).weights(&[weight; 5]))
                .unwrap();
            let std = model.std(&[1.0, 1.0 + 5e-7, 50.0]).unwrap().into_vec();
            assert!(std[0] < 0.01 && std[1] < 0.01 && std[2] > 0.3, "{std:?}");
        }
    }
}

#[test]
fn small_weights_do_not_shrink_the_error_bars_below_the_noise() {
    let x = cube(100, 2, 1);
    let y = waves(&x, 0.1);
    for centers in [KMeans::new(15).into(), Centers::all()] {
        let builder = Network::builder().centers(centers).uncertainty(true);
        let model = builder.fit_dataset(&Dataset::regression(&x, &y).weights(&[1e-6; 100]));
        let std = model.unwrap().std(&[[0.5, 0.5]]).unwrap()[(0, 0)];
        assert!((0.085..0.14).contains(&std), "{std}");
    }
}
