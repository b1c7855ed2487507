//! What a rule reports.

use std::collections::HashMap;
use std::fmt;
use std::hash::{DefaultHasher, Hash, Hasher};

use crate::kubernetes::{FieldPath, WrongType};

/// Whether a finding stops the request.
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
    fn from(
        WrongType {
            path,
            expected,
            found,
        }: WrongType,
    ) -> Self {
        Mistake {
            path,
            problem: format!("is {}", found.name()),
            consequence: "it cannot be read",
            fix: format!("make it {}", expected.name()),
        }
    }
}

/// A mistake, with the rule that found it and what it counts as.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Finding {
    pub rule: &'static str,
    pub severity: Severity,
    pub mistake: Mistake,
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Mistake {
            path,
            problem,
            consequence,
            fix,
        } = &self.mistake;
        write!(
            f,
            "{path}: {problem}, so {consequence}; {fix} [{}]",
            self.rule
        )
    }
}

/// Collects one rule's mistakes on one object.
///
/// Each mistake comes with its subject: what stays the same while the mistake does,
/// wherever it moves in a list. Subjects let an UPDATE pass what the object already had.
#[derive(Debug, Default)]
pub struct Report {
    limit: usize,
    certain: Tally,
    doubtful: Tally,
    subjects: Vec<u64>,
    excused: Option<HashMap<u64, usize>>,
}

/// What a rule has found, by how sure it is.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Tallies {
    pub certain: Tally,
    pub doubtful: Tally,
}

/// Some mistakes: the first few in full, and a count of the rest.
#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct Tally {
    pub described: Vec<Mistake>,
    /// How many mistakes were past the limit.
    pub omitted: usize,
}

impl Report {
    /// Describes at most `limit` mistakes, and counts the rest.
    pub(crate) fn new(limit: usize) -> Self {
        Report {
            limit,
            ..Report::default()
        }
    }

    /// Passes over each mistake of `earlier`, once for each time it was made.
    pub(crate) fn excusing(earlier: &Report, limit: usize) -> Self {
        let mut excused = HashMap::new();
        for subject in &earlier.subjects {
            *excused.entry(*subject).or_default() += 1;
        }
        Report {
            excused: Some(excused),
            ..Report::new(limit)
        }
    }

    pub(crate) fn add(&mut self, subject: impl Hash, describe: impl FnOnce() -> Mistake) {
        if self.counts(subject) {
            self.certain.add(self.limit, describe);
        }
    }

    /// For what may be no mistake at all. No setting makes it more than a warning.
    pub(crate) fn add_doubt(&mut self, subject: impl Hash, describe: impl FnOnce() -> Mistake) {
        if self.counts(subject) {
            self.doubtful.add(self.limit, describe);
        }
    }

    /// A mistake if it `is_certain`, and otherwise a doubt.
    pub(crate) fn add_or_doubt(
        &mut self,
        is_certain: bool,
        subject: impl Hash,
        describe: impl FnOnce() -> Mistake,
    ) {
        if is_certain {
            self.add(subject, describe);
        } else {
            self.add_doubt((subject, "doubt"), describe);
        }
    }

    fn counts(&mut self, subject: impl Hash) -> bool {
        let mut hasher = DefaultHasher::new();
        subject.hash(&mut hasher);
        let subject = hasher.finish();
        let excuses = self
            .excused
            .as_mut()
            .and_then(|excused| excused.get_mut(&subject));
        if let Some(left @ 1..) = excuses {
            *left -= 1;
            return false;
        }
        self.subjects.push(subject);
        true
    }

    /// Reports a field that could not be read, and lets the rule go on with the others.
    pub(crate) fn readable<T>(&mut self, read: Result<T, WrongType>) -> Option<T> {
        read.map_err(|wrong| self.add((wrong.path.without_indices(), wrong.found), || wrong.into()))
            .ok()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.subjects.is_empty()
    }

    pub(crate) fn into_tallies(self) -> Tallies {
        Tallies {
            certain: self.certain,
            doubtful: self.doubtful,
        }
    }
}

impl Tally {
    fn add(&mut self, limit: usize, describe: impl FnOnce() -> Mistake) {
        if self.described.len() < limit {
            self.described.push(describe());
        } else {
            self.omitted += 1;
        }
    }
}
