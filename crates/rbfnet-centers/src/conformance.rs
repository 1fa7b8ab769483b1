//! The contracts of [`CenterSelector`] and [`WidthRule`], as checks.

use rbfnet_core::{Matrix, Random, Violation};

use crate::{CenterSelector, Context, WidthRule};

/// Ordinary and awkward data, each with a description.
fn samples() -> [(&'static str, Matrix); 5] {
    let mut random = Random::new(1);
    let cloud = Matrix::from_fn(120, 2, |_, _| random.normal());
    [
        ("a large offset", Matrix::from_fn(120, 2, |i, j| 1.7e9 + cloud[(i, j)])),
        ("a constant feature", Matrix::from_fn(120, 2, |i, j| [cloud[(i, 0)], 7.0][j])),
        ("two distinct rows", Matrix::from_fn(9, 1, |i, _| (i % 2) as f64)),
        ("one row", Matrix::zeros(1, 3)),
        ("a cloud of points", cloud),
    ]
}

fn context(points: &Matrix) -> Context {
    let classes: Vec<usize> = (0..points.rows()).map(|row| row % 2).collect();
    Context::of_points(points.view(), Some(&classes), 0)
}

/// Checks that a selector gives finite centers, at least one and no more than it announces, and the
/// same ones each time, also on awkward data.
pub fn center_selector(selector: &dyn CenterSelector) -> Result<(), Violation> {
    for (data, points) in samples() {
        let context = context(&points);
        let centers = selector.select(&context)?.into_centers();
        let most = selector.count(&context).unwrap_or(usize::MAX);
        Violation::unless((1..=most).contains(&centers.rows()), || {
            format!("on {data} it placed {} centers", centers.rows())
        })?;
        Violation::unless(centers.is_finite(), || format!("on {data} a center is not finite"))?;
        Violation::unless(selector.select(&context)?.into_centers() == centers, || {
            format!("on {data} it placed other centers the second time")
        })?;
    }
    Ok(())
}

/// Checks that a rule gives a positive, finite length for each center, the same each time, and in
/// proportion to the data's unit, also on awkward data and with repeated centers.
pub fn width_rule(rule: &dyn WidthRule) -> Result<(), Violation> {
    let measure = |points: &Matrix| {
        let centers = points.block(0..points.rows().min(6), 0..points.columns()).to_matrix();
        rule.lengths(&centers, &context(points))?.for_each_of(centers.rows())
    };
    for (data, mut points) in samples() {
        let lengths = measure(&points)?;
        Violation::unless(measure(&points)? == lengths, || {
            format!("on {data} it gave other lengths the second time")
        })?;
        points.scale(4.0);
        let scaled = measure(&points)?;
        let in_proportion = lengths.iter().zip(scaled).all(|(a, b)| (b / a - 4.0).abs() < 1e-6);
        Violation::unless(in_proportion || points.rows() == 1, || {
            format!("on {data} its lengths do not follow the data's unit")
        })?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use rbfnet_core::Result;

    use super::*;
    use crate::{Lengths, Selection};

    struct Careless;

    impl CenterSelector for Careless {
        fn name(&self) -> String {
            "careless".into()
        }

        fn select(&self, context: &Context) -> Result<Selection> {
            context.select_rows(&[0, 1, 2])
        }
    }

    impl WidthRule for Careless {
        fn name(&self) -> String {
            "careless".into()
        }

        fn lengths(&self, _: &Matrix, _: &Context) -> Result<Lengths> {
            Ok(Lengths::Shared(1.0))
        }
    }

    #[test]
    fn careless_implementations_are_caught() {
        assert!(center_selector(&Careless).unwrap_err().to_string().contains("no row 2"));
        assert!(width_rule(&Careless).unwrap_err().to_string().contains("unit"));
    }
}
