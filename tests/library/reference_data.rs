//! Public data sets, from the folder that `RBFNET_REFERENCE_DATA` names. `.ci/run` runs these.

use std::path::PathBuf;

use rbfnet::centers::KMeans;
use rbfnet::results::Trial;
use rbfnet::{Centers, Column, Comparison, Dataset, Evaluation, Matrix, Network, Precision};
use rbfnet_table::{ReadOptions, Table};

use crate::fixtures::*;

fn path(file: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("RBFNET_REFERENCE_DATA").expect("RBFNET_REFERENCE_DATA"))
        .join(file)
}

/// All columns but the last, and the last.
fn table(file: &str) -> (Matrix, Column) {
    let mut columns = columns(&Table::open(&path(file), &ReadOptions::default()).unwrap());
    let last = columns.pop().unwrap();
    (Matrix::from_rows(&Vec::from_iter(columns.iter().map(numbers))).unwrap().transposed(), last)
}

fn regression(file: &str) -> (Matrix, Vec<f64>) {
    let (features, target) = table(file);
    (features, numbers(&target))
}

/// Weights that pick every fifth row, or the others.
fn fold(rows: usize, held_out: bool) -> Vec<f64> {
    (0..rows).map(|row| f64::from((row % 5 == 0) == held_out)).collect()
}

#[test]
#[ignore = "needs RBFNET_REFERENCE_DATA"]
fn nist_problems_get_their_certified_digits() {
    let certified: serde_json::Value =
        serde_json::from_slice(&std::fs::read(path("nist/certified.json")).unwrap()).unwrap();
    assert_eq!(certified.as_object().unwrap().len(), 11);
    for (name, problem) in certified.as_object().unwrap() {
        let (x, y) = regression(&format!("nist/{name}.csv"));
        let expected: Vec<f64> = problem["certified_values"]
            .as_array()
            .unwrap()
            .iter()
            .map(|v| v.as_str().unwrap().parse().unwrap())
            .collect();
        let first = usize::from(problem["intercept"] != true);
        let design = Matrix::from_fn(x.rows(), expected.len(), |i, j| match first + j {
            0 => 1.0,
            power if problem["kind"] == "polynomial" => x[(i, 0)].powf(power as f64),
            column => x[(i, column - 1)],
        });
        let precisions = [Precision::Single, Precision::Double, Precision::Extended];
        let comparison = Comparison::default().linear(true).precisions(precisions);
        let trials = Network::builder()
            .refine(true)
            .compare(&Dataset::regression(&design, &y), &comparison)
            .unwrap();
        let certified_digits = |trial: &Trial| {
            let pairs = trial.weights.iter().zip(&expected);
            let errors = pairs.map(|(got, expected)| (got / expected - 1.0).abs());
            if trial.ok { -errors.fold(1e-15, f64::max).log10() } else { f64::NAN }
        };
        // The certified values are those of the decimal data. The exact solution of the matrix in
        // `f64`, which the last trial is, shows how many of their digits that holds.
        let held = certified_digits(trials.last().unwrap());
        print!("{name:9} holds {held:.1}");
        for trial in trials.iter().filter(|trial| trial.ok) {
            let reported = trial.digits.unwrap().min(held);
            let digits = certified_digits(trial).clamp(0.0, held);
            assert!((reported - digits).abs() < 1.0, "{name}: {digits} for {trial:?}");
        }
        for trial in trials.iter().filter(|trial| trial.precision == "double") {
            let digits = certified_digits(trial);
            print!(
                " {}{}/{} {digits:.1}",
                trial.solver,
                if trial.refined { "+" } else { "" },
                trial.backend
            );
            let needed = match (trial.refined, &**name) {
                (false, _) => 5.0,
                (true, "Filip") => 7.0,
                (true, _) => 13.0,
            };
            assert!(
                digits >= needed || !["qr", "svd"].contains(&&*trial.solver),
                "{name}: {digits} from {trial:?}"
            );
        }
        println!();
    }
}

#[test]
#[ignore = "needs RBFNET_REFERENCE_DATA"]
fn letters_are_learnt_by_500_centers_and_survive_a_file() {
    let (x, labels) = table("benchmark/letter.csv");
    let all = Dataset::classification(&x, &labels);
    let model = Network::builder()
        .centers(KMeans::new(500))
        .fit_dataset(&all.weights(&fold(x.rows(), false)))
        .unwrap();
    let loaded = Network::from_json(&model.to_json()).unwrap();
    let Ok(Evaluation::Classification(held_out)) =
        loaded.evaluate(&all.weights(&fold(x.rows(), true)))
    else {
        panic!()
    };
    println!("accuracy {}", held_out.accuracy);
    // A linear classifier gets about 0.7.
    assert!(held_out.accuracy > 0.88);
}

#[test]
#[ignore = "needs RBFNET_REFERENCE_DATA"]
fn error_bars_cover_held_out_rows_of_the_power_plant() {
    let (x, y) = regression("benchmark/power_plant.csv");
    for builder in [Network::builder().centers(KMeans::new(500)), Network::builder()] {
        let model = builder
            .uncertainty(true)
            .fit_dataset(&Dataset::regression(&x, &y).weights(&fold(y.len(), false)))
            .unwrap();
        let model = Network::from_json(&model.to_json()).unwrap();
        let held_out = Matrix::from_fn(y.len().div_ceil(5), x.columns(), |i, j| x[(5 * i, j)]);
        let predicted = model.predict(&held_out).unwrap();
        let std = model.std(&held_out).unwrap();
        let covered = (0..held_out.rows())
            .filter(|&i| (predicted[(i, 0)] - y[5 * i]).abs() <= 1.96 * std[(i, 0)])
            .count();
        let share = covered as f64 / held_out.rows() as f64;
        println!("{} centers cover {share:.4}", model.report().centers);
        assert!((0.92..=0.98).contains(&share));
    }
}

#[test]
#[ignore = "needs RBFNET_REFERENCE_DATA"]
fn the_volcano_is_interpolated_on_all_of_its_sites() {
    let (x, y) = regression("scattered/volcano.csv");
    let model = interpolant("thin-plate").fit(&x, &y).unwrap();
    assert_eq!((model.centers().unwrap().rows(), codes(&model)), (5307, vec![]));
    assert_close(model.predict(&x).unwrap().as_slice(), &y, 1e-5);
}

#[test]
#[ignore = "needs RBFNET_REFERENCE_DATA"]
fn the_motorcycle_data_have_their_repeated_times_merged() {
    let (x, y) = regression("scattered/mcycle.csv");
    let model = interpolant("cubic").fit(&x, &y).unwrap();
    assert_eq!((model.centers().unwrap().rows(), codes(&model)), (94, vec!["merged-sites"]));
    let smooth = kernel("cubic").centers(Centers::all()).ridge(100.0).fit(&x, &y).unwrap();
    assert!(codes(&smooth).is_empty() && (15.0..25.0).contains(&smooth.report().training.rmse));
}

#[test]
#[ignore = "needs RBFNET_REFERENCE_DATA"]
fn the_empty_corners_of_the_meuse_are_far() {
    let (x, y) = regression("scattered/meuse.csv");
    let model = interpolant("thin-plate").fit(&x, &y).unwrap();
    assert_eq!(model.warnings_for(&x).unwrap(), []);
    let corners = [[178_605.0, 333_611.0], [181_390.0, 329_714.0]];
    assert!(model.warnings_for(&corners).unwrap()[0].to_string().starts_with("2 of 2 rows"));
}

#[test]
#[ignore = "needs RBFNET_REFERENCE_DATA"]
fn the_zinc_of_the_meuse_stays_near_its_range_all_over_the_map() {
    let (x, y) = regression("scattered/meuse.csv");
    let model = Network::builder().fit(&x, &y).unwrap();
    let grid = Matrix::from_fn(2500, 2, |i, j| {
        [178_605.0 + 56.8 * (i % 50) as f64, 329_714.0 + 79.5 * (i / 50) as f64][j]
    });
    // The data run from 113 to 1,839.
    for zinc in model.predict(&grid).unwrap().into_vec() {
        assert!((-100.0..2500.0).contains(&zinc), "{zinc}");
    }
}
