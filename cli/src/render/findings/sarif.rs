//! SARIF 2.1.0, which code scanning services show in a pull request.

use std::collections::BTreeSet;

use capi_guard::finding::Severity;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::{Located, Results};
use crate::files::error::InputError;
use crate::manual;

const ESCAPED_IN_PATHS: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

pub fn log(Results { found, errors, .. }: &Results<'_>) -> Value {
    let rules: BTreeSet<&str> = found.iter().map(|found| found.finding.rule).collect();
    let rules: Vec<Value> = rules.into_iter().map(|rule| json!({"id": rule, "help": help(rule)})).collect();
    let notifications: Vec<Value> = errors.iter().map(notification).collect();
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {"name": "capi-guard", "version": env!("CARGO_PKG_VERSION"), "rules": rules}},
            "invocations": [{"executionSuccessful": errors.is_empty(), "toolExecutionNotifications": notifications}],
            "results": found.iter().map(result).collect::<Vec<_>>(),
        }],
    })
}

fn result(found: &Located<'_>) -> Value {
    let Located { key, finding, file, position, .. } = found;
    json!({
        "ruleId": finding.rule,
        "level": match finding.severity { Severity::Deny => "error", Severity::Warn => "warning" },
        "message": message(&format!("{}: {finding}", key.short())),
        "locations": [{
            "physicalLocation": {"artifactLocation": {"uri": uri(file)}, "region": {"startLine": position.line}},
            "logicalLocations": [{"fullyQualifiedName": finding.mistake.path.to_string()}],
        }],
    })
}

fn help(rule: &str) -> Value {
    let entry = manual::entry(rule).unwrap_or_default();
    json!({"text": entry, "markdown": entry})
}

fn notification(InputError { file, line, message: text }: &InputError) -> Value {
    let location = file.iter().map(|file| {
        let mut physical = json!({"artifactLocation": {"uri": uri(file)}});
        line.iter().for_each(|line| physical["region"] = json!({"startLine": line}));
        json!({"physicalLocation": physical})
    });
    json!({"level": "error", "message": message(text), "locations": location.collect::<Vec<_>>()})
}

/// Unescaped, brackets in a user's value could make a link, and braces a placeholder.
fn message(text: &str) -> Value {
    let escapes = [("\\", "\\\\"), ("[", "\\["), ("]", "\\]"), ("{", "{{"), ("}", "}}")];
    json!({"text": escapes.iter().fold(text.to_owned(), |text, (plain, escaped)| text.replace(plain, escaped))})
}

fn uri(file: &str) -> String {
    let scheme = if file.starts_with('/') { "file://" } else { "" };
    format!("{scheme}{}", utf8_percent_encode(file.trim_start_matches("./"), ESCAPED_IN_PATHS))
}
