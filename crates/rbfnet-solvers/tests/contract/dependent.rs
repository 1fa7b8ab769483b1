//! What each method does with dependent columns, and with more columns than rows.

use proptest::prelude::*;
use rbfnet_core::{Error, Matrix, Random};
use rbfnet_solvers::{Layout, LeastSquares, Penalty};

use crate::problem::*;

/// A matrix of small whole numbers, so that its rank is exact, with columns in different units.
fn deficient() -> impl Strategy<Value = (Matrix, usize)> {
    (1..8_usize, 0..30_usize, 1..10_usize, any::<u64>()).prop_map(
        |(rank, more_rows, more_columns, seed)| {
            let mut random = Random::new(seed);
            let mut factor = |rows| {
                let mut entry = |i, j| {
                    if i < rank {
                        f64::from(i == j)
                    } else {
                        (5.0 * random.uniform()).floor() - 2.0
                    }
                };
                Matrix::from_fn(rows, rank, &mut entry)
            };
            let mut matrix =
                product(&factor(rank + more_rows), &factor(rank + more_columns).transposed());
            matrix.scale_columns(&Vec::from_iter(
                (0..matrix.columns()).map(|j| 4_f64.powi(j as i32 % 4)),
            ));
            (matrix, rank)
        },
    )
}

/// The matrix that takes targets to weights, with each column scaled singly.
fn solution_operator(pair: &Pair, design: &Matrix) -> rbfnet_core::Result<(Matrix, usize)> {
    let problem = LeastSquares::new(
        Layout::linear(design.columns()),
        0.0,
        Penalty::default(),
        pair.algebra.clone(),
    );
    let solution =
        problem.solve(&design.beside(&Matrix::identity(design.rows())).view(), &*pair.method)?;
    Ok((solution.weights, solution.diagnostics.rank))
}

fn close(a: &Matrix, b: &Matrix) -> bool {
    distance(a, b) <= 1e-10 * norm(b)
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn svd_meets_the_moore_penrose_conditions((a, rank) in deficient()) {
        for pair in pairs_of("svd") {
            let (x, found) = solution_operator(&pair, &a)?;
            let (ax, xa) = (product(&a, &x), product(&x, &a));
            prop_assert_eq!(found, rank);
            prop_assert!(close(&product(&ax, &a), &a) && close(&product(&xa, &x), &x), "{pair:?}");
            prop_assert!(close(&ax, &ax.transposed()) && close(&xa, &xa.transposed()), "{pair:?}");
        }
    }

    #[test]
    fn qr_fits_with_as_many_columns_as_the_rank((a, rank) in deficient()) {
        for pair in pairs_of("qr") {
            let (x, found) = solution_operator(&pair, &a)?;
            let used = x.iter_rows().filter(|row| row.iter().any(|&weight| weight != 0.0)).count();
            prop_assert_eq!((found, used), (rank, rank));
            let ax = product(&a, &x);
            prop_assert!(close(&product(&ax, &a), &a) && close(&ax, &ax.transposed()), "{pair:?}");
        }
    }

    #[test]
    fn normal_refuses((a, _) in deficient()) {
        for pair in pairs_of("normal") {
            let refused = matches!(solution_operator(&pair, &a), Err(Error::IllConditioned { .. }));
            prop_assert!(refused, "{pair:?}");
        }
    }
}

#[test]
fn a_repeated_column_is_found_among_a_million_rows() {
    let mut random = Random::new(5);
    let values = Matrix::from_fn(1_000_000, 3, |_, _| random.uniform());
    let design = Matrix::from_fn(values.rows(), 4, |i, j| values[(i, j % 3)]);
    let targets = Matrix::from_fn(values.rows(), 1, |i, _| 2.0 * values[(i, 0)]);
    for pair in pairs() {
        let rank = pair.solve(&design, &targets).map(|solution| solution.diagnostics.rank).ok();
        assert_eq!(
            rank,
            (pair.method.form() != rbfnet_solvers::Form::Gram).then_some(3),
            "{pair:?}"
        );
    }
}
