//! One sum of basis functions and its tail, as tables and functions in C.

use rbfnet_core::{Distance, Result};
use rbfnet_design::Basis;
use rbfnet_model::Component;

use super::spell::{Speller, quoted};
use crate::formulas::{self, SQUARE};
use crate::term::Steps;

/// Defines `{prefix}_add(x, sums)`, which adds the component's outputs for the encoded row `x`.
pub(super) fn source(component: &Component, name: &str, prefix: &str) -> Result<String> {
    let basis = &component.basis;
    let mut speller = Speller { name, prefix, tables: String::new() };
    let kernel = kernel(basis, &mut speller)?;
    let square = square(basis, &mut speller);
    let body = [
        coordinates(component, &mut speller),
        scaled(basis, &mut speller),
        weighted_sum(component, &mut speller),
        tail(component, &mut speller),
    ];
    let body = Vec::from_iter(body.into_iter().filter(|part| !part.is_empty())).join("\n");
    let tables = speller.tables;
    Ok(format!(
        "{tables}\n{kernel}\n{square}\nstatic void {prefix}_add(const double *x, double *sums)\n{{\n{body}}}\n"
    ))
}

fn definitions(steps: &Steps, speller: &mut Speller) -> String {
    steps
        .0
        .iter()
        .map(|(name, term)| format!("    const double {name} = {};\n", speller.term(term)))
        .collect()
}

fn kernel(basis: &Basis, speller: &mut Speller) -> Result<String> {
    let (steps, value) = formulas::kernel(basis)?;
    let what = if basis.normalized { "The logarithm of the" } else { "The" };
    let name = quoted(&basis.kernel.parameters().after(basis.kernel.name()));
    let (definitions, value) = (definitions(&steps, speller), speller.term(&value));
    let prefix = speller.prefix;
    Ok(format!(
        "/* {what} kernel {name}, from the square of the scaled distance. */
static double {prefix}_kernel(double {SQUARE})
{{
{definitions}    return {value};
}}
"
    ))
}

fn square(basis: &Basis, speller: &mut Speller) -> String {
    let centers =
        speller.numbers("centers", basis.scaling().apply(basis.centers().view()).iter_rows());
    let epsilon = match basis.shared_epsilon() {
        Some(shared) => speller.term(&shared.into()),
        None => speller.list("epsilon", basis.epsilon()) + "[k]",
    };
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

fn coordinates(component: &Component, speller: &mut Speller) -> String {
    let (steps, terms) = formulas::coordinates(component);
    if terms.is_empty() {
        return "    const double *coordinates = x;\n".into();
    }
    let definitions = definitions(&steps, speller);
    let entries =
        String::from_iter(terms.iter().map(|term| format!("        {},\n", speller.term(term))));
    format!("{definitions}    const double coordinates[{}] = {{\n{entries}    }};\n", terms.len())
}

fn scaled(basis: &Basis, speller: &mut Speller) -> String {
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

fn weighted_sum(component: &Component, speller: &mut Speller) -> String {
    let (count, outputs) = (component.basis.centers().rows(), component.coefficients.rows());
    let weights =
        speller.numbers("weights", component.coefficients.transposed().iter_rows().take(count));
    let prefix = speller.prefix;
    let kernel = format!("{prefix}_kernel({prefix}_square(point, k))");
    let (before, activation) = match component.basis.normalized {
        false => (String::new(), kernel),
        true => (
            format!(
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
            ),
            format!("largest == -HUGE_VAL ? k == nearest\n            : exp({kernel} - largest) / total"),
        ),
    };
    format!(
        "{before}    for (int k = 0; k < {count}; k++) {{
        const double activation = {activation};
        for (int i = 0; i < {outputs}; i++)
            sums[i] += {weights}[k][i] * activation;
    }}
"
    )
}

fn tail(component: &Component, speller: &mut Speller) -> String {
    let Component { basis, coefficients, .. } = component;
    if basis.tail.is_empty() {
        return String::new();
    }
    let (outputs, width, count) =
        (coefficients.rows(), basis.centers().columns(), basis.tail.len());
    let tail =
        speller.numbers("tail", coefficients.transposed().iter_rows().skip(basis.centers().rows()));
    if basis.tail.has_constant() && count == 1 {
        return format!(
            "    for (int i = 0; i < {outputs}; i++)\n        sums[i] += {tail}[0][i];\n"
        );
    }
    let offset = speller.list("tail_offset", &basis.tail.scaling.offset);
    let factor = speller.list("tail_factor", &basis.tail.scaling.factor);
    let monomials = formulas::monomials(basis);
    let degree = monomials[0].len();
    let monomials = speller.table("int", "monomials", &monomials);
    format!(
        "    /* Each term of the polynomial tail multiplies some of these. */
    double mapped[{width} + 1];
    for (int j = 0; j < {width}; j++)
        mapped[j] = (coordinates[j] - {offset}[j]) * {factor}[j];
    mapped[{width}] = 1.0;
    for (int t = 0; t < {count}; t++) {{
        double term = 1.0;
        for (int j = 0; j < {degree}; j++)
            term *= mapped[{monomials}[t][j]];
        for (int i = 0; i < {outputs}; i++)
            sums[i] += {tail}[t][i] * term;
    }}
"
    )
}
