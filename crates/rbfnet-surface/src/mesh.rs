//! A mesh of triangles, and its files.

use std::io::{self, Write};

use crate::{Point, difference, dot};

/// A polygon of this many vertices may meet one face of its cube twice.
const MANY_VERTICES: usize = 6;
/// Binary STL is used if its rounding stays below this share of the shortest edge.
const HARMLESS: f64 = 0.1;

/// A closed surface. Each edge belongs to two faces, and each face is counterclockwise from outside.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Mesh {
    /// In the model's columns.
    pub vertices: Vec<[f64; 3]>,
    /// The places of each triangle's vertices, counted from 0.
    pub faces: Vec<[u32; 3]>,
}

impl Mesh {
    /// The volume within it.
    pub fn volume(&self) -> f64 {
        let of_face = |corners: [Point; 3]| {
            dot(difference(corners[0], self.vertices[0]), twice_the_area(corners))
        };
        self.triangles().map(of_face).sum::<f64>() / 6.0
    }

    /// Writes binary PLY, with the coordinates in double precision.
    pub fn write_ply(&self, out: &mut dyn Write) -> io::Result<()> {
        writeln!(
            out,
            "ply\nformat binary_little_endian 1.0\nelement vertex {}",
            self.vertices.len()
        )?;
        writeln!(out, "property double x\nproperty double y\nproperty double z")?;
        writeln!(
            out,
            "element face {}\nproperty list uchar uint vertex_indices\nend_header",
            self.faces.len()
        )?;
        self.vertices
            .iter()
            .try_for_each(|vertex| out.write_all(vertex.map(f64::to_le_bytes).as_flattened()))?;
        self.faces.iter().try_for_each(|face| {
            out.write_all(&[3])?;
            out.write_all(face.map(u32::to_le_bytes).as_flattened())
        })
    }

    /// Writes Wavefront OBJ, whose coordinates read back exactly.
    pub fn write_obj(&self, out: &mut dyn Write) -> io::Result<()> {
        self.vertices.iter().try_for_each(|[x, y, z]| writeln!(out, "v {x} {y} {z}"))?;
        self.faces.iter().try_for_each(|[a, b, c]| writeln!(out, "f {} {} {}", a + 1, b + 1, c + 1))
    }

    /// Writes STL. Its binary form has single precision, so a mesh that this would spoil, such as one at map
    /// coordinates, is written as text.
    pub fn write_stl(&self, out: &mut dyn Write) -> io::Result<()> {
        let normal = |corners: [Point; 3]| {
            let area = twice_the_area(corners);
            area.map(|part| (part / dot(area, area).sqrt().max(f64::MIN_POSITIVE)) as f32)
        };
        if self.survives_single_precision() {
            out.write_all(&[b' '; 80])?;
            out.write_all(&(self.faces.len() as u32).to_le_bytes())?;
            return self.triangles().try_for_each(|corners| {
                let mut vectors =
                    [normal(corners)].into_iter().chain(corners.map(|it| it.map(|x| x as f32)));
                vectors.try_for_each(|vector| {
                    out.write_all(vector.map(f32::to_le_bytes).as_flattened())
                })?;
                out.write_all(&[0; 2])
            });
        }
        writeln!(out, "solid surface")?;
        for corners in self.triangles() {
            let [x, y, z] = normal(corners);
            writeln!(out, "facet normal {x:e} {y:e} {z:e}\nouter loop")?;
            corners.iter().try_for_each(|[x, y, z]| writeln!(out, "vertex {x:e} {y:e} {z:e}"))?;
            writeln!(out, "endloop\nendfacet")?;
        }
        writeln!(out, "endsolid surface")
    }

    pub(crate) fn add_vertex(&mut self, vertex: Point) -> u32 {
        self.vertices.push(vertex);
        self.vertices.len() as u32 - 1
    }

    /// Adds a fan of triangles. That of a large polygon starts from its middle, since a diagonal could lie in a face
    /// of its cube, where the next cube might draw it too.
    pub(crate) fn add_polygon(&mut self, polygon: &[u32]) {
        if polygon.len() < MANY_VERTICES {
            return self
                .faces
                .extend(polygon[1..].windows(2).map(|pair| [polygon[0], pair[0], pair[1]]));
        }
        let sum =
            |j: usize| polygon.iter().map(|&vertex| self.vertices[vertex as usize][j]).sum::<f64>();
        let middle = self.add_vertex([0, 1, 2].map(|j| sum(j) / polygon.len() as f64));
        self.faces.extend(
            polygon.iter().zip(polygon.iter().cycle().skip(1)).map(|(&a, &b)| [middle, a, b]),
        );
    }

    fn triangles(&self) -> impl Iterator<Item = [Point; 3]> {
        self.faces.iter().map(|face| face.map(|vertex| self.vertices[vertex as usize]))
    }

    fn survives_single_precision(&self) -> bool {
        let edges = self
            .triangles()
            .flat_map(|[a, b, c]| [difference(a, b), difference(b, c), difference(c, a)]);
        let shortest = edges.map(|edge| dot(edge, edge)).fold(f64::MAX, f64::min).sqrt();
        self.vertices
            .as_flattened()
            .iter()
            .all(|&x| (f64::from(x as f32) - x).abs() < HARMLESS * shortest)
    }
}

/// As a vector along the triangle's normal.
fn twice_the_area([a, b, c]: [Point; 3]) -> Point {
    let (first, second) = (difference(b, a), difference(c, a));
    [(1, 2), (2, 0), (0, 1)].map(|(i, j)| first[i] * second[j] - first[j] * second[i])
}
