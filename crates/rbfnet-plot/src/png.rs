//! A figure as PNG, by way of its SVG and a font that is part of the program.

use std::collections::BTreeSet;
use std::io;

use resvg::tiny_skia::{Pixmap, Transform};
use resvg::usvg::{Options, Tree};
use ttf_parser::Face;

use crate::Figure;

/// Pixels for each one of the SVG, as on a dense screen.
const DENSITY: f32 = 2.0;

impl Figure {
    /// The characters of its text that a PNG shows as boxes.
    pub fn missing_glyphs(&self) -> io::Result<BTreeSet<char>> {
        let font = Face::parse(dejavu::sans::regular(), 0).map_err(io::Error::other)?;
        Ok(self
            .svg()?
            .chars()
            .filter(|&it| !it.is_ascii() && font.glyph_index(it).is_none())
            .collect())
    }

    pub fn png(&self) -> io::Result<Vec<u8>> {
        let mut options = Options::default();
        options.fontdb_mut().load_font_data(dejavu::sans::regular().into());
        let tree = Tree::from_str(&self.svg()?, &options).map_err(io::Error::other)?;
        let [width, height] =
            [tree.size().width(), tree.size().height()].map(|side| (DENSITY * side) as u32);
        let mut pixels =
            Pixmap::new(width, height).ok_or_else(|| io::Error::other("the picture is empty"))?;
        resvg::render(&tree, Transform::from_scale(DENSITY, DENSITY), &mut pixels.as_mut());
        pixels.encode_png().map_err(io::Error::other)
    }
}
