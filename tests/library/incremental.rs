//! Fitting a batch at a time.

use rbfnet::{Centers, Column, Dataset, Matrix, Network, Tail, Width};

use crate::fixtures::*;

fn rows(x: &Matrix, range: std::ops::Range<usize>) -> Matrix {
    x.view().row_range(range).to_matrix()
}

#[test]
fn batches_give_the_network_of_one_fit() {
    let (x, centers) = (cube(900, 2, 1), cube(25, 2, 2));
    let (y, weights) = (waves(&x, 0.1), Vec::from_iter((0..900).map(|row| f64::from(row % 4))));
    for name in ["gaussian", "thin-plate", "matern32"] {
        let builder =
            kernel(name).centers(Centers::given(&centers)).width(Width::epsilon(3.0)).ridge(0.01);
        let whole = builder.fit_dataset(&Dataset::regression(&x, &y).weights(&weights)).unwrap();
        // The first batch is too small to determine a linear tail, and the second is empty.
        let parts = [0..2, 2..2, 2..500, 500..900].map(|range| (rows(&x, range.clone()), range));
        let [first, rest @ ..] = parts.each_ref().map(|(x, range)| {
            Dataset::regression(x, &y[range.clone()]).weights(&weights[range.clone()])
        });
        let mut fit = builder.fit_incrementally(&first).unwrap();
        rest.iter().for_each(|batch| fit.add(batch).unwrap());
        let network = fit.network().unwrap();
        assert_close(
            network.predict(&x).unwrap().as_slice(),
            whole.predict(&x).unwrap().as_slice(),
            1e-8,
        );
        assert_close(&[network.report().training.rmse], &[whole.report().training.rmse], 1e-8);
        assert_eq!(fit.rows(), 675);
    }
}

#[test]
fn an_open_ridge_is_chosen_on_all_rows() {
    let (x, fresh) = (cube(3000, 2, 1), cube(500, 2, 3));
    let (y, first, rest) = (waves(&x, 0.5), rows(&x, 0..100), rows(&x, 100..3000));
    let builder =
        Network::builder().centers(Centers::given(&cube(80, 2, 2))).width(Width::sigma(0.3));
    let mut fit = builder.fit_incrementally(&Dataset::regression(&first, &y[..100])).unwrap();
    fit.add(&Dataset::regression(&rest, &y[100..])).unwrap();
    assert_close(
        fit.network().unwrap().predict(&fresh).unwrap().as_slice(),
        &waves(&fresh, 0.0),
        0.25,
    );
}

#[test]
fn a_refused_batch_changes_nothing() {
    let builder = Network::builder()
        .centers(Centers::given(&[0.0, 1.0]))
        .width(Width::sigma(1.0))
        .tail(Tail::None);
    let (known, unknown) = (Column::text("c", ["a", "b"]), Column::text("c", ["a", "z"]));
    let mut fit = builder
        .ridge(0.1)
        .fit_incrementally(&Dataset::classification(&[0.0, 1.0], &known))
        .unwrap();
    let before = fit.network().unwrap().to_json();
    let error = fit.add(&Dataset::classification(&[0.0, 1.0], &unknown)).unwrap_err();
    assert!(error.to_string().contains("no class \"z\""));
    assert!(fit.add(&Dataset::classification(&[0.0, f64::NAN], &known)).is_err());
    assert_eq!(fit.network().unwrap().to_json(), before);
}
