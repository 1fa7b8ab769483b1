//! One sum of basis functions and its tail, as tables and functions in C.

use rbfnet_core::{Distance, Result};
use rbfnet_design::{Basis, Series};
use rbfnet_model::Component;

use super::gradient;
use super::spell::{Speller, quoted};
use crate::formulas::{self, Products, SQUARE};
use crate::term::{Steps, Term};

/// Defines `{prefix}_add(x, sums)`, which adds the component's outputs for the encoded row `x`, and
/// `{prefix}_add_gradient(x, gradients)`. The row has this many `columns`.
pub(super) fn source(
    component: &Component,
    columns: usize,
    name: &str,
    prefix: &str,
) -> Result<String> {
    let basis = &component.basis;
    let mut speller = Speller { name, prefix, tables: String::new() };
    let (functions, sum) = match &basis.series {
        Some(series) => {
            (String::new(), [String::new(), sum_of_series(component, series, &mut speller)])
        }
        None => (
            format!("{}\n{}\n", kernel(basis, &mut speller)?, square(basis, &mut speller)),
            [scaled(basis, &mut speller), weighted_sum(component, &mut speller)],
        ),
    };
    let start = coordinates(component, &mut speller);
    let body = [start].into_iter().chain(sum).chain([tail(component, &mut speller)]);
    let body = Vec::from_iter(body.filter(|part| !part.is_empty())).join("\n");
    let gradient = gradient::of_component(component, columns, &mut speller);
    let tables = speller.tables;
    Ok(format!(
        "{tables}\n{functions}static void {prefix}_add(const double *x, double *sums)\n{{\n{body}}}\n\n{gradient}"
    ))
}

/// The kernel, and the factors of as many of its derivatives as the gradient needs.
fn kernel(basis: &Basis, speller: &mut Speller) -> Result<String> {
    let what = if basis.normalized { "The logarithm of the" } else { "The" };
    let name = quoted(&basis.kernel.parameters().after(basis.kernel.name()));
    let mut functions = vec![
        (
            "kernel",
            format!("{what} kernel {name}, from the square of the scaled distance"),
            formulas::kernel(basis)?,
        ),
        ("slope", "Twice its derivative by that square".into(), formulas::kernel_factor(basis, 1)?),
    ];
    if !basis.slopes().is_empty() {
        functions.push(("bend", "The same again".into(), formulas::kernel_factor(basis, 2)?));
    }
    let function = |(name, comment, (steps, value)): (&str, String, (Steps, Term))| {
        let (definitions, value, prefix) =
            (speller.definitions(&steps), speller.term(&value), speller.prefix);
        let unused =
            if value.contains(SQUARE) { String::new() } else { format!("    (void){SQUARE};\n") };
        format!(
            "/* {comment}. */
static double {prefix}_{name}(double {SQUARE})
{{
{unused}{definitions}    return {value};
}}
"
        )
    };
    Ok(Vec::from_iter(functions.into_iter().map(function)).join("\n"))
}

/// The name of the table of scaled centers, and the epsilon of the center `k`.
pub(super) fn centers(basis: &Basis, speller: &mut Speller) -> (String, String) {
    let centers =
        speller.numbers("centers", basis.scaling().apply(basis.centers().view()).iter_rows());
    let epsilon = match basis.shared_epsilon() {
        Some(shared) => speller.term(&shared.into()),
        None => speller.list("epsilon", basis.epsilon()) + "[k]",
    };
    (centers, epsilon)
}

fn square(basis: &Basis, speller: &mut Speller) -> String {
    let (centers, epsilon) = centers(basis, speller);
    let (part, total) = match basis.distance() {
        Distance::Manhattan => ("fabs(difference)", "sum * sum"),
        _ => ("difference * difference", "sum"),
    };
    let (prefix, width) = (speller.prefix, basis.centers().columns());
    format!(
        "/* The square of the scaled distance from a point to center k. */
static double {prefix}_square(const double *point, int k)
{{
    const double epsilon = {epsilon};
    double sum = 0.0;
    for (int j = 0; j < {width}; j++) {{
        const double difference = point[j] - {centers}[k][j];
        sum += {part};
    }}
    return {total} * (epsilon * epsilon);
}}
"
    )
}

pub(super) fn coordinates(component: &Component, speller: &mut Speller) -> String {
    let (steps, terms) = formulas::coordinates(component);
    if terms.is_empty() {
        return "    const double *coordinates = x;\n".into();
    }
    speller.definitions(&steps) + &speller.array("coordinates", &terms)
}

pub(super) fn scaled(basis: &Basis, speller: &mut Speller) -> String {
    let scaling = basis.scaling();
    let width = scaling.factor.len();
    let offset = speller.list("offset", &scaling.offset);
    let factor = speller.list("factor", &scaling.factor);
    let scaled = format!("(coordinates[j] - {offset}[j]) * {factor}[j]");
    let Some(mixing) = &scaling.mixing else {
        return format!(
            "    double point[{width}];
    for (int j = 0; j < {width}; j++)
        point[j] = {scaled};
"
        );
    };
    let mixing = speller.numbers("mixing", mixing.iter_rows());
    format!(
        "    double point[{width}] = {{0.0}};
    for (int i = 0; i < {width}; i++)
        for (int j = 0; j < {width}; j++)
            point[i] += {mixing}[i][j] * ({scaled});
"
    )
}

/// What must come before the loop over the centers, and the activation of the center `k`.
pub(super) fn activation(basis: &Basis, prefix: &str) -> (String, String) {
    let (count, kernel) =
        (basis.centers().rows(), format!("{prefix}_kernel({prefix}_square(point, k))"));
    if !basis.normalized {
        return (String::new(), kernel);
    }
    let before = format!(
        "    /* The activations sum to one. Beyond every center's reach, the nearest takes all. */
    double largest = -HUGE_VAL, total = 0.0;
    int nearest = 0;
    for (int k = 0; k < {count}; k++) {{
        largest = fmax(largest, {kernel});
        if ({prefix}_square(point, k) < {prefix}_square(point, nearest))
            nearest = k;
    }}
    for (int k = 0; k < {count}; k++)
        total += exp({kernel} - largest);
"
    );
    (
        before,
        format!(
            "largest == -HUGE_VAL ? k == nearest\n            : exp({kernel} - largest) / total"
        ),
    )
}

/// Opens a loop over the slopes `m`, and defines the center `k` of each, and how far the point lies `along` its
/// step. Also returns the name of the table of steps.
pub(super) fn over_slopes(basis: &Basis, speller: &mut Speller) -> (String, String) {
    let (slopes, width) = (basis.slopes(), basis.centers().columns());
    let (centers, epsilon) = centers(basis, speller);
    let owners =
        speller.table("int", "owners", &Vec::from_iter(slopes.points.iter().map(|&k| vec![k])));
    let steps = speller.numbers("steps", basis.steps_of(&slopes.directions).iter_rows());
    let count = slopes.len();
    let head = format!(
        "    /* These functions are derivatives of a center's, as it moves by a step. */
    for (int m = 0; m < {count}; m++) {{
        const int k = {owners}[m][0];
        double along = 0.0;
        for (int j = 0; j < {width}; j++)
            along += {epsilon} * (point[j] - {centers}[k][j]) * {steps}[m][j];
"
    );
    (head, steps)
}

fn weighted_sum(component: &Component, speller: &mut Speller) -> String {
    let (basis, prefix) = (&component.basis, speller.prefix);
    let (count, outputs) = (basis.centers().rows(), component.coefficients.rows());
    let weights = speller.numbers("weights", component.weights().iter_rows());
    let (before, activation) = activation(basis, prefix);
    let of_centers = format!(
        "{before}    for (int k = 0; k < {count}; k++) {{
        const double activation = {activation};
        for (int i = 0; i < {outputs}; i++)
            sums[i] += {weights}[k][i] * activation;
    }}
"
    );
    if basis.slopes().is_empty() {
        return of_centers;
    }
    let (head, _) = over_slopes(basis, speller);
    format!(
        "{of_centers}{head}        const double activation = -along * {prefix}_slope({prefix}_square(point, k));
        for (int i = 0; i < {outputs}; i++)
            sums[i] += {weights}[{count} + m][i] * activation;
    }}
"
    )
}

/// The terms of a `series` at the array `coordinates`.
pub(super) fn products(series: &Series) -> Products {
    let coordinates = (0..series.decay.len()).map(|j| Term::Name(format!("coordinates[{j}]")));
    formulas::products(series, coordinates.collect())
}

fn sum_of_series(component: &Component, series: &Series, speller: &mut Speller) -> String {
    let (width, outputs) = (series.decay.len(), component.coefficients.rows());
    let Products { steps, factors, places } = products(series);
    let (definitions, count) =
        (speller.definitions(&steps) + &speller.array("factors", &factors), places.len());
    let places = speller.table("int", "places", &places);
    let weights = speller.numbers("weights", component.weights().iter_rows());
    format!(
        "    /* The Gaussians as one series, whose terms are products of Hermite functions. */
{definitions}    for (int t = 0; t < {count}; t++) {{
        double term = 1.0;
        for (int j = 0; j < {width}; j++)
            term *= factors[{places}[t][j]];
        for (int i = 0; i < {outputs}; i++)
            sums[i] += {weights}[t][i] * term;
    }}
"
    )
}

/// Defines the array `mapped`, of which each term of the tail multiplies some.
pub(super) fn mapped(basis: &Basis, speller: &mut Speller) -> String {
    let offset = speller.list("tail_offset", &basis.tail.scaling.offset);
    let factor = speller.list("tail_factor", &basis.tail.scaling.factor);
    let width = basis.centers().columns();
    format!(
        "    /* Each term of the polynomial tail multiplies some of these. */
    double mapped[{width} + 1];
    for (int j = 0; j < {width}; j++)
        mapped[j] = (coordinates[j] - {offset}[j]) * {factor}[j];
    mapped[{width}] = 1.0;
"
    )
}

fn tail(component: &Component, speller: &mut Speller) -> String {
    let Component { basis, coefficients, .. } = component;
    if basis.tail.is_empty() {
        return String::new();
    }
    let (outputs, count) = (coefficients.rows(), basis.tail.len());
    let tail =
        speller.numbers("tail", coefficients.transposed().iter_rows().skip(basis.functions()));
    if basis.tail.has_constant() && count == 1 {
        return format!(
            "    for (int i = 0; i < {outputs}; i++)\n        sums[i] += {tail}[0][i];\n"
        );
    }
    let mapped = mapped(basis, speller);
    let monomials = formulas::monomials(basis);
    let degree = monomials[0].len();
    let monomials = speller.table("int", "monomials", &monomials);
    format!(
        "{mapped}    for (int t = 0; t < {count}; t++) {{
        double term = 1.0;
        for (int j = 0; j < {degree}; j++)
            term *= mapped[{monomials}[t][j]];
        for (int i = 0; i < {outputs}; i++)
            sums[i] += {tail}[t][i] * term;
    }}
"
    )
}
