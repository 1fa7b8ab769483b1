//! The additions keep their contracts, and work like the built-ins.

use rbfnet::{Error, Network, Width, conformance, export};
use rbfnet_example::{Cauchy, Extremes, RationalQuadratic, TruncatedEigen, registry};

#[test]
fn each_addition_keeps_its_contract() {
    conformance::kernel(&Cauchy).unwrap();
    conformance::kernel(&RationalQuadratic::new(2.5).unwrap()).unwrap();
    conformance::center_selector(&Extremes(5)).unwrap();
    conformance::solver(&TruncatedEigen).unwrap();
}

#[test]
fn a_model_with_them_fits_saves_and_loads() {
    let x: Vec<f64> = (0..100).map(|i| f64::from(i) / 50.0).collect();
    let y: Vec<f64> = x.iter().map(|x| x.exp()).collect();
    let model = Network::builder()
        .kernel(RationalQuadratic::new(2.5).unwrap())
        .centers(Extremes(10))
        .width(Width::epsilon(0.8))
        .ridge(0.0)
        .solver(TruncatedEigen)
        .fit(&x, &y)
        .unwrap();
    assert_eq!(model.report().solver.used, "eigen");

    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("model.json");
    model.save(&path).unwrap();
    assert!(matches!(Network::load(&path), Err(Error::Unknown { what: "kernel", .. })));
    let loaded = registry().load(&path).unwrap();
    assert_eq!(loaded.predict(&x).unwrap(), model.predict(&x).unwrap());

    // The kernel has no derivative of its own, and still has a gradient.
    let around = loaded.predict(&[0.999, 1.001]).unwrap().into_vec();
    let slope = (around[1] - around[0]) / 0.002;
    assert!((loaded.gradient(&[1.0]).unwrap()[(0, 0)] - slope).abs() < 1e-4);
}

#[test]
fn a_kernel_with_no_expression_is_named_when_its_export_fails() {
    let model = Network::builder().kernel(Cauchy).fit(&[0.0, 1.0, 2.0], &[1.0, 3.0, 2.0]).unwrap();
    let errors = [export::c_source(&model, "model").err(), export::onnx_graph(&model).err()];
    for error in errors {
        assert!(error.unwrap().to_string().contains("\"cauchy\" has no formula"));
    }
}
