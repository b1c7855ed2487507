//! What becomes of each Node, and the objects that `adopt` makes.

use capi_guard::internal::kubernetes::SECRET;
use capi_guard::text::escaped;
use serde_json::{Value, json};

use crate::adoption::{Action, Row};
use crate::graph::Resource;

const HIDDEN: &str = "(not shown)";

pub fn table(rows: &[Row]) -> Vec<String> {
    let cells = |row: &Row| {
        let action = match row.action {
            Action::Adopt => "adopt",
            Action::Keep => "keep",
            Action::Drop => "drop",
        };
        let or_dash = |text: Option<&str>| escaped(text.filter(|text| !text.is_empty()).unwrap_or("-"));
        [row.node.as_deref(), Some(&row.group), row.version.as_deref(), Some(&row.machine), Some(action)].map(or_dash)
    };
    let lines: Vec<[String; 5]> = [["NODE", "GROUP", "VERSION", "MACHINE", "ACTION"].map(str::to_owned)]
        .into_iter()
        .chain(rows.iter().map(cells))
        .collect();
    let widths: [usize; 5] =
        std::array::from_fn(|column| lines.iter().map(|line| line[column].chars().count()).max().unwrap_or(0));
    let padded = |line: &[String; 5]| {
        line.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}")).collect::<Vec<_>>().join("  ")
    };
    lines.iter().map(|line| padded(line).trim_end().to_owned()).collect()
}

/// Without a Secret's data, and without the parts of a config in which people keep keys.
pub fn without_keys(resource: &Resource) -> Value {
    let mut object = resource.whole();
    if let Some(fields) = object.as_object_mut().filter(|_| resource.is(SECRET)) {
        fields.retain(|key, _| key != "data" && key != "stringData");
    }
    object.get_mut("spec").into_iter().for_each(hide_keys);
    object
}

fn hide_keys(part: &mut Value) {
    match part {
        Value::Array(items) => items.iter_mut().for_each(hide_keys),
        Value::Object(members) => members.iter_mut().for_each(|(key, value)| match key.as_str() {
            "content" | "passwd" | "token" | "tlsBootstrapToken" | "additionalConfig" | "userData"
                if value.is_string() =>
            {
                *value = json!(HIDDEN)
            }
            _ => hide_keys(value),
        }),
        _ => {}
    }
}

pub fn yaml(objects: &[Value]) -> String {
    let documents = objects.iter().map(|object| serde_saphyr::to_string(object).unwrap_or_else(|_| object.to_string()));
    let text: String = documents.map(|document| format!("---\n{}\n", document.trim_end())).collect();
    let lines = ["# For reading only: keys and the contents of files are left out."].into_iter().chain(text.lines());
    lines.map(escaped).collect::<Vec<_>>().join("\n")
}
