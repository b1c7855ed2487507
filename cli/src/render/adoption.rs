//! What becomes of each Node, and the objects that `adopt` makes.

use capi_guard::internal::kubernetes::{GroupKind, SECRET};
use capi_guard::text::escaped;
use serde_json::{Value, json};

use crate::adoption::{Action, Row};
use crate::graph::Resource;
use crate::secrecy;

const HIDDEN: &str = "(not shown)";

pub fn table(rows: &[Row]) -> Vec<String> {
    let cells = |row: &Row| {
        let action = match row.action {
            Action::Adopt => "adopt",
            Action::Keep => "keep",
            Action::Drop => "drop",
        };
        let or_dash =
            |text: Option<&str>| escaped(text.filter(|text| !text.is_empty()).unwrap_or("-"));
        [
            row.node.as_deref(),
            Some(&row.group),
            row.version.as_deref(),
            Some(&row.machine),
            Some(action),
        ]
        .map(or_dash)
    };
    let lines: Vec<[String; 5]> =
        [["NODE", "GROUP", "VERSION", "MACHINE", "ACTION"].map(str::to_owned)]
            .into_iter()
            .chain(rows.iter().map(cells))
            .collect();
    let widths: [usize; 5] = std::array::from_fn(|column| {
        lines
            .iter()
            .map(|line| line[column].chars().count())
            .max()
            .unwrap_or(0)
    });
    let padded = |line: &[String; 5]| {
        line.iter()
            .zip(widths)
            .map(|(cell, width)| format!("{cell:width$}"))
            .collect::<Vec<_>>()
            .join("  ")
    };
    lines
        .iter()
        .map(|line| padded(line).trim_end().to_owned())
        .collect()
}

/// The object without a Secret's data, and with every other secret text hidden.
pub fn without_secrets(resource: &Resource) -> Value {
    let mut object = resource.whole();
    if resource.is(SECRET)
        && let Value::Object(fields) = &mut object
    {
        fields.retain(|key, _| key != "data" && key != "stringData");
    }
    hide_secrets(&mut object, resource.kind(), &mut Vec::new());
    object
}

fn hide_secrets(part: &mut Value, kind: GroupKind<'_>, path: &mut Vec<String>) {
    let children: Vec<(String, &mut Value)> = match part {
        Value::String(text) if (secrecy::Field { kind, path }).is_secret(text) => {
            *part = json!(HIDDEN);
            return;
        }
        Value::Array(items) => items
            .iter_mut()
            .enumerate()
            .map(|(index, item)| (index.to_string(), item))
            .collect(),
        Value::Object(members) => members
            .iter_mut()
            .map(|(key, member)| (key.clone(), member))
            .collect(),
        _ => return,
    };
    for (step, child) in children {
        path.push(step);
        hide_secrets(child, kind, path);
        path.pop();
    }
}

pub fn yaml(objects: &[Value]) -> String {
    let documents = objects
        .iter()
        .map(|object| serde_saphyr::to_string(object).unwrap_or_else(|_| object.to_string()));
    let text: String = documents
        .map(|document| format!("---\n{}\n", document.trim_end()))
        .collect();
    let lines = ["# For reading only: keys and bootstrap data are left out."]
        .into_iter()
        .chain(text.lines());
    lines.map(escaped).collect::<Vec<_>>().join("\n")
}
