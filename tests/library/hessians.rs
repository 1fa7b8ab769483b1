//! Second derivatives of fitted networks.

use proptest::prelude::*;
use rbfnet::{Builder, Kernel, Matrix, Network};

use crate::fixtures::*;

const ROUGH: [&str; 4] = ["linear", "thin-plate", "logistic", "matern12"];
const FEW: &str = "centers=12 width=spacing scale=standard ridge=1e-4";

/// Options as `name=value`, with spaces between them.
pub fn configured(options: &str) -> Builder {
    let pairs = options.split_whitespace().filter_map(|option| option.split_once('='));
    pairs.fold(Network::builder(), |builder, (name, value)| with(builder, name, value))
}

/// Features in units of their own, and two positive targets.
fn table(seed: u64) -> (Matrix, Matrix) {
    let mut x = cube(60, 3, seed);
    let y =
        Matrix::from_fn(60, 2, |i, j| (x[(i, j)] * 3.0).sin().exp() + x[(i, 2)] * x[(i, 1 - j)]);
    x.scale_columns(&[300.0, 80.0, 0.5]);
    (x, y)
}

/// The `derivatives` at `rows` must be the central differences of a `function`, by each column.
pub fn assert_differences(
    rows: &Matrix,
    derivatives: &Matrix,
    function: impl Fn(&Matrix) -> Matrix,
) {
    let width = rows.columns();
    for j in 0..width {
        let step = 1e-5 * rows.column(j).iter().fold(0.0, |most, it| it.abs().max(most));
        let moved = |by: f64| {
            function(&Matrix::from_fn(rows.rows(), width, |i, k| {
                rows[(i, k)] + f64::from(k == j) * by
            }))
        };
        let mut expected = moved(step);
        expected.add_scaled(-1.0, &moved(-step));
        expected.scale(0.5 / step);
        let got = Matrix::from_fn(rows.rows(), expected.columns(), |i, k| {
            derivatives[(i, k * width + j)]
        });
        for k in 0..got.columns() {
            let size = expected.column(k).iter().fold(1e-12, |most, it| it.abs().max(most));
            assert_close(&got.column(k), &expected.column(k), 1e-4 * size);
        }
    }
}

fn assert_hessians(model: &Network, seed: u64) {
    let rows = table(seed + 1).0.select_rows(&[0, 1, 2, 3, 4, 5]);
    assert_differences(&rows, &model.hessian(&rows).unwrap(), |rows| model.gradient(rows).unwrap());
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 3, ..seeded() })]

    #[test]
    fn hessians_equal_differences_of_gradients(seed in 0..1000_u64) {
        let smooth = KERNELS.into_iter().filter(|name| !ROUGH.contains(name));
        let formula = "formula:erf(s)/s+atan(s^2)*tanh(s)^2+sinh(cos(s))/cosh(s)+ln(1+s^2)*sin(s)^2";
        let kernels = smooth.chain([formula]).map(|name| format!("kernel={name}"));
        let others = [
            "tail=cubic",
            "width=neighbors:2",
            "normalized=true",
            "normalized=true kernel=matern52 epsilon=90",
            "transform=log warp=quantile",
            "bounds=1.5:2.5",
            "periodic=x1=130,x3=0.7 tail=linear",
            "geographic=x1,x2",
            "epsilon=0.01 ridge=0 basis=stable",
            "width=learn-metric kernel=matern52",
        ];
        let (x, y) = table(seed);
        for options in kernels.chain(others.map(String::from)) {
            println!("{options}");
            assert_hessians(&configured(&format!("{FEW} {options}")).fit(&x, &y).unwrap(), seed);
        }
    }
}

#[test]
fn the_components_of_a_model_add_their_hessians() {
    let (x, mut y) = table(0);
    y[(0, 0)] = f64::NAN;
    let model = configured(FEW).fit(&x, &y).unwrap();
    assert_eq!(model.components().len(), 2);
    assert_hessians(&model, 0);
}

#[test]
fn on_its_knots_a_cubic_spline_has_the_second_derivatives_of_the_textbook() {
    // The natural spline through (0, 0), (1, 1) and (2, 0) has 4 M = 6 (0 - 2 + 0) in the middle.
    let model = interpolant("cubic").fit(&[0.0, 1.0, 2.0], &[0.0, 1.0, 0.0]).unwrap();
    assert_close(model.hessian(&[0.0, 1.0, 2.0]).unwrap().as_slice(), &[0.0, -3.0, 0.0], 1e-12);
}

#[test]
fn a_bare_profile_has_the_hessians_of_its_formula() {
    struct Cauchy;
    impl Kernel for Cauchy {
        fn name(&self) -> &str {
            "cauchy"
        }

        fn value(&self, s: f64) -> f64 {
            1.0 / (1.0 + s * s)
        }
    }
    let (x, y) = table(3);
    let base = configured(&format!("{FEW} penalty=weights"));
    let [bare, formula] = [base.clone().kernel(Cauchy), with(base, "kernel", "formula:1/(1+s^2)")]
        .map(|builder| builder.fit(&x, &y).unwrap().hessian(&x).unwrap());
    assert_close(bare.as_slice(), formula.as_slice(), 1e-4 * formula.max_abs());
}

#[test]
fn a_rough_kernel_is_refused_with_smoother_ones() {
    let (x, y) = table(0);
    for name in ROUGH {
        let model = configured(&format!("{FEW} kernel={name}")).fit(&x, &y).unwrap();
        let message = model.hessian(&x).unwrap_err().to_string();
        assert!(
            message.contains(&format!("{name} is too rough")) && message.contains("matern52"),
            "{message}"
        );
    }
}
