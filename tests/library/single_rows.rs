//! Predicting one row at a time.

use rbfnet::{Builder, Matrix, Network};

use crate::fixtures::{KERNELS, cube, kernel, waves, with};

fn fitted(builder: Builder, x: &Matrix) -> Network {
    let y = waves(x, 0.05);
    let targets = Matrix::from_fn(x.rows(), 2, |i, j| y[i] + j as f64 * x[(i, 2)]);
    let builder = with(with(builder, "centers", "random:37"), "width", "spacing");
    builder.ridge(1e-3).fit(x, &targets).unwrap()
}

#[test]
fn a_single_row_gets_the_bits_of_a_batch_and_allocates_nothing() {
    let x = cube(300, 3, 1);
    for builder in KERNELS
        .map(kernel)
        .into_iter()
        .chain([kernel("gaussian").normalized(true), kernel("formula:exp(-s)*cos(s)")])
    {
        let model = fitted(builder, &x);
        let (batch, mut predictor) = (model.predict(&x).unwrap(), model.predictor());
        let heap = allocation_counter::measure(|| {
            for (row, expected) in x.iter_rows().zip(batch.iter_rows()) {
                assert_eq!(predictor.predict(row).unwrap(), expected);
            }
        });
        assert_eq!(heap.count_total, 0, "{}", model.report().kernel);
    }
}

#[test]
fn a_bad_row_is_refused_and_the_next_one_is_predicted() {
    let model = fitted(kernel("cubic"), &cube(300, 3, 1));
    let mut predictor = model.predictor();
    for (row, cause) in [
        (&[0.5, 0.5][..], "columns"),
        (&[], "columns"),
        (&[0.5, f64::NAN, 0.5], "NaN in row 1, column 2"),
        (&[1e200, 0.5, 0.5], "the result for row 1"),
    ] {
        let message = predictor.predict(row).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
    let expected = model.predict(&[[0.5; 3]]).unwrap();
    assert_eq!(predictor.predict(&[0.5; 3]).unwrap(), expected.as_slice());
}
