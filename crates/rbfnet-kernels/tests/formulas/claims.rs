//! Claims of definiteness, against what is proved in the literature.

use rbfnet_kernels::{Formula, HIGHEST_DIMENSION, Kernel, first_failure};

fn fails_from(text: &str) -> Option<usize> {
    let formula: Formula = text.parse().unwrap();
    first_failure(&formula, formula.definiteness(), HIGHEST_DIMENSION)
}

#[test]
fn true_claims_hold_in_every_dimension() {
    // Completely monotone functions of s², and their integrals (Schoenberg; Micchelli).
    for text in [
        "exp(-s^2);positive",
        "exp(-s);positive",
        "exp(-s^0.3);positive",
        "exp(-(50*s)^1.9);positive",
        "(1+sqrt(3)*s)*exp(-sqrt(3)*s);positive",
        "1/(1+s);positive",
        "(1+s^2)^-0.1;positive",
        "-s;conditional=0",
        "-s^1.9;conditional=0",
        "-ln(1+s^2);conditional=0",
        "-sqrt(1+s^2);conditional=0",
        "s^2*ln(s);conditional=1",
        "s^3;conditional=1",
        "s^3;conditional=3",
        "-s^4*ln(s);conditional=2",
        "-s^5;conditional=2",
        "s^7;conditional=3",
    ] {
        assert_eq!(fails_from(text), None, "{text}");
    }
}

#[test]
fn false_claims_fail_on_a_line() {
    for text in [
        "exp(-s^2.1);positive",
        "exp(-(100*s)^4);positive",
        "1/(1+s^4);positive",
        "-exp(-s);positive",
        "max(0,1-s^2);positive",
        "s;conditional=0",
        "-s;positive",
        "-s^2.2;conditional=0",
        "s^2*ln(s);conditional=0",
        "s^5;conditional=2",
        "-s^5;conditional=1",
    ] {
        assert_eq!(fails_from(text), Some(1), "{text}");
    }
}

#[test]
fn a_claim_fails_soon_after_the_dimension_that_theory_gives_and_never_before() {
    // Just past its dimension, the transform of a smooth compact kernel is only faintly negative, so
    // the search may lag.
    for (text, highest_true, lag) in [
        // Askey: the truncated power l is definite up to dimension 2 l - 1.
        ("max(0,1-s)", 1, 0),
        ("max(0,1-s)^1.5", 2, 0),
        ("max(0,1-s)^2", 3, 0),
        ("max(0,1-s)^3", 5, 2),
        ("max(0,1-s)^4", 7, 2),
        // Wendland's C² functions, and the spherical covariance.
        ("max(0,1-s)^3*(3*s+1)", 1, 2),
        ("max(0,1-s)^4*(4*s+1)", 3, 2),
        ("max(0,1-s)^5*(5*s+1)", 5, 2),
        ("max(0,1-s)^2*(1+s/2)", 3, 0),
        // Waves, and the Laplacian of the Gaussian in two dimensions.
        ("cos(s)", 1, 0),
        ("sin(s)/s", 3, 0),
        ("(1-s^2)*exp(-s^2)", 2, 0),
    ] {
        let unseen = fails_from(&format!("{text};positive")).unwrap() - 1;
        assert!((highest_true..=highest_true + lag).contains(&unseen), "{text}: {unseen}");
    }
}

#[test]
fn a_fast_wave_fails_where_a_slow_one_does() {
    for frequency in [19, 27, 39, 77, 300] {
        assert_eq!(fails_from(&format!("sin({frequency}*s)/s;positive")), Some(4), "{frequency}");
    }
}

#[test]
fn a_false_claim_is_an_error_that_names_the_dimension() {
    let triangle: Formula = "max(0,1-s);positive".parse().unwrap();
    triangle.check_dimension(1).unwrap();
    let message = triangle.check_dimension(40).unwrap_err().to_string();
    assert!(
        message.contains("\"positive\" is false for max(0,1-s) from 2 dimensions"),
        "{message}"
    );
}
