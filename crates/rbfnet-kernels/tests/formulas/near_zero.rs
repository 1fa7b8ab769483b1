//! Formulas near a removable limit.

use rbfnet_kernels::{Expression, Extended, Formula, Kernel, Real};

const DISTANCES: [f64; 4] = [1e-12, 1e-4, 0.03, 0.7];
/// The value and the derivative at each of the distances, by mpmath at 150 digits.
#[rustfmt::skip]
const CASES: [(&str, [[f64; 2]; 4]); 13] = [
    ("(1-exp(-s^2))/s^2", [[1.000000000000e+00, -1.000000000000e-12], [9.999999950000e-01, -9.999999933333e-05], [9.995501349696e-01, -2.998200607354e-02], [7.905583792155e-01, -5.083771000887e-01]]),
    ("(1-cos(s))/s^2", [[5.000000000000e-01, -8.333333333333e-14], [4.999999995833e-01, -8.333333327778e-06], [4.999625011250e-01, -2.499850003616e-03], [4.799139035010e-01, -5.645260747708e-02]]),
    ("(sin(s)-s*cos(s))/s^3", [[3.333333333333e-01, -6.666666666667e-14], [3.333333330000e-01, -6.666666661905e-06], [3.333033342976e-01, -1.999871431786e-03], [3.172832540482e-01, -4.505540053802e-02]]),
    ("(1-sin(pi*s)/(pi*s))/s^2", [[1.644934066848e+00, -1.623484850567e-12], [1.644934058731e+00, -1.623484842937e-04], [1.644203653155e+00, -4.868394813194e-02], [1.290034672303e+00, -8.996085014350e-01]]),
    ("erf(s)/s", [[1.128379167096e+00, -7.522527780637e-13], [1.128379163334e+00, -7.522527735502e-05], [1.128040744725e+00, -2.255540076308e-02], [9.682874197677e-01, -3.957322276531e-01]]),
    ("(s-atan(s))/s^3", [[3.333333333333e-01, -4.000000000000e-13], [3.333333313333e-01, -3.999999942857e-05], [3.331534489667e-01, -1.198458761268e-02], [2.602741562997e-01, -1.566878990025e-01]]),
    ("s/sinh(s)", [[1.000000000000e+00, -3.333333333333e-13], [9.999999983333e-01, -3.333333325556e-05], [9.998500157485e-01, -9.997900298892e-03], [9.227722640264e-01, -2.085928615104e-01]]),
    ("(cosh(s/50)-1)/s^2", [[2.000000000000e-04, 1.333333333333e-20], [2.000000000001e-04, 1.333333333334e-12], [2.000000060000e-04, 4.000000096000e-10], [2.000032666880e-04, 9.333455289529e-09]]),
    ("log(1+100*s)/s", [[9.999999999500e+01, -4.999999999333e+03], [9.950330853168e+01, -4.934075415818e+03], [4.620981203733e+01, -7.069937345777e+02], [6.089542681488e+00, -6.687274253232e+00]]),
    ("1/tanh(s)-1/s", [[3.333333333333e-13, 3.333333333333e-01], [3.333333331111e-05, 3.333333326667e-01], [9.999400051424e-03, 3.332733419037e-01], [2.260502072312e-01, 3.030435688644e-01]]),
    ("(sqrt(1+s^2)-1)/s^2", [[5.000000000000e-01, -2.500000000000e-13], [4.999999987500e-01, -2.499999975000e-05], [4.998875505965e-01, -7.493255690532e-03], [4.503174725987e-01, -1.162900352548e-01]]),
    ("(1-exp(-sqrt(s)))/sqrt(s)", [[9.999995000002e-01, -2.499998333334e+05], [9.950166250832e-01, -2.483395667013e+01], [9.181882420076e-01, -1.287051843576e+00], [6.775095573600e-01, -1.745390868557e-01]]),
    ("max(0,0.1-s)*(1-cos(s))/s^2+s^2*log(s)", [[4.999999999950e-02, -5.000000000543e-01], [4.994990785497e-02, -5.017429001577e-01], [3.184147297116e-02, -6.805309644644e-01], [-1.747707225300e-01, 2.006550784858e-01]]),
];

#[test]
fn values_and_slopes_keep_ten_digits() {
    for (text, expected) in CASES {
        let formula: Formula = text.parse().unwrap();
        let [mut values, mut slopes] = [DISTANCES.map(|s| s * s); 2];
        formula.values(&mut values);
        formula.slopes(&mut slopes);
        for (i, s) in DISTANCES.into_iter().enumerate() {
            let got = [formula.value(s), formula.derivative(s), values[i], s * slopes[i]];
            for (got, expected) in got.into_iter().zip(expected[i].iter().cycle()) {
                assert!(
                    (got / expected - 1.0).abs() < 1e-10,
                    "{text} at {s}: {got}, not {expected}"
                );
            }
        }
    }
}

#[test]
fn every_precision_keeps_its_digits() {
    let expression: Expression = "(1-cos(s))/s^2".parse().unwrap();
    for s in (0..60).map(|step| 2_f64.powi(1 - step)) {
        // The same function, in a form that does not cancel.
        let half = Extended::from(s / 2.0);
        let expected = (Real::sin(half) / half) * (Real::sin(half) / half) / Extended::from(2.0);
        assert!((expression.value_in(Extended::from(s * s)) - expected).0.abs() < 1e-29, "at {s}");
        assert!(
            (f64::from(expression.value_in((s * s) as f32)) - expected.0).abs() < 1e-6,
            "at {s}"
        );
    }
}

#[test]
fn a_formula_with_no_power_series_keeps_seven_digits() {
    let expression: Expression = "(1-exp(-s^1.3))/s^1.3".parse().unwrap();
    for s in (0..200).map(|step| 0.7_f64.powi(step)) {
        let power = s.powf(1.3);
        assert!((expression.value(s) + (-power).exp_m1() / power).abs() < 1e-7, "at {s}");
    }
}
