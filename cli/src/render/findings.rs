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

const LONGEST_LINE: usize = 1000;

/// All that `check` has found.
#[derive(Default)]
pub struct Results<'a> {
    pub found: Vec<Located>,
    pub errors: Vec<InputError>,
    pub passed_over: &'a [PassedOver],
}

/// A finding with its place in a file.
pub struct Located {
    pub key: Key,
    pub finding: Finding,
    pub file: String,
    /// Tells the objects of a file apart.
    pub object_offset: usize,
    line: usize,
    /// The line's text before the field, and from it on. Both are empty if the field is not there.
    before: String,
    after: String,
}

impl Located {
    pub fn locate(documents: &Documents<'_>, found: Found<'_>) -> Self {
        let (source, object_offset) = documents.origin(found.resource);
        let position = documents.position(found.resource, &found.finding.mistake.path);
        Located::new(found, &source.name, object_offset, position)
    }

    pub fn new(found: Found<'_>, file: &str, object_offset: usize, at: Position<'_>) -> Self {
        // A line that is too long to be shown may be a whole file.
        let is_shown = at.before.len() <= text::LONGEST_EXCERPT;
        let shown = |part: &str| {
            if is_shown {
                part.chars().take(LONGEST_LINE).collect()
            } else {
                String::new()
            }
        };
        Located {
            key: found.resource.key.clone(),
            finding: found.finding,
            file: file.to_owned(),
            object_offset,
            line: at.line,
            before: shown(at.before),
            after: shown(at.after),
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
            line,
            ..
        }: &'a Located,
    ) -> Self {
        FindingReport {
            rule: finding.rule,
            severity: match finding.severity {
                Severity::Deny => "deny",
                Severity::Warn => "warn",
            },
            file,
            line: *line,
            kind: &key.kind,
            name: &key.name,
            field: finding.mistake.path.to_string(),
            message: finding.to_string(),
        }
    }
}
