//! SVG and PNG figures from plain numbers.
//!
//! Nothing here is for users: it serves the `rbfnet` command.
#![allow(missing_docs, reason = "internal to rbfnet")]

mod axis;
mod color;
mod figure;
mod png;
mod surface;
mod svg;

#[doc(hidden)]
pub use {
    axis::{Axis, Ticks},
    color::Color,
    figure::{Figure, Layer, Mark, Panel, Point},
    surface::Surface,
};
