//! Problems as lines of text and as JSON.

use capi_guard::text::escaped;
use serde::Serialize;

use super::terminal::{BAD, NOTABLE, styled};
use crate::checks::problem::{Level, Problem};
use crate::graph::Key;

/// How many of one check's problems the text shows.
const SHOWN_PER_CHECK: usize = 10;

/// Problems come sorted, so those of one check are together.
pub fn lines(problems: &[Problem]) -> Vec<String> {
    let mut lines = Vec::new();
    for alike in
        problems.chunk_by(|one, other| (one.level, one.check) == (other.level, other.check))
    {
        let label = match alike[0].level {
            Level::Warning => styled(NOTABLE, "warning"),
            Level::Risk => styled(NOTABLE, "warning (risk)"),
            Level::RefusedRisk => styled(BAD, "blocker (risk)"),
            Level::Fatal | Level::NewCluster | Level::Blocker => styled(BAD, "blocker"),
        };
        lines.extend(
            alike
                .iter()
                .take(SHOWN_PER_CHECK)
                .map(|problem| format!("{label}: {}", escaped(&problem.to_string()))),
        );
        if alike.len() > SHOWN_PER_CHECK {
            let more = alike.len() - SHOWN_PER_CHECK;
            lines.push(format!(
                "{label}: and {more} more, which -o json lists [{}]",
                alike[0].check
            ));
        }
    }
    lines
}

/// A problem as the JSON reports have it.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ProblemReport {
    severity: Severity,
    risk: bool,
    check: &'static str,
    object: Key,
    message: String,
    /// The flag that waives it.
    overridden_by: Option<&'static str>,
}

/// Whether a problem stops the command.
#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
enum Severity {
    Blocker,
    Warning,
}

impl ProblemReport {
    pub fn new(problem: &Problem) -> Self {
        ProblemReport {
            severity: if problem.blocks() {
                Severity::Blocker
            } else {
                Severity::Warning
            },
            risk: problem.is_risk(),
            check: problem.check,
            object: problem.subject.clone(),
            message: problem.text.clone(),
            overridden_by: match problem.level {
                Level::NewCluster => Some("--new-cluster"),
                Level::Blocker | Level::RefusedRisk => Some("--force"),
                Level::Fatal | Level::Risk | Level::Warning => None,
            },
        }
    }
}
