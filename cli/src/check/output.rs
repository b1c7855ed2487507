//! Findings for people, for scripts, and for code scanning.

mod sarif;
mod text;

use capi_guard::finding::Severity;
use serde_json::{Value, json};

use super::Found;
use super::source::Position;
use crate::arguments::CheckFormat;
use crate::terminal;

pub fn print(found: &[Found<'_>], format: CheckFormat) {
    match format {
        CheckFormat::Text => found.iter().for_each(|found| terminal::print(&text::render(found))),
        CheckFormat::Json => terminal::print_json(&json!({"findings": found.iter().map(to_json).collect::<Vec<_>>()})),
        CheckFormat::Sarif => terminal::print_json(&sarif::log(found)),
    }
}

impl Found<'_> {
    fn position(&self) -> Position<'_> {
        self.item.source.position(self.item.locate(&self.finding.mistake.path))
    }
}

fn to_json(found: &Found<'_>) -> Value {
    let Found { item, finding } = found;
    json!({
        "rule": finding.rule,
        "severity": match finding.severity { Severity::Deny => "deny", Severity::Warn => "warn" },
        "file": item.source.name,
        "line": found.position().line,
        "kind": item.key.kind,
        "name": item.key.name,
        "field": finding.mistake.path.to_string(),
        "message": finding.to_string(),
    })
}
