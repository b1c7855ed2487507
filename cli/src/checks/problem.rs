//! What stands in the way of a resume, or is worth knowing before one.

use std::fmt;

use crate::graph::Key;

/// The ID of what a wait reports when its time is up.
pub const TIMEOUT: &str = "timeout";

/// The worst comes first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    /// Always ends in damage, so no flag waives it.
    Fatal,
    /// There is nothing to adopt. Only `--new-cluster` waives it.
    NewCluster,
    /// Damage is certain.
    Blocker,
    /// A risk under `--strict`.
    RefusedRisk,
    /// Safety could not be shown, or machines will change as asked.
    Risk,
    /// Worth knowing.
    Warning,
}

/// One thing that a check has found in a cluster.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Problem {
    pub level: Level,
    /// The ID of the check that found it.
    pub check: &'static str,
    pub subject: Key,
    /// What is wrong, what the controllers would do, and how to mend it.
    pub text: String,
}

impl Level {
    pub fn problem(self, check: &'static str, subject: &Key, text: impl Into<String>) -> Problem {
        Problem {
            level: self,
            check,
            subject: subject.clone(),
            text: text.into(),
        }
    }
}

impl Problem {
    pub fn blocks(&self) -> bool {
        self.level <= Level::RefusedRisk
    }

    pub fn is_risk(&self) -> bool {
        matches!(self.level, Level::RefusedRisk | Level::Risk)
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let subject = self.subject.to_string();
        write!(
            f,
            "{}: {} [{}]",
            subject.trim_end_matches([' ', '/']),
            self.text,
            self.check
        )
    }
}

/// The worst first, and each once.
pub fn sorted(problems: impl IntoIterator<Item = Problem>) -> Vec<Problem> {
    let mut problems: Vec<Problem> = problems.into_iter().collect();
    // A risk stays among the warnings, where readers of the JSON have always found it.
    let rank = |problem: &Problem| {
        (
            if problem.level == Level::Risk {
                Level::Warning
            } else {
                problem.level
            },
            problem.check,
        )
    };
    problems.sort_by(|one, other| rank(one).cmp(&rank(other)).then_with(|| one.cmp(other)));
    problems.dedup();
    problems
}
