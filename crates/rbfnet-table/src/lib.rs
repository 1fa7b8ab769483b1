//! Files to typed columns, and back. `docs/tables.md` states the rules.
//!
//! A [`Table`] is never held in memory. Opening one finds its layout from the first lines, and takes
//! a census of each column in one pass; later passes replay its rows in batches.
//!
//! Nothing here is for users: it serves the `rbfnet` command.
#![allow(missing_docs, reason = "internal to rbfnet")]

mod batch;
mod cell;
mod census;
mod dates;
mod error;
mod fault;
mod field;
mod formats;
mod layout;
mod missing;
mod number;
mod options;
mod origin;
mod raster;
mod source;
mod table;
mod totals;
#[cfg(feature = "parquet")]
mod typed_column;
mod units;
mod write;

#[doc(hidden)]
pub use {
    batch::Batch,
    census::{Census, Content},
    error::TableError,
    fault::{Fault, Fix},
    field::{Field, Gatherer},
    options::{Decimal, Encoding, Habits, ReadOptions},
    raster::{Crs, Raster, Side},
    table::Table,
    write::Writer,
};

use cell::Declared;

type Result<T, E = TableError> = std::result::Result<T, E>;
