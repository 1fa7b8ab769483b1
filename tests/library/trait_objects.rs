//! Boxed and shared implementations serve wherever the implementations do.

use std::sync::Arc;

use rbfnet::backends::Faer;
use rbfnet::centers::KMeans;
use rbfnet::kernels::{Matern32, ThinPlate, Wendland, exp_in_place, ln_in_place};
use rbfnet::solvers::Auto;
use rbfnet::widths::Spacing;
use rbfnet::{Backend, Builder, CenterSelector, Centers, Kernel, Network, Solver, WidthRule};

use crate::fixtures::*;

/// The model file, which holds the names, parameters, report and every bit of the weights.
fn file(builder: Builder) -> String {
    let x = cube(60, 4, 1);
    builder.fit(&x, &waves(&x, 0.1)).unwrap().to_json()
}

#[test]
fn a_kernel_behind_a_pointer_gives_the_same_model() {
    fn check(kernel: impl Kernel + Clone + 'static) {
        let boxed: Box<dyn Kernel> = Box::new(kernel.clone());
        let shared: Arc<dyn Kernel> = Arc::new(kernel.clone());
        for s in [0.3, 900.0] {
            // The logarithm of a negative value is a NaN, whose sign Rust leaves open.
            let printed = |kernel: &dyn Kernel| {
                [kernel.derivative(s), kernel.log_value(s), kernel.log_derivative(s)]
                    .map(|number| number.to_string())
            };
            assert_eq!(printed(&boxed), printed(&kernel));
        }
        let expected = file(Network::builder().kernel(kernel));
        assert_eq!(file(Network::builder().kernel(boxed)), expected);
        assert_eq!(file(Network::builder().kernel(shared)), expected);
    }
    check(Matern32);
    check(ThinPlate);
    check(Wendland::default());
}

#[test]
fn the_other_traits_behind_pointers_give_the_same_model() {
    let solver: Box<dyn Solver> = Box::new(Auto::default());
    let backend: Arc<dyn Backend> = Arc::new(Faer::default());
    let selector: Box<dyn CenterSelector> = Box::new(KMeans::new(70));
    let rule: Arc<dyn WidthRule> = Arc::new(Spacing);
    assert_eq!(selector.sample_size(), KMeans::new(70).sample_size());
    assert_eq!(
        file(Network::builder().solver(solver).backend(backend).centers(selector).width(rule)),
        file(Network::builder().centers(KMeans::new(70)).width(Spacing))
    );

    let square = Network::builder().centers(Centers::all());
    let normal: Arc<dyn Solver> = Arc::new(rbfnet::solvers::Normal::default());
    assert_eq!(file(square.clone().solver(normal)), file(with(square, "solver", "normal")));
}

#[test]
fn the_vector_functions_follow_the_standard_library() {
    let numbers = Vec::from_iter((1..=37).map(|i| f64::from(i) / 16.0));
    let mut values = numbers.clone();
    exp_in_place(&mut values);
    assert_close(&values, &Vec::from_iter(numbers.iter().map(|x| x.exp())), 1e-14);
    ln_in_place(&mut values);
    assert_close(&values, &numbers, 1e-14);
}
