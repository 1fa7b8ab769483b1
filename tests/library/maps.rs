//! Coordinates, their variogram, and masks.

use proptest::prelude::*;
use rbfnet::centers::Random;
use rbfnet::kernels::Matern12;
use rbfnet::results::Variogram;
use rbfnet::{Anisotropy, Centers, Column, Matrix, Network, Width};

use crate::fixtures::{seeded, with};

fn scattered(rows: usize, columns: usize, seed: u64) -> Matrix {
    let mut random = Random::new(seed);
    Matrix::from_fn(rows, columns, |_, _| 1000.0 * random.uniform())
}

fn named(points: &Matrix, names: &[&str]) -> Vec<Column> {
    names.iter().enumerate().map(|(j, name)| Column::numbers(*name, points.column(j))).collect()
}

fn variogram(model: &Network) -> Variogram {
    Network::from_json(&model.to_json()).unwrap().report().components[0].variogram.clone().unwrap()
}

#[test]
fn a_turned_map_is_the_same_map() {
    let (sites, queries, mut random) = (scattered(80, 2, 0), scattered(50, 2, 1), Random::new(2));
    let height = |x: &[f64]| (x[0] / 200.0).sin() * (x[1] / 170.0).cos() + 0.05 * random.normal();
    let heights = Vec::from_iter(sites.iter_rows().map(height));
    let at_angle = |angle: f64| {
        let turned = |points: &Matrix| {
            let axes = [[angle.cos(), -angle.sin()], [angle.sin(), angle.cos()]];
            let turned = Matrix::from_fn(points.rows(), 2, |i, j| {
                5e6 + axes[j][0] * points[(i, 0)] + axes[j][1] * points[(i, 1)]
            });
            named(&turned, &["Easting (m)", "Northing (m)"])
        };
        Network::builder()
            .fit(&turned(&sites), &heights)
            .unwrap()
            .predict(&turned(&queries))
            .unwrap()
    };
    let mut difference = at_angle(0.0);
    difference.add_scaled(-1.0, &at_angle(0.6));
    assert!(difference.max_abs() < 0.01, "{}", difference.max_abs());
}

#[test]
fn ridges_give_their_azimuth_beside_any_covariates() {
    let sites = scattered(150, 4, 3);
    let (east, north) = 30_f64.to_radians().sin_cos();
    let ridges = |x: &[f64]| {
        ((north * x[0] - east * x[1]) / 90.0).sin() * ((east * x[0] + north * x[1]) / 600.0).cos()
            + x[2] / 2000.0
    };
    let targets = Vec::from_iter(sites.iter_rows().map(ridges));
    let found = variogram(
        &Network::builder().fit(&named(&sites, &["x", "y", "rain", "slope"]), &targets).unwrap(),
    );
    assert!(
        (found.angles[0] - 30.0).abs() < 3.0 && found.ranges[0] > 3.0 * found.ranges[1],
        "{found:?}"
    );
}

#[test]
fn the_sill_and_the_nugget_are_those_of_a_simulated_field() {
    // Waves whose frequencies are normal with a deviation of `1 / l` have the covariance `exp(-r² / 2 l²)`.
    let (sites, mut random) = (scattered(300, 2, 4), Random::new(5));
    let waves = Vec::from_iter(
        (0..400).map(|_| [random.normal() / 80.0, random.normal() / 80.0, 1e3 * random.uniform()]),
    );
    let field = |x: &[f64]| {
        let sum: f64 =
            waves.iter().map(|wave| (wave[0] * x[0] + wave[1] * x[1] + wave[2]).cos()).sum();
        3.0 * sum / 200_f64.sqrt() + random.normal()
    };
    let targets = Vec::from_iter(sites.iter_rows().map(field));
    let model = with(Network::builder(), "kernel", "gaussian")
        .fit(&named(&sites, &["x", "y"]), &targets)
        .unwrap();
    let found = variogram(&model);
    let range = 80.0 * (2.0 * 20_f64.ln()).sqrt();
    for (got, truth) in [(found.ranges[0], range), (found.sill[0], 10.0), (found.nugget[0], 1.0)] {
        assert!((got / truth - 1.0).abs() < 0.3, "{found:?}");
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_given_ellipsoid_is_obeyed_and_reported(azimuth in 1.0..179.0_f64, dip in -80.0..80.0_f64, plunge in 1.0..179.0) {
        let ellipsoid = Anisotropy::ellipsoid(azimuth, dip, plunge, [0.5, 0.2]);
        let builder = Network::builder().kernel(Matern12).width(Width::epsilon(0.01)).anisotropy(ellipsoid);
        let builder = with(builder.centers(Centers::given(&[[0.0; 3]])).ridge(0.0), "tail", "none");
        let sites = scattered(5, 3, 6);
        let model = builder.fit(&named(&sites, &["east", "north", "depth"]), &[1.0; 5]).unwrap();

        // The one function falls to 1/e at 100 along the major axis, and a positive dip leads deeper.
        let ((east, north), (down, level)) = (azimuth.to_radians().sin_cos(), dip.to_radians().sin_cos());
        let values = model.predict(&[[0.0; 3], [east * level, north * level, down].map(|it| 100.0 * it)]).unwrap();
        prop_assert!((values[(1, 0)] / values[(0, 0)] - (-1_f64).exp()).abs() < 1e-9);
        let found = variogram(&model);
        let ranges = [1.0, 0.5, 0.2].map(|ratio| 100.0 * ratio * 20_f64.ln());
        for (got, given) in found.angles.iter().chain(&found.ranges).zip([azimuth, dip, plunge].iter().chain(&ranges)) {
            prop_assert!((got - given).abs() < 1e-6, "{found:?}");
        }
    }
}

#[test]
fn a_given_ellipse_survives_the_search_or_is_refused() {
    let sites = scattered(60, 2, 7);
    let targets =
        Vec::from_iter(sites.iter_rows().map(|x| (x[0] / 150.0).sin() + (x[1] / 200.0).cos()));
    let builder = with(Network::builder(), "anisotropy", "120,0.25");
    let found = variogram(&builder.fit(&sites, &targets).unwrap());
    assert!(
        (found.angles[0] - 120.0).abs() + (found.ranges[1] / found.ranges[0] - 0.25).abs() < 1e-6,
        "{found:?}"
    );

    for (option, value, words) in [
        ("anisotropy", "0,2", "at most 1"),
        ("anisotropy", "0,0,0,1,1", "needs 3 coordinates"),
        ("periodic", "x1=360", "flat map"),
    ] {
        let message =
            with(builder.clone(), option, value).fit(&sites, &targets).unwrap_err().to_string();
        assert!(message.contains(words), "{message}");
    }
}

#[test]
fn a_mask_follows_the_rows_also_with_few_centers() {
    let all = scattered(600, 2, 8);
    let in_corner = |x: &[f64]| x[0] > 500.0 && x[1] > 500.0;
    let sites =
        Matrix::from_rows(&Vec::from_iter(all.iter_rows().filter(|x| !in_corner(x)))).unwrap();
    let fitted = with(Network::builder(), "centers", "5")
        .fit(&named(&sites, &["x", "y"]), &sites.column(0))
        .unwrap();
    let model = Network::from_json(&fitted.to_json()).unwrap();

    assert!(!model.mask().hides(&sites).unwrap().contains(&true));
    let places = [[250.0, 250.0], [-40.0, 300.0], [620.0, 620.0]];
    assert_eq!(model.mask().hides(&places).unwrap(), [false, true, true]);

    let queries = scattered(300, 2, 9);
    let is_alone =
        |x: &[f64]| sites.iter_rows().all(|site| (site[0] - x[0]).hypot(site[1] - x[1]) > 25.0);
    assert_eq!(
        model.mask_beyond(25.0).unwrap().hides(&queries).unwrap(),
        Vec::from_iter(queries.iter_rows().map(is_alone))
    );
}
