//! However the rows arrive, a fit is the same.

use std::cell::Cell;
use std::ops::Range;

use proptest::prelude::*;
use rbfnet::centers::{Grid, Random};
use rbfnet::{
    Batches, Builder, Centers, ClassWeight, Column, Dataset, Matrix, Network, Result, Tail, Width,
};

use crate::fixtures::*;

/// Rows with a gap now and then, a rare category, a rare class, and weights of zero.
#[derive(Debug)]
struct Messy {
    x: Vec<f64>,
    kinds: Vec<&'static str>,
    y: Vec<f64>,
    labels: Vec<&'static str>,
    weights: Vec<f64>,
}

/// Some of those rows, which know only the labels that they hold.
struct Part {
    features: [Column; 2],
    y: Vec<f64>,
    labels: Column,
    weights: Vec<f64>,
}

impl Messy {
    fn new(rows: usize, seed: u64) -> Self {
        let mut random = Random::new(seed);
        let mut draw =
            |make: &dyn Fn(f64) -> f64| Vec::from_iter((0..rows).map(|_| make(random.uniform())));
        let x = draw(&|u| if u < 0.1 { f64::NAN } else { u });
        let mut weights = draw(&|u| (4.0 * u).floor());
        let mut kinds = Vec::from_iter(
            draw(&|u| 5.0 * u).iter().map(|&u| ["", "a", "a", "b", "b"][u as usize]),
        );
        let y = Vec::from_iter(
            x.iter().zip(draw(&|u| u)).map(|(x, noise)| (5.0 * x.max(0.0)).sin() + noise),
        );
        let mut labels = Vec::from_iter(y.iter().map(|&y| if y > 0.5 { "high" } else { "low" }));
        kinds[rows - 1] = "rare";
        labels[rows - 2] = "rare";
        weights[rows - 2..].fill(1.0);
        labels[rows / 2] = "weightless";
        weights[rows / 2] = 0.0;
        Self { x, kinds, y, labels, weights }
    }

    fn part(&self, rows: Range<usize>) -> Part {
        Part {
            features: [
                Column::numbers("x", &self.x[rows.clone()]),
                Column::text("kind", &self.kinds[rows.clone()]),
            ],
            y: self.y[rows.clone()].into(),
            labels: Column::text("class", &self.labels[rows.clone()]),
            weights: self.weights[rows].into(),
        }
    }

    fn cut(&self, cuts: &[usize]) -> Vec<Part> {
        let mut ends = [&[0, self.x.len()], cuts].concat();
        ends.sort_unstable();
        ends.windows(2).map(|ends| self.part(ends[0]..ends[1])).collect()
    }
}

impl Part {
    fn dataset(&self, classes: bool) -> Dataset<'_> {
        match classes {
            true => Dataset::classification(&self.features, &self.labels),
            false => Dataset::regression(&self.features, &self.y),
        }
        .weights(&self.weights)
    }
}

/// Each batch in a fit of its own, as a Dask worker has it, and then all merged.
fn merged(builder: &Builder, batches: &[Dataset]) -> Network {
    let empty = builder.plan(batches).unwrap();
    let mut all = empty.clone();
    for batch in batches {
        let mut one = empty.clone();
        one.add(batch).unwrap();
        all.merge(&one).unwrap();
    }
    all.network().unwrap()
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn whole_streamed_incremental_and_merged_fits_agree(
        seed in any::<u64>(),
        cuts in prop::collection::vec(0..=300_usize, 0..6),
        classes in any::<bool>(),
        balanced in any::<bool>(),
        tail in prop::sample::select(&[Tail::None, Tail::Constant, Tail::Linear][..]),
        ridge in prop::sample::select(&["0.01", "auto"][..]),
    ) {
        let rows = Messy::new(300, seed);
        let weighting = if classes && balanced { ClassWeight::Balanced } else { ClassWeight::None };
        let builder = with(Network::builder(), "centers", "20").tail(tail).class_weight(weighting);
        let builder = with(builder, "ridge", ridge);
        let all = rows.part(0..300);
        let whole = builder.fit_dataset(&all.dataset(classes)).unwrap();
        let parts = rows.cut(&cuts);
        let batches = Vec::from_iter(parts.iter().map(|part| part.dataset(classes)));

        prop_assert_eq!(builder.fit_batches(&batches[..]).unwrap().to_json(), whole.to_json());

        let mut incremental = builder.plan(&batches[..]).unwrap();
        batches.iter().for_each(|batch| incremental.add(batch).unwrap());
        for other in [incremental.network().unwrap(), merged(&builder, &batches)] {
            let [got, expected] = [&other, &whole].map(|model| model.predict(&all.features).unwrap());
            assert_close(got.as_slice(), expected.as_slice(), 1e-5);
            prop_assert_eq!(other.report().rows, whole.report().rows);
            prop_assert_eq!(&other.report().warnings, &whole.report().warnings);
            prop_assert_eq!(other.classes(), whole.classes());
        }
    }
}

#[test]
fn rows_beyond_the_sample_give_the_same_bytes_in_any_batches() {
    let rows = Messy::new(300_000, 1);
    let builder = with(kernel("gaussian"), "centers", "8").width(Width::sigma(1.0)).ridge(0.1);
    let whole = builder.fit_dataset(&rows.part(0..300_000).dataset(true)).unwrap();
    assert_eq!(whole.classes().unwrap(), ["high", "low", "rare", "weightless"]);
    assert_eq!(whole.categories("kind").unwrap(), ["a", "b", "rare"]);

    let parts = rows.cut(&[1, 1, 70_000, 71_000, 262_144, 299_999]);
    let batches = Vec::from_iter(parts.iter().map(|part| part.dataset(true)));
    assert_eq!(builder.fit_batches(&batches[..]).unwrap().to_json(), whole.to_json());
}

#[test]
fn a_column_with_five_values_in_many_rows_takes_their_median() {
    let x = cube(200_000, 1, 1).into_vec();
    let mut sparse = vec![f64::NAN; x.len()];
    sparse[1000..1005].copy_from_slice(&[1.0, 2.0, 3.0, 4.0, 50.0]);
    let features = [Column::numbers("x", &x[..]), Column::numbers("sparse", sparse)];
    let model = with(kernel("cubic"), "centers", "5").ridge(0.0).fit(&features, &x).unwrap();
    let query = |value| [Column::numbers("x", [0.5]), Column::numbers("sparse", [value])];
    assert_eq!(model.activations(&query(f64::NAN)), model.activations(&query(3.0)));
}

#[test]
fn a_rare_category_at_the_end_gets_centers_of_its_own() {
    let rows = 100_000;
    let x = cube(rows, 2, 1);
    let is_rare = |row: usize| row >= rows - 5;
    let lift = |(row, y): (usize, f64)| y + 50.0 * f64::from(is_rare(row));
    let y = Vec::from_iter(waves(&x, 0.05).into_iter().enumerate().map(lift));
    let features = [
        Column::numbers("a", x.column(0)),
        Column::numbers("b", x.column(1)),
        Column::text("kind", (0..rows).map(|row| if is_rare(row) { "rare" } else { "usual" })),
    ];
    let model = Network::builder().budget(3.0).fit(&features, &y).unwrap();
    let predicted = model.predict(&features).unwrap().into_vec();
    assert_close(&predicted[rows - 5..], &y[rows - 5..], 0.5);
    assert!(model.report().training.rmse < 0.052, "{}", model.report());
}

#[test]
fn a_grid_has_its_steps_for_each_category() {
    let x = Column::numbers("x", Vec::from_iter((0..30).map(f64::from)));
    let kind = Column::text("kind", (0..30).map(|row| ["a", "b", "c"][row % 3]));
    let model = Network::builder().centers(Grid::new(2)).fit(&[kind, x], &[1.0; 30]).unwrap();
    let expected = [
        [1.0, 0.0, 0.0, 0.0],
        [1.0, 0.0, 0.0, 29.0],
        [0.0, 1.0, 0.0, 0.0],
        [0.0, 1.0, 0.0, 29.0],
        [0.0, 0.0, 1.0, 0.0],
        [0.0, 0.0, 1.0, 29.0],
    ];
    assert_eq!(model.centers().unwrap(), &Matrix::from_rows(&expected).unwrap());
}

/// One dataset, which counts how often it is read and loses a row each time if it `shrinks`.
struct Counted<'a> {
    x: &'a Matrix,
    y: &'a [f64],
    shrinks: bool,
    passes: Cell<usize>,
}

impl Batches for Counted<'_> {
    fn for_each_batch(&self, visit: &mut dyn FnMut(&Dataset) -> Result<()>) -> Result<()> {
        let passes = self.passes.replace(self.passes.get() + 1);
        let rows = self.y.len() - usize::from(self.shrinks) * passes;
        visit(&Dataset::regression(self.x.view().row_range(0..rows), &self.y[..rows]))
    }
}

#[test]
fn many_rows_are_read_twice_whichever_method_auto_needs() {
    let x = cube(270_000, 2, 1);
    let y = waves(&x, 0.1);
    let builder = kernel("gaussian").centers(Centers::given(&cube(40, 2, 2))).ridge(0.0);
    for (epsilon, method) in [(6.0, "normal"), (1.5, "qr")] {
        let rows = Counted { x: &x, y: &y, shrinks: false, passes: Cell::new(0) };
        let model = builder.clone().width(Width::epsilon(epsilon)).fit_batches(&rows).unwrap();
        let solver = &model.report().solver;
        assert_eq!((&*solver.used, rows.passes.get()), (method, 2));
        assert_eq!(solver.passed_over.len(), usize::from(method == "qr"));
    }
}

#[test]
fn batches_that_change_between_passes_are_refused() {
    let x = cube(100, 2, 1);
    let rows = Counted { x: &x, y: &waves(&x, 0.1), shrinks: true, passes: Cell::new(0) };
    let error = with(Network::builder(), "centers", "5").fit_batches(&rows).unwrap_err();
    assert!(error.to_string().contains("100 rows when first read, and now 99"), "{error}");
}

#[test]
fn a_bad_value_is_named_by_its_row_among_all_batches() {
    let good = Dataset::regression(&[0.0, 1.0, 2.0], &[0.0, 1.0, 2.0]);
    let bad = Dataset::regression(&[3.0, 4.0], &[3.0, f64::NAN]);
    let error = Network::builder().fit_batches(&[good, bad][..]).unwrap_err();
    assert_eq!(error.to_string(), "the targets hold NaN in row 5, column 1");
}

#[test]
fn the_training_error_of_exact_rows_keeps_its_digits_under_the_normal_equations() {
    let x = cube(70_000, 1, 1);
    let y = Vec::from_iter(x.as_slice().iter().map(|x| 3.0 * x + 1e-10 * (300.0 * x).sin()));
    let builder = kernel("gaussian").centers(Grid::new(4)).width(Width::sigma(0.1)).ridge(0.0);
    let builder = with(builder, "solver", "normal").tail(Tail::Linear).uncertainty(true);
    let dataset = Dataset::regression(&x, &y);
    let incremental = builder.fit_incrementally(&dataset).unwrap();
    for model in [builder.fit_dataset(&dataset).unwrap(), incremental.network().unwrap()] {
        // The root mean square of a sine is its amplitude over the root of 2.
        assert_close(&[model.report().training.rmse * 1e10], &[0.5_f64.sqrt()], 0.01);
    }
}

#[test]
fn later_batches_get_the_warnings_of_a_first_one() {
    let rows = |x: f64, kind| [Column::numbers("x", [0.0, x]), Column::text("kind", ["a", kind])];
    let first = rows(1.0, "b");
    let builder = Network::builder().ridge(0.1);
    let mut fit = builder.fit_incrementally(&Dataset::regression(&first, &[0.0, 1.0])).unwrap();
    assert_eq!(codes(&fit.network().unwrap()), ["no-skill"]);
    fit.add(&Dataset::regression(&rows(f64::NAN, "new"), &[0.0, 1.0])).unwrap();
    assert_eq!(codes(&fit.network().unwrap()), ["missing-values", "unseen-category", "no-skill"]);
}

#[test]
fn fits_of_different_plans_do_not_merge() {
    let start =
        |x: &[f64]| Network::builder().fit_incrementally(&Dataset::regression(x, x)).unwrap();
    let mut fit = start(&[0.0, 1.0, 2.0]);
    assert!(
        fit.merge(&start(&[0.0, 1.0, 5.0])).unwrap_err().to_string().contains("different bases")
    );
    assert_eq!(fit.rows(), 3);
}

#[test]
fn a_comparison_warns_of_gaps_and_refuses_options_that_it_cannot_use() {
    let features = [Column::numbers("x", [0.0, 1.0, f64::NAN, 3.0])];
    let dataset = Dataset::regression(&features, &[0.0, 1.0, 2.0, 3.0]);
    let linear = rbfnet::Comparison::default().linear(true);
    let error = Network::builder().tail(Tail::Constant).compare(&dataset, &linear).unwrap_err();
    assert!(error.to_string().contains("options given for: tail"), "{error}");
    let trials = Network::builder().compare(&dataset, &linear).unwrap();
    let codes = Vec::from_iter(trials[0].warnings.iter().map(|warning| warning.code()));
    assert_eq!(codes, ["missing-values"]);
}

#[test]
fn the_tail_reads_as_the_polynomial_that_was_fitted() {
    let x = Vec::from_iter((0..=20).map(f64::from));
    let y = Vec::from_iter(x.iter().map(|x| 7.0 + 2.0 * x));
    let tail =
        with(kernel("cubic"), "centers", "all").ridge(0.0).fit(&x, &y).unwrap().tail().unwrap();
    assert_eq!(tail.powers, [[0], [1]]);
    assert_eq!((tail.offset, tail.factor), (vec![10.0], vec![0.1]));
    assert_close(tail.coefficients.as_slice(), &[27.0, 20.0], 1e-9);
}
