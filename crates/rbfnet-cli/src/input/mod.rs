//! From a file to the columns of a fit or of a model.

mod checked;
mod cloud;
mod columns;
mod complaint;
mod derivatives;
mod known;
mod reading;
mod roles;
mod rows;
mod screen;

pub use checked::Checked;
pub use columns::{COLUMNS, ColumnOptions};
pub use complaint::Complaint;
pub use known::Known;
pub use reading::ReadingOptions;
pub use roles::{Fields, Roles, features_like};
pub use rows::{Rows, gather};

/// An `error` in a sheet, which says so if the workbook has `others`.
pub fn on_this_sheet(error: anyhow::Error, others: &[String]) -> anyhow::Error {
    match others {
        [] => error,
        _ => error.context(format!(
            "on this sheet (--sheet takes another: {})",
            rbfnet::internal::text::some_of(others)
        )),
    }
}
