//! Runs the Rust examples of the README and the manual.

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;

#[cfg(doctest)]
#[doc = include_str!("../docs/extending.md")]
struct Extending;

#[cfg(doctest)]
#[doc = include_str!("../docs/tables.md")]
struct Tables;

#[cfg(doctest)]
#[doc = include_str!("../docs/optimizing.md")]
struct Optimizing;

#[cfg(doctest)]
#[doc = include_str!("../docs/scaling.md")]
struct Scaling;

#[cfg(doctest)]
#[doc = include_str!("../docs/solvers.md")]
struct Solvers;
