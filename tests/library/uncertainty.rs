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

#[test]
fn intervals_cover_their_share_where_the_noise_is_small_and_where_it_is_large() {
    // The noise has long tails, and grows sevenfold with the target.
    let draw = |rows: usize, seed: u64| {
        let x = cube(rows, 1, seed);
        let mut random = rbfnet::centers::Random::new(seed + 100);
        let noisy = |x: &f64| 10.0 * x + (0.02 + 0.12 * x) * random.normal() * random.normal();
        let y = Vec::from_iter(x.as_slice().iter().map(noisy));
        (x, y)
    };
    let ((x, y), (queries, actual)) = (draw(1500, 1), draw(8000, 2));
    let few = with(with(Network::builder(), "centers", "grid:8"), "width", "spacing");
    for builder in [few, kernel("cubic").centers(rbfnet::Centers::all()).ridge(1.0)] {
        let fitted = builder.uncertainty(true).fit(&x, &y).unwrap();
        let model = Network::from_json(&fitted.to_json()).unwrap();
        let [lower, upper] = model.interval(&queries, 0.8).unwrap();
        let mut held = [0.0; 4];
        for (row, actual) in actual.iter().enumerate() {
            let is_held = (lower[(row, 0)]..upper[(row, 0)]).contains(actual);
            held[(4.0 * queries[(row, 0)]) as usize] += f64::from(is_held) / 2000.0;
        }
        assert_close(&held, &[0.8; 4], 0.06);
    }
}

#[test]
fn under_log_an_interval_is_that_of_the_log_normal() {
    let x = cube(4000, 1, 3);
    let mut random = rbfnet::centers::Random::new(4);
    let y = Vec::from_iter(x.as_slice().iter().map(|x| (2.0 * x + 0.5 * random.normal()).exp()));
    let builder = with(with(Network::builder(), "centers", "grid:5"), "width", "spacing");
    let builder = with(builder, "transform", "log");
    let bounds =
        builder.clone().uncertainty(true).fit(&x, &y).unwrap().interval(&[0.5], 0.9).unwrap();
    assert_close(
        &bounds.map(|bound| bound[(0, 0)].ln()),
        &[1.0 - 0.5 * 1.645, 1.0 + 0.5 * 1.645],
        0.08,
    );

    let error = builder.fit(&x, &y).unwrap().interval(&[0.5], 0.9).unwrap_err();
    assert!(error.to_string().contains("fit it again with that option"), "{error}");
}

#[test]
fn the_linear_kernel_gives_the_covariance_of_a_brownian_bridge() {
    // It is `s (1 - t)` for `s < t` between the same two sites, and 0 across a site.
    let model =
        interpolant("linear").uncertainty(true).fit(&[0.0, 1.0, 2.0], &[0.0, 1.0, -1.0]).unwrap();
    let expected = [0.1875, 0.125, 0.0, 0.125, 0.25, 0.0, 0.0, 0.0, 0.25].map(|share| 2.5 * share);
    assert_close(model.covariance(&[0.25, 0.5, 1.5]).unwrap()[0].as_slice(), &expected, 1e-10);
}

#[test]
fn the_bars_of_the_function_are_its_error_without_the_noise() {
    let (x, new) = (cube(400, 2, 5), cube(200, 2, 6));
    for builder in [Network::builder(), Network::builder().centers(KMeans::new(25))] {
        let model = builder.uncertainty(true).fit(&x, &waves(&x, 0.2)).unwrap();
        let own = model.function_std(&new).unwrap().into_vec();
        let typical = (own.iter().map(|std| std * std).sum::<f64>() / 200.0).sqrt();
        let ratio = typical / rmse_at(&model, &new, &waves(&new, 0.0));
        assert!((0.6..1.7).contains(&ratio) && typical < 0.1, "{typical}, {ratio}");

        let covariance = &model.covariance(&new).unwrap()[0];
        assert_close(&Vec::from_iter((0..200).map(|i| covariance[(i, i)].sqrt())), &own, 1e-6);
    }
}
