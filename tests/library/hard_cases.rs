//! Small inputs on which other RBF and kernel libraries have gone wrong.

use rbfnet::centers::{Grid, KMeans};
use rbfnet::widths::Cluster;
use rbfnet::{Centers, Error, Matrix, Network, Tail, Width};

use crate::fixtures::*;

fn at(model: &Network, point: &[f64]) -> f64 {
    model.predict(&Matrix::from_rows(&[point]).unwrap()).unwrap()[(0, 0)]
}

#[test]
fn a_large_offset_moves_nothing() {
    let builder = interpolant("gaussian").width(Width::epsilon(1.0)).tail(Tail::None);
    let model = builder
        .fit(&[0.0, 1.0, 2.0, 3.0, 4.0].map(|x| x + 1.7e9), &[0.0, 1.0, 0.0, 1.0, 0.0])
        .unwrap();
    assert_close(&[at(&model, &[1.7e9 + 0.5])], &[0.68866275], 1e-8);
}

#[test]
fn a_constant_target_is_predicted_everywhere() {
    let model = Network::builder().fit(&[0.0, 1.0, 2.0], &[1000.0; 3]).unwrap();
    assert_eq!(model.predict(&[0.5, 7.0, -1e6]).unwrap().as_slice(), [1000.0; 3]);
}

#[test]
fn a_constant_feature_is_as_good_as_absent() {
    let model = interpolant("thin-plate")
        .fit(&[0.0, 1.0, 2.0, 3.0].map(|x| [x, 7.0]), &[0.0, 1.0, 4.0, 9.0])
        .unwrap();
    assert_close(&[at(&model, &[1.5, 7.0])], &[2.22299585], 1e-8);
}

#[test]
fn too_few_distinct_points_give_fewer_centers_and_a_warning() {
    let model = Network::builder()
        .centers(KMeans::new(4))
        .fit(&[0.0, 0.0, 0.0, 5.0, 5.0], &[1.0, 1.0, 1.0, 2.0, 2.0])
        .unwrap();
    assert_eq!(model.centers().unwrap().as_slice(), [0.0, 5.0]);
    assert!(codes(&model).contains(&"few-centers"));
}

#[test]
fn a_lone_point_takes_a_neighbor_distance_as_its_width() {
    let x = [0.0, 1.0, 2.0, 100.0];
    let model = Network::builder().centers(KMeans::new(2)).width(Cluster).fit(&x, &x).unwrap();
    let mut sigmas: Vec<f64> = model
        .epsilon()
        .unwrap()
        .iter()
        .map(|e| 0.5_f64.sqrt() / (e * model.scale().unwrap()[0]))
        .collect();
    sigmas.sort_by(f64::total_cmp);
    assert_close(&sigmas, &[2.0 / 3.0, 99.0], 1e-10);
}

#[test]
fn repeated_sites_merge_to_their_mean_and_are_named() {
    for twin in [1.0, 1.0 + 1e-12] {
        let model =
            interpolant("thin-plate").fit(&[0.0, 1.0, twin, 2.0], &[0.0, 1.0, 3.0, 0.0]).unwrap();
        assert_close(&[at(&model, &[1.0])], &[2.0], 1e-10);
        assert!(model.report().warnings[0].to_string().contains("rows (2, 3)"));
    }
}

#[test]
fn a_kernel_too_flat_to_interpolate_says_so() {
    let x: Vec<f64> = (0..20).map(|i| f64::from(i) / 19.0).collect();
    let y: Vec<f64> = (0..20).map(|i| (-1_f64).powi(i)).collect();
    let flat = interpolant("gaussian").width(Width::epsilon(0.1));
    for builder in with_each(&flat, &["auto"]) {
        let model = builder.fit(&x, &y).unwrap();
        assert_close(model.predict(&x).unwrap().as_slice(), &y, 1e-6);
        assert_eq!(codes(&model), ["swings"]);
    }
    for builder in with_each(&flat, &["normal", "qr", "svd"]) {
        match builder.fit(&x, &y) {
            Ok(model) => assert!(codes(&model).contains(&"missed-sites")),
            Err(error) => {
                assert!(matches!(error, Error::IllConditioned { .. }) && error.hint().is_some())
            }
        }
    }
}

#[test]
fn tail_terms_that_the_sites_cannot_determine_are_dropped() {
    for offset in [0.0, 1.7e9] {
        let sites = [0.0, 1.0, 2.0, 3.0].map(|t| [offset + 0.1 * t, 0.3 * t]);
        let model = interpolant("thin-plate").fit(&sites, &[0.0, 1.0, 4.0, 9.0]).unwrap();
        assert_close(&[at(&model, &sites[2])], &[4.0], 1e-10);
        assert_eq!(codes(&model), ["dropped-terms"]);
    }
}

#[test]
fn quadratic_memory_is_refused_with_the_bytes_and_a_remedy() {
    let x: Vec<f64> = (0..200_000).map(f64::from).collect();
    let all = Network::builder().centers(Centers::all());
    let error = with(all.clone(), "solver", "normal").fit(&x, &x).unwrap_err();
    assert!(matches!(error, Error::TooLarge { bytes: 640_000_000_000, .. }), "{error}");
    assert!(error.hint().unwrap().contains("--centers"));
    // In many dimensions, each step of an iteration would be quadratic too.
    assert!(matches!(all.fit(&cube(200_000, 4, 0), &x), Err(Error::TooLarge { .. })));

    let wide = cube(3, 40, 0);
    for builder in [Network::builder().centers(Grid::new(10)), Network::builder().tail(Tail::Cubic)]
    {
        assert!(matches!(builder.fit(&wide, &[1.0, 2.0, 3.0]), Err(Error::TooLarge { .. })));
    }
}

#[test]
fn the_residual_grows_with_the_ridge_for_every_kernel() {
    let builder = interpolant("gaussian").width(Width::epsilon(1.0)).tail(Tail::None).ridge(0.5);
    assert_close(
        &[at(&builder.fit(&[0.0, 10.0, 20.0], &[1.0; 3]).unwrap(), &[0.0])],
        &[2.0 / 3.0],
        1e-12,
    );

    let x = cube(40, 2, 1);
    for name in KERNELS {
        let fit = |ridge| {
            interpolant(name)
                .width(Width::epsilon(3.0))
                .ridge(ridge)
                .fit(&x, &waves(&x, 0.1))
                .unwrap()
        };
        let errors = [0.0, 0.001, 0.1, 10.0].map(|ridge| fit(ridge).report().training.rmse);
        assert!(errors[0] < 1e-8 && errors.is_sorted(), "{name}: {errors:?}");
    }
}

#[test]
fn value_and_gradient_are_finite_on_a_center() {
    let corners = [[0.0, 0.0], [1.0, 0.0], [0.0, 1.0], [1.0, 1.0]];
    for name in KERNELS {
        let model = interpolant(name)
            .width(Width::epsilon(1.0))
            .fit(&corners, &[0.0, 0.0, 0.0, 1.0])
            .unwrap();
        assert_close(model.predict(&corners).unwrap().as_slice(), &[0.0, 0.0, 0.0, 1.0], 1e-10);
        assert!(
            model.gradient(&corners).unwrap().as_slice().iter().all(|slope| slope.abs() < 10.0),
            "{name}"
        );
    }
}

#[test]
fn far_from_every_center_a_normalized_network_gives_the_nearest_value() {
    for name in ["gaussian", "matern32", "logistic", "wendland"] {
        let builder = interpolant(name).width(Width::epsilon(100.0)).normalized(true);
        let model = builder.fit(&[0.0, 1.0, 2.0], &[5.0, 6.0, 7.0]).unwrap();
        assert_close(
            model.predict(&[-1.0, -50.0, 3.0, 1e4]).unwrap().as_slice(),
            &[5.0, 5.0, 7.0, 7.0],
            1e-12,
        );
        assert_close(model.gradient(&[-50.0]).unwrap().as_slice(), &[0.0], 1e-12);
    }
}

#[test]
fn the_thread_count_changes_no_byte() {
    let x: Vec<f64> = (0..10_000).map(|i| f64::from(i).sin() * 10_f64.powi(i % 7)).collect();
    let y: Vec<f64> = (0..10_000).map(|i| f64::from(i).cos()).collect();
    let (points, cloud) = (cube(900, 2, 2), cube(12_000, 2, 3));
    let fit_all = || {
        let wide =
            kernel("matern12").centers(KMeans::new(600)).width(Width::epsilon(3.0)).ridge(0.1);
        [
            Network::builder().centers(KMeans::new(3)).fit(&x, &y),
            interpolant("thin-plate").fit(&points, &waves(&points, 0.1)),
            with(wide, "solver", "qr").fit(&cloud, &waves(&cloud, 0.1)),
        ]
        .map(|model| model.unwrap().to_json())
    };
    let on_one = on_threads(1, fit_all);
    assert!(on_one == on_threads(2, fit_all) && on_one == on_threads(7, fit_all));
}

#[test]
fn a_center_that_no_row_activates_gets_no_huge_weight() {
    let (x, y) = sine();
    let centers: Vec<f64> = (0..10).map(|k| f64::from(k) / 9.0).chain([2.5]).collect();
    let builder = Network::builder()
        .centers(Centers::given(&centers))
        .width(Width::sigma(1.0 / 9.0))
        .tail(Tail::None)
        .ridge(0.0);
    for builder in with_each(&builder, &["qr", "svd", "auto"]) {
        let model = builder.fit(&x, &y).unwrap();
        assert!(model.weights().unwrap().as_slice().iter().all(|weight| weight.abs() < 1.0));
        assert!(model.report().warnings[0].to_string().contains("center 11"));
    }
}
