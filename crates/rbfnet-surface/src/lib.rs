//! Implicit surfaces: a network that is zero on a cloud of points, and the mesh of any network's level.
//!
//! This crate uses only the model's public API. Depend on the `rbfnet` crate, which re-exports it.

mod cloud;
mod cubes;
mod field;
mod mesh;
mod mesher;
mod seeds;

pub use cloud::Cloud;
pub use mesh::Mesh;
pub use mesher::Mesher;

type Point = [f64; 3];

fn dot(a: Point, b: Point) -> f64 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

/// The point this `share` of the way from `a` to `b`.
fn between(a: Point, b: Point, share: f64) -> Point {
    [0, 1, 2].map(|j| a[j] + share * (b[j] - a[j]))
}

fn difference(a: Point, b: Point) -> Point {
    [0, 1, 2].map(|j| a[j] - b[j])
}
