//! A network as an ONNX graph of standard operators.

mod composed;
mod messages;
mod nodes;

use messages::{Graph, Model, OperatorSet, ValueInfo};
use nodes::Nodes;
use prost::Message;
use rbfnet_core::{Distance, Error, Result, Scaling};
use rbfnet_data::schema::Feature;
use rbfnet_design::{Basis, Series};
use rbfnet_kernels::syntax::Function;
use rbfnet_model::{Component, Link, Network, NetworkParts};

use crate::formulas::{self, Products, SQUARE};
use crate::term::Comparison;

/// From this set of operators on, every reduction takes its axes as an input. It came with this version
/// of the file.
const OPERATOR_SET: i64 = 18;
const IR_VERSION: i64 = 8;
const INPUT: &str = "features";
const OUTPUT: &str = "outputs";

/// The bytes of an ONNX file, whose graph has the input `features` and the output `outputs`. Each is a
/// matrix of doubles with any number of rows. The file's description lists their columns.
///
/// It fails if a kernel has no expression, or if the file would pass ONNX's limit of 2 GiB.
pub fn onnx_graph(network: &Network) -> Result<Vec<u8>> {
    let parts = network.parts();
    let mut nodes = Nodes::default();
    nodes.columns = encoding(parts.features, &mut nodes);
    let mut sums = component(&parts.components[0], &mut nodes)?;
    for other in &parts.components[1..] {
        let more = component(other, &mut nodes)?;
        sums = nodes.node("Add", &[&sums, &more]);
    }
    let outputs = outputs(&parts, sums, &mut nodes);
    nodes.node("Identity", &[&outputs]);
    if let Some(last) = nodes.graph.node.last_mut() {
        last.output = OUTPUT.into();
    }
    nodes.drop_unread_constants();

    let names = network.classes().unwrap_or(network.outputs());
    let model = Model {
        ir_version: IR_VERSION,
        producer_name: "rbfnet".into(),
        doc_string: description(parts.features, names),
        graph: Graph {
            name: "rbfnet".into(),
            input: vec![ValueInfo::rows(INPUT, parts.features.len())],
            output: vec![ValueInfo::rows(OUTPUT, names.len())],
            ..nodes.graph
        },
        opset_import: vec![OperatorSet { version: OPERATOR_SET }],
    };
    if i32::try_from(model.encoded_len()).is_err() {
        return Err(Error::invalid("model", "as ONNX it would pass that format's limit of 2 GiB"));
    }
    Ok(model.encode_to_vec())
}

fn description(features: &[Feature], outputs: &[String]) -> String {
    let line = |(place, feature): (usize, &Feature)| {
        let unit = match &feature.categories {
            Some(categories) => format!(", as a place in {categories:?}"),
            None if feature.notation.dates => ", in seconds since 1970".into(),
            None => String::new(),
        };
        format!("{INPUT}[{place}]: {:?}{unit}\n", feature.name)
    };
    String::from_iter(features.iter().enumerate().map(line)) + &format!("{OUTPUT}: {outputs:?}")
}

fn encoding(features: &[Feature], nodes: &mut Nodes) -> String {
    let columns = |(place, feature): (usize, &Feature)| {
        let given = nodes.select(INPUT, [place]);
        let given = nodes.name("given", given);
        let value = nodes.term(&formulas::filled(feature, given));
        match &feature.categories {
            Some(categories) => nodes.indicators(&value, categories.len()),
            None => value,
        }
    };
    let columns = Vec::from_iter(features.iter().enumerate().map(columns));
    nodes.beside(&columns)
}

fn component(component: &Component, nodes: &mut Nodes) -> Result<String> {
    let basis = &component.basis;
    let (steps, terms) = formulas::coordinates(component);
    nodes.steps(&steps);
    let columns = Vec::from_iter(terms.iter().map(|term| nodes.term(term)));
    let coordinates =
        if columns.is_empty() { nodes.columns.clone() } else { nodes.beside(&columns) };

    let mut design = match &basis.series {
        Some(series) => terms_of_series(series, &coordinates, nodes),
        None => activations(basis, &coordinates, nodes)?,
    };
    if !basis.tail.is_empty() {
        let tail = tail(basis, &coordinates, nodes);
        design = nodes.beside(&[design, tail]);
    }
    Ok(nodes.product(&design, &component.coefficients.transposed()))
}

fn activations(basis: &Basis, coordinates: &str, nodes: &mut Nodes) -> Result<String> {
    let differences = differences(basis, coordinates, nodes);
    let squares = squares(basis, &differences, nodes);
    let (steps, kernel) = formulas::kernel(basis)?;
    nodes.name(SQUARE, squares.clone());
    nodes.steps(&steps);
    let values = nodes.term(&kernel);
    if basis.normalized {
        return Ok(normalized(values, &squares, basis.centers().rows(), nodes));
    }
    if basis.slopes().is_empty() {
        return Ok(values);
    }
    let slopes = slopes(basis, &differences, nodes)?;
    Ok(nodes.beside(&[values, slopes]))
}

/// The derivatives of the centers' functions, `-f1 z'v`, once [`SQUARE`] has its value.
fn slopes(basis: &Basis, differences: &str, nodes: &mut Nodes) -> Result<String> {
    let (steps, factor) = formulas::kernel_factor(basis, 1)?;
    nodes.steps(&steps);
    let factors = nodes.term(&factor);
    let [factors, differences] =
        [&*factors, differences].map(|it| nodes.select(it, basis.slopes().points.iter().copied()));
    let mut steps = basis.steps_of(&basis.slopes().directions);
    steps.scale(-basis.epsilon()[0]);
    let steps = nodes.matrix(&steps);
    let products = nodes.node("Mul", &[&differences, &steps]);
    let along = nodes.reduce("ReduceSum", &products, 2, false);
    Ok(nodes.node("Mul", &[&factors, &along]))
}

fn terms_of_series(series: &Series, coordinates: &str, nodes: &mut Nodes) -> String {
    let named = |j: usize| {
        let coordinate = nodes.select(coordinates, [j]);
        nodes.name(&format!("coordinate{j}"), coordinate)
    };
    let Products { steps, factors, places } =
        formulas::products(series, (0..series.decay.len()).map(named).collect());
    nodes.steps(&steps);
    let factors = Vec::from_iter(factors.iter().map(|factor| nodes.term(factor)));
    let factors = nodes.beside(&factors);
    multiplied(&factors, &places, nodes)
}

/// For each of the `places`, which are equally many, the product of those columns of `factors`.
fn multiplied(factors: &str, places: &[Vec<usize>], nodes: &mut Nodes) -> String {
    let mut products = nodes.select(factors, places.iter().map(|own| own[0]));
    for k in 1..places[0].len() {
        let next = nodes.select(factors, places.iter().map(|own| own[k]));
        products = nodes.node("Mul", &[&products, &next]);
    }
    products
}

fn scaled(scaling: &Scaling, coordinates: &str, nodes: &mut Nodes) -> String {
    let centered = nodes.with_row("Sub", coordinates, &scaling.offset);
    let scaled = nodes.with_row("Mul", &centered, &scaling.factor);
    scaling
        .mixing
        .iter()
        .fold(scaled, |scaled, mixing| nodes.product(&scaled, &mixing.transposed()))
}

/// For each row and each center, their scaled difference. Expanding its square would take less memory, but
/// lose every digit on timestamps and map coordinates.
fn differences(basis: &Basis, coordinates: &str, nodes: &mut Nodes) -> String {
    let points = scaled(basis.scaling(), coordinates, nodes);
    let middle = nodes.indices([1]);
    let points = nodes.node("Unsqueeze", &[&points, &middle]);
    let centers = nodes.matrix(&basis.scaling().apply(basis.centers().view()));
    nodes.node("Sub", &[&points, &centers])
}

/// The squared scaled distances.
fn squares(basis: &Basis, differences: &str, nodes: &mut Nodes) -> String {
    let squares = match basis.distance() {
        Distance::Manhattan => {
            let sizes = nodes.node("Abs", &[differences]);
            let sums = nodes.reduce("ReduceSum", &sizes, 2, false);
            nodes.node("Mul", &[&sums, &sums])
        }
        _ => nodes.reduce("ReduceSumSquare", differences, 2, false),
    };
    nodes.with_row("Mul", &squares, &Vec::from_iter(basis.epsilon().iter().map(|it| it * it)))
}

/// The activations' shares from their `logs`. Beyond every center's reach, the nearest takes all.
fn normalized(logs: String, squares: &str, centers: usize, nodes: &mut Nodes) -> String {
    let nearest = nodes.node_with("ArgMin", &[squares], &[("axis", 1)]);
    let nearest = nodes.as_double(&nearest);
    let nearest = nodes.indicators(&nearest, centers);
    let nearest = nodes.name("nearest", nearest);
    let largest = nodes.reduce("ReduceMax", &logs, 1, true);
    let largest = nodes.name("largest", largest);
    let sizes = (nodes.name("logs", logs) - largest.clone()).apply(Function::Exp);
    let sizes = nodes.term(&largest.choose(Comparison::Less, f64::MIN / 2.0, nearest, sizes));
    let total = nodes.reduce("ReduceSum", &sizes, 1, true);
    nodes.node("Div", &[&sizes, &total])
}

fn tail(basis: &Basis, coordinates: &str, nodes: &mut Nodes) -> String {
    let mapped = scaled(&basis.tail.scaling, coordinates, nodes);
    let first = nodes.select(&mapped, [0]);
    let ones = nodes.with_row("Pow", &first, &[0.0]);
    let mapped = nodes.beside(&[mapped, ones]);
    multiplied(&mapped, &formulas::monomials(basis), nodes)
}

fn outputs(parts: &NetworkParts, sums: String, nodes: &mut Nodes) -> String {
    match parts.classes {
        Some(classes) => {
            let numbers =
                nodes.row(&Vec::from_iter((1..=classes.names.len()).map(|number| number as f64)));
            let logits = formulas::logit(
                classes,
                nodes.name("scores", sums),
                nodes.name("numbers", numbers),
            );
            let logits = nodes.term(&logits);
            nodes.node("Softmax", &[&logits])
        }
        None if parts.links.iter().all(Link::is_identity) => sums,
        None => {
            let output = |(place, link)| {
                let sum = nodes.select(&sums, [place]);
                let sum = nodes.name("sum", sum);
                nodes.term(&formulas::output(link, sum))
            };
            let outputs = Vec::from_iter(parts.links.iter().enumerate().map(output));
            nodes.beside(&outputs)
        }
    }
}
