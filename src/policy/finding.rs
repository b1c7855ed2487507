//! What a rule reports.

use std::collections::HashMap;
use std::fmt;
use std::hash::{DefaultHasher, Hash, Hasher};

use crate::kubernetes::{FieldPath, WrongType};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Severity {
    Deny,
    Warn,
}

/// One mistake. Its parts read as one sentence: "path: problem, so consequence; fix".
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Mistake {
    pub path: FieldPath,
    pub problem: String,
    pub consequence: &'static str,
    pub fix: String,
}

impl From<WrongType> for Mistake {
    fn from(WrongType { path, expected, found }: WrongType) -> Self {
        Mistake {
            path,
            problem: format!("is {}", found.name()),
            consequence: "it cannot be read",
            fix: format!("make it {}", expected.name()),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Finding {
    pub rule: &'static str,
    pub severity: Severity,
    pub mistake: Mistake,
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Mistake { path, problem, consequence, fix } = &self.mistake;
        write!(f, "{path}: {problem}, so {consequence}; {fix} [{}]", self.rule)
    }
}

/// Collects one rule's mistakes on one object.
///
/// Each mistake comes with its subject: what stays the same while the mistake does,
/// wherever it moves in a list. Subjects let an UPDATE pass what the object already had.
#[derive(Debug, Default)]
pub struct Report {
    limit: usize,
    mistakes: Vec<Mistake>,
    subjects: Vec<u64>,
    excused: Option<HashMap<u64, usize>>,
}

impl Report {
    /// Describes at most `limit` mistakes, and counts the rest.
    pub(crate) fn new(limit: usize) -> Self {
        Report { limit, ..Report::default() }
    }

    /// Passes over each mistake of `earlier`, once for each time it was made.
    pub(crate) fn excusing(earlier: &Report, limit: usize) -> Self {
        let mut excused = HashMap::new();
        for subject in &earlier.subjects {
            *excused.entry(*subject).or_default() += 1;
        }
        Report { excused: Some(excused), ..Report::new(limit) }
    }

    pub(crate) fn add(&mut self, subject: impl Hash, describe: impl FnOnce() -> Mistake) {
        let mut hasher = DefaultHasher::new();
        subject.hash(&mut hasher);
        if self.counts(hasher.finish()) && self.mistakes.len() < self.limit {
            self.mistakes.push(describe());
        }
    }

    fn counts(&mut self, subject: u64) -> bool {
        let excuses = self.excused.as_mut().and_then(|excused| excused.get_mut(&subject));
        if let Some(left @ 1..) = excuses {
            *left -= 1;
            return false;
        }
        self.subjects.push(subject);
        true
    }

    /// Reports a field that could not be read, and lets the rule go on with the others.
    pub(crate) fn readable<T>(&mut self, read: Result<T, WrongType>) -> Option<T> {
        read.map_err(|wrong| self.add((wrong.path.without_indices(), wrong.found), || wrong.into())).ok()
    }

    /// All mistakes, described or not.
    pub(crate) fn count(&self) -> usize {
        self.subjects.len()
    }

    pub(crate) fn into_mistakes(self) -> Vec<Mistake> {
        self.mistakes
    }
}
