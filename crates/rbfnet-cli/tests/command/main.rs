//! The command as a user meets it.
#![cfg(all(feature = "faer", feature = "normal", feature = "qr", feature = "svd"))]

mod candidates;
mod cases;
mod comparing;
mod complaints;
mod compressed;
mod defaults;
mod derivatives;
mod examples;
mod failures;
mod fields;
mod garbage;
mod grids;
mod honesty;
mod manual;
mod misreading;
mod optimizing;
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
