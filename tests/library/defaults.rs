//! What a fit with no options tries, and what it leaves alone.

use rbfnet::centers::Random;
use rbfnet::{Column, Dataset, Incremental, Matrix, Network, Search};

use crate::fixtures::*;

/// A sum of steps on top of a wave, which no single geometry suits.
fn steps_and_waves(x: &Matrix, noise: f64) -> Vec<f64> {
    let steps = x.iter_rows().map(|row| f64::from(row[2] > 0.4) + f64::from(row[3] > 0.7));
    steps.zip(waves(x, noise)).map(|(steps, waves)| steps + waves).collect()
}

#[test]
fn large_claims_are_data_and_the_predictions_add_up_to_them() {
    for seed in 0..3 {
        let (x, mut random) = (cube(600, 3, seed), Random::new(seed + 10));
        let claim = |row: &[f64]| {
            f64::from(random.uniform() < 0.05 + 0.1 * row[0]) * (7.0 + 1.3 * random.normal()).exp()
        };
        let y = Vec::from_iter(x.iter_rows().map(claim));
        let model = Network::builder().budget(1.0).fit(&x, &y).unwrap();
        let total: f64 = model.predict(&x).unwrap().as_slice().iter().sum();
        assert_close(&[total / y.iter().sum::<f64>()], &[1.0], 0.1);
    }
}

#[test]
fn a_costly_rare_category_is_not_wild() {
    let x = cube(200, 2, 1);
    let is_castle = |row: usize| row.is_multiple_of(40);
    let mut y = waves(&x, 0.05);
    (0..200).filter(|&row| is_castle(row)).for_each(|row| y[row] += 500.0);
    let table = [
        Column::numbers("a", x.column(0)),
        Column::numbers("b", x.column(1)),
        Column::text("kind", (0..200).map(|row| if is_castle(row) { "castle" } else { "flat" })),
    ];
    let model = Network::builder().fit(&table, &y).unwrap();
    assert_close(&[model.predict(&table).unwrap()[(40, 0)]], &[y[40]], 5.0);
    assert!(model.report().weighed_down.is_empty());
}

#[test]
fn a_globe_has_no_seam_unless_the_sphere_is_ruled_out() {
    let unit = cube(300, 2, 3);
    let table = |longitudes: Vec<f64>, latitudes: Vec<f64>| {
        [Column::numbers("lon", longitudes), Column::numbers("lat", latitudes)]
    };
    let longitudes = Vec::from_iter(unit.column(0).iter().map(|u| 360.0 * u - 180.0));
    let latitudes = Vec::from_iter(unit.column(1).iter().map(|u| 160.0 * u - 80.0));
    let field = |(lon, lat): (&f64, &f64)| lat.to_radians().cos() * (lon + 30.0).to_radians().sin();
    let mut random = Random::new(4);
    let y = longitudes.iter().zip(&latitudes).map(field).map(|y| y + 0.05 * random.normal());
    let y = Vec::from_iter(y);
    let (rows, seam) = (table(longitudes, latitudes), table(vec![-180.0, 180.0], vec![20.0; 2]));
    let jump = |builder: rbfnet::Builder| {
        let sides = builder.fit(&rows, &y).unwrap().predict(&seam).unwrap();
        (sides[(0, 0)] - sides[(1, 0)]).abs()
    };
    assert!(jump(Network::builder()) < 1e-9);
    assert!(jump(Network::builder().not_geographic()) > 1e-4);
}

#[test]
fn one_zero_among_very_many_positive_targets_rules_the_log_out() {
    let x = cube(15_000, 2, 5);
    let mut y = Vec::from_iter(waves(&x, 0.3).iter().map(|y| (2.0 * y).exp()));
    y[14_321] = 0.0;
    // So little memory makes the sample smaller than the table.
    let builder = Network::builder().search(Search::Wide).budget(0.2).memory(32 << 20);
    assert_eq!(builder.fit(&x, &y).unwrap().report().transform, "none");
}

#[test]
fn a_blend_of_more_rows_than_the_sample_reports_its_error_on_new_rows() {
    let (x, fresh) = (cube(70_000, 4, 6), cube(4000, 4, 7));
    let model = Network::builder().budget(2.0).fit(&x, &steps_and_waves(&x, 0.3)).unwrap();
    let reported = model.report().cross_validated.as_ref().unwrap().rmse.unwrap();
    let actual = rmse_at(&model, &fresh, &steps_and_waves(&fresh, 0.3));
    assert!(!model.is_plain() && (reported / actual - 1.0).abs() < 0.05, "{}", model.report());
}

#[test]
fn an_incremental_fit_searches_on_its_first_batch_and_guards_the_later_ones() {
    let [first, second, fresh] =
        [(300, 8), (301, 9), (500, 10)].map(|(rows, it)| cube(rows, 4, it));
    let mut later = steps_and_waves(&second, 0.1);
    later[7] = -999.0;
    let error = |builder: rbfnet::Builder| {
        let y = steps_and_waves(&first, 0.1);
        let fit = builder.fit_incrementally(&Dataset::regression(&first, &y)).unwrap();
        let mut fit = Incremental::from_bytes(&builder, &fit.to_bytes()).unwrap();
        fit.add(&Dataset::regression(&second, &later)).unwrap();
        let model = fit.network().unwrap();
        assert_eq!(model.report().weighed_down, [307]);
        rmse_at(&model, &fresh, &steps_and_waves(&fresh, 0.0))
    };
    let [wide, plain] =
        [Search::Auto, Search::Plain].map(|it| error(Network::builder().search(it)));
    assert!(wide < 0.7 * plain && plain < 0.4, "{wide} and {plain}");
}

#[test]
fn a_wild_target_does_not_widen_the_error_bars_around_it() {
    let x = cube(200, 2, 12);
    let mut y = waves(&x, 0.05);
    y[17] = 9999.0;
    let model = Network::builder().uncertainty(true).fit(&x, &y).unwrap();
    assert_close(model.std(&x).unwrap().as_slice(), &[0.055; 200], 0.025);
}

#[test]
fn a_field_of_many_targets_shares_its_components() {
    let x = cube(60, 2, 14);
    let field = |x: &Matrix| {
        Matrix::from_fn(x.rows(), 300, |i, j| (3.0 * x[(i, 0)] + j as f64 / 50.0).sin() * x[(i, 1)])
    };
    let model = Network::builder().fit(&x, &field(&x)).unwrap();
    assert!(model.components().len() <= 3, "{}", model.report());
    let fresh = cube(50, 2, 15);
    assert_close(model.predict(&fresh).unwrap().as_slice(), field(&fresh).as_slice(), 0.05);
}

#[test]
fn bounds_hold_in_predictions_and_make_the_gradient_zero() {
    let x = Vec::from_iter((0..20).map(f64::from));
    let line = kernel("cubic").centers(rbfnet::Centers::all()).ridge(0.0);
    let fitted = line.bounds(-5.0..=25.0).fit(&x, &x).unwrap();
    let model = Network::from_json(&fitted.to_json()).unwrap();
    let queries = [-30.0, 22.0, 40.0];
    assert_close(model.predict(&queries).unwrap().as_slice(), &[-5.0, 22.0, 25.0], 1e-6);
    assert_close(model.gradient(&queries).unwrap().as_slice(), &[0.0, 1.0, 0.0], 1e-6);
}

#[test]
fn naming_a_kernel_or_a_plain_search_keeps_the_network_plain() {
    let x = cube(200, 4, 11);
    let y = steps_and_waves(&x, 0.1);
    let model = Network::builder().fit(&x, &y).unwrap();
    let shares: f64 = model.report().components.iter().map(|component| component.share).sum();
    assert!(model.centers().is_err() && (shares - 1.0).abs() < 1e-12);
    for builder in [kernel("matern32"), Network::builder().search(Search::Plain)] {
        assert_eq!(builder.fit(&x, &y).unwrap().centers().unwrap().rows(), 200);
    }
}
