//! Adding operators and constants to a graph. Every value has a row for each row of the input.

use std::collections::{HashMap, HashSet};
use std::f64::consts::FRAC_PI_2;

use rbfnet_core::Matrix;
use rbfnet_kernels::syntax::{Binary, Function, Operator};

use super::composed;
use super::messages::{Attribute, DOUBLE, Graph, INT, INT64, Node, Tensor};
use crate::term::{Call, Comparison, Steps, Term};

/// A graph, and the values in it that terms can name.
#[derive(Default)]
pub(super) struct Nodes {
    pub graph: Graph,
    pub named: HashMap<String, String>,
    /// The value that holds the encoded columns.
    pub columns: String,
}

impl Nodes {
    /// Returns the name of its output.
    pub fn node(&mut self, operator: &str, inputs: &[&str]) -> String {
        self.node_with(operator, inputs, &[])
    }

    pub fn node_with(
        &mut self,
        operator: &str,
        inputs: &[&str],
        attributes: &[(&str, i64)],
    ) -> String {
        let output = format!("{}_{}", operator.to_lowercase(), self.graph.node.len());
        let attribute = |&(name, i): &(&str, i64)| Attribute { name: name.into(), i, r#type: INT };
        self.graph.node.push(Node {
            input: inputs.iter().map(|&input| input.into()).collect(),
            output: output.clone(),
            name: output.clone(),
            op_type: operator.into(),
            attribute: attributes.iter().map(attribute).collect(),
        });
        output
    }

    fn constant(&mut self, tensor: Tensor) -> String {
        let name = format!("constant_{}", self.graph.initializer.len());
        self.graph.initializer.push(Tensor { name: name.clone(), ..tensor });
        name
    }

    /// A formula may ignore a constant that it was offered, and ONNX Runtime warns of each such one.
    pub fn drop_unread_constants(&mut self) {
        let read: HashSet<&String> = self.graph.node.iter().flat_map(|node| &node.input).collect();
        self.graph.initializer.retain(|constant| read.contains(&constant.name));
    }

    pub fn matrix(&mut self, matrix: &Matrix) -> String {
        let dims = vec![matrix.rows() as i64, matrix.columns() as i64];
        self.constant(Tensor {
            dims,
            data_type: DOUBLE,
            double_data: matrix.as_slice().into(),
            ..Tensor::default()
        })
    }

    /// A row, which operators repeat for every row of their other input.
    pub fn row(&mut self, values: &[f64]) -> String {
        self.matrix(&Matrix::from_fn(1, values.len(), |_, j| values[j]))
    }

    pub fn indices(&mut self, indices: impl IntoIterator<Item = usize>) -> String {
        let int64_data = Vec::from_iter(indices.into_iter().map(|index| index as i64));
        self.constant(Tensor {
            dims: vec![int64_data.len() as i64],
            data_type: INT64,
            int64_data,
            ..Tensor::default()
        })
    }

    /// An operator on `value` and a constant row.
    pub fn with_row(&mut self, operator: &str, value: &str, row: &[f64]) -> String {
        let row = self.row(row);
        self.node(operator, &[value, &row])
    }

    pub fn product(&mut self, value: &str, matrix: &Matrix) -> String {
        let matrix = self.matrix(matrix);
        self.node("MatMul", &[value, &matrix])
    }

    pub fn select(&mut self, value: &str, columns: impl IntoIterator<Item = usize>) -> String {
        let columns = self.indices(columns);
        self.node_with("Gather", &[value, &columns], &[("axis", 1)])
    }

    pub fn beside(&mut self, values: &[String]) -> String {
        self.node_with("Concat", &Vec::from_iter(values.iter().map(String::as_str)), &[("axis", 1)])
    }

    /// Along one `axis`, which stays with a length of 1 if it is `kept`.
    pub fn reduce(&mut self, operator: &str, value: &str, axis: usize, kept: bool) -> String {
        let axes = self.indices([axis]);
        self.node_with(operator, &[value, &axes], &[("keepdims", kept.into())])
    }

    /// For a column of `places`, rows of this `length` that are 1 at that place and 0 elsewhere.
    pub fn indicators(&mut self, places: &str, length: usize) -> String {
        let is_own =
            self.with_row("Equal", places, &Vec::from_iter((0..length).map(|place| place as f64)));
        self.as_double(&is_own)
    }

    pub fn as_double(&mut self, value: &str) -> String {
        self.node_with("Cast", &[value], &[("to", DOUBLE.into())])
    }

    pub fn name(&mut self, name: &str, value: String) -> Term {
        self.named.insert(name.into(), value);
        Term::Name(name.into())
    }

    pub fn steps(&mut self, steps: &Steps) {
        for (name, term) in &steps.0 {
            let value = self.term(term);
            self.name(name, value);
        }
    }

    pub fn term(&mut self, term: &Term) -> String {
        match term {
            Term::Number(number) => self.row(&[*number]),
            Term::Name(name) => self.named[name].clone(),
            Term::Column(column) => self.select(&self.columns.clone(), [*column]),
            Term::Power(base, exponent) => {
                let base = self.term(base);
                self.with_row("Pow", &base, &[f64::from(*exponent)])
            }
            Term::Call(call, argument) => {
                let argument = self.term(argument);
                self.call(*call, &argument)
            }
            Term::Binary(binary, operands) => {
                let [left, right] = operands.each_ref().map(|operand| self.term(operand));
                self.node(operator_of(*binary), &[&left, &right])
            }
            Term::If(comparison, terms) => {
                let [left, right, then, otherwise] = terms.each_ref().map(|term| self.term(term));
                let operator = if let Comparison::Less = comparison { "Less" } else { "Equal" };
                let holds = self.node(operator, &[&left, &right]);
                self.node("Where", &[&holds, &then, &otherwise])
            }
            Term::Warp { column, knots, scores } => self.warp(*column, knots, scores),
        }
    }

    fn call(&mut self, call: Call, argument: &str) -> String {
        let operator = match call {
            Call::Remainder(period) => {
                let period = self.row(&[period]);
                return self.node_with("Mod", &[argument, &period], &[("fmod", 1)]);
            }
            // More runtimes have the sine in double precision than the cosine.
            Call::Function(Function::Cos) => {
                let ahead = self.with_row("Add", argument, &[FRAC_PI_2]);
                return self.node("Sin", &[&ahead]);
            }
            Call::Function(Function::Sin) => "Sin",
            Call::Function(Function::Exp) => "Exp",
            Call::Function(Function::Ln) => "Log",
            Call::Function(Function::Sqrt) => "Sqrt",
            Call::Function(Function::Tanh) => "Tanh",
            Call::Function(Function::Sinh) => {
                return self.compose(argument, |x, _| composed::sinh(x));
            }
            Call::Function(Function::Cosh) => {
                return self.compose(argument, |x, _| composed::cosh(x));
            }
            Call::Function(Function::Atan) => return self.compose(argument, composed::atan),
            Call::Function(Function::Erf) => return self.compose(argument, composed::erf),
            Call::Abs => "Abs",
            Call::Floor => "Floor",
        };
        self.node(operator, &[argument])
    }

    fn compose(&mut self, argument: &str, function: fn(Term, &mut Steps) -> Term) -> String {
        let mut steps = Steps::default();
        let value = function(self.name("argument", argument.into()), &mut steps);
        self.steps(&steps);
        self.term(&value)
    }

    /// The sum over the segments of each one's slope times the part of it that lies below the value. The
    /// two outer ones have no end.
    fn warp(&mut self, column: usize, knots: &[f64], scores: &[f64]) -> String {
        let last = knots.len() - 1;
        let slope =
            |from: usize, to: usize| (scores[to] - scores[from]) / (knots[to] - knots[from]);
        let inner = (0..last).map(|k| [knots[k], 0.0, knots[k + 1] - knots[k], slope(k, k + 1)]);
        let outer = [
            [knots[0], f64::MIN, 0.0, slope(0, last)],
            [knots[last], 0.0, f64::MAX, slope(0, last)],
        ];
        let segments = Vec::from_iter(inner.chain(outer));
        let mut parts = self.term(&Term::Column(column));
        for (field, operator) in ["Sub", "Max", "Min", "Mul"].into_iter().enumerate() {
            parts = self.with_row(
                operator,
                &parts,
                &Vec::from_iter(segments.iter().map(|it| it[field])),
            );
        }
        let rise = self.reduce("ReduceSum", &parts, 1, true);
        self.with_row("Add", &rise, &scores[..1])
    }
}

fn operator_of(binary: Binary) -> &'static str {
    match binary {
        Binary::Apply(Operator::Add) => "Add",
        Binary::Apply(Operator::Subtract) => "Sub",
        Binary::Apply(Operator::Multiply) => "Mul",
        Binary::Apply(Operator::Divide) => "Div",
        Binary::Min => "Min",
        Binary::Max => "Max",
    }
}
