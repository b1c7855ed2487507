//! A topology's variables, with the defaults of their schemas.

use serde_json::{Map, Value};

use super::class::{Class, items, text};

/// `values` is a list of names and values. Only the Cluster's own list gains the variables that it lacks.
pub fn defaulted(values: &Value, classes: &[&Class<'_>], adds_missing: bool) -> Map<String, Value> {
    let mut variables: Map<_, _> =
        items(values).map(|given| (text(&given["name"]).to_owned(), given["value"].clone())).collect();
    for definition in classes.iter().flat_map(|class| items(class.variables())) {
        let (name, schema) = (text(&definition["name"]), &definition["schema"]["openAPIV3Schema"]);
        if adds_missing || variables.contains_key(name) {
            fill(&mut variables, name, schema);
        }
    }
    variables
}

fn fill(members: &mut Map<String, Value>, key: &str, schema: &Value) {
    if members.get(key).is_none_or(Value::is_null) && !schema["default"].is_null() {
        members.insert(key.to_owned(), schema["default"].clone());
    }
    members.get_mut(key).into_iter().for_each(|value| fill_within(value, schema));
}

fn fill_within(value: &mut Value, schema: &Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| fill_within(item, &schema["items"])),
        Value::Object(members) => match schema["properties"].as_object() {
            Some(properties) => properties.iter().for_each(|(key, inner)| fill(members, key, inner)),
            None => members.values_mut().for_each(|member| fill_within(member, &schema["additionalProperties"])),
        },
        _ => {}
    }
}
