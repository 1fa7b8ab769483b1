//! Earlier versions of the model file, each turned into the next as JSON. The newest version's reader
//! then checks the result.

use rbfnet_core::{Error, Result};
use serde_json::{Map, Value, json};

use super::parts::require;

type Object = Map<String, Value>;

/// The keys of version 1 that describe its one component.
const COMPONENT_KEYS: [&str; 8] =
    ["kernel", "distance", "normalized", "scale", "centers", "epsilon", "weights", "tail"];

pub(super) fn to_newest(mut file: Object, version: u64) -> Result<Value> {
    if version < 2 {
        from_version_1(&mut file)?;
    }
    from_version_2(&mut file)?;
    Ok(file.into())
}

/// Version 1 holds one plain network.
fn from_version_1(file: &mut Object) -> Result<()> {
    require(
        file.get("distance") == Some(&json!("euclidean")),
        "distance",
        "only euclidean is known",
    )?;
    let mut only =
        Object::from_iter(COMPONENT_KEYS.iter().filter_map(|key| file.remove_entry(*key)));
    only.insert("embedding".into(), json!([]));
    let coverage = object(file, "coverage")?;
    let [min, max] = ["min", "max"].map(|key| coverage.get(key).and_then(Value::as_array));
    let ends = min.into_iter().flatten().zip(max.into_iter().flatten());
    let ranges = ends.map(|(min, max)| json!([min, max])).collect();
    file.insert("ranges".into(), ranges);
    file.insert("transform".into(), json!({"kind": "none"}));
    file.insert("components".into(), json!([only]));
    Ok(())
}

/// Version 2 has its coverage in the first component's coordinates. It keeps the intervals in the report,
/// and says by a warning there that its classes are text. Its error bars are those of its first component.
fn from_version_2(file: &mut Object) -> Result<()> {
    let embedding = file.get("components").map(|components| components[0]["embedding"].clone());
    file.insert("coverage_embedding".into(), embedding.unwrap_or_default());

    file.insert("bounds".into(), json!([]));

    let report = object(file, "report")?;
    let intervals = report.remove("intervals").unwrap_or_default();
    require(intervals.is_array() || intervals.is_null(), "intervals", "they are no list")?;
    let with_curve = |own: &Value| {
        let curve = json!({"along": "sum", "knots": own["levels"]});
        json!({"embedding": [], "curves": [curve], "widens_std": false, "quantiles": own["quantiles"]})
    };
    let intervals = intervals.as_array().into_iter().flatten().map(with_curve).collect();
    let warnings = report.get_mut("warnings").and_then(Value::as_array_mut);
    let is_marker = |warning: &mut Value| warning["code"] == "text-classes";
    let are_text = warnings.is_some_and(|all| all.extract_if(.., is_marker).count() > 0);
    file.insert("intervals".into(), intervals);
    let mut bars = file.remove("uncertainty").filter(|bars| !bars.is_null());
    let forms = bars.iter_mut().filter_map(Value::as_object_mut).flat_map(Map::values_mut);
    for form in forms.filter_map(Value::as_object_mut) {
        let targets = form.get("noise").and_then(Value::as_array).map_or(0, Vec::len);
        form.insert("shares".into(), json!(vec![1.0; targets]));
    }
    file.insert("uncertainty".into(), bars.into_iter().collect());
    if let Ok(classes) = object(file, "classes") {
        classes.insert("are_text".into(), are_text.into());
    }
    Ok(())
}

fn object<'a>(file: &'a mut Object, key: &str) -> Result<&'a mut Object> {
    let found = file.get_mut(key).and_then(Value::as_object_mut);
    found.ok_or_else(|| Error::invalid(key, "it is missing, or no object"))
}
