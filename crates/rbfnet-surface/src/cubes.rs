//! Marching cubes (Lorensen and Cline, 1987), along the surface from its seeds (Wyvill, McPheeters and Wyvill, 1986).
//!
//! The outline of the surface on each face of a cube depends on that face alone, and joins no two corners of the solid
//! across a diagonal. So neighboring cubes agree, the mesh is closed, and parts that nearly touch stay apart.
//!
//! A cube's corner `k` lies one step along each axis `j` for which bit `j` of `k` is set.
//!
//! They are our own: fast-surface-nets needs a dense grid in single precision, and ferreus_rmt needs faer, which
//! a build may lack.

use rayon::prelude::*;
use rbfnet_core::{Error, Monitor, Result};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::field::Field;
use crate::{Mesh, Point, between};

/// Each takes about 250 bytes, with its nodes and triangles.
pub(crate) const MOST_CUBES: usize = 16_000_000;
/// A vertex keeps this share of a cell from a node, so that no two vertices coincide.
const CLEARANCE: f64 = 0.005;
/// The corners of the low and the high face across each axis, counterclockwise from outside.
const FACES: [[usize; 4]; 6] =
    [[0, 4, 6, 2], [1, 3, 7, 5], [0, 1, 5, 4], [2, 6, 7, 3], [0, 2, 3, 1], [4, 5, 7, 6]];

type Node = [i32; 3];
/// A corner in the solid, and the next one outside it.
type Edge = [usize; 2];

struct March<'a> {
    field: &'a Field<'a>,
    /// At each node, the field's value and how far it lies beyond the hull.
    nodes: FxHashMap<Node, [f64; 2]>,
}

/// The closed surfaces that pass any of the `seeds`.
pub(crate) fn march(field: &Field, seeds: &[Point], monitor: &Monitor) -> Result<Mesh> {
    let mut march = March { field, nodes: FxHashMap::default() };
    let (mut seen, mut crossed) = (FxHashSet::default(), Vec::new());
    let mut front = Vec::from_iter(seeds.iter().map(|seed| seed.map(|it| it.floor() as i32)));
    loop {
        front.retain(|&cube| seen.insert(cube));
        if front.is_empty() {
            return Ok(march.mesh(&crossed));
        }
        if seen.len() > MOST_CUBES {
            return Err(too_fine(seen.len() as f64));
        }
        monitor.report("following the surface", crossed.len(), seen.len())?;
        march.evaluate_corners(&front)?;
        for cube in std::mem::take(&mut front) {
            let solid = (0..8)
                .filter(|&k| march.is_solid(corner(cube, k)))
                .fold(0_u8, |all, k| all | 1 << k);
            for (face, corners) in FACES.iter().enumerate() {
                if corners.iter().any(|k| solid >> k & 1 != solid >> corners[0] & 1) {
                    let mut neighbor = cube;
                    neighbor[face / 2] += [-1, 1][face % 2];
                    front.push(neighbor);
                }
            }
            crossed.extend((solid != 0 && solid != u8::MAX).then_some((cube, solid)));
        }
    }
}

pub(crate) fn too_fine(cubes: f64) -> Error {
    let reason = format!(
        "the surface would cross {cubes:.1e} cells or more, and the limit is {MOST_CUBES:e}; use larger ones"
    );
    Error::invalid("cell", reason)
}

fn corner(cube: Node, k: usize) -> Node {
    [0, 1, 2].map(|j| cube[j] + (k >> j & 1) as i32)
}

/// The surface's outlines in a cube that has these `solid` corners. Each is counterclockwise from outside the solid.
fn outlines(solid: u8) -> Vec<Vec<Edge>> {
    let is_solid = |k: usize| solid >> k & 1 == 1;
    let mut segments = Vec::<[Edge; 2]>::new();
    for face in FACES {
        let at = |step: usize| face[step % 4];
        for first in (4..8).filter(|&step| is_solid(at(step)) && !is_solid(at(step - 1))) {
            let last = (first..).find(|&step| !is_solid(at(step + 1))).unwrap_or(first);
            segments.push([[at(first), at(first - 1)], [at(last), at(last + 1)]]);
        }
    }
    let mut outlines = Vec::new();
    while let Some([start, mut end]) = segments.pop() {
        let mut outline = vec![start];
        while let Some(next) = segments.iter().position(|segment| segment[0] == end) {
            outline.push(end);
            end = segments.swap_remove(next)[1];
        }
        outlines.push(outline);
    }
    outlines
}

impl March<'_> {
    fn evaluate_corners(&mut self, cubes: &[Node]) -> Result<()> {
        let mut new =
            Vec::from_iter(cubes.iter().flat_map(|&cube| (0..8).map(move |k| corner(cube, k))));
        new.retain(|&node| {
            !self.nodes.contains_key(&node) && self.nodes.insert(node, [0.0; 2]).is_none()
        });
        let places = Vec::from_iter(new.iter().map(|node| node.map(f64::from)));
        let beyond =
            Vec::from_par_iter(places.par_iter().map(|&place| self.field.beyond_hull(place)));
        let both = self.field.values(&places)?.into_iter().zip(beyond).map(<[f64; 2]>::from);
        self.nodes.extend(new.into_iter().zip(both));
        Ok(())
    }

    fn is_solid(&self, node: Node) -> bool {
        self.nodes[&node].iter().all(|&value| value < 0.0)
    }

    /// Where the way from an `inner` node to an `outer` one first crosses the level or the hull.
    fn crossing(&self, inner: Node, outer: Node) -> Point {
        let ends =
            self.nodes[&inner].into_iter().zip(self.nodes[&outer]).filter(|&(_, end)| end >= 0.0);
        let share = ends.map(|(start, end)| start / (start - end)).fold(1.0 - CLEARANCE, f64::min);
        self.field.lattice.point(between(
            inner.map(f64::from),
            outer.map(f64::from),
            share.max(CLEARANCE),
        ))
    }

    fn mesh(&self, crossed: &[(Node, u8)]) -> Mesh {
        let cases = Vec::from_iter((0..=u8::MAX).map(outlines));
        let (mut mesh, mut on_edges) = (Mesh::default(), FxHashMap::default());
        for &(cube, solid) in crossed {
            for outline in &cases[usize::from(solid)] {
                let vertex = |edge: &Edge| {
                    let [inner, outer] = edge.map(|k| corner(cube, k));
                    *on_edges
                        .entry([inner, outer])
                        .or_insert_with(|| mesh.add_vertex(self.crossing(inner, outer)))
                };
                let polygon = Vec::from_iter(outline.iter().map(vertex));
                mesh.add_polygon(&polygon);
            }
        }
        mesh
    }
}
