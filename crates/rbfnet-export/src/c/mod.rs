//! A network as one file of C99, and its header.

mod component;
mod gradient;
mod spell;

use rbfnet_core::{Error, Result};
use rbfnet_data::schema::Feature;
use rbfnet_data::{Labels, Part};
use rbfnet_model::{Classes, Network, NetworkParts};
use spell::{Speller, quoted};

use crate::derivative::Differentiator;
use crate::formulas;
use crate::term::{Steps, Term};

/// The first line of both files.
pub(crate) const SIGNATURE: &str = "/* A radial basis function network, exported by rbfnet.";

/// C99 source that needs only `<math.h>`, and defines
/// `void NAME_predict(const double *features, double *outputs)` and `NAME_gradient` for this `name`. It allocates
/// nothing and keeps no state. Its opening comment lists the features and the outputs.
///
/// It fails if `name` cannot start a name in C, or if a kernel has no expression.
pub fn c_source(network: &Network, name: &str) -> Result<String> {
    check_name(name)?;
    let parts = network.parts();
    let columns = parts.features.iter().map(Feature::width).sum();
    let prefix = |place: usize| match parts.components.len() {
        1 => name.to_string(),
        _ => format!("{name}_{}", place + 1),
    };
    let prefixes = Vec::from_iter((0..parts.components.len()).map(prefix));

    let mut sections = vec![heading(network), "#include <math.h>\n".into(), prototypes(name)];
    let mut embedded = parts.components.iter().flat_map(|component| &component.embedding.parts);
    sections.extend(embedded.any(|part| matches!(part, Part::Warp { .. })).then(|| warp(name)));
    for (component, prefix) in parts.components.iter().zip(&prefixes) {
        sections.push(component::source(component, columns, name, prefix)?);
    }
    sections.push(predict(&parts, name, &prefixes));
    sections.push(gradient(&parts, name, &prefixes));
    Ok(sections.join("\n"))
}

/// A header for C and C++ that declares the functions of [`c_source`], and defines `NAME_FEATURES` and `NAME_OUTPUTS`
/// as their numbers.
pub fn c_header(network: &Network, name: &str) -> Result<String> {
    check_name(name)?;
    let (heading, prototypes, upper) = (heading(network), prototypes(name), name.to_uppercase());
    let features = network.parts().features.len();
    let outputs = network.classes().unwrap_or(network.outputs()).len();
    Ok(format!(
        "{heading}
#ifndef RBFNET_{upper}_H
#define RBFNET_{upper}_H

#define {upper}_FEATURES {features}
#define {upper}_OUTPUTS {outputs}

#ifdef __cplusplus
extern \"C\" {{
#endif

{prototypes}
#ifdef __cplusplus
}}
#endif

#endif
"
    ))
}

fn check_name(name: &str) -> Result<()> {
    let is_word = name.chars().all(|it| it.is_ascii_alphanumeric() || it == '_');
    if is_word && name.starts_with(|first: char| first.is_ascii_alphabetic()) {
        return Ok(());
    }
    let reason =
        format!("{name:?} must be a letter from a to z, and then such letters, digits and _");
    Err(Error::invalid("name in C", reason))
}

fn prototypes(name: &str) -> String {
    format!(
        "void {name}_predict(const double *features, double *outputs);

/* Writes the first output's derivative by each feature, then the second's, and so on.
 * The derivative by a category is 0. */
void {name}_gradient(const double *features, double *derivatives);
"
    )
}

fn heading(network: &Network) -> String {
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
        "{SIGNATURE}
 *
{lists} *
 * A feature that is NaN counts as missing, as a gap in the training rows did.
 *
 * Keep every number a double, and do not compile with -ffast-math. The weights can be
 * large and cancel, so that single precision loses every digit of the result.
 */
"
    )
}

fn warp(name: &str) -> String {
    format!(
        "/* The knot that the line through x starts from. */
static int {name}_knot(double x, const double *knots, int count)
{{
    int from = 0;
    while (from + 1 < count && knots[from + 1] <= x)
        from++;
    return from;
}}

/* A warp is made of straight lines through its knots and their scores, which go on at their mean slope. */
static double {name}_warp_slope(double x, const double *knots, const double *scores, int count)
{{
    const int is_inside = x >= knots[0] && x < knots[count - 1];
    const int from = is_inside ? {name}_knot(x, knots, count) : 0, to = is_inside ? from + 1 : count - 1;
    return (scores[to] - scores[from]) / (knots[to] - knots[from]);
}}

static double {name}_warp(double x, const double *knots, const double *scores, int count)
{{
    const int from = {name}_knot(x, knots, count);
    return scores[from] + {name}_warp_slope(x, knots, scores, count) * (x - knots[from]);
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

/// The derivatives of the sums, through each output's link or through the softmax.
fn gradient(parts: &NetworkParts, name: &str, prefixes: &[String]) -> String {
    let mut speller = Speller { name, prefix: name, tables: String::new() };
    let encoding = encoding(parts.features, &mut speller);
    let (count, features) = (parts.components[0].coefficients.rows(), parts.features.len());
    let add =
        |prefix| format!("    {prefix}_add(x, sums);\n    {prefix}_add_gradient(x, gradients);\n");
    let adding = String::from_iter(prefixes.iter().map(add));
    let (mut places, mut columns) = (Vec::new(), 0);
    for feature in parts.features {
        places.push(if feature.categories.is_some() { "-1".into() } else { columns.to_string() });
        columns += feature.width();
    }
    let places = places.join(", ");

    // The outputs of classes are their logits here.
    let sum = |i: usize| Term::Name(format!("sums[{i}]"));
    let is_ordinal = parts.classes.is_some_and(|classes| classes.labels == Labels::Ordinal);
    let outputs = parts.classes.map_or(count, |classes| classes.names.len());
    let mut steps = Steps::default();
    let slopes = Vec::from_iter((0..outputs).map(|i| {
        let sum = sum(if is_ordinal { 0 } else { i });
        let output = match parts.classes {
            Some(classes) => formulas::logit(classes, sum.clone(), (i as f64 + 1.0).into()),
            None => formulas::output(&parts.links[i], sum.clone()),
        };
        Differentiator::new(&mut steps, sum).of(&output)
    }));
    let slopes = speller.definitions(&steps.needed_by(&slopes)) + &speller.array("slopes", &slopes);
    let own = if is_ordinal { "0" } else { "i" };
    let softmax = parts.classes.map_or(String::new(), |_| {
        format!(
            "
    double chances[{outputs}];
    {name}_predict(features, chances);
    for (int j = 0; j < {features}; j++) {{
        double mean = 0.0;
        for (int i = 0; i < {outputs}; i++)
            mean += chances[i] * derivatives[i * {features} + j];
        for (int i = 0; i < {outputs}; i++)
            derivatives[i * {features} + j] = chances[i] * (derivatives[i * {features} + j] - mean);
    }}
"
        )
    });
    format!(
        "void {name}_gradient(const double *features, double *derivatives)
{{
{encoding}
    double sums[{count}] = {{0.0}}, gradients[{count}][{columns}] = {{{{0.0}}}};
{adding}
    static const int columns[{features}] = {{{places}}};
{slopes}    for (int i = 0; i < {outputs}; i++)
        for (int j = 0; j < {features}; j++)
            derivatives[i * {features} + j] = columns[j] < 0 ? 0.0 : slopes[i] * gradients[{own}][columns[j]];
{softmax}}}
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
