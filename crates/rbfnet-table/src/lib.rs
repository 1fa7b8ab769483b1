//! Files to typed columns, and back.
//!
//! Nothing here is for users: it serves the `rbfnet` command.
#![allow(missing_docs, reason = "internal to rbfnet")]

mod error;
mod raster;
mod table;
mod write;

#[doc(hidden)]
pub use {error::TableError, raster::Raster, table::Table, write::Writer};
