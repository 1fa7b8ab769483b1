//! The gradient of one component in C: by its coordinates, and then by the encoded columns.

use rbfnet_core::Distance;
use rbfnet_data::Part;
use rbfnet_design::Series;
use rbfnet_model::Component;

use super::component;
use super::spell::Speller;
use crate::derivative::Differentiator;
use crate::formulas::{self, Products};
use crate::term::Term;

/// Defines `{prefix}_add_gradient(x, gradients)`, which adds each output's derivatives by the `columns` of `x`.
pub(super) fn of_component(component: &Component, columns: usize, speller: &mut Speller) -> String {
    let (basis, prefix) = (&component.basis, speller.prefix);
    let (outputs, width) = (component.coefficients.rows(), basis.centers().columns());
    let body = [
        component::coordinates(component, speller),
        format!(
            "    /* The derivatives of each output by the coordinates. */\n    double own[{outputs}][{width}] = {{{{0.0}}}};\n"
        ),
        match &basis.series {
            Some(series) => of_series(component, series, speller),
            None => component::scaled(basis, speller) + &of_kernels(component, speller),
        },
        of_tail(component, speller),
        by_columns(component, speller),
    ];
    let body = Vec::from_iter(body.into_iter().filter(|part| !part.is_empty())).join("\n");
    format!(
        "static void {prefix}_add_gradient(const double *x, double gradients[][{columns}])\n{{\n{body}}}\n"
    )
}

fn of_kernels(component: &Component, speller: &mut Speller) -> String {
    let (basis, prefix) = (&component.basis, speller.prefix);
    let (outputs, count, width) =
        (component.coefficients.rows(), basis.centers().rows(), basis.centers().columns());
    let (centers, epsilon) = component::centers(basis, speller);
    let (weights, difference) =
        (format!("{prefix}_weights"), format!("point[j] - {centers}[k][j]"));
    let mut before = String::new();
    let (mut slope, mut weight) = (format!("{prefix}_slope(square)"), format!("{weights}[k][i]"));
    if basis.normalized {
        let (shares, activation) = component::activation(basis, prefix);
        before = format!(
            "{shares}    double means[{outputs}] = {{0.0}};
    for (int k = 0; k < {count}; k++)
        for (int i = 0; i < {outputs}; i++)
            means[i] += {weight} * ({activation});
"
        );
        slope = format!(
            "largest == -HUGE_VAL || {prefix}_kernel(square) == -HUGE_VAL ? 0.0\n            : {slope} * ({activation})"
        );
        weight = format!("({weight} - means[i])");
    }
    let direction = match basis.distance() {
        Distance::Manhattan => {
            format!("sqrt(square) * (({difference} > 0.0) - ({difference} < 0.0))")
        }
        _ => format!("{epsilon} * ({difference})"),
    };
    let mut source = format!(
        "{before}    double scaled[{outputs}][{width}] = {{{{0.0}}}};
    for (int k = 0; k < {count}; k++) {{
        const double square = {prefix}_square(point, k);
        const double slope = {slope};
        for (int i = 0; i < {outputs}; i++)
            for (int j = 0; j < {width}; j++)
                scaled[i][j] += {weight} * slope * {epsilon} * {direction};
    }}
"
    );
    if !basis.slopes().is_empty() {
        let (head, steps) = component::over_slopes(basis, speller);
        source += &format!(
            "{head}        const double square = {prefix}_square(point, k);
        const double slope = {prefix}_slope(square), bend = along * {prefix}_bend(square);
        for (int i = 0; i < {outputs}; i++)
            for (int j = 0; j < {width}; j++)
                scaled[i][j] -= {weights}[{count} + m][i] * {epsilon}
                    * (slope * {steps}[m][j] + bend * {direction});
    }}
"
        );
    }
    let unscaled = match basis.scaling().mixing {
        Some(_) => format!(
            "for (int k = 0; k < {width}; k++)\n                own[i][j] += scaled[i][k] * {prefix}_mixing[k][j] * {prefix}_factor[j]"
        ),
        None => format!("own[i][j] = scaled[i][j] * {prefix}_factor[j]"),
    };
    format!(
        "{source}    for (int i = 0; i < {outputs}; i++)
        for (int j = 0; j < {width}; j++)
            {unscaled};
"
    )
}

fn of_series(component: &Component, series: &Series, speller: &mut Speller) -> String {
    let (prefix, width, outputs) =
        (speller.prefix, series.decay.len(), component.coefficients.rows());
    let Products { mut steps, factors, places } = component::products(series);
    // Each coordinate has its factors together, up to the last that a term uses.
    let mut slopes = Vec::new();
    for j in 0..width {
        let end = places.iter().map(|term| term[j] + 1).max().unwrap_or(0);
        let mut by = Differentiator::new(&mut steps, Term::Name(format!("coordinates[{j}]")));
        let own = Vec::from_iter(factors[slopes.len()..end].iter().map(|factor| by.of(factor)));
        slopes.extend(own);
    }
    let definitions = speller.definitions(&steps.needed_by(&[&factors[..], &slopes].concat()));
    let (factors, slopes, count) =
        (speller.array("factors", &factors), speller.array("slopes", &slopes), places.len());
    format!(
        "{definitions}{factors}{slopes}    for (int t = 0; t < {count}; t++)
        for (int by = 0; by < {width}; by++) {{
            double term = 1.0;
            for (int j = 0; j < {width}; j++)
                term *= (j == by ? slopes : factors)[{prefix}_places[t][j]];
            for (int i = 0; i < {outputs}; i++)
                own[i][by] += {prefix}_weights[t][i] * term;
        }}
"
    )
}

fn of_tail(Component { basis, coefficients, .. }: &Component, speller: &mut Speller) -> String {
    if basis.tail.terms.iter().all(Vec::is_empty) {
        return String::new();
    }
    let (prefix, mapped) = (speller.prefix, component::mapped(basis, speller));
    let (outputs, width, count) =
        (coefficients.rows(), basis.centers().columns(), basis.tail.len());
    let degree = formulas::monomials(basis)[0].len();
    format!(
        "{mapped}    for (int t = 0; t < {count}; t++)
        for (int by = 0; by < {degree}; by++) {{
            const int coordinate = {prefix}_monomials[t][by];
            if (coordinate == {width})
                continue;
            double term = {prefix}_tail_factor[coordinate];
            for (int j = 0; j < {degree}; j++)
                term *= j == by ? 1.0 : mapped[{prefix}_monomials[t][j]];
            for (int i = 0; i < {outputs}; i++)
                own[i][coordinate] += {prefix}_tail[t][i] * term;
        }}
"
    )
}

/// Takes the derivatives by the coordinates through the embedding.
fn by_columns(component: &Component, speller: &mut Speller) -> String {
    let (outputs, width) = (component.coefficients.rows(), component.basis.centers().columns());
    let each_output = format!("    for (int i = 0; i < {outputs}; i++)");
    if component.embedding.is_identity() {
        return format!(
            "{each_output}\n        for (int j = 0; j < {width}; j++)\n            gradients[i][j] += own[i][j];\n"
        );
    }
    let (mut steps, coordinates) = formulas::coordinates(component);
    let defined = Vec::from_iter(steps.0.iter().map(|(name, _)| name.clone()));
    let (mut slopes, mut lines) = (Vec::new(), String::new());
    for (part, places) in component.embedding.places() {
        let mut columns = part.columns().to_vec();
        columns.dedup();
        for (column, place) in
            columns.into_iter().flat_map(|column| places.clone().map(move |place| (column, place)))
        {
            lines += &format!(
                "        gradients[i][{column}] += own[i][{place}] * chain[{}];\n",
                slopes.len()
            );
            slopes.push(match part {
                Part::Warp { knots, .. } => {
                    let (name, prefix, count) = (speller.name, speller.prefix, knots.len());
                    Term::Name(format!("{name}_warp_slope(x[{column}], {prefix}_knots{column}, {prefix}_scores{column}, {count})"))
                }
                _ => Differentiator::new(&mut steps, Term::Column(column)).of(&coordinates[place]),
            });
        }
    }
    let mut further = steps.needed_by(&slopes);
    further.0.retain(|(name, _)| !defined.contains(name));
    let (definitions, slopes) = (speller.definitions(&further), speller.array("chain", &slopes));
    format!("{definitions}{slopes}{each_output} {{\n{lines}    }}\n")
}
