//! The parts of a network that are arithmetic on single numbers, written once for both formats.

use std::f64::consts::TAU;

use rbfnet_core::{Error, Result};
use rbfnet_data::date::{DAY, MONTH};
use rbfnet_data::schema::Feature;
use rbfnet_data::{Labels, Part};
use rbfnet_design::{Basis, Series};
use rbfnet_kernels::Derivatives;
use rbfnet_kernels::syntax::{Binary, Function, Leaf, Operator, Tree, Unary};
use rbfnet_model::{Classes, Component, Link};

use crate::derivative::Differentiator;
use crate::term::{Call, Comparison, Steps, Term};

/// The name under which a kernel's formula reads the squared scaled distance.
pub(crate) const SQUARE: &str = "s2";
/// A kernel whose logarithm is finite this far out computes that without its value.
const UNDERFLOWED: f64 = 1e4;

/// The value of a feature that stands for `given`, with missing values filled in.
pub(crate) fn filled(feature: &Feature, given: Term) -> Term {
    let marks = rbfnet_data::schema::marked_numbers(&feature.notation.missing).into_iter();
    let marks = marks.filter(|mark| mark.is_finite() && feature.categories.is_none());
    let known = marks.fold(given.clone(), |known, mark| {
        given.clone().choose(Comparison::Equal, mark, feature.fill, known)
    });
    // Only NaN differs from itself.
    given.clone().choose(Comparison::Equal, given, known, feature.fill.into())
}

/// The coordinates of a row under the component's embedding. There are none if that is the identity.
pub(crate) fn coordinates(component: &Component) -> (Steps, Vec<Term>) {
    let mut steps = Steps::default();
    let mut all = Vec::new();
    for (part, places) in component.embedding.places() {
        let place = places.start;
        let mut turn = |name: &str, x: Term, period: f64| {
            let angle = x.call(Call::Remainder(period)) * TAU / period;
            let angle = steps.name(format!("{name}{place}"), angle);
            (angle.clone().apply(Function::Sin), angle.apply(Function::Cos))
        };
        match part.clone() {
            Part::Column(column) | Part::Trend(column) => all.push(Term::Column(column)),
            Part::Gap { column, fill } => {
                all.push(Term::Column(column).choose(Comparison::Equal, fill, 1.0, 0.0.into()))
            }
            Part::Warp { column, knots, scores } => all.push(Term::Warp { column, knots, scores }),
            Part::Circle { column, period, calendar } => {
                let mut earlier = Steps::default();
                let x = Term::Column(column);
                let x = if calendar { in_equal_months(x, place, &mut earlier) } else { x };
                let (sin, cos) = turn("angle", x, period);
                steps.0.splice(0..0, earlier.0);
                all.extend([cos * (period / TAU), sin * (period / TAU)]);
            }
            Part::Sphere { longitude, latitude } => {
                let (sin, cos) = turn("longitude", Term::Column(longitude), 360.0);
                let from_pole = Term::from(90.0) - Term::Column(latitude).call(Call::Abs);
                let (ring, height) = turn("from_pole", from_pole, 360.0);
                let sign = Term::Column(latitude).choose(Comparison::Less, 0.0, -1.0, 1.0.into());
                all.extend(
                    [ring.clone() * cos, ring * sin, height * sign]
                        .map(|unit| unit * (360.0 / TAU)),
                );
            }
        }
    }
    (steps, all)
}

/// The output that a `link` makes of a `sum`.
pub(crate) fn output(link: &Link, sum: Term) -> Term {
    let sum = if link.ceiling.is_finite() { sum.binary(Binary::Min, link.ceiling) } else { sum };
    let mut output = sum.clone();
    if let Some(curve) = &link.log_curve {
        output = output + curve.0[0][1];
        for (&[from, low], &[to, high]) in
            curve.0.iter().zip(&curve.0[1..]).filter(|(a, b)| a[1] != b[1])
        {
            let along = sum.clone().binary(Binary::Max, from).binary(Binary::Min, to) - from;
            output = output + along * ((high - low) / (to - from));
        }
    }
    if let Some(factor) = link.log_factor {
        output = output.apply(Function::Exp) * factor;
    }
    for (end, limit) in link.bounds.into_iter().zip([Binary::Max, Binary::Min]) {
        output = if end.is_finite() { output.binary(limit, end) } else { output };
    }
    output
}

/// The moment in a calendar whose months are equally long.
fn in_equal_months(seconds: Term, place: usize, steps: &mut Steps) -> Term {
    let nearest = (seconds.clone() / MONTH + 0.5).call(Call::Floor);
    let nearest = steps.name(format!("nearest_month{place}"), nearest);
    let start = start_of_month(nearest.clone(), &format!("nearest_start{place}"), steps);
    let month = seconds.clone().choose(Comparison::Less, start, nearest.clone() - 1.0, nearest);
    let month = steps.name(format!("month{place}"), month);
    let start = start_of_month(month.clone(), &format!("start{place}"), steps);
    let end = start_of_month(month.clone() + 1.0, &format!("end{place}"), steps);
    (month + (seconds - start.clone()) / (end - start)) * MONTH
}

/// In seconds, for a number of `months` since 1970. Years start in March here, so that the leap day is
/// their last (Hinnant's `days_from_civil`).
fn start_of_month(months: Term, name: &str, steps: &mut Steps) -> Term {
    let since_year_0 = months + (1970.0 * 12.0 - 2.0);
    let year = steps.name(format!("{name}_year"), (since_year_0.clone() / 12.0).call(Call::Floor));
    let every = |years: f64| (year.clone() / years).call(Call::Floor);
    let within = (((since_year_0 - year.clone() * 12.0) * 153.0 + 2.0) / 5.0).call(Call::Floor);
    let days = year.clone() * 365.0 + every(4.0) - every(100.0) + every(400.0) + within - 719_468.0;
    steps.name(name, days * DAY)
}

/// The kernel as a function of [`SQUARE`], or for a normalized network its logarithm.
pub(crate) fn kernel(basis: &Basis) -> Result<(Steps, Term)> {
    let expression = basis.kernel.expression().ok_or_else(|| {
        let name = basis.kernel.name();
        let reason = format!(
            "{name:?} has no formula, so it cannot be exported; give it Kernel::expression"
        );
        Error::invalid("kernel", reason)
    })?;
    let mut steps = Steps::default();
    let mut value = term_of(expression.tree(), &mut steps);
    let mut at_zero = expression.value(0.0);
    if basis.normalized {
        let survives = basis.kernel.log_value(UNDERFLOWED).is_finite();
        value = if survives { logarithm(value) } else { value.apply(Function::Ln) };
        at_zero = at_zero.ln();
    }
    Ok((steps, Term::Name(SQUARE.into()).choose(Comparison::Equal, 0.0, at_zero, value)))
}

/// The derivative of [`kernel`] by [`SQUARE`] of this `order`, 1 or 2, times `2^order`. Those are the factors `f1`
/// and `f2` of [`Derivatives`].
pub(crate) fn kernel_factor(basis: &Basis, order: usize) -> Result<(Steps, Term)> {
    /// Below this `s²`, a smooth kernel's factors are nearer to those at the center than rounding leaves them.
    const CENTRAL: f64 = 1e-16;
    let (mut steps, mut term) = kernel(basis)?;
    for _ in 0..order {
        term = Differentiator::new(&mut steps, Term::Name(SQUARE.into())).of(&term) * 2.0;
    }
    if !basis.slopes().is_empty() {
        let at_center = Derivatives::of(&*basis.kernel).at(0.0)[order];
        term = Term::Name(SQUARE.into()).choose(Comparison::Less, CENTRAL, at_center, term);
    }
    Ok((steps.needed_by(std::slice::from_ref(&term)), term))
}

fn term_of(tree: &Tree, steps: &mut Steps) -> Term {
    let square = Term::Name(SQUARE.into());
    match tree {
        Tree::Leaf(Leaf::Number(number)) => number.0.into(),
        Tree::Leaf(Leaf::Square) => square,
        Tree::Leaf(Leaf::Distance) => {
            steps.0.clear();
            steps.name("s", square.apply(Function::Sqrt))
        }
        Tree::Unary(Unary::Call(function), argument) => term_of(argument, steps).apply(*function),
        Tree::Unary(Unary::Abs, argument) => term_of(argument, steps).call(Call::Abs),
        Tree::Unary(Unary::Power(exponent), base) => {
            Term::Power(Box::new(term_of(base, steps)), *exponent)
        }
        Tree::Binary(binary, left, right) => {
            term_of(left, steps).binary(*binary, term_of(right, steps))
        }
        Tree::Near(end, near, far) => {
            square.choose(Comparison::Less, *end, term_of(near, steps), term_of(far, steps))
        }
    }
}

/// That of a positive term, with its exponentials taken out so that they cannot underflow.
fn logarithm(term: Term) -> Term {
    let exponent = |term: &Term| match term {
        Term::Call(Call::Function(Function::Exp), exponent) => Some((**exponent).clone()),
        _ => None,
    };
    let Term::Binary(Binary::Apply(operator), operands) = term.clone() else {
        return exponent(&term).unwrap_or_else(|| term.apply(Function::Ln));
    };
    let [left, right] = *operands;
    match (operator, &left, exponent(&right)) {
        (Operator::Multiply, _, Some(exponent)) => logarithm(left) + exponent,
        (Operator::Divide, Term::Number(1.0), _) => Term::from(0.0) - logarithm(right),
        (Operator::Add, Term::Number(1.0), Some(exponent)) => {
            let rest = (Term::from(0.0) - exponent.clone().call(Call::Abs)).apply(Function::Exp);
            exponent.binary(Binary::Max, 0.0) + (rest + 1.0).apply(Function::Ln)
        }
        _ => term.apply(Function::Ln),
    }
}

/// The terms of a series, as products of named factors.
pub(crate) struct Products {
    pub steps: Steps,
    pub factors: Vec<Term>,
    /// For each term, the place of each of its factors.
    pub places: Vec<Vec<usize>>,
}

/// The terms of a `series` at these `coordinates`.
pub(crate) fn products(series: &Series, coordinates: Vec<Term>) -> Products {
    let (mut steps, mut factors) = (Steps::default(), Vec::new());
    let mut places = series.degrees().to_vec();
    for (j, x) in coordinates.into_iter().enumerate() {
        let highest = places.iter().map(|term| term[j]).max().unwrap_or(0);
        places.iter_mut().for_each(|term| term[j] += factors.len());
        let z = (x - series.scaling.offset[j]) * series.scaling.factor[j];
        let z = steps.name(format!("z{j}"), z);
        let mut next = (z.clone() * -series.decay[j] * z.clone()).apply(Function::Exp);
        let mut last = Term::from(0.0);
        for n in 0..=highest {
            let own = steps.name(format!("h{j}_{n}"), next);
            let [a, b] = Series::recurrence(n);
            next = z.clone() * a * own.clone() - last * b;
            factors.push(own.clone());
            last = own;
        }
    }
    Products { steps, factors, places }
}

/// What the softmax takes for a class, from its `score`. An ordinal model has one score for all, and
/// numbers the classes from 1.
pub(crate) fn logit(classes: &Classes, score: Term, number: Term) -> Term {
    match classes.labels {
        Labels::Ordinal => Term::Power(Box::new(score - number), 2) * -classes.sharpness,
        _ => score * classes.sharpness,
    }
}

/// For each term of the tail, the coordinates that it multiplies. All are filled up to one length with
/// the place after the last coordinate, where a 1 is to stand.
pub(crate) fn monomials(basis: &Basis) -> Vec<Vec<usize>> {
    let degree = basis.tail.terms.iter().map(Vec::len).max().unwrap_or(0).max(1);
    let filled = |term: &Vec<usize>| {
        let mut term = term.clone();
        term.resize(degree, basis.centers().columns());
        term
    };
    basis.tail.terms.iter().map(filled).collect()
}
