//! Meshes of clouds and of levels, against shapes that are known.

use std::collections::HashSet;
use std::f64::consts::{PI, TAU};

use proptest::prelude::*;
use rbfnet::centers::Random;
use rbfnet::surface::{Cloud, Mesh, Mesher};
use rbfnet::{Matrix, Network};

use crate::fixtures::{interpolant, seeded};

type Point = [f64; 3];

/// The number of bodies and the sum of their genera. Fails unless the mesh is closed and oriented.
fn topology(mesh: &Mesh) -> (usize, usize) {
    let edges = Vec::from_iter(mesh.faces.iter().flat_map(|&[a, b, c]| [(a, b), (b, c), (c, a)]));
    let distinct = HashSet::<_>::from_iter(edges.iter().copied());
    assert!(
        distinct.len() == edges.len() && edges.iter().all(|&(a, b)| distinct.contains(&(b, a)))
    );
    let mut parents = Vec::from_iter(0..mesh.vertices.len());
    for &(a, b) in &edges {
        let [a, b] = [a, b].map(|vertex| {
            let mut vertex = vertex as usize;
            while parents[vertex] != vertex {
                parents[vertex] = parents[parents[vertex]];
                vertex = parents[vertex];
            }
            vertex
        });
        parents[a] = b;
    }
    let bodies = (0..parents.len()).filter(|&vertex| parents[vertex] == vertex).count();
    (bodies, (2 * bodies + edges.len() / 2 - mesh.vertices.len() - mesh.faces.len()) / 2)
}

fn mesh_of(points: &[Point], normals: &[Point], cell: f64) -> Mesh {
    Mesher::new(&Cloud::new(points, normals).unwrap().fit().unwrap()).cell(cell).mesh().unwrap()
}

fn sphere(count: usize) -> Vec<Point> {
    let point = |i: usize| {
        let (height, angle) = ((2 * i + 1) as f64 / count as f64 - 1.0, 2.399_963 * i as f64);
        let radius = (1.0 - height * height).sqrt();
        [radius * angle.cos(), radius * angle.sin(), height]
    };
    (0..count).map(point).collect()
}

#[test]
fn a_torus_at_map_coordinates_is_watertight_and_within_a_hundredth_of_its_tube() {
    let (middle, mut random) = ([512_000.0, 5_630_000.0, 300.0], Random::new(0));
    let sample = |_| {
        let [(y, x), (up, out)] = [(); 2].map(|()| (TAU * random.uniform()).sin_cos());
        let normal = [out * x, out * y, up];
        ([0, 1, 2].map(|j| middle[j] + 3.0 * [x, y, 0.0][j] + normal[j]), normal)
    };
    let (points, normals): (Vec<Point>, Vec<Point>) = (0..4000).map(sample).unzip();
    let mesh = Mesher::new(&Cloud::new(&points, &normals).unwrap().fit().unwrap()).mesh().unwrap();
    assert_eq!(topology(&mesh), (1, 1));
    let miss =
        |[x, y, z]: &Point| ((x - middle[0]).hypot(y - middle[1]) - 3.0).hypot(z - middle[2]) - 1.0;
    assert!(mesh.vertices.iter().all(|vertex| miss(vertex).abs() < 0.01));
    assert!((mesh.volume() / (6.0 * PI * PI) - 1.0).abs() < 0.01);
}

#[test]
fn bodies_nearer_than_the_spacing_of_their_points_stay_apart() {
    // The points are about 0.2 apart, and the gap is 0.08.
    let ball = sphere(300);
    let points =
        [-1.04, 1.04].map(|shift| Vec::from_iter(ball.iter().map(|&[x, y, z]| [x + shift, y, z])));
    assert_eq!(topology(&mesh_of(&points.concat(), &[&ball[..], &ball].concat(), 0.04)), (2, 0));
}

#[test]
fn repeats_missing_normals_and_a_few_flipped_ones_do_no_harm() {
    let points = [sphere(300), sphere(300)[..50].into()].concat();
    let mut normals = Vec::from_iter(points.iter().map(|it| it.map(|part| 7.0 * part)));
    (normals[100], normals[150]) = ([0.0; 3], [f64::NAN; 3]);
    [70, 200, 260].into_iter().for_each(|i| normals[i] = normals[i].map(|part| -part));
    let mesh = mesh_of(&points, &normals, 0.08);
    assert_eq!(topology(&mesh), (1, 0));
    assert!(mesh.vertices.iter().all(|[x, y, z]| (x.hypot(*y).hypot(*z) - 1.0).abs() < 0.01));
}

#[test]
fn an_open_scan_is_capped_near_its_rim() {
    let dome = &sphere(600)[300..];
    let mesh = mesh_of(dome, dome, 0.04);
    assert_eq!(topology(&mesh), (1, 0));
    assert!(
        mesh.vertices.iter().all(|&[x, y, z]| z > -0.1 && x.hypot(y).hypot(z) < 1.03)
            && mesh.volume() > 2.0
    );
}

#[test]
fn a_level_of_any_model_encloses_the_peak_in_the_features_own_units() {
    let (mut random, units) = (Random::new(1), [1.0, 1e3, 1e-2]);
    let sites = Matrix::from_fn(150, 3, |_, j| units[j] * (2.0 * random.uniform() - 1.0));
    let peak = |x: &[f64]| 1.0 - (0..3).map(|j| (x[j] / units[j]).powi(2)).sum::<f64>();
    let model =
        Network::builder().fit(&sites, &Vec::from_iter(sites.iter_rows().map(peak))).unwrap();
    let mesh = Mesher::new(&model).level(0.75).mesh().unwrap();
    assert_eq!(topology(&mesh), (1, 0));
    assert!((mesh.volume() / (10.0 * PI / 6.0) - 1.0).abs() < 0.01, "{}", mesh.volume());

    let message = |mesher: Mesher| mesher.mesh().unwrap_err().to_string();
    assert!(message(Mesher::new(&model).level(2.0)).contains("does not cross 2"));
    assert!(message(Mesher::new(&model).cell(1e-5)).contains("use larger ones"));
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn the_mesh_of_noise_is_closed_and_oriented(seed: u64) {
        let mut random = Random::new(seed);
        let sites = Matrix::from_fn(300, 3, |_, _| random.uniform());
        let noise = Vec::from_iter((0..300).map(|_| random.normal()));
        let mesh = Mesher::new(&interpolant("linear").fit(&sites, &noise).unwrap()).cell(0.1).mesh().unwrap();
        prop_assert!(topology(&mesh).0 > 0 && mesh.volume() > 0.0);
    }
}
