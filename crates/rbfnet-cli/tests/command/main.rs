//! The command as a user meets it.
#![cfg(all(feature = "faer", feature = "normal", feature = "qr", feature = "svd"))]

mod examples;
mod failures;
mod predicting;
mod shell;
mod validating;
