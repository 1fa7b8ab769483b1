//! From a network to the mesh of one of its levels.

use rbfnet_core::{Error, Monitor, Result};
use rbfnet_design::Summation;
use rbfnet_model::Network;

use crate::cubes::{MOST_CUBES, march, too_fine};
use crate::field::{Field, Lattice};
use crate::seeds::{grid, seeds, spacing};
use crate::{Mesh, Point};

/// Unless it is given, a cell is the spacing of the sites, but the longest side has from this many to this many.
const CELLS: [f64; 2] = [100.0, 400.0];
/// The hull lies this share of the longest side beyond the sites, and at least this many cells.
const MARGIN: f64 = 0.02;
const LEAST_MARGIN: f64 = 1.5;
/// Fast sums pay from this many centers on, even for the few places at the front of a march.
const MANY_CENTERS: usize = 16_384;

/// Makes the mesh on which a network of three features has some level.
///
/// The network is evaluated only near the surface. The mesh has the parts that pass between training rows, and is
/// closed with a cap where they leave the convex hull of those.
#[derive(Debug, Clone)]
#[must_use]
pub struct Mesher<'a> {
    model: &'a Network,
    target: Option<String>,
    level: f64,
    cell: Option<f64>,
    monitor: Monitor,
}

impl<'a> Mesher<'a> {
    /// For the level 0, which is the surface of a [`Cloud`](crate::Cloud).
    pub fn new(model: &'a Network) -> Self {
        Self { model, target: None, level: 0.0, cell: None, monitor: Monitor::default() }
    }

    /// Which of several targets.
    pub fn target(self, target: &str) -> Self {
        Self { target: Some(target.into()), ..self }
    }

    /// The value on the surface. The mesh encloses the lower values, unless those surround the higher ones.
    pub fn level(self, level: f64) -> Self {
        Self { level, ..self }
    }

    /// The size of a cell, in the features' units. A gap must be about as wide to stay open.
    pub fn cell(self, size: f64) -> Self {
        Self { cell: Some(size), ..self }
    }

    /// Who is told of progress, and can cancel the work.
    pub fn monitor(self, monitor: Monitor) -> Self {
        Self { monitor, ..self }
    }

    /// Fails if the network does not cross the level among its training rows.
    pub fn mesh(&self) -> Result<Mesh> {
        let (ranges, output) = (self.ranges()?, self.output()?);
        if !self.level.is_finite() {
            return Err(Error::invalid("level", format!("it must be finite, not {}", self.level)));
        }
        let nodes = grid(ranges);
        let sites = self.sites(&nodes)?;
        let lattice = self.lattice(ranges, &sites)?;
        let [sites, nodes] =
            [sites, nodes].map(|all| Vec::from_iter(all.iter().map(|it| lattice.place(it))));

        self.monitor.report("following the surface", 0, 1)?;
        let fast = self.with_fast_sums();
        let model = fast.as_ref().unwrap_or(self.model);
        let mut field =
            Field { model, output, level: self.level, sign: 1.0, lattice, faces: Vec::new() };
        let longest = lattice.place(&ranges.map(|range| range[1])).into_iter().fold(0.0, f64::max);
        field.enclose(&sites, LEAST_MARGIN.max(MARGIN * longest))?;
        let mesh = march(&field, &seeds(&field, &sites, nodes)?, &self.monitor)?;
        if mesh.faces.is_empty() {
            return Err(Error::invalid(
                "cell",
                "the whole surface slips between the cells; use smaller ones",
            ));
        }
        Ok(mesh)
    }

    fn ranges(&self) -> Result<[[f64; 2]; 3]> {
        let features = &self.model.report().features;
        let are_numbers = features.iter().all(|name| self.model.categories(name).is_none());
        let ranges = <[[f64; 2]; 3]>::try_from(self.model.ranges()).ok().filter(|_| are_numbers);
        let ranges = ranges.ok_or_else(|| {
            Error::invalid(
                "request",
                format!(
                    "a surface needs a model of three numeric features, not of {}",
                    features.join(", ")
                ),
            )
        })?;
        match (0..3).find(|&j| ranges[j][0] >= ranges[j][1]) {
            Some(j) => Err(Error::invalid(
                "request",
                format!("{:?} never changes, so the rows span no volume", features[j]),
            )),
            None => Ok(ranges),
        }
    }

    fn output(&self) -> Result<usize> {
        let outputs = self.model.outputs();
        match &self.target {
            None if outputs.len() == 1 => Ok(0),
            None => Err(Error::invalid(
                "request",
                format!("name the target, one of {}", outputs.join(", ")),
            )),
            Some(name) => outputs.iter().position(|it| it == name).ok_or_else(|| Error::Unknown {
                what: "target",
                name: name.clone(),
                known: outputs.into(),
            }),
        }
    }

    /// The training rows, or if the model does not know them, those `nodes` that are not far from them.
    fn sites(&self, nodes: &[Point]) -> Result<Vec<Point>> {
        if let Some(sites) = self.model.sites() {
            return Ok(sites.as_slice().as_chunks().0.into());
        }
        let near = nodes.iter().zip(self.model.are_far(nodes)?).filter(|(_, is_far)| !is_far);
        Some(Vec::from_iter(near.map(|(&node, _)| node)))
            .filter(|it| !it.is_empty())
            .ok_or(Error::Empty { what: "sites" })
    }

    /// Its cells are cubes, unless the model scales its features apart. Their units may then differ too.
    fn lattice(&self, ranges: [[f64; 2]; 3], sites: &[Point]) -> Result<Lattice> {
        let sides = ranges.map(|[low, high]| high - low);
        let (scale, longest) =
            (self.model.components()[0].scale(), sides.into_iter().fold(0.0, f64::max));
        let cell = match self.cell {
            Some(size) if size > 0.0 && size.is_finite() => [size; 3],
            Some(size) => {
                return Err(Error::invalid(
                    "cell",
                    format!("its size must be above 0, not {size}"),
                ));
            }
            None if scale.iter().all(|&it| it == scale[0]) => {
                [spacing(sites).min(longest / CELLS[0]).max(longest / CELLS[1]); 3]
            }
            None => sides.map(|side| side / CELLS[0]),
        };
        // A closed surface that spans the box crosses about as many cells as three of its faces have.
        let [a, b, c] = [0, 1, 2].map(|j| (sides[j] / cell[j]).max(1.0));
        match a * b + b * c + c * a {
            cubes if cubes > MOST_CUBES as f64 => Err(too_fine(cubes)),
            _ => Ok(Lattice { origin: ranges.map(|range| range[0]), cell }),
        }
    }

    /// The model with fast sums for any number of rows, if those pay and pass their check.
    fn with_fast_sums(&self) -> Option<Network> {
        let pays =
            self.model.report().centers > MANY_CENTERS && self.model.summation() == Summation::Auto;
        let fast = pays.then(|| self.model.clone().with_summation(Summation::Fast))?.ok()?;
        fast.predict(&[[0.0; 3]]).is_ok().then_some(fast)
    }
}
