//! Problems as lines of text and as JSON.

use capi_guard::text::escaped;
use serde_json::{Value, json};

use super::terminal::{BAD, NOTABLE, styled};
use crate::checks::problem::{Level, Problem};

/// Of each check's problems, how many the text shows.
const SHOWN_PER_CHECK: usize = 10;

/// Problems come sorted, so those of one check are together.
pub fn lines(problems: &[Problem]) -> Vec<String> {
    let mut lines = Vec::new();
    for alike in problems.chunk_by(|one, other| (one.level, one.check) == (other.level, other.check)) {
        let label = match alike[0].level {
            Level::Warning => styled(NOTABLE, "warning"),
            Level::Risk => styled(NOTABLE, "warning (risk)"),
            Level::RefusedRisk => styled(BAD, "blocker (risk)"),
            Level::Fatal | Level::NewCluster | Level::Blocker => styled(BAD, "blocker"),
        };
        lines.extend(
            alike.iter().take(SHOWN_PER_CHECK).map(|problem| format!("{label}: {}", escaped(&problem.to_string()))),
        );
        if let more @ 1.. = alike.len().saturating_sub(SHOWN_PER_CHECK) {
            lines.push(format!("{label}: and {more} more, which -o json lists [{}]", alike[0].check));
        }
    }
    lines
}

pub fn to_json(problem: &Problem) -> Value {
    let flag = match problem.level {
        Level::NewCluster => Some("--new-cluster"),
        Level::Blocker | Level::RefusedRisk => Some("--force"),
        Level::Fatal | Level::Risk | Level::Warning => None,
    };
    json!({
        "severity": if problem.blocks() { "blocker" } else { "warning" },
        "risk": problem.is_risk(),
        "check": problem.check,
        "object": problem.subject,
        "message": problem.text,
        "overriddenBy": flag,
    })
}
