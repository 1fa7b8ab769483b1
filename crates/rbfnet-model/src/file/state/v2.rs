//! Version 2 of an incremental fit's bytes, which is read and no longer written.
//!
//! It has one component, whose keys lie beside those of the recipe, and it leaves the distance to the
//! builder.

use rbfnet_core::Result;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::{damaged, v3};
use crate::{Builder, Incremental};

pub(super) const VERSION: &str = "rbfnet-incremental-2";

#[derive(Deserialize)]
pub(super) struct State {
    _version: String,
    plan: String,
    tally: Option<v3::StoredTally>,
}

impl State {
    pub fn restore(self, builder: &Builder) -> Result<Incremental> {
        let mut plan: Map<String, Value> = serde_json::from_str(&self.plan).map_err(damaged)?;
        for key in ["embedding", "ranges"] {
            plan.entry(key).or_insert(json!([]));
        }
        let outputs = plan.get("offsets").and_then(Value::as_array).map_or(0, Vec::len);
        let transform = match plan.get("log_factors") {
            None | Some(Value::Null) => json!({"kind": "none"}),
            Some(factors) => json!({"kind": "log", "factors": factors}),
        };
        let of_recipe = json!({
            "transform": transform,
            "bounds": [],
            "calibration_offsets": vec![0.0; outputs],
            "geometry": plan["embedding"],
            "whole_columns": [],
            "surveyed_rows": 0,
            "late_warnings": [],
        });

        let mut only = plan.clone();
        only.insert("share".into(), json!(1.0));
        only.insert("distance".into(), json!(builder.choices.structure().distance.to_string()));
        only.insert("warnings".into(), json!([]));
        plan.insert("plans".into(), json!([only]));
        plan.extend(of_recipe.as_object().cloned().unwrap_or_default());

        let recipe = serde_json::from_value::<v3::StoredRecipe>(plan.into()).map_err(damaged)?;
        let tallies = self.tally.map(|tally| (tally, Default::default()));
        v3::restore(recipe, Vec::from_iter(tallies), builder)
    }
}
