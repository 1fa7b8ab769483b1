//! Stencils for differential operators.

use proptest::prelude::*;
use rbfnet::kernels::{Gaussian, Linear, ThinPlate};
use rbfnet::stencils::{DifferentialOperator, Stencils};
use rbfnet::{Matrix, Registry, Width};

use crate::fixtures::*;

const SMOOTH: [&str; 7] =
    ["cubic", "quintic", "gaussian", "multiquadric", "matern52", "wendland", "formula:s^4*ln(s)"];

fn grid(side: usize) -> Matrix {
    Matrix::from_fn(side * side, 2, |i, j| [i / side, i % side][j] as f64)
}

proptest! {
    #![proptest_config(seeded())]

    /// The polynomial is `(1 + a'x)^degree`, far from the origin and in small units.
    #[test]
    fn a_stencil_is_exact_on_polynomials_up_to_its_degree(
        dimension in 1..=3_usize,
        degree in 0..=5_i32,
        seed in 0..1000_u64,
    ) {
        let (unit, offset) = (1.0 / 64.0, 1024.0);
        let [nodes, points] = [(150, seed), (20, seed + 1)].map(|(rows, seed)| {
            let own = cube(rows, dimension, seed);
            Matrix::from_fn(rows, dimension, |i, j| offset + unit * own[(i, j)])
        });
        let slopes = [0.7 / unit, -0.4 / unit, 0.2 / unit];
        let base = |x: &[f64]| 1.0 + x.iter().zip(slopes).map(|(x, a)| a * (x - offset)).sum::<f64>();
        let last = dimension - 1;
        let orders = |by: &[usize]| Vec::from_iter((0..dimension).map(|j| by.iter().filter(|&&it| it == j).count()));
        let varying = Vec::from_iter((0..20).map(|i| f64::from(i) / unit));
        let operator = DifferentialOperator::laplacian()
            .plus(orders(&[0, last]), 3.0)
            .plus(orders(&[last]), varying.clone())
            .plus(orders(&[]), -2.0);

        let (n, squares) = (f64::from(degree), slopes[..dimension].iter().map(|a| a * a).sum::<f64>());
        let exact = |(x, varying): (&[f64], &f64)| {
            n * (n - 1.0) * (squares + 3.0 * slopes[0] * slopes[last]) * base(x).powi(degree - 2)
                + n * varying * slopes[last] * base(x).powi(degree - 1)
                - 2.0 * base(x).powi(degree)
        };
        let expected = Vec::from_iter(points.iter_rows().zip(&varying).map(exact));
        let values = Vec::from_iter(nodes.iter_rows().map(|x| base(x).powi(degree)));
        let size = expected.iter().fold(unit.powi(-2), |most, it| it.abs().max(most));
        for name in SMOOTH {
            let kernel = Registry::default().parse_kernel(name).unwrap();
            let stencils = Stencils::new(&nodes).at(&points).kernel(kernel).degree(degree as usize);
            let got = stencils.matrix(&operator).unwrap().apply(&values).unwrap();
            assert_close(&got, &expected, 1e-6 * size);
        }
    }
}

#[test]
fn five_nodes_of_a_grid_give_the_five_point_laplacian() {
    // With only a plane to be exact on, the cubic's weights are the textbook's times a factor, by symmetry.
    let nodes = grid(5);
    let stencils = Stencils::new(&nodes).at(&[[2.0, 2.0]]).size(5).degree(1);
    let mut entries =
        Vec::from_iter(stencils.matrix(&DifferentialOperator::laplacian()).unwrap().entries());
    entries.sort_by_key(|it| it.1);
    assert_eq!(Vec::from_iter(entries.iter().map(|it| it.1)), [7, 11, 12, 13, 17]);
    let shares = Vec::from_iter(entries.iter().map(|it| it.2 / entries[0].2));
    assert_close(&shares, &[1.0, 1.0, -4.0, 1.0, 1.0], 1e-12);

    let second = DifferentialOperator::default().plus([2], 1.0);
    let line = Stencils::new(&[0.0, 0.5, 1.0]).at(&[0.5]).degree(2).matrix(&second).unwrap();
    assert_close(&Vec::from_iter(line.entries().map(|it| it.2)), &[-8.0, 4.0, 4.0], 1e-12);
}

#[test]
fn a_stencil_of_all_nodes_differentiates_their_interpolant() {
    let (nodes, points) = (cube(25, 2, 1), cube(6, 2, 2));
    let values = waves(&nodes, 0.1);
    let operator = DifferentialOperator::default().plus([1, 1], 1.0).plus([1, 0], 1.0);
    // A cubic with a constant alone is not definite.
    for (name, tail, degree) in
        [("gaussian", "linear", 1), ("quintic", "cubic", 3), ("cubic", "constant", 0)]
    {
        let builder = with(interpolant(name), "tail", tail).width(Width::epsilon(4.0));
        let model = builder.fit(&nodes, &values).unwrap();
        let [gradient, hessian] =
            [model.gradient(&points), model.hessian(&points)].map(Result::unwrap);
        let expected = Vec::from_iter((0..6).map(|i| hessian[(i, 1)] + gradient[(i, 0)]));
        let kernel = Registry::default().parse_kernel(name).unwrap();
        let stencils =
            Stencils::new(&nodes).at(&points).size(25).kernel(kernel).degree(degree).epsilon(4.0);
        assert_close(&stencils.matrix(&operator).unwrap().apply(&values).unwrap(), &expected, 1e-7);
    }
}

#[test]
fn the_threads_change_no_bit() {
    let nodes = cube(700, 2, 3);
    let matrix = || Stencils::new(&nodes).matrix(&DifferentialOperator::laplacian()).unwrap();
    assert_eq!(on_threads(1, matrix), on_threads(3, matrix));
}

#[test]
fn a_neighborhood_that_cannot_carry_the_degree_is_named() {
    // Beside a cloud, a line at map coordinates, which strays from straight by rounding alone.
    let line = Matrix::from_fn(30, 2, |i, j| 5e6 + i as f64 * [0.1, 0.3][j]);
    let nodes = cube(40, 2, 0).stacked(&line);
    let error =
        Stencils::new(&nodes).degree(2).matrix(&DifferentialOperator::laplacian()).unwrap_err();
    assert!(error.to_string().contains("the node in row 41, at (5000000, 5000000)"), "{error}");
}

#[test]
fn bad_requests_are_refused_with_their_cause() {
    let (nodes, laplacian) = (grid(6), DifferentialOperator::laplacian());
    let (base, one) = (Stencils::new(&nodes).degree(2), DifferentialOperator::default());
    let slope = one.clone().plus([1, 0], 1.0);
    for (stencils, operator, cause) in [
        (base.clone().kernel(ThinPlate), &laplacian, "thin-plate is too rough"),
        (base.clone().kernel(Linear), &slope, "no first derivative"),
        (base.clone().size(5), &laplacian, "at least 6 nodes"),
        (base.clone().size(37), &laplacian, "there are 36 nodes"),
        (base.clone().degree(usize::MAX), &laplacian, "needs at least"),
        (base.clone().kernel(Gaussian).epsilon(0.0), &laplacian, "epsilon"),
        (base.clone().memory(100), &laplacian, "36 stencils of 12 nodes"),
        (base.clone().at(&[1.0]), &laplacian, "expected 2 coordinates"),
        (base.clone().at(&[[1.0, f64::NAN]]), &laplacian, "NaN in row 1, column 2"),
        (base.clone().at(&[[1.0, 1e300]]), &laplacian, "row 1"),
        (base.clone(), &one, "no terms"),
        (base.clone(), &one.clone().plus([usize::MAX, 1], 1.0), "more than the second order"),
        (base.clone(), &one.clone().plus([2], 1.0), "each of the 2 coordinates"),
        (base.clone(), &one.clone().plus([0, 2], vec![1.0; 3]), "3 coefficients, for 36 points"),
        (base.clone(), &one.clone().plus([0, 2], f64::NAN), "NaN in row 1"),
    ] {
        let message = stencils.matrix(operator).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
    assert!(base.kernel(ThinPlate).matrix(&slope).is_ok());
}
