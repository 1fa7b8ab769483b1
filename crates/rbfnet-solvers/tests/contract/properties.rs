//! Properties on problems of full rank.

use proptest::prelude::*;
use rbfnet_core::{Error, Matrix, Random};
use rbfnet_solvers::{Auto, Form, Solver, Summary};

use crate::problem::*;

proptest! {
    #![proptest_config(config())]

    #[test]
    fn weights_are_as_accurate_as_the_condition_allows(known in known_problems()) {
        for pair in known.solvable_by() {
            let solution = pair.solve(&known.design, &known.targets)?;
            prop_assert!(distance(&solution.weights, &known.weights) <= known.bound(&pair), "{pair:?}");
            prop_assert_eq!(solution.diagnostics.rank, known.design.columns());
            let ratio = solution.diagnostics.condition / known.condition;
            prop_assert!((0.3..1.1).contains(&ratio), "{pair:?} estimates {ratio} of the condition");
        }
    }

    #[test]
    fn the_residual_is_orthogonal_to_the_columns(known in known_problems()) {
        for pair in known.solvable_by() {
            let weights = pair.solve(&known.design, &known.targets)?.weights;
            let mut residual = product(&known.design, &weights);
            residual.add_scaled(-1.0, &known.targets);
            let overlap = norm(&product(&known.design.transposed(), &residual));
            prop_assert!(overlap <= 100.0 * f64::EPSILON * (1.0 + norm(&weights)), "{pair:?}: {overlap:e}");
        }
    }

    #[test]
    fn row_order_does_not_matter(known in known_problems(), seed: u64) {
        let mut order: Vec<usize> = (0..known.design.rows()).collect();
        Random::new(seed).shuffle(&mut order);
        for pair in known.solvable_by() {
            let shuffled = pair.solve(&known.design.select_rows(&order), &known.targets.select_rows(&order))?;
            prop_assert!(distance(&shuffled.weights, &known.weights) <= known.bound(&pair), "{pair:?}");
        }
    }

    #[test]
    fn summaries_of_blocks_of_any_size_merge_to_one_pass(known in known_problems(), blocks in 2..40_usize) {
        let rows = known.design.beside(&known.targets);
        let height = rows.rows().div_ceil(blocks);
        for pair in known.solvable_by() {
            let mut merged = Summary::empty(pair.method.form(), rows.columns());
            for start in (0..rows.rows()).step_by(height) {
                let block = rows.view().row_range(start..rows.rows().min(start + height));
                merged = merged.merge(&Summary::of(&block, pair.method.form(), &pair.algebra)?, &pair.algebra)?;
            }
            let pieced = pair.problem(known.design.columns(), 0.0).solve_with(&*pair.method, |_| Ok(Some(merged.clone())))?;
            let whole = pair.solve(&known.design, &known.targets)?;
            prop_assert!(distance(&pieced.weights, &whole.weights) <= known.bound(&pair), "{pair:?}");
        }
    }

    #[test]
    fn a_ridge_shrinks_each_singular_direction_by_its_filter_factor(known in known_problems(), digits in 0.0..12.0) {
        let ridge = 0.1_f64.powf(digits);
        let mut coordinates = product(&known.right.transposed(), &known.weights);
        coordinates.scale_rows(&Vec::from_iter(known.values.iter().map(|s| s * s / (s * s + ridge))));
        let expected = product(&known.right, &coordinates);
        let penalized = Known { condition: known.condition.min(ridge.powf(-0.5)).max(1.0), ..known };
        let rows = penalized.design.beside(&penalized.targets);
        for pair in pairs() {
            let solution = pair.problem(expected.rows(), ridge).solve(&rows.view(), &*pair.method)?;
            prop_assert!(distance(&solution.weights, &expected) <= penalized.bound(&pair), "{pair:?}");
        }
    }

    #[test]
    #[cfg(feature = "cg")]
    fn iterating_from_half_of_the_rows_reaches_the_fit_to_all(known in known_problems(), digits in 0.0..6.0) {
        let ridge = 0.1_f64.powf(digits);
        let rows = known.design.beside(&known.targets);
        for pair in pairs_of("cg") {
            let problem = pair.problem(known.design.columns(), ridge);
            let start = problem.solve(&rows.view().row_range(0..rows.rows() / 2), &*pair.method)?;
            let weights = problem.iterate(&rows.view(), start, &*pair.method)?.weights;
            let exact = problem.solve(&rows.view(), &*pair.method)?.weights;
            let [got, expected] = [weights, exact].map(|weights| product(&known.design, &weights));
            prop_assert!(distance(&got, &expected) <= 2e-6 * norm(&known.targets), "{pair:?}");
        }
    }

    #[test]
    fn refinement_brings_every_pair_to_the_same_weights(known in known_problems()) {
        let rows = known.design.beside(&known.targets);
        let mut first = None;
        for pair in known.solvable_by().filter(|pair| pair.method.form() != Form::Gram || known.condition < 1e6) {
            let problem = pair.problem(known.design.columns(), 0.0);
            let refined = problem.refine(&rows.view(), &problem.solve(&rows.view(), &*pair.method)?)?;
            prop_assert!(refined.is_some(), "{pair:?} did not converge");
            let refined = refined.unwrap();
            let first = first.get_or_insert_with(|| refined.clone());
            prop_assert!(distance(&refined, first) <= 4.0 * f64::EPSILON * norm(first), "{pair:?}");
        }
    }

    #[test]
    fn a_residual_taken_from_a_summary_is_accurate(known in known_problems()) {
        for pair in known.solvable_by() {
            let solution = pair.solve(&known.design, &known.targets)?;
            let actual = distance(&product(&known.design, &solution.weights), &known.targets);
            let lengths = solution.summary.residual_lengths(&solution.weights, &pair.algebra);
            match lengths.into_iter().map(|(length, accurate)| accurate.then_some(length)).collect::<Option<Vec<f64>>>() {
                Some(lengths) => prop_assert!((lengths[0] / actual - 1.0).abs() < 1e-5, "{pair:?}"),
                None => prop_assert!(actual < 1e-3 * norm(&solution.weights), "{pair:?}"),
            }
        }
    }
}

#[test]
fn systems_wider_than_a_band_are_solved() {
    let known = Known::new(700, 600, 1e3, 0.1, 1);
    for pair in pairs() {
        let weights = pair.solve(&known.design, &known.targets).unwrap().weights;
        assert!(distance(&weights, &known.weights) <= known.bound(&pair), "{pair:?}");
    }
}

#[test]
fn normal_equations_refuse_when_no_digit_would_be_left() {
    let known = Known::new(100, 10, 1e9, 0.0, 2);
    for pair in pairs_of("normal") {
        let error = pair.solve(&known.design, &known.targets).err().unwrap();
        assert!(matches!(error, Error::IllConditioned { condition, .. } if condition > 1e7));
    }
}

#[test]
#[cfg(all(feature = "normal", feature = "qr", feature = "svd"))]
fn auto_moves_up_as_the_condition_demands() {
    let pair = Pair { method: std::sync::Arc::new(Auto::default()), ..pairs().remove(0) };
    for (condition, used, failures) in [(1e3, "normal", 0), (1e6, "qr", 1), (1e18, "svd", 2)] {
        let known = Known::new(100, 10, condition, 0.0, 3);
        let diagnostics = pair.solve(&known.design, &known.targets).unwrap().diagnostics;
        assert_eq!((&*diagnostics.solver, diagnostics.passed_over.len()), (used, failures));
    }
}

#[test]
fn auto_solves_from_a_summary_whose_rows_are_gone() {
    let (known, pair, auto) =
        (Known::new(100, 10, 10.0, 0.0, 4), pairs().remove(0), Auto::default());
    let rows: Matrix = known.design.beside(&known.targets);
    let summary = Summary::of(&rows.view(), auto.form(), &pair.algebra).unwrap();
    let solution = pair
        .problem(10, 0.0)
        .solve_with(&auto, |form| Ok((form == summary.form).then(|| summary.clone())))
        .unwrap();
    assert!(distance(&solution.weights, &known.weights) < 1e-12);
    assert_eq!(solution.diagnostics.solver == "qr", cfg!(feature = "qr"));
}
