//! What stands in the way of a resume, or is worth knowing before one.

use std::fmt;

use crate::key::Key;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Weight {
    /// Always ends in damage: nothing overrides it.
    Fatal,
    /// There is nothing to adopt: `--new-cluster` overrides it.
    NewCluster,
    /// `--force` overrides it.
    Blocker,
    Warning,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Problem {
    pub weight: Weight,
    /// Names the check in `-o json`.
    pub check: &'static str,
    pub subject: Key,
    /// What is wrong, what the controllers would do, and how to mend it.
    pub text: String,
}

impl Problem {
    pub fn blocker(check: &'static str, subject: &Key, text: impl Into<String>) -> Self {
        Problem { weight: Weight::Blocker, check, subject: subject.clone(), text: text.into() }
    }

    pub fn warning(check: &'static str, subject: &Key, text: impl Into<String>) -> Self {
        Problem::blocker(check, subject, text).weighing(Weight::Warning)
    }

    pub fn weighing(self, weight: Weight) -> Self {
        Problem { weight, ..self }
    }

    pub fn blocks(&self) -> bool {
        self.weight != Weight::Warning
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let subject = self.subject.to_string();
        write!(f, "{}: {} [{}]", subject.trim_end_matches([' ', '/']), self.text, self.check)
    }
}
