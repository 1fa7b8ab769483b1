//! Fast sums and symmetric products equal the sums by their definition.

use std::sync::Arc;

use rbfnet_core::{Distance, Matrix, Monitor, Random};
use rbfnet_kernels::{Cubic, Gaussian, Kernel, Linear, ThinPlate, Wendland};
use rbfnet_summation::{DirectSum, FastSum, Radial, Reach};

/// Half of the points fill a cube far from the origin, a quarter a tiny ball, and the rest repeat.
fn uneven_points(rows: usize, columns: usize, random: &mut Random) -> Matrix {
    Matrix::from_fn(rows, columns, |i, _| match i % 8 {
        0 => 1e4 + 0.75,
        1 | 2 => 1e4 + 0.5 + 1e-4 * random.normal(),
        _ => 1e4 + random.uniform(),
    })
}

/// The largest error of some `products`, on every 97th point.
fn error(radial: &Radial, points: &Matrix, weights: &Matrix, products: &Matrix) -> f64 {
    let at = |row: usize| {
        let term = |(point, weight): (&[f64], &f64)| {
            let square: f64 = point.iter().zip(points.row(row)).map(|(a, b)| (a - b).powi(2)).sum();
            weight * radial.kernel.value(radial.epsilon * square.sqrt())
        };
        (points.iter_rows().zip(weights.row(1)).map(term).sum::<f64>() - products[(1, row)]).abs()
    };
    (0..points.rows()).step_by(97).map(at).fold(0.0, f64::max)
}

#[test]
fn the_error_follows_what_is_asked_for_every_kind_of_kernel() {
    let kernels: [(Arc<dyn Kernel>, f64, usize); 7] = [
        (Arc::new(Cubic), 1.0, 1),
        (Arc::new(ThinPlate), 1.0, 2),
        (Arc::new(Gaussian), 2.0, 2),
        (Arc::new(Gaussian), 300.0, 2),
        (Arc::new(Wendland::default()), 4.0, 2),
        (Arc::new(Linear), 1.0, 3),
        (Arc::new(Gaussian), 15.0, 3),
    ];
    let (mut random, monitor) = (Random::new(1), Monitor::default());
    for (kernel, epsilon, columns) in kernels {
        let radial = Radial { kernel, epsilon, distance: Distance::Euclidean };
        let points = uneven_points(4000, columns, &mut random);
        let weights = Matrix::from_fn(2, 4000, |_, _| random.normal() / 4000_f64.sqrt());
        for asked in [1e-5, 1e-9] {
            let sum =
                FastSum::new(radial.clone(), &points, Reach::Sources, asked, &monitor).unwrap();
            let got = error(&radial, &points, &weights, &sum.multiply(&weights, &monitor).unwrap());
            assert!(got < 30.0 * asked, "{radial:?} in {columns}: {got:e} for {asked:e}");
        }
    }
}

#[test]
fn a_symmetric_product_is_as_exact_as_asked_across_its_blocks_in_any_memory() {
    let mut random = Random::new(2);
    let radial = Radial { kernel: Arc::new(Gaussian), epsilon: 1.5, distance: Distance::Euclidean };
    for rows in [1, 385, 1300] {
        let points = uneven_points(rows, 5, &mut random);
        let weights = Matrix::from_fn(2, rows, |_, _| random.normal());
        for (memory, asked) in [(0, 1e-9), (3 << 20, 1e-9), (1 << 30, 1e-9), (1 << 30, 0.0)] {
            let sum = DirectSum::new(radial.clone(), &points, memory);
            let products = sum.multiply(&points, &weights, asked, &Monitor::default()).unwrap();
            let got = error(&radial, &points, &weights, &products);
            assert!(got < if sum.is_exact() { 1e-11 } else { 1e-11 + 30.0 * asked }, "{got:e}");
        }
    }
}
