//! Input that could not be read.

use std::fmt;

use serde::Serialize;

/// Its message never quotes the file, which may hold secrets.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize)]
pub struct InputError {
    pub file: Option<String>,
    pub line: Option<usize>,
    pub message: String,
}

impl InputError {
    pub fn of_file(file: impl fmt::Display, cause: impl fmt::Display) -> Self {
        InputError { file: Some(file.to_string()), ..InputError::general(cause) }
    }

    pub fn general(cause: impl fmt::Display) -> Self {
        InputError { file: None, line: None, message: format!("{cause:#}") }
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
