//! From a file to the columns of a fit or of a model.

mod columns;
mod reading;
mod roles;
mod rows;
mod screen;

pub use columns::ColumnOptions;
pub use reading::ReadingOptions;
pub use roles::{Fields, Roles, model_features};
pub use rows::{Rows, gather};
