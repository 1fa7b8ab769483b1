//! One contract, held by every compiled method on every compiled backend.

mod dependent;
mod guards;
mod problem;
mod properties;

use rbfnet_backends::{compiled_backends, default_backend};
use rbfnet_solvers::{Auto, compiled_methods, conformance};

#[test]
fn every_built_in_passes_its_conformance_check() {
    for (backend, _) in compiled_backends() {
        conformance::shared_backend(backend.clone())
            .unwrap_or_else(|error| panic!("{backend:?}: {error}"));
    }
    for (method, _) in compiled_methods() {
        conformance::solver(&*method, default_backend().unwrap())
            .unwrap_or_else(|error| panic!("{method:?}: {error}"));
    }
    conformance::solver(&Auto::default(), default_backend().unwrap()).unwrap();
}
