//! The memory limit, the budget and cancellation hold in every search.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex, mpsc};
use std::time::Duration;

use rbfnet::backends::{EigenFactors, Faer, LuFactors, MatrixViewMut, SvdFactors};
use rbfnet::centers::{Random, RandomRows};
use rbfnet::{
    Backend, Builder, Centers, Error, Matrix, MatrixView, Monitor, Network, Result, Width,
};

use crate::fixtures::*;

const MEBIBYTE: u64 = 1 << 20;
/// What a second of budget stands for, by `docs/tuning.md`.
const FLOPS_PER_SECOND: f64 = 5e10;
const SEARCHES: [[&str; 2]; 6] = [
    ["auto", "auto"],
    ["cv", "auto"],
    ["forward", "auto"],
    ["400", "cv"],
    ["60", "learn"],
    ["60", "learn-centers"],
];

fn search([centers, width]: [&str; 2]) -> Builder {
    with(with(Network::builder(), "centers", centers), "width", width)
}

/// A backend that tells of each operation, with its textbook count of flops, before it runs.
struct Observed<F>(F);

impl<F: Fn(&str, usize) + Send + Sync> Backend for Observed<F> {
    fn name(&self) -> &str {
        "observed"
    }

    fn multiply_add(&self, out: MatrixViewMut, factor: f64, left: MatrixView, right: MatrixView) {
        self.0("product", 2 * left.rows() * left.columns() * right.columns());
        Faer::default().multiply_add(out, factor, left, right);
    }

    fn cholesky(&self, symmetric: Matrix) -> Result<Matrix> {
        self.0("cholesky", symmetric.rows().pow(3) / 3);
        Faer::default().cholesky(symmetric)
    }

    fn lu(&self, square: Matrix) -> Result<LuFactors> {
        self.0("lu", 2 * square.rows().pow(3) / 3);
        Faer::default().lu(square)
    }

    fn svd(&self, square: &Matrix) -> Result<SvdFactors> {
        self.0("svd", 21 * square.rows().pow(3));
        Faer::default().svd(square)
    }

    fn symmetric_eigen(&self, symmetric: &Matrix) -> Result<EigenFactors> {
        self.0("eigen", 9 * symmetric.rows().pow(3));
        Faer::default().symmetric_eigen(symmetric)
    }
}

/// The model, and the flops that the backend did for it.
fn metered(builder: Builder, x: &Matrix, y: &Matrix) -> (Network, f64) {
    let flops = Arc::new(AtomicU64::new(0));
    let counter = flops.clone();
    let backend = Observed(move |_: &str, flops: usize| {
        counter.fetch_add(flops as u64, Ordering::Relaxed);
    });
    let model = builder.backend(backend).fit(x, y).unwrap();
    (model, flops.load(Ordering::Relaxed) as f64)
}

/// Shifted waves in the first two features, each with this much noise.
fn shifted_waves(x: &Matrix, targets: usize, noise: f64) -> Matrix {
    let mut random = Random::new(7);
    Matrix::from_fn(x.rows(), targets, |i, j| {
        (3.0 * x[(i, 0)] + j as f64).sin() * (2.0 * x[(i, 1)]).cos() + noise * random.normal()
    })
}

/// The RMSE on new points, against the waves without noise.
fn true_error(model: &Network, features: usize, targets: usize) -> f64 {
    let x = cube(500, features, 99);
    let predicted = model.predict(&x).unwrap();
    let truth = shifted_waves(&x, targets, 0.0);
    let squares = predicted.as_slice().iter().zip(truth.as_slice()).map(|(a, b)| (a - b).powi(2));
    (squares.sum::<f64>() / (500 * targets) as f64).sqrt()
}

#[test]
fn every_search_stays_within_the_memory() {
    let x = cube(2400, 3, 1);
    let y = shifted_waves(&x, 1, 0.1);
    let limit = 8 * MEBIBYTE;
    for options in SEARCHES {
        let builder = search(options).memory(limit);
        // Allocations are counted on one thread, so all of the work runs there.
        let mut model = None;
        let peak = on_threads(1, || {
            // The backend keeps a buffer for each thread, which belongs to the process.
            search(["300", "auto"]).budget(0.0).fit(&x, &y).unwrap();
            allocation_counter::measure(|| model = Some(builder.fit(&x, &y).unwrap())).bytes_max
        });
        assert!(peak <= limit + limit / 4, "{options:?}: {peak} bytes");
        let error = true_error(&model.unwrap(), 3, 1);
        assert!(error < 0.05, "{options:?}: {error}");
    }
}

#[test]
fn tight_limits_give_the_same_bits_on_any_number_of_threads() {
    let x = cube(1500, 3, 1);
    let y = shifted_waves(&x, 40, 0.1);
    let builder = Network::builder().memory(16 * MEBIBYTE).budget(0.3);
    let [one, five] =
        [1, 5].map(|threads| on_threads(threads, || builder.fit(&x, &y).unwrap().to_json()));
    assert!(one == five);
}

#[test]
fn every_search_stays_within_the_budget() {
    let x = cube(3000, 3, 1);
    let y = shifted_waves(&x, 1, 0.1);
    for options in SEARCHES {
        let (_, flops) = metered(search(options).budget(0.25), &x, &y);
        assert!(flops <= 0.25 * FLOPS_PER_SECOND, "{options:?}: {flops:e}");
    }
}

#[test]
fn a_budget_of_zero_gives_a_model_under_the_noise() {
    let x = cube(2000, 3, 1);
    let y = shifted_waves(&x, 1, 0.1);
    for options in SEARCHES {
        let error = true_error(&search(options).budget(0.0).fit(&x, &y).unwrap(), 3, 1);
        assert!(error < 0.06, "{options:?}: {error}");
    }
}

#[test]
fn many_targets_cost_little_and_are_reported_in_their_own_terms() {
    let x = cube(200, 2, 1);
    for centers in ["auto", "30"] {
        let [(_, few), (model, many)] = [30, 600].map(|targets| {
            metered(search([centers, "auto"]), &x, &shifted_waves(&x, targets, 0.1))
        });
        assert!(many < 3.0 * few, "{centers}: {many:e} against {few:e}");
        assert!(true_error(&model, 2, 600) < 0.05);
        // No model predicts new rows better than their noise.
        let reported = model.report().cross_validated.as_ref().unwrap().rmse.unwrap();
        assert!((0.1..0.115).contains(&reported), "{centers}: {reported}");
    }
}

#[test]
fn many_targets_fit_in_less_memory_than_their_summary_would_take() {
    let x = cube(400, 2, 1);
    let builder = Network::builder().memory(20 * MEBIBYTE).budget(0.0);
    assert!(true_error(&builder.fit(&x, &shifted_waves(&x, 1000, 0.1)).unwrap(), 2, 1000) < 0.06);
}

#[test]
fn widths_that_cannot_be_learned_are_refused() {
    let x = cube(1400, 3, 1);
    let y = waves(&x, 0.1);
    let fails = |centers: Centers| {
        let builder = kernel("matern12").centers(centers).width(Width::learn()).budget(0.0);
        builder.fit(&x, &y).err().is_some_and(|error| error.to_string().contains("cannot run"))
    };
    assert!(!fails(RandomRows::new(20).into()));
    assert!(fails(RandomRows::new(200).into()));
    assert!(fails(RandomRows::new(1201).into()));
    assert!(fails(Centers::all()));
    assert!(!fails(Centers::default()));
}

#[test]
fn cancelling_does_not_wait_for_a_large_factorization() {
    let monitor = Monitor::default();
    let canceller = monitor.clone();
    let (release, released) = mpsc::channel::<()>();
    let released = Mutex::new(released);
    let finished = Arc::new(AtomicBool::new(false));
    let finishing = finished.clone();
    let backend = Observed(move |operation: &str, _| {
        if operation == "svd" {
            canceller.cancel();
            // The timeout only keeps a failure from hanging.
            let _ = released.lock().unwrap().recv_timeout(Duration::from_secs(30));
            finishing.store(true, Ordering::SeqCst);
        }
    });
    let x = cube(700, 2, 1);
    let builder = with(Network::builder(), "solver", "svd")
        .centers(RandomRows::new(600))
        .width(Width::sigma(0.1))
        .ridge(0.1);
    let outcome = builder.backend(backend).monitor(monitor).fit(&x, &waves(&x, 0.1));
    assert_eq!(outcome.unwrap_err(), Error::Cancelled);
    assert!(!finished.load(Ordering::SeqCst));
    drop(release);
}
