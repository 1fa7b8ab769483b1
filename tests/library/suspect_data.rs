//! Data that would ruin a fit in silence, and the warnings that name the cause.

use rbfnet::centers::Random;
use rbfnet::{Centers, Column, Dataset, Matrix, Network, widths::Spacing};

use crate::fixtures::*;

#[test]
fn clean_data_get_no_warning() {
    for (rows, features, noise) in [(25, 2, 0.0), (60, 2, 0.1), (100, 3, 0.0), (300, 5, 0.1)] {
        let x = cube(rows, features, rows as u64);
        let model = Network::builder().fit(&x, &waves(&x, noise)).unwrap();
        assert_eq!(model.report().warnings, [], "{rows} rows");
    }
}

#[test]
fn one_wild_feature_is_named_and_does_not_set_the_scale() {
    let new = cube(200, 2, 2);
    for wild in [50.0, -9999.0, 9.97e36] {
        let mut x = cube(80, 2, 1);
        let y = waves(&x, 0.0);
        x[(7, 1)] = wild;
        let model = Network::builder().fit(&x, &y).unwrap();
        let told = warning(&model, "wild-value");
        assert!(told.contains("in row 8") && told.contains("--na"), "{told}");
        let error = rmse_at(&model, &new, &waves(&new, 0.0));
        assert!(error < 0.01, "{wild}: {error}");
    }
}

#[test]
fn a_fill_value_in_the_target_is_named() {
    let x = cube(50, 2, 1);
    for (fill, spelled) in [(-9999.0, "--na -9999"), (9.97e36, "--na 9.97e36")] {
        let mut y = waves(&x, 0.05);
        y[20] = fill;
        let told = warning(&Network::builder().fit(&x, &y).unwrap(), "wild-value");
        assert!(told.contains("in row 21") && told.contains(spelled), "{told}");
    }
}

#[test]
fn a_feature_that_varies_by_rounding_alone_is_constant() {
    let x = |other: f64| Matrix::from_fn(40, 2, |i, j| [i as f64 / 6.5, [0.3, other][i % 2]][j]);
    let y = Vec::from_iter(x(0.3).column(0).iter().map(|x| x.sin()));
    let builder = Network::builder().centers(Centers::all()).width(Spacing);
    let model = builder.fit(&x(0.1 + 0.2), &y).unwrap();
    let between = Matrix::from_fn(39, 2, |i, j| [(i as f64 + 0.5) / 6.5, 0.3][j]);
    let truth = Vec::from_iter(between.column(0).iter().map(|x| x.sin()));
    assert!(rmse_at(&model, &between, &truth) < 0.005);
}

#[test]
fn a_tail_stays_tame_beside_sites_on_a_tilted_plane() {
    let flat = cube(100, 2, 1);
    let height = |i: usize| ((0.5 * flat[(i, 0)] + flat[(i, 1)]) * 1e8).round() / 1e8;
    let x = Matrix::from_fn(100, 3, |i, j| if j < 2 { flat[(i, j)] } else { height(i) });
    let model = interpolant("thin-plate").fit(&x, &waves(&x, 0.0)).unwrap();
    assert!(warning(&model, "dropped-terms").contains("x3"));
    let beside = Matrix::from_fn(100, 3, |i, j| x[(i, j)] + if j == 2 { 1e-3 } else { 0.0 });
    assert!(rmse_at(&model, &beside, &waves(&x, 0.0)) < 1e-3);
}

#[test]
fn a_kernel_that_is_too_narrow_is_named_as_the_cause() {
    let x = cube(25, 2, 1);
    let narrow = interpolant("gaussian").width(rbfnet::Width::epsilon(21.1)).estimate_error(true);
    let y = Vec::from_iter(waves(&x, 0.0).iter().map(|y| y + 5.0));
    let model = narrow.tail(rbfnet::Tail::None).fit(&x, &y).unwrap();
    assert!(warning(&model, "no-skill").contains("too narrow"));
}

#[test]
fn a_missed_row_names_the_features_that_it_lacks() {
    let x = cube(80, 2, 1);
    let mut first = x.column(0);
    let row = (0..80).find(|&row| first[row] < 0.1).unwrap();
    first[row] = f64::NAN;
    let table = [Column::numbers("a", first), Column::numbers("b", x.column(1))];
    let y = Vec::from_iter(x.iter_rows().map(|row| 3.0 * row[0] + row[1]));
    let model = kernel("gaussian").fit(&table, &y).unwrap();
    let [worst, next, ..] = model.largest_residuals() else { panic!() };
    assert!(
        worst.row == row
            && worst.to_string().ends_with("with a filled in")
            && next.filled.is_empty()
    );
}

#[test]
fn a_model_that_is_no_better_than_the_mean_says_so() {
    let corners = [[0.0, 0.0], [0.0, 1.0], [1.0, 0.0], [1.0, 1.0]];
    let model = Network::builder().fit(&corners, &[0.0, 1.0, 1.0, 0.0]).unwrap();
    assert!(warning(&model, "no-skill").contains("the mean"));
}

#[test]
fn a_feature_over_many_decades_is_to_be_logged_unless_the_fit_warps_it() {
    let y = Vec::from_iter((0..28).map(|step| f64::from(step) / 3.0 - 9.0));
    let x = Vec::from_iter(y.iter().map(|&y| 10_f64.powf(y)));
    let plain = Network::builder().search(rbfnet::Search::Plain).fit(&x, &y).unwrap();
    assert!(warning(&plain, "many-decades").contains("logarithm"));
    assert!(!codes(&Network::builder().fit(&x, &y).unwrap()).contains(&"many-decades"));
}

#[test]
fn the_target_under_another_name_is_named() {
    let x = cube(60, 2, 1);
    let y = waves(&x, 0.1);
    let copies: [fn(f64) -> f64; 3] = [|y| y, |y| 32.0 + 1.8 * y, |y| (-y).exp()];
    for copy in copies {
        let copied = Column::numbers("copy", Vec::from_iter(y.iter().map(|&y| copy(y))));
        let features = [Column::numbers("a", x.column(0)), copied];
        let model = Network::builder().fit(&features[..], &y).unwrap();
        assert!(warning(&model, "target-leak").starts_with("\"copy\" alone"));
    }

    let named = |names: [&'static str; 2]| y.iter().map(move |&y| names[usize::from(y > 0.3)]);
    let features = [Column::numbers("a", x.column(0)), Column::text("code", named(["L", "H"]))];
    let labels = Column::text("class", named(["low", "high"]));
    let model = Network::builder().fit_dataset(&Dataset::classification(&features[..], &labels));
    assert!(warning(&model.unwrap(), "target-leak").starts_with("\"code\" alone"));
}

#[test]
fn rows_from_the_same_source_are_seldom_far() {
    let builder = kernel("linear").centers(Centers::all()).ridge(1.0);
    for (features, trials) in [(2, 40), (5000, 1)] {
        let mut far = 0;
        for seed in 0..trials {
            let mut random = Random::new(seed);
            let mut draw = |rows| match features {
                2 => Matrix::from_fn(rows, 2, |_, _| random.uniform()),
                _ => Matrix::from_fn(rows, features, |_, _| random.normal()),
            };
            let x = draw(60);
            let model = builder.fit(&x, &waves(&x, 0.1)).unwrap();
            let is_far = |row: &&[f64]| {
                !model.warnings_for(&Matrix::from_rows(&[row]).unwrap()).unwrap().is_empty()
            };
            far += draw(200).iter_rows().filter(is_far).count() as u64;
        }
        assert!(100 * far < 200 * trials, "{features} features: {far}");
    }
}
