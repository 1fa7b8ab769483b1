//! The library as a user meets it.

mod bad_input;
mod batches;
mod defaults;
mod explaining;
mod files;
mod fixtures;
mod formulas;
mod hard_cases;
mod honest_error;
mod incremental;
mod interpolation;
mod least_squares;
mod limits;
mod many_centers;
mod model_file;
mod precisions;
mod raw_values;
mod reference_data;
mod shaping;
mod single_rows;
mod suspect_data;
mod trait_objects;
mod tuning;
mod uncertainty;
