//! Importance and effects, on functions whose own are known.

use rbfnet::{Column, Dataset, Network, Tail, Width};

use crate::fixtures::*;

#[test]
fn an_additive_function_has_its_terms_as_effects_and_their_spreads_as_importance() {
    let x = cube(6000, 3, 1);
    let kinds = Vec::from_iter((0..6000).map(|row| ["low", "high"][row % 2]));
    let table = [
        Column::numbers("idle", x.column(0)),
        Column::numbers("weak", x.column(1)),
        Column::numbers("strong", x.column(2)),
        Column::text("kind", &kinds),
    ];
    let y = Vec::from_iter((0..6000).map(|i| x[(i, 1)] + 6.0 * x[(i, 2)].powi(2) + (i % 2) as f64));
    let exact =
        with(Network::builder(), "centers", "1").width(Width::epsilon(1.0)).tail(Tail::Quadratic);
    let model = exact.ridge(1.0).fit(&table, &y).unwrap();
    let explanation = model.explain(&Dataset::regression(&table, &y)).unwrap();
    assert_eq!(explanation.rows, 5000);

    // Shuffling a term adds an error of twice its variance. That of x² is 4/45.
    let names = Vec::from_iter(explanation.importance.iter().map(|it| &*it.feature));
    let increases = Vec::from_iter(explanation.importance.iter().map(|it| it.increase));
    assert_eq!(names, ["strong", "kind", "weak", "idle"]);
    assert_close(
        &increases,
        &[36.0 * 4.0 / 45.0, 0.25, 1.0 / 12.0, 0.0].map(|it: f64| (2.0 * it).sqrt()),
        0.05,
    );

    let [strong, kind, ..] = &explanation.effects[..] else { panic!("{explanation:?}") };
    let expected = Vec::from_iter(strong.values.iter().map(|x| 6.0 * x * x + 1.0));
    assert_close(&strong.predictions.concat(), &expected, 0.03);
    assert_eq!(kind.categories.as_deref().unwrap(), ["high", "low"]);
    assert_close(&[kind.predictions[0][0] - kind.predictions[1][0]], &[1.0], 1e-6);
}

#[test]
fn one_row_and_a_constant_feature_have_no_importance_and_a_flat_effect() {
    let model = Network::builder()
        .fit_classes(&[[0.0, 5.0], [1.0, 5.0], [2.0, 5.0], [3.0, 5.0]], [0, 0, 1, 1])
        .unwrap();
    let labels = Column::text("class", ["7"]);
    let explanation = model.explain(&Dataset::classification(&[[0.5, 5.0]], &labels)).unwrap();
    assert_close(
        &[explanation.error, explanation.importance[0].increase],
        &[1e15_f64.ln(), 0.0],
        1e-9,
    );
    assert_eq!(
        explanation.effects[0].predictions,
        model.probabilities(&[[0.5, 5.0]]).unwrap().to_rows()
    );
    assert!(model.explain(&Dataset::regression(&[[0.5, 5.0]], &[1.0])).is_err());
}

#[test]
fn the_effect_of_a_periodic_feature_shows_its_whole_swing() {
    let months = Vec::from_iter((0..=120).map(f64::from));
    let y = Vec::from_iter(months.iter().map(|month| (month * std::f64::consts::TAU / 12.0).cos()));
    let model = Network::builder().budget(0.1).periodic("x", 12.0).fit(&months, &y).unwrap();
    let explanation = model.explain(&Dataset::regression(&months, &y)).unwrap();
    assert_close(&explanation.effects[0].predictions.concat(), &y, 1e-3);
}
