//! Warps, periods, the sphere, distances, metrics, transforms, Huber's loss and the wide search.

use proptest::prelude::*;
use rbfnet::centers::{KMeans, Random};
use rbfnet::{
    Builder, Centers, Column, Dataset, Distance, Error, Loss, Matrix, Network, Search, Tail,
    Transform, Warp, Width,
};

use crate::fixtures::*;

fn quick() -> Builder {
    Network::builder().search(Search::Plain).budget(0.2)
}

fn of(x: &Matrix, function: impl Fn(&[f64]) -> f64) -> Vec<f64> {
    x.iter_rows().map(function).collect()
}

fn noisy(mut y: Vec<f64>, noise: f64) -> Vec<f64> {
    let mut random = Random::new(99);
    y.iter_mut().for_each(|y| *y += noise * random.normal());
    y
}

/// Longitude, latitude, an angle and a skewed number.
fn mixed(rows: usize, seed: u64) -> Matrix {
    let unit = cube(rows, 4, seed);
    Matrix::from_fn(rows, 4, |i, j| {
        let u = unit[(i, j)];
        [360.0 * u - 180.0, 160.0 * u - 80.0, 7.0 * u, (3.0 * u).exp()][j]
    })
}

const OPTIONS: [(&str, &str); 10] = [
    ("warp", "quantile"),
    ("periodic", "x3=3.5"),
    ("geographic", "x1,x2"),
    ("distance", "manhattan"),
    ("width", "learn-metric"),
    ("transform", "log"),
    ("loss", "huber"),
    ("centers", "learn:8"),
    ("solver", "cg"),
    ("search", "wide"),
];

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn every_combination_predicts_differentiates_saves_and_streams(chosen: [bool; 10], is_rare in 0..4) {
        let is_chosen = |place: usize| chosen[place] && (OPTIONS[place].0 != "search" || is_rare == 0);
        let options = Vec::from_iter((0..OPTIONS.len()).filter(|&place| is_chosen(place)).map(|place| OPTIONS[place]));
        let builder = options.iter().fold(quick(), |builder, (name, value)| with(builder, name, value));
        let builder = builder.uncertainty(true).ridge(0.01);
        let (x, queries) = (mixed(60, 1), mixed(6, 2));
        let y = of(&x, |row| 3.0 + row[1].to_radians().sin() + 0.3 * row[3].ln());
        let model = builder.fit(&x, &noisy(y.clone(), 0.02))?;
        prop_assert!(rmse_at(&model, &x, &y) < 0.2, "{options:?}");

        let predicted = model.predict(&queries)?;
        let loaded = Network::from_json(&model.to_json())?;
        prop_assert_eq!(&loaded.predict(&queries)?, &predicted);
        prop_assert_eq!((loaded.std(&queries)?, loaded.report()), (model.std(&queries)?, model.report()));
        prop_assert_eq!(model.predictor().predict(queries.row(3))?.to_vec(), predicted.row(3));

        let gradient = model.gradient(&queries)?;
        for (feature, step) in [1e-5, 1e-5, 1e-6, 1e-6].into_iter().enumerate() {
            let [above, below] = [step, -step].map(|by| {
                let nudged = Matrix::from_fn(6, 4, |i, j| queries[(i, j)] + by * f64::from(j == feature));
                model.predict(&nudged).unwrap().into_vec()
            });
            let slopes = Vec::from_iter(above.iter().zip(below).map(|(a, b)| (a - b) / (2.0 * step)));
            assert_close(&gradient.column(feature), &slopes, 1e-5);
        }

        let fit = builder.fit_incrementally(&Dataset::regression(&x, &y))?;
        let sent = rbfnet::Incremental::from_bytes(&builder, &fit.to_bytes())?.network()?;
        prop_assert_eq!(sent.predict(&queries)?, fit.network()?.predict(&queries)?);
        prop_assert!(rmse_at(&sent, &x, &y) < 0.2, "{options:?}");
    }
}

#[test]
fn a_period_repeats_and_only_a_tail_sees_the_trend() {
    let x = Vec::from_iter((0..120).map(|i| 0.37 * f64::from(i)));
    let season = |x: f64| (x * std::f64::consts::TAU / 5.0).sin().exp();
    let flat = quick().periodic("x", 5.0).tail(Tail::Constant);
    let model = flat.fit(&x, &Vec::from_iter(x.iter().map(|&x| season(x)))).unwrap();
    assert_close(model.predict(&[1.25, 5001.25]).unwrap().as_slice(), &[1_f64.exp(); 2], 1e-3);
    assert!(model.warnings_for(&[5001.25]).unwrap().is_empty());

    let y = Vec::from_iter(x.iter().map(|&x| season(x) + 0.1 * x));
    let model = flat.tail(Tail::Linear).fit(&x, &y).unwrap();
    assert_close(model.predict(&[101.25]).unwrap().as_slice(), &[1_f64.exp() + 10.125], 1e-2);
}

#[test]
fn a_date_has_the_same_season_in_leap_years_and_others() {
    let days = |days: Vec<f64>| {
        [Column::dates("day", Vec::from_iter(days.iter().map(|it| it * 86_400.0)))]
    };
    let past = Vec::from_iter((0..100).map(|i| 11.0 * f64::from(i)));
    let y = Vec::from_iter(past.iter().map(|day| (day / 58.13).sin()));
    let model = with(quick(), "periodic", "day=1y")
        .tail(Tail::Constant)
        .ridge(1e-4)
        .fit(&days(past), &y)
        .unwrap();
    // Noon on 10 April of 1971, 1972 and 1968.
    let predicted = model.predict(&days(vec![464.5, 830.5, -630.5])).unwrap().into_vec();
    assert_close(&predicted, &[predicted[0]; 3], 1e-9);
    let slope = model.gradient(&days(vec![464.5])).unwrap()[(0, 0)];
    let around = model.predict(&days(vec![464.49, 464.51])).unwrap().into_vec();
    assert_close(&[slope * 1728.0], &[around[1] - around[0]], 1e-8);
}

#[test]
fn the_sphere_has_no_seam_and_one_value_at_each_pole() {
    let all = mixed(300, 3);
    let x = Matrix::from_fn(300, 2, |i, j| all[(i, j)]);
    let field = |row: &[f64]| row[1].to_radians().cos() * (row[0] + 30.0).to_radians().sin();
    let model = quick().geographic("x1", "x2").fit(&x, &of(&x, field)).unwrap();
    let at = |point: [f64; 2]| model.predict(&[point]).unwrap()[(0, 0)];
    assert_eq!(at([-180.0, 20.0]), at([180.0, 20.0]));
    assert_close(&[at([180.0, 20.0])], &[field(&[180.0, 20.0])], 1e-3);
    for pole in [90.0, -90.0] {
        assert_eq!(at([-100.0, pole]), at([35.0, pole]));
    }
    assert!(model.predict(&[[0.0, 100.0]]).unwrap_err().to_string().contains("beyond a pole"));
}

#[test]
fn the_inside_of_a_sphere_is_no_gap_in_the_rows() {
    let all = mixed(1000, 14);
    let x = Matrix::from_fn(1000, 2, |i, j| all[(i, j)]);
    let y = of(&x, |row| (row[0] / 6.0_f64).sin() * (row[1] / 6.0).sin());
    for builder in [quick().geographic("x1", "x2"), quick().periodic("x1", 360.0)] {
        let model = builder.fit(&x, &y).unwrap();
        assert_eq!(model.report().cross_validated.as_ref().unwrap().groups, None);
    }
}

#[test]
fn a_learnt_metric_does_as_well_on_a_rotated_ridge() {
    let [straight, rotated] = [0.0, 0.8].map(|angle: f64| {
        let ridge = |row: &[f64]| (9.0 * (angle.cos() * row[0] + angle.sin() * row[1])).sin();
        let [x, queries] = [(200, 4), (500, 5)].map(|(rows, seed)| cube(rows, 3, seed));
        let y = noisy(of(&x, ridge), 0.05);
        let model = quick().width(Width::learn_metric()).fit(&x, &y).unwrap();
        rmse_at(&model, &queries, &noisy(of(&queries, ridge), 0.05))
    });
    assert!(rotated < 1.1 * straight && straight < 0.06, "{straight} and {rotated}");
}

#[test]
fn manhattan_and_a_warp_each_help_where_they_should() {
    let [x, queries] = [(300, 6), (500, 7)].map(|(rows, seed)| cube(rows, 4, seed));
    let error = |builder: Builder, stretch: fn(f64) -> f64, function: fn(&[f64]) -> f64| {
        let stretched = |x: &Matrix| Matrix::from_fn(x.rows(), 4, |i, j| stretch(x[(i, j)]));
        let model = builder.fit(&stretched(&x), &of(&x, function)).unwrap();
        rmse_at(&model, &stretched(&queries), &of(&queries, function))
    };
    let steps: fn(&[f64]) -> f64 = |row| row.iter().map(|&x| f64::from(x > 0.4)).sum();
    let manhattan = quick().distance(Distance::Manhattan);
    assert!(error(manhattan, |x| x, steps) < 0.6 * error(quick(), |x| x, steps));
    let skew = |x: f64| (12.0 * x).exp();
    let smooth: fn(&[f64]) -> f64 = |row| (3.0 * row[0]).sin() + row[1];
    assert!(error(quick().warp(Warp::Quantile), skew, smooth) < 0.5 * error(quick(), skew, smooth));
}

#[test]
fn under_log_the_prediction_is_the_mean_and_the_errors_are_in_the_targets_units() {
    let x = cube(15_000, 1, 8);
    let y = Vec::from_iter(noisy(of(&x, |row| 2.0 * row[0]), 0.6).into_iter().map(f64::exp));
    let builder = quick().centers(KMeans::new(5)).transform(Transform::Log).uncertainty(true);
    let model = builder.fit(&x, &y).unwrap();
    // A log-normal has the mean exp(m + s²/2), and that times sqrt(exp(s²) - 1) as its deviation.
    let mean = (1.0 + 0.18_f64).exp();
    assert_close(model.predict(&[0.5]).unwrap().as_slice(), &[mean], 0.05 * mean);
    assert_close(model.std(&[0.5]).unwrap().as_slice(), &[mean * 0.36_f64.exp_m1().sqrt()], 0.2);
    let (report, actual) = (model.report(), rmse_at(&model, &x, &y));
    assert_close(&[report.training.rmse], &[actual], 1e-9);
    assert_close(
        &[report.cross_validated.as_ref().unwrap().rmse.unwrap()],
        &[actual],
        0.3 * actual,
    );

    let error = builder.fit(&[1.0, 2.0, 3.0], &[1.0, 0.0, 2.0]).unwrap_err();
    assert_eq!(error, Error::NotPositive { row: 1, column: 0, value: 0.0 });
}

#[test]
fn huber_weighs_down_wild_targets_and_names_their_rows() {
    let (x, queries) = (cube(200, 2, 9), cube(300, 2, 10));
    let clean = waves(&x, 0.05);
    let mut y = clean.clone();
    (y[17], y[120]) = (9999.0, -20.0);
    let error = |model: &Network| rmse_at(model, &queries, &waves(&queries, 0.05));
    let model = quick().budget(2.0).loss(Loss::Huber).uncertainty(true).fit(&x, &y).unwrap();
    assert_eq!(
        (model.largest_residuals()[0].row, model.largest_residuals()[0].actual),
        (17, 9999.0)
    );
    // One row in a hundred is wild, so 99% of new rows are held only by bounds as wide as that.
    let widths = [0.9, 0.99].map(|share| model.interval(&[[0.5, 0.5]], share).unwrap());
    let [usual, wide] = widths.map(|[lower, upper]| upper[(0, 0)] - lower[(0, 0)]);
    assert!(usual < 1.0 && wide > 1.0, "{usual} and {wide}");
    assert!(error(&model) < 1.1 * error(&quick().fit(&x, &clean).unwrap()));
    let listed = warning(&model, "weighed-down");
    assert!(
        listed.contains("row 18 to ") && listed.contains(", 121 to ") && model.is_plain(),
        "{listed}"
    );
}

#[test]
fn learnt_centers_find_the_bumps_that_made_the_data() {
    let bump = |row: &[f64], [a, b, width]: [f64; 3]| {
        (-((row[0] - a).hypot(row[1] - b) / width).powi(2)).exp()
    };
    let x = cube(400, 2, 11);
    let y = of(&x, |row| bump(row, [0.2, 0.3, 0.15]) - bump(row, [0.7, 0.6, 0.3]));
    let error = |centers: Centers| {
        rmse_at(&kernel("gaussian").centers(centers).fit(&x, &y).unwrap(), &x, &y)
    };
    assert!(error(Centers::learn(4)) < 0.1 * error(KMeans::new(4).into()));
}

#[test]
fn a_wide_search_beats_a_plain_one_on_thresholds_and_keeps_what_is_fixed() {
    let [x, queries] = [(240, 12), (500, 13)].map(|(rows, seed)| cube(rows, 4, seed));
    let steps = |row: &[f64]| row.iter().map(|&x| f64::from(x > 0.4)).sum::<f64>() - 2.0;
    // With no noise, the error would be that of the two or three rows beside a threshold.
    let wide = quick().budget(2.0).search(Search::Wide);
    let [plain, model] =
        [&quick(), &wide].map(|builder| builder.fit(&x, &noisy(of(&x, steps), 0.1)).unwrap());
    let [before, after] =
        [&plain, &model].map(|model| rmse_at(model, &queries, &noisy(of(&queries, steps), 0.1)));
    let reported = model.report().cross_validated.as_ref().unwrap().rmse.unwrap();
    assert!(
        after < 0.6 * before && (0.6..1.4).contains(&(reported / after)),
        "{before}, {after}, {reported}"
    );
    assert!(model.report().components[0].distance == "manhattan", "{}", model.report());

    let fixed = wide
        .distance(Distance::Euclidean)
        .warp(Warp::None)
        .width(Width::cv())
        .bounds(rbfnet::Bounds::None);
    assert!(fixed.fit(&x, &of(&x, steps)).unwrap().is_plain());
}

#[test]
fn a_wide_search_finds_a_ridge_across_features_that_are_skewed_in_different_ways() {
    let [x, queries] = [(300, 15), (500, 16)].map(|(rows, seed)| cube(rows, 5, seed));
    let ridge = |row: &[f64]| (6.0 * (row[0] + row[1] - row[2])).sin();
    let skewed = |x: &Matrix| {
        Matrix::from_fn(x.rows(), 5, |i, j| ([8.0, -5.0, 3.0, 1.0, 1.0][j] * x[(i, j)]).exp())
    };
    let [before, after] = [quick(), quick().budget(4.0).search(Search::Wide)].map(|builder| {
        let model = builder.fit(&skewed(&x), &noisy(of(&x, ridge), 0.05)).unwrap();
        rmse_at(&model, &skewed(&queries), &of(&queries, ridge))
    });
    assert!(after < 0.5 * before, "{before} and {after}");
}

#[test]
fn a_wide_search_is_less_sure_of_a_rare_class_that_is_often_wrong() {
    // The rare class is at one end alone, and even there a row has it only seven times in ten.
    let x = cube(400, 1, 17);
    let mut random = Random::new(18);
    let labels = of(&x, |row| f64::from(row[0] > 0.8));
    let labels = Vec::from_iter(labels.iter().map(|it| usize::from(random.uniform() < 0.7 * it)));
    let wide = quick().search(Search::Wide);
    let excess = |builder: Builder| {
        let shares = builder.fit_classes(&x, &labels).unwrap().probabilities(&x).unwrap().column(1);
        shares.iter().sum::<f64>() / labels.iter().sum::<usize>() as f64 - 1.0
    };
    let [plain, shifted] = [quick(), wide.clone()].map(excess);
    assert!(shifted.abs() < 0.03 && plain.abs() > 0.03, "{plain} and {shifted}");
    // Offsets would undo a balancing of the classes.
    assert!(excess(with(wide, "class-weight", "balanced")) > 0.3);
}

#[test]
fn options_that_do_not_suit_the_data_are_refused_with_the_cause() {
    let table = [
        Column::dates("day", Vec::from_iter((0..20).map(|i| 86_400.0 * f64::from(i)))),
        Column::numbers("size", Vec::from_iter((0..20).map(|i| 10.0 * f64::from(i)))),
        Column::numbers("depth", vec![1.0; 20]),
        Column::text("kind", ["a", "b"].repeat(10)),
    ];
    for (option, value, words) in [
        ("periodic", "day=7", "needs a unit"),
        ("periodic", "size=1w", "has no unit"),
        ("periodic", "size=0", "above 0"),
        ("periodic", "kind=2", "holds text"),
        ("periodic", "week=2", "no feature \"week\""),
        ("geographic", "depth,size", "the longitude first"),
        ("geographic", "depth,depth", "two different"),
        ("transform", "log", "not for classes"),
        ("loss", "huber", "not for classes"),
        ("centers", "learn:5000", "1 to 1200"),
    ] {
        let error =
            with(quick(), option, value).fit_classes(&table, [0, 1].repeat(10)).unwrap_err();
        assert!(error.to_string().contains(words), "{error}");
    }
    let error = kernel("gaussian").distance(Distance::Manhattan).check().unwrap_err();
    assert!(error.to_string().contains("use matern12 or linear"));
}
