//! This crate has no code. Its manifest turns on the features that only some builds ask for.
//!
//! Cargo compiles a crate again whenever its features differ, and then everything above it. LAPACK,
//! Parquet and the Python module each add a feature to some small crate far below faer, so each
//! would compile faer and the workspace again. No published crate depends on this one, so
//! `cargo install`, the wheel and users of the library do not get these features.
