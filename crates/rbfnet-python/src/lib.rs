//! `rbfnet._native`, which the Python package in `../python` wraps. `_native.pyi` there states its
//! interface.

mod fitting;
mod input;
mod minimizer;
mod model;
mod nearest;
mod options;
mod running;
mod stencils;
mod surface;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use crate::fitting::{add, compare, fit, merge, merge_surveys, place, plan, solve, survey};
    #[pymodule_export]
    use crate::input::{iso_dates, respelled};
    #[pymodule_export]
    use crate::minimizer::Minimizer;
    #[pymodule_export]
    use crate::model::{Model, from_json, load};
    #[pymodule_export]
    use crate::nearest::Nearest;
    #[pymodule_export]
    use crate::options::{is_scale_free, width_options};
    #[pymodule_export]
    use crate::stencils::stencils;
    #[pymodule_export]
    use crate::surface::surface;
}
