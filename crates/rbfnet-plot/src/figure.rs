//! What a picture is made of.

use crate::{Axis, Color};

pub type Point = (f64, f64);

/// Panels, two abreast, under a title.
#[derive(Debug, Clone)]
pub struct Figure {
    pub title: String,
    pub panels: Vec<Panel>,
}

/// Layers on one pair of axes. Later ones cover earlier ones.
#[derive(Debug, Clone)]
pub struct Panel {
    pub title: String,
    pub x: Axis,
    pub y: Axis,
    pub layers: Vec<Layer>,
}

#[derive(Debug, Clone)]
pub struct Layer {
    pub mark: Mark,
    pub color: Color,
    /// Its entry in the legend, which layers with the same label share.
    pub label: Option<String>,
}

#[derive(Debug, Clone)]
pub enum Mark {
    /// With its width in pixels. It breaks where it leaves the axes.
    Line(Vec<Point>, f64),
    /// With their radius in pixels, and the number of their shape, which tells series apart where
    /// colors do not.
    Dots(Vec<Point>, f64, usize),
    Crosses(Vec<Point>),
    /// Filled outlines.
    Areas(Vec<Vec<Point>>),
    Text(Point, String),
}

impl Mark {
    pub fn color(self, color: Color) -> Layer {
        Layer { mark: self, color, label: None }
    }

    pub fn rectangle([left, right]: [f64; 2], [bottom, top]: [f64; 2]) -> Self {
        Self::Areas(vec![vec![(left, bottom), (right, bottom), (right, top), (left, top)]])
    }
}

impl Layer {
    pub fn label(self, label: impl Into<String>) -> Self {
        Self { label: Some(label.into()), ..self }
    }
}
