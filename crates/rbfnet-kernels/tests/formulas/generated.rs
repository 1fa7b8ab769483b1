//! Properties of generated formulas, each of which comes with a function that computes it.

use std::f64::consts::PI;
use std::sync::Arc;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rbfnet_kernels::{Expression, Extended, Formula, Kernel, Real};

/// How tightly a text binds. As an operand of something that binds tighter, it needs parentheses.
#[derive(Debug, Clone, Copy, PartialEq, PartialOrd)]
enum Binding {
    Sum,
    Product,
    Sign,
    Operand,
}

#[derive(Clone)]
struct Generated {
    text: String,
    binding: Binding,
    function: Arc<dyn Fn(f64) -> f64 + Send + Sync>,
}

impl std::fmt::Debug for Generated {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(&self.text)
    }
}

impl Generated {
    fn at_least(&self, binding: Binding) -> String {
        if self.binding >= binding { self.text.clone() } else { format!("({})", self.text) }
    }

    /// One of the operations on this and perhaps the `other`. Each is finite and continuous.
    fn combined(self, other: Self, choice: usize) -> Self {
        use Binding::*;
        let (a, b) = (&self.text, &other.text);
        let (left, right) = (self.at_least(Product), other.at_least(Sign));
        let base = self.at_least(Operand);
        let (text, binding, operation): (_, _, fn(f64, f64) -> f64) = match choice {
            0 => (format!("{a} + {}", other.at_least(Product)), Sum, |a, b| a + b),
            1 => (format!("{a}-{}", other.at_least(Product)), Sum, |a, b| a - b),
            2 => (format!("{left} * {right}"), Product, |a, b| a * b),
            3 => (format!("{left}/(2+cos({b}))"), Product, |a, b| a / (2.0 + b.cos())),
            4 => (format!("-{}", self.at_least(Sign)), Sign, |a, _| -a),
            5 => (format!("{base}^2"), Sign, |a, _| a * a),
            6 => (format!("(1+{base}^2)^-1.5"), Sign, |a, _| (1.0 + a * a).powf(-1.5)),
            7 => (format!("(2+sin({a}))^tanh({b})"), Sign, |a, b| (2.0 + a.sin()).powf(b.tanh())),
            8 => (format!("exp(-abs({a}))"), Operand, |a, _| (-a.abs()).exp()),
            9 => (format!("ln(1+{base}^2)"), Operand, |a, _| (1.0 + a * a).ln()),
            10 => (format!("sqrt(1+abs({a}))"), Operand, |a, _| (1.0 + a.abs()).sqrt()),
            11 => (format!("min({a}, {b})"), Operand, f64::min),
            12 => (format!("atan(pi*{})", self.at_least(Sign)), Operand, |a, _| (PI * a).atan()),
            13 => (format!("sinh(sin({a}))"), Operand, |a, _| a.sin().sinh()),
            14 => (format!("log(cosh(cos({a})))"), Operand, |a, _| a.cos().cosh().ln()),
            _ => (format!("max({a},{b})"), Operand, f64::max),
        };
        let function = Arc::new(move |s| operation((self.function)(s), (other.function)(s)));
        Self { text, binding, function }
    }
}

fn formulas() -> impl Strategy<Value = Generated> {
    let binding = Binding::Operand;
    let distance = Generated { text: "s".into(), binding, function: Arc::new(|s| s) };
    let number = (1..30).prop_map(move |tenths| {
        let number = f64::from(tenths) / 10.0;
        Generated { text: number.to_string(), binding, function: Arc::new(move |_| number) }
    });
    prop_oneof![2 => Just(distance), 1 => number].prop_recursive(4, 16, 2, |parts| {
        (parts.clone(), parts, 0..16_usize).prop_map(|(a, b, choice)| a.combined(b, choice))
    })
}

fn is_close(got: f64, expected: f64, tolerance: f64) -> bool {
    (got - expected).abs() <= tolerance * (1.0 + expected.abs())
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 1000,
        rng_seed: RngSeed::Fixed(14),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_printed_formula_parses_to_the_same_function(generated in formulas(), s in 0.0..2.0) {
        let parsed: Formula = generated.text.parse().unwrap();
        let again: Formula = parsed.name().parse().unwrap();
        prop_assert!(is_close(parsed.value(s), (generated.function)(s), 1e-11));
        prop_assert_eq!(again.name(), parsed.name());
        prop_assert_eq!(again.value(s), parsed.value(s));
    }

    #[test]
    fn derivatives_equal_differences(generated in formulas(), s in 0.1..2.0) {
        let (function, step) = (&generated.function, 1e-6);
        let left = (function(s) - function(s - step)) / step;
        let right = (function(s + step) - function(s)) / step;
        prop_assume!(is_close(left, right, 1e-3), "a kink");
        let derivative = generated.text.parse::<Expression>().unwrap().derivative(s);
        prop_assert!(is_close(derivative, left.midpoint(right), 1e-6));
    }

    #[test]
    fn vectors_equal_scalars(
        generated in formulas(),
        distances in prop::collection::vec(0.01..2.0_f64, 0..150),
    ) {
        let formula: Formula = generated.text.parse().unwrap();
        let mut values = Vec::from_iter(distances.iter().map(|s| s * s));
        let mut slopes = values.clone();
        formula.values(&mut values);
        formula.slopes(&mut slopes);
        for (i, &s) in distances.iter().enumerate() {
            prop_assert!(is_close(values[i], formula.value(s), 1e-12));
            prop_assert!(is_close(s * slopes[i], formula.derivative(s), 1e-11));
        }
    }

    #[test]
    fn the_precisions_agree(generated in formulas(), s in 0.0..2.0_f32) {
        let expression: Expression = generated.text.parse().unwrap();
        let expected = (generated.function)(s.into());
        let extended = expression.value_in(Extended::from(f64::from(s).powi(2)));
        prop_assert!(is_close(extended.to_f64(), expected, 1e-11));
        prop_assert!(is_close(expression.value_in(s * s).into(), expected, 1e-3));
    }

    #[test]
    fn no_text_makes_the_parser_panic(
        text in r"(s|[-+*/^(),; .e]|[0-9]{1,3}|1e30[0-9]|exp\(|ln\(|min\(|sin\(|tanh\(|positive|\PC){0,12}",
    ) {
        match text.parse::<Formula>() {
            Ok(formula) => prop_assert!(formula.value(0.0).is_finite()),
            Err(error) => prop_assert!(error.to_string().starts_with("invalid formula: ")),
        }
    }
}
