//! Input that could not be read.

use std::fmt;

use serde::Serialize;

/// A file or a document that could not be read. The message never quotes it, since it may hold
/// secrets.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize)]
pub struct InputError {
    pub file: Option<String>,
    pub line: Option<usize>,
    pub message: String,
    #[serde(skip)]
    pub kind: ErrorKind,
}

/// How far the input could be read.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum ErrorKind {
    /// It could not be opened, or is no YAML or JSON.
    Unreadable,
    /// It is YAML or JSON, but not a whole Kubernetes object.
    NotAnObject,
}

impl InputError {
    pub fn in_file(file: impl fmt::Display, cause: impl fmt::Display) -> Self {
        InputError {
            file: Some(file.to_string()),
            ..InputError::general(cause)
        }
    }

    pub fn general(cause: impl fmt::Display) -> Self {
        InputError {
            file: None,
            line: None,
            message: format!("{cause:#}"),
            kind: ErrorKind::Unreadable,
        }
    }
}

impl fmt::Display for InputError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.file, self.line) {
            (Some(file), Some(line)) => write!(f, "{file}:{line}: {}", self.message),
            (Some(file), None) => write!(f, "{file}: {}", self.message),
            (None, _) => f.write_str(&self.message),
        }
    }
}

impl std::error::Error for InputError {}
