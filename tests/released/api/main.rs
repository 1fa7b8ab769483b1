//! Uses all of the Rust API of release 0.1.0. The test is that it compiles; none of it runs.
//!
//! If a change makes this fail, it breaks users' code too. Add to these files after a release, and
//! do not alter what is in them.
#![allow(dead_code)]

#[macro_use]
mod macros;

mod functions;
mod traits;
mod types;
