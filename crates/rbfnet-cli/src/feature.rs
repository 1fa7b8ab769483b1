//! A model's features, as grids, rasters and boxes need them.

use rbfnet::Network;
use rbfnet::internal::Notation;

/// One of a model's features.
#[derive(Clone, Copy)]
pub struct Feature<'a> {
    pub name: &'a str,
    /// The first of the model's columns that it has, and the training rows' range there.
    pub column: usize,
    pub range: [f64; 2],
    pub notation: &'a Notation,
    pub categories: Option<&'a [String]>,
    pub is_longitude: bool,
}

impl<'a> Feature<'a> {
    pub fn all_of(model: &'a Network) -> Vec<Self> {
        let (ranges, mut next) = (model.ranges(), 0);
        let longitude = model.ground().filter(|it| it.are_degrees).map(|it| it.east);
        let feature = |(name, notation): (&'a String, _)| {
            let (column, categories) = (next, model.categories(name));
            next += categories.map_or(1, <[String]>::len);
            Self {
                name,
                column,
                range: ranges[column],
                notation,
                categories,
                is_longitude: longitude == Some(column),
            }
        };
        model.report().features.iter().zip(model.notations()).map(feature).collect()
    }
}
