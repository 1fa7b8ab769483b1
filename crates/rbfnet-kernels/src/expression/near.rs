//! Formulas near a removable limit, where they cancel as they are written.
//!
//! Each smallest part that has no value at 0, but has a power series, is replaced by that series within a radius.
//! At the radius, the part as it is written has lost only a digit or two.

use super::arithmetic::{Function, Operator};
use super::program::Program;
use super::series::Series;
use super::tree::{Leaf, Tree, Unary};
use crate::{Extended, Real};

/// Terms below this share of the first are left out, which is past every precision.
const NEGLIGIBLE: f64 = 1e-31;
/// With its terms falling by half, a series with fewer than this has not the digits of an `f64`.
const FEWEST_TERMS: usize = 56;
/// At the radius, the series must agree with the part to this share of its first term. It does not beyond a kink.
const AGREEMENT: f64 = 1e-15;
/// The radius in `t = sqrt(s)` is at most 2, and is halved up to this many times.
const HALVINGS: i32 = 40;

pub(super) fn mended(tree: Tree) -> Tree {
    let has_value = |tree: &Tree| !Program::compile(tree).run(0_f64, 0.0).is_nan();
    if has_value(&tree) { tree } else { mend(tree, &has_value).0 }
}

/// Also returns the series of the `tree`, if it has one.
fn mend(tree: Tree, has_value: &impl Fn(&Tree) -> bool) -> (Tree, Option<Series>) {
    let (tree, series) = match tree {
        Tree::Leaf(leaf) => (tree, Some(Series::of_leaf(leaf))),
        Tree::Unary(unary, argument) => {
            let (argument, series) = mend(*argument, has_value);
            (Tree::Unary(unary, argument.into()), series.and_then(|series| series.unary(unary)))
        }
        Tree::Binary(binary, left, right) => {
            let ((left, of_left), (right, of_right)) =
                (mend(*left, has_value), mend(*right, has_value));
            let series =
                of_left.zip(of_right).and_then(|(left, right)| left.binary(binary, &right));
            (Tree::Binary(binary, left.into(), right.into()), series)
        }
        Tree::Near(..) => (tree, None),
    };
    match series.as_ref().filter(|_| !has_value(&tree)).and_then(|series| stand_in(series, &tree)) {
        Some((square, near)) => (Tree::Near(square, near.into(), tree.into()), series),
        None => (tree, series),
    }
}

/// The `s²` up to which the `series` can stand for the `tree`, and its sum.
fn stand_in(series: &Series, tree: &Tree) -> Option<(f64, Tree)> {
    let order = usize::try_from(series.order).ok()?;
    let first =
        series.coefficients.first().filter(|_| series.coefficients.len() >= FEWEST_TERMS)?.0.abs();
    let written = Program::compile(tree);
    (-1..HALVINGS).map(|halvings| 0.5_f64.powi(halvings)).find_map(|radius| {
        let scaled = |(k, it): (usize, &Extended)| *it * Extended::from(radius.powi(k as i32));
        let mut terms = Vec::from_iter(series.coefficients.iter().enumerate().map(scaled));
        // Each term is at most half of the one before it could be.
        (0..).zip(&terms).all(|(k, term)| term.0.abs() <= first * 0.5_f64.powi(k)).then_some(())?;
        terms.truncate(terms.iter().rposition(|term| term.0.abs() > NEGLIGIBLE * first)? + 1);

        let size = radius.powi(order as i32);
        let terms = terms.into_iter().map(|term| term * Extended::from(size));
        let sum = horner(std::iter::repeat_n(Extended::ZERO, order).chain(terms).collect(), radius);
        let [s, square] = [2, 4].map(|power| Extended::from(radius.powi(power)));
        let gap = (Program::compile(&sum).run(s, square) - written.run(s, square)).to_f64();
        (gap.abs() <= AGREEMENT * first * size).then_some((square.0, sum))
    })
}

/// The sum of `terms[k] (t / radius)^k`, in `s²` or `s` if only their powers occur.
fn horner(terms: Vec<Extended>, radius: f64) -> Tree {
    let has_only =
        |stride: usize| terms.iter().enumerate().all(|(k, it)| k % stride == 0 || it.0 == 0.0);
    let (stride, variable) = match [4, 2].map(has_only) {
        [true, _] => (4, Tree::Leaf(Leaf::Square)),
        [_, true] => (2, Tree::Leaf(Leaf::Distance)),
        _ => (1, Tree::Leaf(Leaf::Distance).unary(Unary::Call(Function::Sqrt))),
    };
    let terms = terms.iter().step_by(stride).rev().map(|&term| Tree::Leaf(Leaf::Number(term)));
    let scale = radius.powi(-(stride as i32));
    let step = |sum: Tree, term: Tree| {
        let sum = sum.apply(Operator::Multiply, variable.clone());
        let sum =
            if scale == 1.0 { sum } else { sum.apply(Operator::Multiply, Tree::number(scale)) };
        sum.apply(Operator::Add, term)
    };
    terms.reduce(step).unwrap_or(Tree::number(0.0))
}
