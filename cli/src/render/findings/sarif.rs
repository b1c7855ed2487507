//! SARIF 2.1.0, which code scanning services show in a pull request.

use std::collections::BTreeSet;

use capi_guard::finding::Severity;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::Located;

const ESCAPED_IN_PATHS: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

pub fn log(found: &[Located<'_>]) -> Value {
    let rules: BTreeSet<&str> = found.iter().map(|found| found.finding.rule).collect();
    let rules: Vec<Value> = rules.into_iter().map(|rule| json!({"id": rule})).collect();
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {"name": "capi-guard", "version": env!("CARGO_PKG_VERSION"), "rules": rules}},
            "results": found.iter().map(result).collect::<Vec<_>>(),
        }],
    })
}

fn result(found: &Located<'_>) -> Value {
    let Located { key, finding, file, position } = found;
    // Unescaped, brackets in a user's value could make a link.
    let message = format!("{}: {finding}", key.short()).replace('\\', "\\\\").replace('[', "\\[").replace(']', "\\]");
    json!({
        "ruleId": finding.rule,
        "level": match finding.severity { Severity::Deny => "error", Severity::Warn => "warning" },
        "message": {"text": message},
        "locations": [{
            "physicalLocation": {"artifactLocation": {"uri": uri(file)}, "region": {"startLine": position.line}},
            "logicalLocations": [{"fullyQualifiedName": finding.mistake.path.to_string()}],
        }],
    })
}

fn uri(file: &str) -> String {
    let scheme = if file.starts_with('/') { "file://" } else { "" };
    format!("{scheme}{}", utf8_percent_encode(file.trim_start_matches("./"), ESCAPED_IN_PATHS))
}
