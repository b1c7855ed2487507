//! Findings for people, for scripts, and for code scanning.

mod sarif;
mod text;

use capi_guard::finding::{Finding, Severity};
use serde_json::{Value, json};

use super::terminal;
use crate::arguments::CheckFormat;
use crate::checks::manifests::Found;
use crate::files::documents::Documents;
use crate::files::error::InputError;
use crate::files::passing_over::PassedOver;
use crate::files::source::Position;
use crate::graph::Key;

#[derive(Default)]
pub struct Results<'a> {
    pub found: Vec<Located<'a>>,
    pub errors: Vec<InputError>,
    pub passed_over: &'a [PassedOver],
}

/// A finding with its place in a file.
pub struct Located<'a> {
    pub key: Key,
    pub finding: Finding,
    pub file: &'a str,
    pub object_offset: usize,
    position: Position<'a>,
}

impl<'a> Located<'a> {
    pub fn of(documents: &Documents<'a>, Found { resource, finding }: Found<'_>) -> Self {
        let (source, object_offset) = documents.origin(resource);
        let position = documents.position(resource, &finding.mistake.path);
        Located { key: resource.key.clone(), finding, file: &source.name, object_offset, position }
    }
}

/// In text, errors and skipped files are for standard error.
pub fn print(results @ Results { found, errors, passed_over }: &Results<'_>, format: CheckFormat) {
    match format {
        CheckFormat::Text => found.iter().for_each(|located| terminal::print(&text::render(located))),
        CheckFormat::Json => {
            let findings: Vec<Value> = found.iter().map(to_json).collect();
            terminal::print_json(&json!({"findings": findings, "errors": errors, "skipped": passed_over}))
        }
        CheckFormat::Sarif => terminal::print_json(&sarif::log(results)),
    }
}

fn to_json(Located { key, finding, file, position, .. }: &Located<'_>) -> Value {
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
