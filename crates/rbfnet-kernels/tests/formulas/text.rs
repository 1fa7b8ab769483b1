//! Syntax, limits and errors.

use rbfnet_kernels::{Expression, Formula, Kernel};

fn refusal(text: &str) -> String {
    text.parse::<Formula>().unwrap_err().to_string()
}

#[test]
fn operators_bind_as_in_mathematics() {
    for (text, expected) in [
        ("-s^2", -9.0),
        ("2^-s", 0.125),
        ("2^s^2", 512.0),
        ("1 - s - 1", -3.0),
        ("4*s/6/2", 1.0),
        ("1+2*s", 7.0),
        ("(1-s)^3", -8.0),
        ("(1-s)^-2", 0.25),
        ("2*-s + +1.5e1 + .5", 9.5),
        ("abs(1-s) * min(s, 2) * max (s, 2)", 12.0),
        ("s^0", 1.0),
    ] {
        let value = text.parse::<Expression>().unwrap().value(3.0);
        assert!((value / expected - 1.0).abs() < 1e-15, "{text} is {value}");
    }
}

#[test]
fn a_removable_limit_at_zero_is_taken() {
    for (text, limit, tolerance) in [
        ("s^2*ln(s)", 0.0, 0.0),
        ("s^0.5*ln(s)", 0.0, 0.0),
        ("1+s^4*ln(s)", 1.0, 0.0),
        ("sin(s)/s", 1.0, 0.0),
        ("max(0,sin(s)/s)", 1.0, 0.0),
        ("min(2,sin(s)/s)", 1.0, 0.0),
        ("tanh(3*s)/s", 3.0, 0.0),
        ("s^s", 1.0, 0.0),
        ("exp(-1/s)", 0.0, 0.0),
        ("exp(-1e6*s)*sin(s)/s", 1.0, 0.0),
        ("(1-cos(s))/s^2", 0.5, 1e-15),
        ("(1-exp(-s))/s", 1.0, 1e-15),
        ("ln(1+s)/s", 1.0, 1e-15),
        ("3*(sin(s)-s*cos(s))/s^3", 1.0, 1e-15),
        ("exp(-s)+(exp(-s)-1+s)/s^2", 1.5, 1e-10),
    ] {
        let value = text.parse::<Expression>().unwrap().value(0.0);
        assert!((value - limit).abs() <= tolerance, "{text} is {value}");
    }
    for text in ["1/s", "ln(s)", "sin(s)/s^2", "sin(1/s)", "s*ln(s)/s", "sqrt(s-1)", "0/0"] {
        assert!(refusal(text).contains("no finite value or limit at s = 0"), "{text}");
    }
}

#[test]
fn an_error_shows_its_place_and_its_cause() {
    for (text, expected) in [
        ("1/(1+s^2", "at the end of \"1/(1+s^2\": expected + - * / ^ or )"),
        ("exp(-r^2)", "at character 6, \"r^2)\": expected s, or one of exp, ln"),
        ("2s", "at character 2, \"s\": expected + - * / ^ or the end"),
        ("s**2", "a power is written with ^"),
        ("1 + * s", "at character 5, \"* s\": expected a number"),
        ("min(s)", "at character 6, \")\": expected + - * / ^, or a comma"),
        ("exp s", "expected ( after"),
        ("nan", "expected s, or one of"),
        ("1e999", "too large"),
        ("s²", "at character 2"),
        ("", "at the end"),
        ("s\u{1b}[2J", "\\u{1b}[2J"),
        ("s;negative", "positive, or conditional=DEGREE"),
        ("s;conditional=6", "from 0 to 5"),
        ("sqrt(1-s)", "is NaN at s = 1.122"),
        ("exp(s^2)", "is inf at s = 28."),
    ] {
        assert!(refusal(text).contains(expected), "{}", refusal(text));
    }
}

#[test]
fn length_and_nesting_have_limits() {
    let nested = |levels: usize| format!("{}s{}", "(".repeat(levels), ")".repeat(levels));
    assert_eq!(nested(32).parse::<Formula>().unwrap().value(2.0), 2.0);
    for text in [nested(33), nested(499), "-".repeat(999) + "s", "s^".repeat(400) + "s"] {
        assert!(refusal(&text).contains("limit of 32 levels"));
    }
    let sum = |terms: usize| vec!["s"; terms].join("+");
    assert_eq!(sum(500).parse::<Formula>().unwrap().value(2.0), 1000.0);
    assert!(refusal(&sum(501)).contains("limit of 1000 characters"));
}

#[test]
fn the_widest_formula_finds_room_for_its_waiting_values() {
    let widest = (0..7).fold("-s".to_owned(), |half, _| format!("({half}+{half})"));
    let mut squares = [4.0];
    widest.parse::<Formula>().unwrap().values(&mut squares);
    assert_eq!(squares, [-256.0]);
}

#[test]
fn slopes_are_zero_where_a_profile_has_vanished() {
    for text in ["sqrt(max(0,1-s))", "max(0,1-s)^2.3", "1/(1+exp(s))", "exp(-exp(s))"] {
        let formula: Formula = text.parse().unwrap();
        let mut squares = [1e6];
        formula.slopes(&mut squares);
        assert_eq!([squares[0], formula.derivative(1e3)], [0.0; 2], "{text}");
    }
}

#[test]
fn a_value_that_does_not_exist_is_nan_in_a_vector_too() {
    for text in ["ln(2000-s)", "exp(sqrt(2000-s)/100)", "(2000-s)^0.3"] {
        let mut squares = [1e8];
        text.parse::<Formula>().unwrap().values(&mut squares);
        assert!(squares[0].is_nan(), "{text}");
    }
}
