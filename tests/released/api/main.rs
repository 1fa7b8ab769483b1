//! Uses the Rust API that the manual of a release shows. The test is that it compiles; none of it runs.
//!
//! If a change makes this fail, it breaks users' code too. Alter a line only together with a
//! step in `CHANGELOG.md`.
#![allow(dead_code)]

#[macro_use]
mod macros;

mod functions;
mod traits;
mod types;
