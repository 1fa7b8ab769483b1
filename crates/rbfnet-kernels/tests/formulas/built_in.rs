//! Each built-in kernel beside its formula.

use rbfnet_kernels::{Formula, Kernel, KernelRegistry};

/// Typed from the table in docs/kernels.md, and not taken from `Kernel::expression`.
const FORMULAS: [(&str, &str); 15] = [
    ("gaussian", "exp(-s^2);positive"),
    ("matern12", "exp(-s);positive"),
    ("matern32", "(1 + sqrt(3)*s) * exp(-sqrt(3)*s);positive"),
    ("matern52", "(1 + sqrt(5)*s + 5*s^2/3) * exp(-sqrt(5)*s);positive"),
    ("inverse-quadratic", "1/(1+s^2);positive"),
    ("inverse-multiquadric", "(1+s^2)^-0.5;positive"),
    ("wendland", "max(1-s, 0)^3 * (3*s+1);positive"),
    ("wendland:dimension=5", "max(1-s, 0)^5 * (5*s+1);positive"),
    ("multiquadric", "-sqrt(1+s^2);conditional=0"),
    ("linear", "-s;conditional=0"),
    ("thin-plate", "s^2*ln(s);conditional=1"),
    ("cubic", "s^3;conditional=1"),
    ("quintic", "-s^5;conditional=2"),
    ("logistic", "1/(1+exp(s))"),
    ("logistic:theta=-1.5", "1/(1+exp(s+1.5))"),
];

#[test]
fn each_built_in_equals_its_formula_in_values_and_slopes() {
    let distances = Vec::from_iter((-160..=25).map(|step| 10_f64.powf(f64::from(step) / 20.0)));
    let squares = Vec::from_iter(distances.iter().map(|s| s * s).chain([0.0]));
    let tile = |kernel: &dyn Kernel, method: fn(&dyn Kernel, &mut [f64])| {
        let mut results = squares.clone();
        method(kernel, &mut results);
        results
    };
    for (name, text) in FORMULAS {
        let built_in = KernelRegistry::default().parse(name).unwrap();
        let own = built_in.expression().unwrap().to_string();
        for formula in [text, &own].map(|text| text.parse::<Formula>().unwrap()) {
            let values = tile(&formula, |kernel, squares| kernel.values(squares));
            let slopes = tile(&formula, |kernel, squares| kernel.slopes(squares));
            let built_in_slopes = tile(&*built_in, |kernel, squares| kernel.slopes(squares));
            assert_eq!(values.last(), Some(&built_in.value(0.0)), "{name}");
            assert_eq!(slopes.last(), Some(&0.0), "{name}");
            for (i, &s) in distances.iter().enumerate() {
                let (value, slope) = (built_in.value(s), built_in.derivative(s));
                for got in [formula.value(s), values[i]] {
                    assert!((got - value).abs() <= 1e-13 * value.abs(), "{name} at {s}");
                }
                // Near a smooth peak the terms of the product rule cancel, and leave their rounding.
                let size = slope.abs().max(value.abs());
                for got in [formula.derivative(s), s * slopes[i], s * built_in_slopes[i]] {
                    assert!((got - slope).abs() <= 1e-13 * size, "{name}'s slope at {s}");
                }
            }
        }
    }
}

#[test]
fn each_formula_is_known_for_what_its_built_in_is() {
    for (name, text) in FORMULAS {
        let built_in = KernelRegistry::default().parse(name).unwrap();
        let formula: Formula = text.parse().unwrap();
        assert_eq!(formula.is_scale_free(), built_in.is_scale_free(), "{name}");
        assert_eq!(formula.definiteness(), built_in.definiteness(), "{name}");
        rbfnet_kernels::conformance::kernel(&formula).unwrap_or_else(|e| panic!("{name}: {e}"));
    }
}

#[test]
fn a_thin_plate_has_a_width_unless_its_tail_absorbs_the_scale() {
    assert!(!"s^2*ln(s)".parse::<Formula>().unwrap().is_scale_free());
    assert!("s^1.5".parse::<Formula>().unwrap().is_scale_free());
}

#[test]
fn a_rust_kernel_with_an_expression_gets_exact_derivatives() {
    struct Cauchy;

    impl Kernel for Cauchy {
        fn name(&self) -> &str {
            "cauchy"
        }

        fn value(&self, s: f64) -> f64 {
            1.0 / (1.0 + s * s)
        }

        fn expression(&self) -> Option<rbfnet_kernels::Expression> {
            "1/(1+s^2)".parse().ok()
        }
    }

    let boxed: Box<dyn Kernel> = Box::new(Cauchy);
    assert!(boxed.expression().is_some());
    assert!((boxed.derivative(3.0) + 0.06).abs() < 1e-16);
    let mut squares = [9.0];
    boxed.slopes(&mut squares);
    assert!((squares[0] + 0.02).abs() < 1e-16);
}
