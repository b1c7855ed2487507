//! One object as JSON, with the way back from a field to its place in the file.

use std::collections::BTreeMap;

use serde_json::value::RawValue;

use crate::{Filter, MAX_DEPTH, Problem, ReadError};

/// One step on the way to a field.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Step<'a> {
    Key(&'a str),
    Index(usize),
}

/// A value that starts at `json` was written at `source`. Limits on size keep both in 32 bits.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Mark {
    pub json: u32,
    pub source: u32,
}

/// How offsets in a manifest's JSON map to offsets in its file.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Origin {
    /// The JSON is the file's own text from this offset on.
    Verbatim(usize),
    /// Sorted by `json`, and starting at 0.
    Marks(Vec<Mark>),
}

/// One object of a file.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Manifest {
    pub(crate) json: String,
    pub(crate) origin: Origin,
}

impl Manifest {
    /// A key may be repeated, and then the last one counts.
    pub fn json(&self) -> &str {
        &self.json
    }

    /// The offset in the file of a field, or of its nearest parent that is there.
    pub fn locate(&self, path: &[Step<'_>]) -> usize {
        let mut value = self.json.as_str();
        for step in path {
            let child = match *step {
                Step::Key(key) => members(value).get(key).copied(),
                Step::Index(index) => items(value).get(index).copied(),
            };
            let Some(child) = child else { break };
            value = child.get();
        }
        self.source_of(self.offset_of(value))
    }

    fn offset_of(&self, part: &str) -> usize {
        part.as_ptr().addr() - self.json.as_ptr().addr()
    }

    fn source_of(&self, offset: usize) -> usize {
        match &self.origin {
            Origin::Verbatim(start) => start + offset,
            Origin::Marks(marks) => {
                let before = &marks[..marks.partition_point(|mark| mark.json as usize <= offset)];
                before.last().map_or(0, |mark| mark.source as usize)
            }
        }
    }

    pub(crate) fn checked_for_depth(self) -> Result<Self, ReadError> {
        let mut depth = 0;
        let mut in_string = false;
        let mut escaped = false;
        for (offset, byte) in self.json.bytes().enumerate() {
            match byte {
                _ if escaped => escaped = false,
                b'\\' => escaped = true,
                b'"' => in_string = !in_string,
                b'{' | b'[' if !in_string => depth += 1,
                b'}' | b']' if !in_string => depth -= 1,
                _ => {}
            }
            if depth > MAX_DEPTH {
                return Err(ReadError {
                    offset: self.source_of(offset),
                    problem: Problem::TooDeep,
                });
            }
        }
        Ok(self)
    }

    /// The items of a `List` or of a bare sequence, nothing for `null`, and otherwise itself.
    pub(crate) fn into_items(self, is_wanted: Filter, keep: &mut dyn FnMut(Manifest)) {
        let list = match self.json.as_bytes().first() {
            Some(b'n') => return,
            _ if !is_wanted(&self.json) => return,
            Some(b'[') => Some(self.json.as_str()),
            _ => list_items(&self.json),
        };
        let Some(list) = list else { return keep(self) };
        for item in items(list)
            .into_iter()
            .map(RawValue::get)
            .filter(|item| is_wanted(item))
        {
            self.part(item).into_items(is_wanted, keep);
        }
    }

    fn part(&self, part: &str) -> Manifest {
        let start = self.offset_of(part);
        let origin = match &self.origin {
            Origin::Verbatim(base) => Origin::Verbatim(base + start),
            Origin::Marks(marks) => {
                let later = &marks[marks.partition_point(|mark| mark.json as usize <= start)..];
                let inside = later
                    .iter()
                    .take_while(|mark| (mark.json as usize) < start + part.len());
                let first = Mark {
                    json: 0,
                    source: self.source_of(start) as u32,
                };
                Origin::Marks(
                    [first]
                        .into_iter()
                        .chain(inside.map(|mark| Mark {
                            json: mark.json - start as u32,
                            ..*mark
                        }))
                        .collect(),
                )
            }
        };
        Manifest {
            json: part.to_owned(),
            origin,
        }
    }
}

fn list_items(json: &str) -> Option<&str> {
    let members = members(json);
    let kind: String = serde_json::from_str(members.get("kind")?.get()).ok()?;
    let items = members.get("items")?.get();
    (kind.ends_with("List") && (items.starts_with('[') || items == "null")).then_some(items)
}

fn members(json: &str) -> BTreeMap<String, &RawValue> {
    serde_json::from_str(json).unwrap_or_default()
}

pub(crate) fn items(json: &str) -> Vec<&RawValue> {
    serde_json::from_str(json).unwrap_or_default()
}
