//! The grammar of a formula.
//!
//! ```text
//! sum     = product {("+" | "-") product}
//! product = signed {("*" | "/") signed}
//! signed  = ("-" | "+") signed | operand ["^" signed]
//! operand = number | "s" | "pi" | "(" sum ")" | function "(" sum ["," sum] ")"
//! ```

use rbfnet_core::{Error, Result};
use winnow::ascii::{alpha1, float, multispace0};
use winnow::combinator::{opt, peek, preceded};
use winnow::error::{ContextError, StrContext, StrContextValue};
use winnow::token::one_of;
use winnow::{Parser, Result as Parsed};

use super::arithmetic::{Function, Operator};
use super::tree::{Binary, Leaf, Tree, Unary};
use crate::Extended;

const MOST_CHARACTERS: usize = 1000;
/// Parentheses, signs and exponents each open a level.
const MOST_LEVELS: usize = 32;
const OPERAND: &str = "expected a number, s, a function or (";
const NAMES: &str = "expected s, or one of exp, ln, log, sqrt, abs, sin, cos, atan, sinh, cosh, tanh, erf, min, max and pi";

pub(super) fn parse(text: &str) -> Result<Tree> {
    if text.chars().nth(MOST_CHARACTERS).is_some() {
        let reason = format!("it is longer than the limit of {MOST_CHARACTERS} characters");
        return Err(Error::invalid("formula", reason));
    }
    let whole = |input: &mut &str| {
        let tree = sum(input, 0)?;
        if input.is_empty() { Ok(tree) } else { failure("expected + - * / ^ or the end") }
    };
    { whole }.parse(text).map_err(|error| {
        let (before, after) = text.split_at(error.offset());
        let place = match after {
            "" => format!("at the end of {before:?}"),
            _ => format!("at character {}, {after:?}", before.chars().count() + 1),
        };
        let causes = error.inner().context().filter_map(|context| match context {
            StrContext::Expected(cause) => Some(cause.to_string()),
            _ => None,
        });
        Error::invalid("formula", format!("{place}: {}", String::from_iter(causes)))
    })
}

fn failure<T>(cause: &'static str) -> Parsed<T> {
    let mut error = ContextError::new();
    error.push(StrContext::Expected(StrContextValue::Description(cause)));
    Err(error)
}

/// Takes any spaces, and then one of these symbols if it is next.
fn symbol<const N: usize>(input: &mut &str, symbols: [char; N]) -> Parsed<Option<char>> {
    preceded(multispace0, opt(one_of(symbols))).parse_next(input)
}

fn require(input: &mut &str, wanted: char, cause: &'static str) -> Parsed<()> {
    symbol(input, [wanted])?.map_or_else(|| failure(cause), |_| Ok(()))
}

fn sum(input: &mut &str, level: usize) -> Parsed<Tree> {
    let mut sum = product(input, level)?;
    while let Some(sign) = symbol(input, ['+', '-'])? {
        let operator = if sign == '+' { Operator::Add } else { Operator::Subtract };
        sum = sum.apply(operator, product(input, level)?);
    }
    Ok(sum)
}

fn product(input: &mut &str, level: usize) -> Parsed<Tree> {
    let mut product = signed(input, level)?;
    while let Some(sign) = symbol(input, ['*', '/'])? {
        if input.starts_with('*') {
            return failure("a power is written with ^");
        }
        let operator = if sign == '*' { Operator::Multiply } else { Operator::Divide };
        product = product.apply(operator, signed(input, level)?);
    }
    Ok(product)
}

fn signed(input: &mut &str, level: usize) -> Parsed<Tree> {
    if level > MOST_LEVELS {
        return failure("it is nested deeper than the limit of 32 levels");
    }
    match symbol(input, ['-', '+'])? {
        Some('-') => Ok(signed(input, level + 1)?.apply(Operator::Multiply, Tree::number(-1.0))),
        Some(_) => signed(input, level + 1),
        None => {
            let base = operand(input, level)?;
            match symbol(input, ['^'])? {
                Some(_) => Ok(base.raised(signed(input, level + 1)?)),
                None => Ok(base),
            }
        }
    }
}

fn operand(input: &mut &str, level: usize) -> Parsed<Tree> {
    if symbol(input, ['('])?.is_some() {
        return last_argument(input, level);
    }
    let Some(name) = opt(peek(alpha1)).parse_next(input)? else {
        return match opt(float::<_, f64, _>).parse_next(input)? {
            Some(number) if number.is_finite() => Ok(Tree::number(number)),
            Some(_) => failure("the number before this is too large"),
            None => failure(OPERAND),
        };
    };
    let unary = match name {
        "s" => return alpha1.value(Tree::Leaf(Leaf::Distance)).parse_next(input),
        "pi" => return alpha1.value(Tree::Leaf(Leaf::Number(Extended::PI))).parse_next(input),
        "min" => return two_arguments(input, level, Binary::Min),
        "max" => return two_arguments(input, level, Binary::Max),
        "abs" => Unary::Abs,
        "exp" => Unary::Call(Function::Exp),
        "ln" | "log" => Unary::Call(Function::Ln),
        "sqrt" => Unary::Call(Function::Sqrt),
        "sin" => Unary::Call(Function::Sin),
        "cos" => Unary::Call(Function::Cos),
        "tanh" => Unary::Call(Function::Tanh),
        "sinh" => Unary::Call(Function::Sinh),
        "cosh" => Unary::Call(Function::Cosh),
        "atan" => Unary::Call(Function::Atan),
        "erf" => Unary::Call(Function::Erf),
        _ => return failure(NAMES),
    };
    open_call(input)?;
    Ok(last_argument(input, level)?.unary(unary))
}

fn open_call(input: &mut &str) -> Parsed<()> {
    alpha1.parse_next(input)?;
    require(input, '(', "expected ( after a function's name")
}

fn two_arguments(input: &mut &str, level: usize, binary: Binary) -> Parsed<Tree> {
    open_call(input)?;
    let first = sum(input, level + 1)?;
    require(input, ',', "expected + - * / ^, or a comma and a second argument")?;
    Ok(first.binary(binary, last_argument(input, level)?))
}

fn last_argument(input: &mut &str, level: usize) -> Parsed<Tree> {
    let argument = sum(input, level + 1)?;
    require(input, ')', "expected + - * / ^ or )").map(|()| argument)
}
