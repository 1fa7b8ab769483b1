//! The command as a user meets it.
#![cfg(all(feature = "faer", feature = "normal", feature = "qr", feature = "svd"))]

mod candidates;
mod cases;
mod comparing;
mod compressed;
mod defaults;
mod examples;
mod failures;
mod garbage;
mod grids;
mod honesty;
mod parquet;
mod pictures;
mod predicting;
mod published;
mod queries;
mod reading;
mod shell;
mod streams;
mod text;
mod validating;
mod workbooks;
