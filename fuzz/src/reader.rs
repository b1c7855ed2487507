//! The CLI's reader: its output is JSON, its positions are in the file, and it agrees with
//! `serde_json`.

use capi_guard_manifests::{Step, decode, read, read_values};
use serde_json::Value;
use serde_json::value::RawValue;

pub fn check(input: &[u8]) {
    let Ok(text) = decode(input) else { return };
    for document in read(&text) {
        let offset = match document {
            Ok(manifest) => {
                assert!(
                    serde_json::from_str::<&RawValue>(manifest.json()).is_ok(),
                    "{}",
                    manifest.json()
                );
                manifest.locate(&[Step::Key("spec"), Step::Key("a"), Step::Index(1)])
            }
            Err(error) => error.offset,
        };
        assert!(offset <= text.len());
    }
    if let Ok(value) = serde_json::from_str::<Value>(&text) {
        agrees_on(&text, value);
    }
}

/// Under a key, so that a `List` is not taken apart: once as JSON, and once through the YAML
/// parser.
fn agrees_on(text: &str, value: Value) {
    let as_json = read_values(format!("{{\"a\": {text}}}").as_bytes());
    if as_json
        .as_ref()
        .is_err_and(|error| error.contains("nested more than"))
    {
        return;
    }
    assert_eq!(as_json.expect("it is JSON")[0]["a"], value);
    if let Ok(as_yaml) = read_values(format!("a: {value}").as_bytes()) {
        assert_eq!(
            without_numbers(as_yaml[0]["a"].clone()),
            without_numbers(value)
        );
    }
}

/// YAML reads `1.0` as kubectl does: as 1.
fn without_numbers(value: Value) -> Value {
    match value {
        Value::Number(_) => 0.into(),
        Value::Array(items) => items.into_iter().map(without_numbers).collect(),
        Value::Object(members) => members
            .into_iter()
            .map(|(key, member)| (key, without_numbers(member)))
            .collect(),
        other => other,
    }
}
