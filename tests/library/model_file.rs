//! The model file: exact, versioned, and checked on load.

use rbfnet::centers::KMeans;
use rbfnet::{Column, Error, Network};
use serde_json::{Value, json};

use crate::fixtures::*;

/// Files that releases wrote, each with the rows it was tried on and the results it gave then.
const GOLDEN: &str = include_str!("../golden/v1.json");

fn golden_cases() -> Vec<Value> {
    serde_json::from_str(GOLDEN).unwrap()
}

fn rows() -> [Column; 2] {
    [Column::numbers("x", [0.25, 3.5, 9.0]), Column::text("group", ["a", "b", "a"])]
}

#[test]
fn a_saved_model_predicts_the_same_bits() {
    let (x, directory) = (cube(60, 3, 1), tempfile::tempdir().unwrap());
    let path = directory.path().join("model.json");
    for name in KERNELS.into_iter().chain(["logistic:theta=1.5"]) {
        let model = kernel(name)
            .centers(KMeans::new(15))
            .uncertainty(true)
            .fit(&x, &waves(&x, 0.1))
            .unwrap();
        model.save(&path).unwrap();
        let loaded = Network::load(&path).unwrap();
        assert_eq!((loaded.predict(&x), loaded.std(&x)), (model.predict(&x), model.std(&x)));
        assert_eq!(loaded.to_json(), model.to_json());
    }
}

#[test]
fn files_of_version_1_open_whole() {
    for case in golden_cases() {
        let model = Network::from_json(&case["model"].to_string()).unwrap();
        let expected =
            |key: &str| serde_json::from_value::<Option<Vec<f64>>>(case[key].clone()).unwrap();
        assert_close(
            model.predict(&rows()).unwrap().as_slice(),
            &expected("predict").unwrap(),
            1e-10,
        );
        if let Some(std) = expected("std") {
            assert_close(model.std(&rows()).unwrap().as_slice(), &std, 1e-8);
        }
        assert_eq!(serde_json::from_str::<Value>(&model.to_json()).unwrap(), case["model"]);
    }
}

#[test]
fn a_truncated_newer_or_foreign_file_is_refused_with_the_cause() {
    let model = golden_cases()[0]["model"].to_string();
    let message = |json: &str| Network::from_json(json).unwrap_err().to_string();
    assert!(message(&model[..model.len() / 2]).contains("cut short"));
    assert!(message(&model.replace("euclidean", "manhattan")).contains("only euclidean"));
    assert!(message("x,y\n1,2\n").contains("not a valid model file"));
    let newer = Network::from_json(r#"{"format": "rbfnet-model", "version": 99, "novel": []}"#);
    assert!(matches!(newer, Err(Error::NewerModelFile { found: 99, .. })));
}

/// The JSON pointer of every value, taking only the first entry of each list.
fn pointers(value: &Value, at: String) -> Vec<String> {
    let children: Vec<(String, &Value)> = match value {
        Value::Object(fields) => fields.iter().map(|(key, child)| (key.clone(), child)).collect(),
        Value::Array(entries) => entries.iter().take(1).map(|child| ("0".into(), child)).collect(),
        _ => Vec::new(),
    };
    let below =
        children.into_iter().flat_map(|(key, child)| pointers(child, format!("{at}/{key}")));
    below.chain([at.clone()]).collect()
}

#[test]
fn no_damaged_value_leads_to_a_panic() {
    let replacements = [
        json!(null),
        json!([]),
        json!([[]]),
        json!(0),
        json!(-1),
        json!(99),
        json!(1e308),
        json!("?"),
    ];
    let (mut refused, mut usable) = (0, 0);
    for case in golden_cases() {
        for pointer in pointers(&case["model"], String::new()) {
            for replacement in &replacements {
                let mut damaged = case["model"].clone();
                *damaged.pointer_mut(&pointer).unwrap() = replacement.clone();
                let Ok(model) = Network::from_json(&damaged.to_string()) else {
                    refused += 1;
                    continue;
                };
                let results = [model.predict(&rows()), model.gradient(&rows()), model.std(&rows())];
                assert!(
                    results
                        .iter()
                        .flatten()
                        .flat_map(|matrix| matrix.as_slice())
                        .all(|value| value.is_finite())
                );
                let others = [model.classify(&rows()).is_ok(), model.warnings_for(&rows()).is_ok()];
                usable +=
                    usize::from(others.contains(&true) && !model.report().to_string().is_empty());
            }
        }
    }
    assert!(refused > usable && usable > 0);
}
