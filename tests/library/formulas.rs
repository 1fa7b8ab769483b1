//! Networks whose kernel is a formula.

use rbfnet::centers::FarthestPoint;
use rbfnet::kernels::Formula;
use rbfnet::{Centers, Network, Width};

use crate::fixtures::*;

#[test]
fn a_formula_fits_as_its_built_in_does_and_loads_with_no_registry() {
    let x = cube(80, 2, 0);
    let y = waves(&x, 0.0);
    let at = cube(30, 2, 1);
    for (name, text, width) in [
        ("inverse-quadratic", "1 / (1 + s^2); positive", Width::epsilon(4.0)),
        ("thin-plate", "s^2*ln(s);conditional=1", Width::auto()),
    ] {
        for centers in [Centers::all(), FarthestPoint::new(20).into()] {
            let built_in = kernel(name).centers(centers).width(width.clone()).ridge(1e-3);
            let formula = built_in.clone().kernel(text.parse::<Formula>().unwrap());
            let [built_in, formula] =
                [built_in, formula].map(|builder| builder.fit(&x, &y).unwrap());
            let loaded = Network::from_json(&formula.to_json()).unwrap();
            assert_eq!(loaded.report().kernel, format!("formula:{}", text.replace(' ', "")));
            assert_eq!(loaded.predict(&at), formula.predict(&at));
            for quantity in [Network::predict, Network::gradient] {
                let [got, expected] =
                    [&loaded, &built_in].map(|model| quantity(model, &at).unwrap());
                assert_close(got.as_slice(), expected.as_slice(), 1e-9);
            }
        }
    }
}

#[test]
fn a_claim_is_checked_in_the_dimension_of_the_data() {
    let triangle = kernel("formula:max(0,1-s);positive");
    let x = cube(40, 2, 0);
    let y = waves(&x, 0.0);
    triangle.fit(&x.column(0), &y).unwrap();
    let message = triangle.fit(&x, &y).unwrap_err().to_string();
    assert!(message.contains("is false for max(0,1-s) from 2 dimensions on"), "{message}");
}
