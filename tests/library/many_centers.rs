//! Conjugate gradients and fast sums, held to Cholesky and to direct sums.

use std::sync::{Arc, Mutex, OnceLock};

use rbfnet::centers::{KMeans, Random};
use rbfnet::solvers::{Cg, Normal};
use rbfnet::{Builder, Centers, Dataset, Error, Matrix, Monitor, Network, Summation, Tail, Width};

use crate::fixtures::*;

fn iterating(builder: &Builder) -> Builder {
    builder.clone().solver(Cg::default())
}

fn largest(values: &[f64]) -> f64 {
    values.iter().fold(0.0, |size, value| value.abs().max(size))
}

/// Points in the unit square, and the same in the units of their data.
fn layout(name: &str, rows: usize) -> (Matrix, Matrix) {
    let random = cube(rows, 2, 1);
    let unit = Matrix::from_fn(rows, 2, |i, j| match (name, j) {
        ("grid", _) => [i % 30, i / 30][j] as f64 / 30.0,
        ("tracks", 1) => (i % 6) as f64 / 6.0 + 0.1 * (5.0 * random[(i, 0)] + (i % 6) as f64).sin(),
        // Slanted lines, and one point beside them.
        ("survey lines", 1) => {
            (i % 5) as f64 / 5.0 + 0.25 * random[(i, 0)] + 1e-3 * f64::from(i == 7)
        }
        ("near-repeats", _) => random[(i / 3, j)] + 1e-5 * random[(i, j)],
        ("clusters", _) => random[(i % 4, j)] + 0.03_f64.powi(i as i32 % 4) * random[(i, j)] / 4.0,
        _ => random[(i, j)],
    });
    let on_map =
        Matrix::from_fn(rows, 2, |i, j| [450_000.0, 5_400_000.0][j] + 3000.0 * unit[(i, j)]);
    (unit.clone(), if name == "survey lines" { on_map } else { unit })
}

#[test]
fn cg_equals_cholesky_however_the_sites_lie() {
    for name in ["random", "grid", "tracks", "survey lines", "near-repeats", "clusters"] {
        let (unit, x) = layout(name, 900);
        let y = waves(&unit, 0.0);
        let between = Matrix::from_fn(800, 2, |i, j| (x[(i, j)] + x[(i + 30, j)]) / 2.0);
        for kernel in ["linear", "thin-plate"] {
            let builder = interpolant(kernel).summation(Summation::Fast).tolerance(1e-8);
            let model = iterating(&builder).fit(&x, &y).unwrap();
            let model = model.with_summation(Summation::Direct).unwrap();
            assert_close(model.predict(&x).unwrap().as_slice(), &y, 2e-8);
            assert!(model.report().solver.iterations.unwrap() < 30, "{name}: {}", model.report());

            let exact = interpolant(kernel).solver(Normal::default()).fit(&x, &y);
            let Ok(exact) = exact else {
                assert_eq!((name, kernel), ("clusters", "thin-plate"));
                continue;
            };
            let [got, expected] = [model, exact].map(|model| model.predict(&between).unwrap());
            assert_close(got.as_slice(), expected.as_slice(), 1e-6);
        }
    }
}

#[test]
fn cg_takes_tails_ridges_weights_and_several_targets_in_any_dimension() {
    for (columns, name, tail) in [
        (1, "cubic", Tail::Auto),
        (2, "matern32", Tail::None),
        (2, "formula:1/(1+s^2);positive", Tail::Constant),
        (3, "thin-plate", Tail::Quadratic),
        (6, "matern52", Tail::Linear),
        (6, "linear", Tail::Auto),
    ] {
        let x = cube(700, columns, 2);
        let mut random = Random::new(3);
        let y = Matrix::from_fn(700, 3, |i, j| {
            [
                (4.0 * x[(i, 0)]).sin() + 0.1 * random.normal(),
                1e6 * x[(i, columns - 1)].powi(3),
                7.0,
            ][j]
        });
        let weights = Vec::from_iter((0..700).map(|i| [0.0, 0.01, 1.0, 50.0][i % 4]));
        let data = Dataset::regression(&x, &y).weights(&weights);
        let builder = interpolant(name).width(Width::epsilon(2.0)).tail(tail).ridge(1e-3);
        let summation = if columns > 3 { Summation::Auto } else { Summation::Fast };
        let model =
            iterating(&builder).summation(summation).tolerance(1e-8).fit_dataset(&data).unwrap();
        let exact = builder.fit_dataset(&data).unwrap();

        let queries = cube(50, columns, 4);
        let [got, expected] = [&model, &exact].map(|model| model.predict(&queries).unwrap());
        for (j, size) in [1.0, 1e6, 7.0].into_iter().enumerate() {
            assert_close(&got.column(j), &expected.column(j), 1e-6 * size);
        }
        let [got, expected] = [model, exact].map(|model| model.report().training.rmse);
        assert!((got / expected - 1.0).abs() < 1e-3, "{name}: {got} for {expected}");
    }
}

#[test]
fn fast_predictions_and_gradients_equal_direct_ones_near_and_far() {
    let cases = [(1, "cubic"), (2, "thin-plate"), (2, "wendland"), (2, "gaussian"), (3, "linear")];
    for (columns, name) in cases {
        let x = cube(1500, columns, 5);
        let y = Vec::from_iter(x.iter_rows().map(|row| (5.0 * row.iter().sum::<f64>()).sin()));
        let builder = interpolant(name).width(Width::epsilon(8.0)).ridge(1e-3);
        let direct = iterating(&builder).fit(&x, &y).unwrap();
        let fast = direct.clone().with_summation(Summation::Fast).unwrap();
        let unit = cube(300, columns, 6);
        let queries = Matrix::from_fn(300, columns, |i, j| match i % 30 {
            0 => 40.0 * unit[(i, j)] - 20.0,
            1 => x[(i, j)],
            _ => 1.4 * unit[(i, j)] - 0.2,
        });
        let [got, expected] = [&fast, &direct].map(|model| model.predict(&queries).unwrap());
        assert_ne!(got, expected, "{name} was summed directly");
        assert_close(got.as_slice(), expected.as_slice(), 1e-6);
        assert_eq!(
            fast.predict(&queries.view().to_matrix().select_rows(&[5])).unwrap().row(0),
            got.row(5)
        );

        let [got, expected] = [&fast, &direct].map(|model| model.gradient(&queries).unwrap());
        assert_close(got.as_slice(), expected.as_slice(), 1e-4 * largest(expected.as_slice()));
    }
}

/// More sites than keep their exact sums, with noise of 0.1.
fn many_noisy_sites() -> &'static (Matrix, Network) {
    static MODEL: OnceLock<(Matrix, Network)> = OnceLock::new();
    MODEL.get_or_init(|| {
        let x = cube(17_000, 2, 7);
        let builder = kernel("thin-plate").centers(Centers::all()).uncertainty(true);
        let model = builder.fit(&x, &waves(&x, 0.1)).unwrap();
        (x, model)
    })
}

#[test]
fn auto_iterates_where_the_matrix_does_not_fit_and_says_so() {
    let (_, model) = many_noisy_sites();
    let solver = &model.report().solver;
    assert_eq!((&*solver.requested, &*solver.used), ("auto", "cg"));
    assert!(solver.passed_over[0].contains("memory limit") && solver.residual.unwrap() <= 1e-6);
    let loaded = Network::from_json(&model.to_json()).unwrap();
    assert_eq!(loaded.report(), model.report());
}

#[test]
fn neighborhoods_give_the_ridge_the_error_and_the_error_bars_of_many_sites() {
    let (_, model) = many_noisy_sites();
    let queries = cube(1000, 2, 8);
    assert!(rmse_at(model, &queries, &waves(&queries, 0.0)) < 0.02);
    let reported = model.report().cross_validated.as_ref().unwrap().rmse.unwrap();
    assert!((reported - 0.1).abs() < 0.01, "{reported}");
    let bars = model.std(&[[0.5, 0.5], [0.2, 0.9], [5.0, 5.0]]).unwrap().into_vec();
    assert_close(&bars[..2], &[0.1, 0.1], 0.01);
    assert!(bars[2] > 0.3, "{bars:?}");
}

#[test]
fn the_error_of_an_iteration_is_near_that_of_cholesky() {
    for (columns, rows) in [(2, 1000), (6, 1500)] {
        let x = cube(rows, columns, 9);
        let y = waves(&x, 0.01);
        let builder =
            interpolant("matern52").width(Width::epsilon(0.5)).ridge(1e-4).estimate_error(true);
        let [got, expected] = [iterating(&builder), builder].map(|builder| {
            builder.fit(&x, &y).unwrap().report().cross_validated.as_ref().unwrap().rmse.unwrap()
        });
        assert!((got / expected - 1.0).abs() < 0.1, "{got} for {expected}");
    }
}

#[test]
fn the_default_search_takes_every_row_of_a_rough_surface() {
    // Waves of ever shorter length, down to a few times the spacing of the rows.
    let rough = |row: &[f64]| -> f64 {
        let wave = |k: i32| {
            let (sin, cos) = (2.4 * f64::from(k)).sin_cos();
            (1.4_f64.powi(k) * (cos * row[0] + sin * row[1])).sin() / 1.3_f64.powi(k)
        };
        (0..17).map(wave).sum()
    };
    let (x, queries) = (cube(66_000, 2, 10), cube(1000, 2, 11));
    let [y, truth] = [&x, &queries].map(|points| Vec::from_iter(points.iter_rows().map(rough)));
    let model = kernel("thin-plate").ridge(0.0).budget(5.0).fit(&x, &y).unwrap();
    assert_eq!(
        (model.centers().unwrap().rows(), &*model.report().requested.centers),
        (66_000, "auto")
    );
    assert!(rmse_at(&model, &queries, &truth) < 0.002);
}

#[test]
fn cg_iterates_from_a_sample_to_the_least_squares_fit_of_all_rows() {
    let x = cube(90_000, 2, 12);
    let y = waves(&x, 0.3);
    let builder = kernel("thin-plate").centers(Centers::given(&cube(20, 2, 13))).ridge(0.5);
    let model = iterating(&builder).fit(&x, &y).unwrap();
    assert!((1..8).contains(&model.report().solver.iterations.unwrap()));
    let exact = builder.fit(&x, &y).unwrap();
    let [got, expected] = [&model, &exact].map(|model| model.predict(&cube(50, 2, 14)).unwrap());
    assert_close(got.as_slice(), expected.as_slice(), 1e-5);
    assert_close(&[model.report().training.rmse], &[exact.report().training.rmse], 1e-9);
}

#[test]
fn the_thread_count_changes_no_bit_of_an_iteration_or_a_fast_sum() {
    for (columns, summation) in [(2, Summation::Fast), (5, Summation::Auto)] {
        let x = cube(1200, columns, 15);
        let builder = iterating(&interpolant("linear")).summation(summation);
        let [one, three] = [1, 3].map(|threads| {
            on_threads(threads, || {
                let model = builder.fit(&x, &waves(&x, 0.1)).unwrap();
                (model.to_json(), model.predict(&cube(100, columns, 16)).unwrap())
            })
        });
        assert!(one == three);
    }
}

#[test]
fn an_iteration_tells_its_steps_and_can_be_cancelled() {
    let stages = Arc::new(Mutex::new(Vec::<String>::new()));
    let own = Arc::new(OnceLock::<Monitor>::new());
    let monitor = Monitor::new({
        let (stages, own) = (stages.clone(), own.clone());
        move |progress| {
            stages.lock().unwrap().push(progress.stage.into());
            own.get().filter(|_| progress.stage.contains("step 2")).inspect(|own| own.cancel());
        }
    });
    let x = cube(900, 2, 17);
    let builder = iterating(&interpolant("cubic")).monitor(own.get_or_init(|| monitor).clone());
    assert_eq!(builder.fit(&x, &waves(&x, 0.0)).unwrap_err(), Error::Cancelled);
    let last = stages.lock().unwrap().pop().unwrap();
    assert!(last.starts_with("conjugate gradients: step 2, residual "), "{last}");
}

#[test]
fn weights_too_large_to_sum_are_an_error_with_the_residual_and_a_remedy() {
    let (_, x) = layout("near-repeats", 900);
    for summation in [Summation::Direct, Summation::Fast] {
        let builder = iterating(&interpolant("cubic")).summation(summation).tolerance(1e-9);
        let error = builder.fit(&x, &waves(&x, 0.3)).unwrap_err();
        assert!(
            matches!(error, Error::NotConverged { residual, .. } if residual > 1e-9),
            "{error}"
        );
        assert!(error.hint().unwrap().contains("--ridge"));
    }
}

#[test]
fn what_iteration_or_fast_sums_cannot_do_is_refused() {
    let x = cube(60, 4, 18);
    let y = waves(&x, 0.0);
    let plane = cube(60, 2, 18);
    let fast = Network::builder().summation(Summation::Fast).centers(KMeans::new(5)).ridge(0.1);
    for (builder, x, words) in [
        (iterating(&interpolant("cubic")).tail(Tail::Constant), &x, "minimum degree"),
        (iterating(&interpolant("cubic")).refine(true), &x, "smaller tolerance"),
        (iterating(&interpolant("cubic")).memory(10_000), &x, "the limit is"),
        (interpolant("cubic").tolerance(0.0), &x, "invalid tolerance"),
        (interpolant("cubic").summation(Summation::Fast), &x, "at most 3 columns"),
        (with(fast.clone(), "width", "cluster"), &plane, "one width"),
        (fast.normalized(true), &plane, "not normalized"),
    ] {
        let message = builder.fit(x, &y).unwrap_err().to_string();
        assert!(message.contains(words), "{message}");
    }
}
