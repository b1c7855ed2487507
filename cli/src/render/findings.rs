//! Findings for people, for scripts, and for code scanning.

mod sarif;
mod text;

use capi_guard::finding::{Finding, Severity};
use serde::Serialize;

use super::terminal;
use crate::arguments::CheckFormat;
use crate::checks::manifests::Found;
use crate::files::documents::Documents;
use crate::files::error::InputError;
use crate::files::passing_over::PassedOver;
use crate::files::source::Position;
use crate::graph::Key;

/// All that `check` has found.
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
    pub fn locate(documents: &Documents<'a>, Found { resource, finding }: Found<'_>) -> Self {
        let (source, object_offset) = documents.origin(resource);
        let position = documents.position(resource, &finding.mistake.path);
        Located {
            key: resource.key.clone(),
            finding,
            file: &source.name,
            object_offset,
            position,
        }
    }
}

/// The JSON of `check`.
#[derive(Serialize)]
struct CheckReport<'a> {
    findings: Vec<FindingReport<'a>>,
    errors: &'a [InputError],
    skipped: &'a [PassedOver],
}

/// One finding in that JSON.
#[derive(Serialize)]
struct FindingReport<'a> {
    rule: &'static str,
    severity: &'static str,
    file: &'a str,
    line: usize,
    kind: &'a str,
    name: &'a str,
    field: String,
    message: String,
}

/// Text has only the findings. The command prints errors and skipped files to standard error.
pub fn print(results: &Results<'_>, format: CheckFormat) {
    match format {
        CheckFormat::Text => {
            for located in &results.found {
                terminal::print(&text::render(located));
            }
        }
        CheckFormat::Json => terminal::print_json(&CheckReport {
            findings: results.found.iter().map(FindingReport::new).collect(),
            errors: &results.errors,
            skipped: results.passed_over,
        }),
        CheckFormat::Sarif => terminal::print_json(&sarif::Log::new(results)),
    }
}

impl<'a> FindingReport<'a> {
    fn new(
        Located {
            key,
            finding,
            file,
            position,
            ..
        }: &'a Located<'_>,
    ) -> Self {
        FindingReport {
            rule: finding.rule,
            severity: match finding.severity {
                Severity::Deny => "deny",
                Severity::Warn => "warn",
            },
            file,
            line: position.line,
            kind: &key.kind,
            name: &key.name,
            field: finding.mistake.path.to_string(),
            message: finding.to_string(),
        }
    }
}
