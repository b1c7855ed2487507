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
        let label = if alike[0].blocks() { styled(BAD, "blocker") } else { styled(NOTABLE, "warning") };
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
        Level::Blocker => Some("--force"),
        Level::Fatal | Level::Warning => None,
    };
    json!({
        "severity": if problem.blocks() { "blocker" } else { "warning" },
        "check": problem.check,
        "object": problem.subject,
        "message": problem.text,
        "overriddenBy": flag,
    })
}
