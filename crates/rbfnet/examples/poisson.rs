//! Poisson's equation on a plate with a wavy edge and a hole, by stencils and faer's sparse LU.
//!
//! `cargo run --example poisson [FILE]` prints the error at three spacings, and writes the first solution to a CSV file.
//! `docs/stencils.md` explains it.

use std::error::Error;
use std::f64::consts::TAU;

use faer::prelude::Solve;
use faer::sparse::{SparseColMat, Triplet};
use rbfnet::stencils::{DifferentialOperator, Stencils};

type Point = [f64; 2];
type Function = fn(Point) -> f64;

const HOLE: f64 = 0.3;

/// The solution, from which the source and the boundary's data are taken. Its Laplacian is -13 times itself.
fn exact([x, y]: Point) -> f64 {
    (3.0 * x).sin() * (2.0 * y).cos()
}

/// Its derivative along the normal of the hole, which points to the origin.
fn flux([x, y]: Point) -> f64 {
    let gradient =
        [3.0 * (3.0 * x).cos() * (2.0 * y).cos(), -2.0 * (3.0 * x).sin() * (2.0 * y).sin()];
    -(x * gradient[0] + y * gradient[1]) / HOLE
}

/// Nodes on the curve that lies this `share` of the way from the hole to the edge. Each ring is turned against the
/// last, so that they form no spokes.
fn ring(share: f64, spacing: f64) -> Vec<Point> {
    let count = (TAU * (HOLE + share * (1.0 - HOLE)) / spacing).round();
    let node = |k: u32| {
        let angle = TAU * f64::from(k) / count + share * (1.0 - HOLE) / spacing;
        let radius = HOLE + share * (1.0 + 0.15 * (3.0 * angle).sin() - HOLE);
        [radius * angle.cos(), radius * angle.sin()]
    };
    (0..count as u32).map(node).collect()
}

/// The nodes of the plate, and the solution at each.
fn solve(rings: u32) -> Result<(Vec<Point>, Vec<f64>), Box<dyn Error>> {
    let spacing = (1.0 - HOLE) / f64::from(rings);
    let inner =
        Vec::from_iter((0..rings).flat_map(|k| ring(f64::from(k) / f64::from(rings), spacing)));
    let (hole, edge) = (ring(0.0, spacing), ring(1.0, spacing));
    // A ghost node inside the hole for each node on it lets both the equation and the condition hold there.
    let ghosts = Vec::from_iter(hole.iter().map(|node| node.map(|it| it * (1.0 - spacing / HOLE))));
    let nodes = [&inner[..], &edge, &ghosts].concat();

    let normal = |axis: usize| Vec::from_iter(hole.iter().map(|node| -node[axis] / HOLE));
    let operator = DifferentialOperator::default;
    let equations: [(_, _, Function); 3] = [
        (&inner, DifferentialOperator::laplacian(), |node| -13.0 * exact(node)),
        (&edge, operator().plus([0, 0], 1.0), exact),
        (&hole, operator().plus([1, 0], normal(0)).plus([0, 1], normal(1)), flux),
    ];
    let (mut entries, mut right) = (Vec::new(), Vec::new());
    for (points, operator, data) in equations {
        let matrix = Stencils::new(&nodes).at(points).size(30).degree(4).matrix(&operator)?;
        entries.extend(
            matrix
                .entries()
                .map(|(row, node, weight)| Triplet::new(right.len() + row, node, weight)),
        );
        right.extend(points.iter().copied().map(data));
    }

    let matrix = SparseColMat::try_new_from_triplets(nodes.len(), nodes.len(), &entries)?;
    let solution = matrix.sp_lu()?.solve(faer::ColRef::from_slice(&right));
    let plate = inner.len() + edge.len();
    Ok((nodes[..plate].to_vec(), solution.iter().take(plate).copied().collect()))
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut file = std::env::args_os().nth(1);
    for rings in [8, 16, 32] {
        let (nodes, solution) = solve(rings)?;
        let errors = nodes.iter().zip(&solution).map(|(&node, value)| (value - exact(node)).abs());
        println!("{:5} nodes: largest error {:.7}", nodes.len(), errors.fold(0.0, f64::max));
        if let Some(path) = file.take() {
            let rows = nodes.iter().zip(solution).map(|([x, y], u)| format!("{x},{y},{u}\n"));
            std::fs::write(path, format!("x,y,u\n{}", String::from_iter(rows)))?;
        }
    }
    Ok(())
}
