//! From a file to the columns of a fit or of a model.

mod checked;
mod columns;
mod known;
mod reading;
mod roles;
mod rows;
mod screen;

pub use checked::Checked;
pub use columns::ColumnOptions;
pub use known::Known;
pub use reading::ReadingOptions;
pub use roles::{Fields, Roles, features_like};
pub use rows::{Rows, gather};
