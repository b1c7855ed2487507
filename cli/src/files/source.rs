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
            let bytes = self.text.as_bytes();
            let ends_line =
                |at: &usize| bytes[*at] == b'\n' || (bytes[*at] == b'\r' && bytes.get(at + 1) != Some(&b'\n'));
            [0].into_iter().chain((0..bytes.len()).filter(ends_line).map(|at| at + 1)).collect()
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
