//! The model file: exact, versioned, and checked on load.

use std::collections::BTreeSet;

use rbfnet::centers::KMeans;
use rbfnet::{Column, Error, Network};
use serde_json::{Value, json};

use crate::fixtures::*;

/// Files that releases wrote, each with the rows it was tried on and the results it gave then.
const GOLDEN: [&str; 3] = [
    include_str!("../golden/v1.json"),
    include_str!("../golden/v2.json"),
    include_str!("../golden/423ed11.json"),
];

fn golden_cases() -> Vec<Value> {
    GOLDEN.into_iter().flat_map(|file| serde_json::from_str::<Vec<Value>>(file).unwrap()).collect()
}

fn rows() -> [Column; 4] {
    [
        Column::numbers("x", [0.25, 3.5, 9.0]),
        Column::text("group", ["a", "b", "a"]),
        Column::numbers("lat", [-40.0, 15.0, 90.0]),
        Column::dates("day", [60.0, 790.0, 2000.0].map(|days| days * 86_400.0)),
    ]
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

/// Each number and text in `value`, with the key that it is under. A later format may move it elsewhere.
fn leaves(value: &Value, key: &str) -> BTreeSet<(String, String)> {
    match value {
        Value::Object(fields) => fields.iter().flat_map(|(key, it)| leaves(it, key)).collect(),
        Value::Array(entries) => entries.iter().flat_map(|entry| leaves(entry, key)).collect(),
        Value::Null => BTreeSet::new(),
        _ => [(key.into(), value.to_string())].into(),
    }
}

#[test]
fn files_of_every_version_open_whole() {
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
        if let Some(ends) = case["interval"].as_array() {
            for (got, end) in model.interval(&rows(), 0.8).unwrap().iter().zip(ends) {
                let end: Vec<f64> = serde_json::from_value(end.clone()).unwrap();
                assert_close(got.as_slice(), &end, 1e-8);
            }
        }
        let written: Value = serde_json::from_str(&model.to_json()).unwrap();
        let (kept, stored) = (leaves(&written, ""), leaves(&case["model"], ""));
        let is_renamed = |key: &str, leaf: &str| {
            key == "levels" && kept.contains(&("knots".into(), leaf.into()))
        };
        let lost = stored.difference(&kept);
        let lost =
            Vec::from_iter(lost.filter(|(key, it)| key != "version" && !is_renamed(key, it)));
        assert!(written["version"] == 3 && lost.is_empty(), "{lost:?}");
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
fn a_damaged_value_is_refused_or_harmless() {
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
    let mut cases = golden_cases();
    let mut newest = cases[cases.len() - 3].clone();
    let rewritten = Network::from_json(&newest["model"].to_string()).unwrap().to_json();
    newest["model"] = serde_json::from_str(&rewritten).unwrap();
    cases.push(newest);
    for case in cases {
        let expected: Vec<f64> = serde_json::from_value(case["predict"].clone()).unwrap();
        for pointer in pointers(&case["model"], String::new()) {
            let original = case["model"].pointer(&pointer).unwrap();
            for replacement in &replacements {
                let mut damaged = case["model"].clone();
                *damaged.pointer_mut(&pointer).unwrap() = replacement.clone();
                let loaded = Network::from_json(&damaged.to_string());
                let damage = format!("{pointer} = {replacement}");
                if must_be_refused(&pointer, original, replacement) {
                    assert!(loaded.is_err(), "{damage}");
                }
                let Ok(model) = loaded else {
                    assert_ne!(replacement, original, "{damage}");
                    continue;
                };
                let results = [model.predict(&rows()), model.gradient(&rows()), model.std(&rows())];
                let mut values = results.iter().flatten().flat_map(|matrix| matrix.as_slice());
                assert!(values.all(|value| value.is_finite()), "{damage}");
                // These parts of a file have no say in its predictions.
                if ["/report/", "/coverage/", "/uncertainty"]
                    .iter()
                    .any(|part| pointer.starts_with(part))
                {
                    assert_close(results[0].as_ref().unwrap().as_slice(), &expected, 1e-10);
                }
                // These may fail, but must not panic.
                let _ = (
                    model.classify(&rows()),
                    model.warnings_for(&rows()),
                    model.report().to_string(),
                );
            }
        }
    }
}

/// Whether a replacement has the wrong type, breaks the shape of the formula, or is no width.
fn must_be_refused(pointer: &str, original: &Value, replacement: &Value) -> bool {
    let has_other_type = std::mem::discriminant(original) != std::mem::discriminant(replacement);
    let pointer = pointer.strip_prefix("/components/0").unwrap_or(pointer);
    let is_in_formula =
        ["/centers", "/epsilon", "/weights", "/scale"].iter().any(|part| pointer.starts_with(part));
    (has_other_type && !original.is_null() && !replacement.is_null())
        || (is_in_formula && !(original.is_number() && replacement.is_number()))
        || (pointer.starts_with("/epsilon/")
            && replacement.as_f64().is_some_and(|value| value <= 0.0))
}
