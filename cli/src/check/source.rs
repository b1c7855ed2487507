//! One input file, and positions in it.

use std::cell::OnceCell;

use capi_guard_manifests::{Manifest, ReadError};

pub struct Source {
    /// As the user gave it.
    pub name: String,
    pub documents: Vec<Result<Manifest, ReadError>>,
    text: String,
    line_starts: OnceCell<Vec<usize>>,
}

pub struct Position<'a> {
    /// From 1.
    pub line: usize,
    /// The line's text before the position, and from it on.
    pub before: &'a str,
    pub after: &'a str,
}

impl Source {
    pub fn new(name: String, text: String) -> Self {
        Source { name, documents: capi_guard_manifests::read(&text), text, line_starts: OnceCell::new() }
    }

    pub fn position(&self, offset: usize) -> Position<'_> {
        let starts = self.line_starts.get_or_init(|| {
            let ends = self.text.match_indices(['\n', '\r']).filter(|(at, _)| !self.text[*at..].starts_with("\r\n"));
            [0].into_iter().chain(ends.map(|(at, _)| at + 1)).collect()
        });
        let offset = self.text.floor_char_boundary(offset);
        let line = starts.partition_point(|start| *start <= offset);
        let end = starts.get(line).copied().unwrap_or(self.text.len());
        Position { line, before: &self.text[starts[line - 1]..offset], after: self.text[offset..end].trim_end() }
    }

    /// `file:line`.
    pub fn place(&self, offset: usize) -> String {
        format!("{}:{}", self.name, self.position(offset).line)
    }
}
