//! Which rows to leave out of a map, since the training rows say little of them.

use rayon::prelude::*;
use rbfnet_core::{Data, Error, KdTree, Matrix, Result};
use rbfnet_data::{Embedding, Part};

use super::Network;
use super::outline::Outline;

/// The spacing of the sites is measured at this many of them.
const PROBES: usize = 1024;

/// Tells which rows lie too far from the training rows to be shown. [`Network::mask`] makes one.
#[derive(Debug, Clone)]
pub struct Mask<'a> {
    model: &'a Network,
    /// The columns that distances are in, each with the length of its unit.
    axes: Vec<(usize, f64)>,
    rule: Rule,
}

#[derive(Debug, Clone)]
enum Rule {
    Far,
    /// The rows that are far, and those that lie more than a margin outside an outline.
    Outside {
        outline: Outline,
        margin: f64,
    },
    /// Those with no site within a distance, in the coordinates of the embedding.
    Beyond {
        sites: KdTree,
        embedding: Embedding,
        distance: f64,
    },
}

impl Network {
    /// The usual mask. It hides the rows that [are far](Self::are_far), and on a flat map those that lie outside
    /// the training rows by more than half of their spacing: beyond their convex hull, or in a wide bay of it.
    pub fn mask(&self) -> Mask<'_> {
        let is_flat = self.coverage_embedding.is_identity();
        let axes = self
            .ground()
            .filter(|it| is_flat && it.share_a_unit)
            .map_or(Vec::new(), |it| it.axes()[..2].into());
        let sites = self.sites_along(&axes).filter(|_| !axes.is_empty());
        let rule = sites.map_or(Rule::Far, |(sites, slack)| {
            let corners = Vec::from_iter(sites.iter_rows().map(|site| [site[0], site[1]]));
            let spacing = spacing(&sites);
            Rule::Outside { outline: Outline::new(corners, spacing), margin: spacing / 2.0 + slack }
        });
        Mask { model: self, axes, rule }
    }

    /// One that hides the rows with no training row within a `distance`. That is along a map's coordinates, or else
    /// along all columns, and in their units. For a longitude and a latitude it is in degrees of arc.
    pub fn mask_beyond(&self, distance: f64) -> Result<Mask<'_>> {
        if distance.is_nan() || distance <= 0.0 {
            return Err(Error::invalid(
                "mask",
                format!("its distance must be above 0, not {distance}"),
            ));
        }
        let ground = self.ground();
        let columns = match &ground {
            Some(ground) => ground.axes().into_iter().map(|(column, _)| column).collect(),
            None => Vec::from_iter(0..self.ranges.len()),
        };
        let axes = Vec::from_iter(columns.into_iter().map(|column| (column, 1.0)));
        let reason = "the model does not know where its training rows lie; fit it again, with the coordinates \
                      named x and y or lon and lat, or with --uncertainty";
        let (sites, slack) =
            self.sites_along(&axes).ok_or_else(|| Error::invalid("mask", reason))?;
        let (mut embedding, mut distance) = (Embedding::default(), distance + slack);
        if ground.is_some_and(|it| it.are_degrees) {
            embedding.parts.push(Part::Sphere { longitude: 0, latitude: 1 });
            distance = (2.0 * (distance.min(180.0) / 2.0).to_radians().sin()).to_degrees();
        }
        let sites = KdTree::new(&embedding.apply(sites.view()).into_matrix());
        Ok(Mask { model: self, axes, rule: Rule::Beyond { sites, embedding, distance } })
    }

    /// Also returns how far a training row may lie from the nearest of those.
    fn sites_along(&self, axes: &[(usize, f64)]) -> Option<(Matrix, f64)> {
        let (columns, units): (Vec<_>, Vec<_>) = axes.iter().copied().unzip();
        let mut footprint = self.footprint_in(&columns)?;
        footprint.places.scale_columns(&units);
        Some((footprint.places, footprint.cell * (axes.len() as f64).sqrt()))
    }
}

impl Mask<'_> {
    /// Whether it hides each of the `rows`.
    pub fn hides<'a>(&self, rows: impl Into<Data<'a>>) -> Result<Vec<bool>> {
        let rows = self.model.encode(rows)?;
        let (rows, axes) = (rows.view(), &self.axes);
        let places =
            Matrix::from_fn(rows.rows(), axes.len(), |i, j| rows.get(i, axes[j].0) * axes[j].1);
        match &self.rule {
            Rule::Far => self.model.are_far(rows),
            Rule::Outside { outline, margin } => {
                let each = self.model.are_far(rows)?.into_iter().zip(places.iter_rows());
                Ok(each
                    .map(|(is_far, place)| {
                        is_far || outline.distance_outside([place[0], place[1]]) > *margin
                    })
                    .collect())
            }
            Rule::Beyond { sites, embedding, distance } => {
                let points = embedding.apply(places.view()).into_matrix();
                let square = (distance * distance).next_up();
                let is_alone =
                    |row| sites.nearest_within(points.row(row), 1, square, |_| true).is_empty();
                Ok((0..points.rows()).into_par_iter().map(is_alone).collect())
            }
        }
    }
}

/// The mean distance from one of the `sites` to the nearest other.
fn spacing(sites: &Matrix) -> f64 {
    let (tree, step) = (KdTree::new(sites), sites.rows().div_ceil(PROBES));
    let nearest = sites
        .iter_rows()
        .step_by(step)
        .flat_map(|site| tree.nearest(site, 1, |it| it.square > 0.0));
    nearest.map(|it| it.square.sqrt()).sum::<f64>() / sites.rows().div_ceil(step) as f64
}
