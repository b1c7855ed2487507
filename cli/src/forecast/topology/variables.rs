//! A topology's variables, with the defaults of their schemas.

use capi_guard::internal::contract::topology::Variable;
use serde_json::{Map, Value};

use super::class::Class;

/// The Cluster's own list, which gains each variable that it lacks and that has a default.
pub fn cluster_values(given: &[Variable], classes: &[&Class<'_>]) -> Map<String, Value> {
    let mut variables = by_name(given);
    for definition in classes.iter().flat_map(|class| &class.spec.variables) {
        fill(&mut variables, &definition.name, &definition.schema);
    }
    variables
}

/// An entry's overrides, which get defaults only within the values that they give.
pub fn entry_values(overrides: &[Variable], classes: &[&Class<'_>]) -> Map<String, Value> {
    let mut variables = by_name(overrides);
    for definition in classes.iter().flat_map(|class| &class.spec.variables) {
        if variables.contains_key(&definition.name) {
            fill(&mut variables, &definition.name, &definition.schema);
        }
    }
    variables
}

fn by_name(given: &[Variable]) -> Map<String, Value> {
    given
        .iter()
        .map(|variable| (variable.name.clone(), variable.value.clone()))
        .collect()
}

fn fill(members: &mut Map<String, Value>, key: &str, schema: &Value) {
    if members.get(key).is_none_or(Value::is_null) && !schema["default"].is_null() {
        members.insert(key.to_owned(), schema["default"].clone());
    }
    if let Some(value) = members.get_mut(key) {
        fill_within(value, schema);
    }
}

fn fill_within(value: &mut Value, schema: &Value) {
    match (value, schema["properties"].as_object()) {
        (Value::Array(items), _) => {
            for item in items {
                fill_within(item, &schema["items"]);
            }
        }
        (Value::Object(members), Some(properties)) => {
            for (key, inner) in properties {
                fill(members, key, inner);
            }
        }
        (Value::Object(members), None) => {
            for member in members.values_mut() {
                fill_within(member, &schema["additionalProperties"]);
            }
        }
        _ => {}
    }
}
