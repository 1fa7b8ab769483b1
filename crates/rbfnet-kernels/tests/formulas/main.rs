//! Formulas, through the public API.

mod built_in;
mod claims;
mod generated;
mod near_zero;
mod text;
