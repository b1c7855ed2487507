//! One input file, and positions in it.

use std::sync::OnceLock;

use capi_guard_manifests::{Filter, Manifest, ReadError, read_where};

use super::error::InputError;

/// A file's text, and the documents in it.
pub struct Source {
    /// As the user gave it.
    pub name: String,
    pub documents: Vec<Result<Manifest, ReadError>>,
    text: String,
    line_starts: OnceLock<Vec<usize>>,
}

/// A place in a file.
pub struct Position<'a> {
    /// From 1.
    pub line: usize,
    /// The line's text before the position, and from it on.
    pub before: &'a str,
    pub after: &'a str,
}

impl Source {
    /// With only the documents that may be Kubernetes objects.
    pub fn new(name: String, text: String) -> Self {
        // A key could be written with an escape.
        Source::keeping(name, text, |json| {
            json.contains("apiVersion") || json.contains("\\u00")
        })
    }

    pub fn keeping(name: String, text: String, is_wanted: Filter) -> Self {
        Source {
            name,
            documents: read_where(&text, is_wanted),
            text,
            line_starts: OnceLock::new(),
        }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn position(&self, offset: usize) -> Position<'_> {
        let starts = self.line_starts.get_or_init(|| {
            let bytes = self.text.as_bytes();
            let ends_line = |at: &usize| {
                bytes[*at] == b'\n' || (bytes[*at] == b'\r' && bytes.get(at + 1) != Some(&b'\n'))
            };
            [0].into_iter()
                .chain((0..bytes.len()).filter(ends_line).map(|at| at + 1))
                .collect()
        });
        let offset = self.text.floor_char_boundary(offset);
        let line = starts.partition_point(|start| *start <= offset);
        let end = starts.get(line).copied().unwrap_or(self.text.len());
        Position {
            line,
            before: &self.text[starts[line - 1]..offset],
            after: self.text[offset..end].trim_end(),
        }
    }

    pub fn error(&self, offset: usize, cause: impl std::fmt::Display) -> InputError {
        InputError {
            line: Some(self.position(offset).line),
            ..InputError::in_file(&self.name, cause)
        }
    }
}
