//! A network as one file of C99.

mod component;
mod spell;

use rbfnet_core::{Error, Result};
use rbfnet_data::schema::Feature;
use rbfnet_data::{Labels, Part};
use rbfnet_model::{Classes, Network, NetworkParts};
use spell::{Speller, quoted};

use crate::formulas;
use crate::term::Term;

/// C99 source that needs only `<math.h>`, and defines
/// `void NAME_predict(const double *features, double *outputs)` for this `name`. It allocates nothing and
/// keeps no state. Its opening comment lists the features and the outputs.
///
/// It fails if `name` cannot start a name in C, or if a kernel has no expression.
pub fn c_source(network: &Network, name: &str) -> Result<String> {
    let is_word = name.chars().all(|it| it.is_ascii_alphanumeric() || it == '_');
    if !(is_word && name.starts_with(|first: char| first.is_ascii_alphabetic())) {
        let reason =
            format!("{name:?} must be a letter from a to z, and then such letters, digits and _");
        return Err(Error::invalid("name in C", reason));
    }
    let parts = network.parts();
    let prefix = |place: usize| match parts.components.len() {
        1 => name.to_string(),
        _ => format!("{name}_{}", place + 1),
    };
    let prefixes = Vec::from_iter((0..parts.components.len()).map(prefix));

    let mut sections = vec![heading(network, name)];
    let mut embedded = parts.components.iter().flat_map(|component| &component.embedding.parts);
    sections.extend(embedded.any(|part| matches!(part, Part::Warp { .. })).then(|| warp(name)));
    for (component, prefix) in parts.components.iter().zip(&prefixes) {
        sections.push(component::source(component, name, prefix)?);
    }
    sections.push(predict(&parts, name, &prefixes));
    Ok(sections.join("\n"))
}

fn heading(network: &Network, name: &str) -> String {
    let mut lists = String::new();
    for (place, feature) in network.parts().features.iter().enumerate() {
        let unit = if feature.notation.dates { ", in seconds since 1970" } else { "" };
        lists += &format!(" *   features[{place}]  {}{unit}\n", quoted(&feature.name));
        for (number, category) in feature.categories.iter().flatten().enumerate() {
            lists += &format!(" *       {number} for {}\n", quoted(category));
        }
    }
    let what = if network.classes().is_some() { "the probability of " } else { "" };
    for (place, output) in network.classes().unwrap_or(network.outputs()).iter().enumerate() {
        lists += &format!(" *   outputs[{place}]   {what}{}\n", quoted(output));
    }
    format!(
        "/* A radial basis function network, exported by rbfnet.
 *
{lists} *
 * A feature that is NaN counts as missing, as a gap in the training rows did.
 *
 * Keep every number a double, and do not compile with -ffast-math. The weights can be
 * large and cancel, so that single precision loses every digit of the result.
 */

#include <math.h>

void {name}_predict(const double *features, double *outputs);
"
    )
}

fn warp(name: &str) -> String {
    format!(
        "/* Straight lines through the knots and their scores, which go on at their mean slope. */
static double {name}_warp(double x, const double *knots, const double *scores, int count)
{{
    int from = 0, to = count - 1;
    if (x >= knots[to]) {{
        from = to;
        to = 0;
    }} else if (x >= knots[0]) {{
        while (knots[from + 1] <= x)
            from++;
        to = from + 1;
    }}
    return scores[from] + (scores[to] - scores[from]) / (knots[to] - knots[from]) * (x - knots[from]);
}}
"
    )
}

fn predict(parts: &NetworkParts, name: &str, prefixes: &[String]) -> String {
    let mut speller = Speller { name, prefix: name, tables: String::new() };
    let encoding = encoding(parts.features, &mut speller);
    let count = parts.components[0].coefficients.rows();
    let sums =
        String::from_iter(prefixes.iter().map(|prefix| format!("    {prefix}_add(x, sums);\n")));
    let output = |(i, link)| {
        let output = speller.term(&formulas::output(link, Term::Name(format!("sums[{i}]"))));
        format!("    outputs[{i}] = {output};\n")
    };
    let outputs = match parts.classes {
        None => parts.links.iter().enumerate().map(output).collect(),
        Some(classes) => probabilities(classes, &mut speller),
    };
    let tables = speller.tables;
    format!(
        "{tables}void {name}_predict(const double *features, double *outputs)
{{
{encoding}
    double sums[{count}] = {{0.0}};
{sums}
{outputs}}}
"
    )
}

/// Fills `x` with the numeric features, and with an indicator for each category.
fn encoding(features: &[Feature], speller: &mut Speller) -> String {
    let mut lines =
        format!("    double x[{}];\n", features.iter().map(Feature::width).sum::<usize>());
    let mut first = 0;
    for (place, feature) in features.iter().enumerate() {
        let value =
            speller.term(&formulas::filled(feature, Term::Name(format!("features[{place}]"))));
        lines += &match feature.categories.as_ref().map(Vec::len) {
            None => format!("    x[{first}] = {value};\n"),
            Some(count) => {
                format!(
                    "    for (int j = 0; j < {count}; j++)\n        x[{first} + j] = ({value}) == j;\n"
                )
            }
        };
        first += feature.width();
    }
    lines
}

fn probabilities(classes: &Classes, speller: &mut Speller) -> String {
    let score = if classes.labels == Labels::Ordinal { "sums[0]" } else { "sums[i]" };
    let logit = formulas::logit(classes, Term::Name(score.into()), Term::Name("i".into()) + 1.0);
    let (logit, count) = (speller.term(&logit), classes.names.len());
    format!(
        "    double largest = -HUGE_VAL, total = 0.0;
    for (int i = 0; i < {count}; i++) {{
        outputs[i] = {logit};
        largest = fmax(largest, outputs[i]);
    }}
    for (int i = 0; i < {count}; i++) {{
        outputs[i] = exp(outputs[i] - largest);
        total += outputs[i];
    }}
    for (int i = 0; i < {count}; i++)
        outputs[i] /= total;
"
    )
}
