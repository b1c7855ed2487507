//! SARIF 2.1.0, which code scanning services show in a pull request. The types have the standard's
//! names.

use std::collections::BTreeSet;

use capi_guard::finding::Severity;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Serialize;

use super::{Located, Results};
use crate::files::error::InputError;
use crate::manual;

const ESCAPED_IN_PATHS: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'.')
    .remove(b'-')
    .remove(b'_');

/// A whole SARIF file.
#[derive(Serialize)]
pub struct Log {
    #[serde(rename = "$schema")]
    schema: &'static str,
    version: &'static str,
    runs: Vec<Run>,
}

/// One run of `check`.
#[derive(Serialize)]
struct Run {
    tool: Tool,
    invocations: Vec<Invocation>,
    results: Vec<RuleResult>,
}

/// The program that ran.
#[derive(Serialize)]
struct Tool {
    driver: Driver,
}

/// Its name, and the rules that found something.
#[derive(Serialize)]
struct Driver {
    name: &'static str,
    version: &'static str,
    rules: Vec<Rule>,
}

/// A rule or a check.
#[derive(Serialize)]
struct Rule {
    id: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    help: Option<Help>,
}

/// A rule's entry in the manual.
#[derive(Serialize)]
struct Help {
    text: String,
    markdown: String,
}

/// Whether all the input could be read.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Invocation {
    execution_successful: bool,
    tool_execution_notifications: Vec<Notification>,
}

/// Input that could not be read.
#[derive(Serialize)]
struct Notification {
    level: &'static str,
    message: Message,
    locations: Vec<Location>,
}

/// One finding.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct RuleResult {
    rule_id: &'static str,
    level: &'static str,
    message: Message,
    locations: Vec<Location>,
}

/// Text for people.
#[derive(Serialize)]
struct Message {
    text: String,
}

/// A place in a file, and the field there.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Location {
    physical_location: PhysicalLocation,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    logical_locations: Vec<LogicalLocation>,
}

/// A file, and perhaps a line of it.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct PhysicalLocation {
    artifact_location: ArtifactLocation,
    #[serde(skip_serializing_if = "Option::is_none")]
    region: Option<Region>,
}

/// A file.
#[derive(Serialize)]
struct ArtifactLocation {
    uri: String,
}

/// A line.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Region {
    start_line: usize,
}

/// A field.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct LogicalLocation {
    fully_qualified_name: String,
}

impl Log {
    pub fn new(Results { found, errors, .. }: &Results<'_>) -> Self {
        let ids: BTreeSet<&'static str> = found.iter().map(|found| found.finding.rule).collect();
        let rules = ids.into_iter().map(Rule::new).collect();
        let invocation = Invocation {
            execution_successful: errors.is_empty(),
            tool_execution_notifications: errors.iter().map(Notification::new).collect(),
        };
        let run = Run {
            tool: Tool {
                driver: Driver {
                    name: "capi-guard",
                    version: env!("CARGO_PKG_VERSION"),
                    rules,
                },
            },
            invocations: vec![invocation],
            results: found.iter().map(RuleResult::new).collect(),
        };
        Log {
            schema: "https://json.schemastore.org/sarif-2.1.0.json",
            version: "2.1.0",
            runs: vec![run],
        }
    }
}

impl Rule {
    fn new(id: &'static str) -> Self {
        Rule {
            id,
            help: manual::entry(id).map(|entry| Help {
                text: entry.text,
                markdown: entry.markdown,
            }),
        }
    }
}

impl RuleResult {
    fn new(
        Located {
            key,
            finding,
            file,
            line,
            ..
        }: &Located,
    ) -> Self {
        let field = LogicalLocation {
            fully_qualified_name: finding.mistake.path.to_string(),
        };
        RuleResult {
            rule_id: finding.rule,
            level: match finding.severity {
                Severity::Deny => "error",
                Severity::Warn => "warning",
            },
            message: Message::new(&format!("{}: {finding}", key.short())),
            locations: vec![Location {
                logical_locations: vec![field],
                ..Location::new(file, Some(*line))
            }],
        }
    }
}

impl Notification {
    fn new(error: &InputError) -> Self {
        let locations = error
            .file
            .iter()
            .map(|file| Location::new(file, error.line))
            .collect();
        Notification {
            level: "error",
            message: Message::new(&error.message),
            locations,
        }
    }
}

impl Message {
    /// Unescaped, brackets in a user's value could make a link, and braces a placeholder.
    fn new(text: &str) -> Self {
        let escapes = [
            ("\\", "\\\\"),
            ("[", "\\["),
            ("]", "\\]"),
            ("{", "{{"),
            ("}", "}}"),
        ];
        Message {
            text: escapes
                .iter()
                .fold(text.to_owned(), |text, (plain, escaped)| {
                    text.replace(plain, escaped)
                }),
        }
    }
}

impl Location {
    fn new(file: &str, line: Option<usize>) -> Self {
        let scheme = if file.starts_with('/') { "file://" } else { "" };
        let uri = format!(
            "{scheme}{}",
            utf8_percent_encode(file.trim_start_matches("./"), ESCAPED_IN_PATHS)
        );
        let region = line.map(|start_line| Region { start_line });
        let physical_location = PhysicalLocation {
            artifact_location: ArtifactLocation { uri },
            region,
        };
        Location {
            physical_location,
            logical_locations: Vec::new(),
        }
    }
}
