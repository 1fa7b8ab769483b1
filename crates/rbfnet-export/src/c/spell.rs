//! Terms, tables and names in the syntax of C.

use std::fmt::{self, Display};

use rbfnet_kernels::syntax::{Binary, Function, Operator};

use crate::term::{Call, Comparison, Steps, Term};

/// A long list goes on in the next line after this many numbers.
const PER_LINE: usize = 4;

/// Spells terms. A warp needs tables, which are gathered in `tables` under names with the `prefix`.
pub(super) struct Speller<'a> {
    /// That of the model, with which every name outside a function starts.
    pub name: &'a str,
    pub prefix: &'a str,
    pub tables: String,
}

/// How tightly a spelled term holds together.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Binding {
    Choice,
    Sum,
    Product,
    Whole,
}

impl Speller<'_> {
    pub fn term(&mut self, term: &Term) -> String {
        self.within(term, Binding::Choice)
    }

    /// In parentheses, if it holds together less than `needed`.
    fn within(&mut self, term: &Term, needed: Binding) -> String {
        let (text, binding) = self.bare(term);
        if binding < needed { format!("({text})") } else { text }
    }

    fn bare(&mut self, term: &Term) -> (String, Binding) {
        let whole = match term {
            Term::Number(value) => Number(*value).to_string(),
            Term::Name(name) => name.clone(),
            Term::Column(column) => format!("x[{column}]"),
            Term::Power(base, exponent) => format!("pow({}, {exponent})", self.term(base)),
            Term::Call(Call::Remainder(period), x) => {
                format!("fmod({}, {})", self.term(x), Number(*period))
            }
            Term::Call(Call::Abs, x) => format!("fabs({})", self.term(x)),
            Term::Call(Call::Floor, x) => format!("floor({})", self.term(x)),
            Term::Call(Call::Function(function), x) => {
                format!("{}({})", name_of(*function), self.term(x))
            }
            Term::Binary(Binary::Min, of) => {
                format!("fmin({}, {})", self.term(&of[0]), self.term(&of[1]))
            }
            Term::Binary(Binary::Max, of) => {
                format!("fmax({}, {})", self.term(&of[0]), self.term(&of[1]))
            }
            Term::Binary(Binary::Apply(operator), operands) => {
                let (sign, own, right) = match operator {
                    Operator::Add => ('+', Binding::Sum, Binding::Product),
                    Operator::Subtract => ('-', Binding::Sum, Binding::Product),
                    Operator::Multiply => ('*', Binding::Product, Binding::Whole),
                    Operator::Divide => ('/', Binding::Product, Binding::Whole),
                };
                let left = self.within(&operands[0], own);
                return (format!("{left} {sign} {}", self.within(&operands[1], right)), own);
            }
            Term::If(comparison, terms) => {
                let [left, right, then, otherwise] =
                    terms.each_ref().map(|term| self.within(term, Binding::Sum));
                let text = match comparison {
                    Comparison::Less => format!("{left} < {right} ? {then} : {otherwise}"),
                    Comparison::Equal if left == right => {
                        format!("isnan({left}) ? {otherwise} : {then}")
                    }
                    Comparison::Equal => format!("{left} == {right} ? {then} : {otherwise}"),
                };
                return (text, Binding::Choice);
            }
            Term::Warp { column, knots, scores } => {
                let knots_name = self.list(&format!("knots{column}"), knots);
                let scores_name = self.list(&format!("scores{column}"), scores);
                format!(
                    "{}_warp(x[{column}], {knots_name}, {scores_name}, {})",
                    self.name,
                    knots.len()
                )
            }
        };
        (whole, Binding::Whole)
    }

    /// A line of C that defines each of the `steps`.
    pub fn definitions(&mut self, steps: &Steps) -> String {
        steps
            .0
            .iter()
            .map(|(name, term)| format!("    const double {name} = {};\n", self.term(term)))
            .collect()
    }

    /// Defines an array of `terms` with this `name`.
    pub fn array(&mut self, name: &str, terms: &[Term]) -> String {
        let entries =
            String::from_iter(terms.iter().map(|term| format!("        {},\n", self.term(term))));
        format!("    const double {name}[{}] = {{\n{entries}    }};\n", terms.len())
    }

    fn has_table(&self, name: &str) -> bool {
        self.tables.contains(&format!(" {name}["))
    }

    /// Adds a list of numbers to the tables unless it is there, and returns its name.
    pub fn list(&mut self, name: &str, values: &[f64]) -> String {
        let name = format!("{}_{name}", self.prefix);
        if self.has_table(&name) {
            return name;
        }
        let lines = lines(values.iter().map(|&value| Number(value)), "    ");
        self.tables +=
            &format!("static const double {name}[{}] = {{\n    {lines}\n}};\n", values.len());
        name
    }

    /// The same for `rows` of one length, whose entries have this `kind` in C.
    pub fn table<T: Display>(&mut self, kind: &str, name: &str, rows: &[Vec<T>]) -> String {
        let name = format!("{}_{name}", self.prefix);
        if self.has_table(&name) {
            return name;
        }
        self.tables +=
            &format!("static const {kind} {name}[{}][{}] = {{\n", rows.len(), rows[0].len());
        self.tables
            .extend(rows.iter().map(|row| format!("    {{{}}},\n", lines(row.iter(), "     "))));
        self.tables += "};\n";
        name
    }

    pub fn numbers<'r>(&mut self, name: &str, rows: impl Iterator<Item = &'r [f64]>) -> String {
        let rows =
            Vec::from_iter(rows.map(|row| Vec::from_iter(row.iter().map(|&value| Number(value)))));
        self.table("double", name, &rows)
    }
}

fn lines(values: impl Iterator<Item: Display>, indent: &str) -> String {
    let values = Vec::from_iter(values.map(|value| value.to_string()));
    Vec::from_iter(values.chunks(PER_LINE).map(|line| line.join(", ")))
        .join(&format!(",\n{indent}"))
}

fn name_of(function: Function) -> &'static str {
    match function {
        Function::Exp => "exp",
        Function::Ln => "log",
        Function::Sqrt => "sqrt",
        Function::Sin => "sin",
        Function::Cos => "cos",
        Function::Tanh => "tanh",
        Function::Sinh => "sinh",
        Function::Cosh => "cosh",
        Function::Atan => "atan",
        Function::Erf => "erf",
    }
}

/// It prints as a constant that reads back exactly.
struct Number(f64);

impl Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.0 {
            f64::INFINITY => f.write_str("HUGE_VAL"),
            f64::NEG_INFINITY => f.write_str("-HUGE_VAL"),
            value if value.is_nan() => f.write_str("NAN"),
            value => write!(f, "{value:?}"),
        }
    }
}

/// A user's `text` in quotes, such that it cannot end or open a comment, or form a trigraph.
pub(super) fn quoted(text: &str) -> String {
    let mut safe = String::new();
    for character in format!("{text:?}").chars() {
        if matches!(
            (safe.chars().next_back(), character),
            (Some('*'), '/') | (Some('/'), '*') | (Some('?'), '?')
        ) {
            safe.push('\\');
        }
        safe.push(character);
    }
    safe
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parentheses_keep_the_order_of_operations() {
        let [a, b, c] = [0, 1, 2].map(Term::Column);
        let term = (a.clone() - (b.clone() - c.clone())) / (a * b) * -2.0 + c;
        let spelled = Speller { name: "", prefix: "", tables: String::new() }.term(&term);
        assert_eq!(spelled, "(x[0] - (x[1] - x[2])) / (x[0] * x[1]) * -2.0 + x[2]");
    }

    #[test]
    fn a_name_cannot_leave_its_comment() {
        assert_eq!(quoted("a*/b/*???/\n"), r#""a*\/b/\*?\?\?/\n""#);
    }
}
