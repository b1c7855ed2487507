//! Findings for people, for scripts, and for code scanning.

mod sarif;
mod text;

use capi_guard::finding::{Finding, Severity};
use serde_json::{Value, json};

use super::terminal;
use crate::arguments::CheckFormat;
use crate::checks::manifests::Found;
use crate::files::documents::Documents;
use crate::files::source::Position;
use crate::graph::Key;

/// A finding with its place in a file.
struct Located<'a> {
    key: &'a Key,
    finding: &'a Finding,
    file: &'a str,
    position: Position<'a>,
}

pub fn print(documents: &Documents<'_>, found: &[Found<'_>], format: CheckFormat) {
    let located = found.iter().map(|Found { resource, finding }| Located {
        key: &resource.key,
        finding,
        file: documents.file(resource),
        position: documents.position(resource, &finding.mistake.path),
    });
    match format {
        CheckFormat::Text => located.for_each(|located| terminal::print(&text::render(&located))),
        CheckFormat::Json => terminal::print_json(&json!({"findings": located.map(to_json).collect::<Vec<_>>()})),
        CheckFormat::Sarif => terminal::print_json(&sarif::log(&located.collect::<Vec<_>>())),
    }
}

fn to_json(Located { key, finding, file, position }: Located<'_>) -> Value {
    json!({
        "rule": finding.rule,
        "severity": match finding.severity { Severity::Deny => "deny", Severity::Warn => "warn" },
        "file": file,
        "line": position.line,
        "kind": key.kind,
        "name": key.name,
        "field": finding.mistake.path.to_string(),
        "message": finding.to_string(),
    })
}
