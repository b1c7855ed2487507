//! Writes JSON straight from the YAML parser's events, noting where each value came from.

use std::collections::HashMap;

use granit_parser::{Event, Parser, ScalarStyle, Tag};

use crate::manifest::{self, Manifest, Mark, Origin};
use crate::{MAX_DEPTH, Problem, ReadError, scalar};

pub fn read(
    text: &str,
    start: usize,
    alias_budget: &mut usize,
) -> Result<Vec<Manifest>, ReadError> {
    let mut manifests = Vec::new();
    let mut writer = Writer::default();
    for event in Parser::new_from_str(text) {
        let (event, span) = event.map_err(|error| {
            let problem = if error.info().contains("recursion limit") {
                Problem::TooDeep
            } else {
                Problem::Yaml(error.info())
            };
            // An error at the very end belongs to the last line, not to the next document.
            ReadError {
                offset: start
                    + error
                        .marker()
                        .byte_offset()
                        .unwrap_or(0)
                        .min(text.trim_end().len()),
                problem,
            }
        })?;
        let offset = start + span.start.byte_offset().unwrap_or(0);
        if let Event::DocumentEnd { .. } = event {
            let Writer { json, marks, .. } = std::mem::take(&mut writer);
            manifests.push(Manifest {
                json,
                origin: Origin::Marks(marks),
            });
        } else {
            writer
                .write(&event, offset, alias_budget)
                .map_err(|problem| ReadError { offset, problem })?;
        }
    }
    Ok(manifests)
}

/// A value that has begun.
#[derive(Clone, Copy)]
struct Value {
    start: usize,
    anchor: usize,
}

/// A mapping or a sequence that has begun and not ended.
struct Collection {
    value: Value,
    is_mapping: bool,
    /// The key whose value comes next.
    key: Option<Key>,
}

/// A mapping's key, while its value is read.
#[derive(Clone, Copy)]
struct Key {
    source: usize,
    is_merge: bool,
}

/// The JSON of one document so far.
#[derive(Default)]
struct Writer {
    json: String,
    marks: Vec<Mark>,
    open: Vec<Collection>,
    anchors: HashMap<usize, String>,
}

impl Writer {
    fn write(
        &mut self,
        event: &Event<'_>,
        source: usize,
        alias_budget: &mut usize,
    ) -> Result<(), Problem> {
        match event {
            Event::Scalar {
                value,
                style,
                anchor_id,
                tag,
                ..
            } => {
                let is_plain = matches!(style, ScalarStyle::Plain { .. });
                let json = scalar_json(value, is_plain, tag.as_deref())?;
                if *anchor_id != 0 {
                    self.remember(*anchor_id, json.clone(), alias_budget)?;
                }
                self.leaf(&json, is_plain && value == "<<", source, alias_budget)
            }
            Event::Alias { anchor_id, .. } => {
                let json = self
                    .anchors
                    .get(anchor_id)
                    .ok_or_else(|| invalid("an alias is inside its own anchor"))?;
                spend(alias_budget, json.len())?;
                self.leaf(&json.clone(), false, source, alias_budget)
            }
            Event::MappingStart { anchor_id, .. } => self.open(true, *anchor_id, source),
            Event::SequenceStart { anchor_id, .. } => self.open(false, *anchor_id, source),
            Event::MappingEnd { .. } | Event::SequenceEnd { .. } => {
                let Some(Collection {
                    value, is_mapping, ..
                }) = self.open.pop()
                else {
                    return Ok(());
                };
                self.json.push(if is_mapping { '}' } else { ']' });
                self.finish(value, alias_budget)
            }
            _ => Ok(()),
        }
    }

    fn expects_key(&self) -> bool {
        self.open
            .last()
            .is_some_and(|parent| parent.is_mapping && parent.key.is_none())
    }

    fn separate(&mut self) {
        if !self.json.is_empty() && !self.json.ends_with(['{', '[']) {
            self.json.push(',');
        }
    }

    /// Writes a key or a value that is complete in itself.
    fn leaf(
        &mut self,
        json: &str,
        is_merge: bool,
        source: usize,
        alias_budget: &mut usize,
    ) -> Result<(), Problem> {
        if !self.expects_key() {
            let value = self.begin(0, source);
            self.json.push_str(json);
            return self.finish(value, alias_budget);
        }
        if json == "null" || json.starts_with(['{', '[']) {
            return Err(invalid(BAD_KEY));
        }
        if !is_merge {
            self.separate();
            let quote = if json.starts_with('"') { "" } else { "\"" };
            self.json.extend([quote, json, quote, ":"]);
        }
        if let Some(parent) = self.open.last_mut() {
            parent.key = Some(Key { source, is_merge });
        }
        Ok(())
    }

    fn open(&mut self, is_mapping: bool, anchor: usize, source: usize) -> Result<(), Problem> {
        if self.expects_key() {
            return Err(invalid(BAD_KEY));
        }
        if self.open.len() >= MAX_DEPTH {
            return Err(Problem::TooDeep);
        }
        let value = self.begin(anchor, source);
        self.json.push(if is_mapping { '{' } else { '[' });
        self.open.push(Collection {
            value,
            is_mapping,
            key: None,
        });
        Ok(())
    }

    /// A member is found at its key, since its value may start on the next line.
    fn begin(&mut self, anchor: usize, source: usize) -> Value {
        let key = self.open.last().and_then(|parent| parent.key);
        if key.is_none() {
            self.separate();
        }
        self.marks.push(Mark {
            json: self.json.len() as u32,
            source: key.map_or(source, |key| key.source) as u32,
        });
        Value {
            start: self.json.len(),
            anchor,
        }
    }

    fn finish(&mut self, value: Value, alias_budget: &mut usize) -> Result<(), Problem> {
        if value.anchor != 0 {
            self.remember(
                value.anchor,
                self.json[value.start..].to_owned(),
                alias_budget,
            )?;
        }
        match self.open.last_mut().and_then(|parent| parent.key.take()) {
            Some(Key { is_merge: true, .. }) => self.merge(value.start),
            _ => Ok(()),
        }
    }

    fn remember(
        &mut self,
        anchor: usize,
        json: String,
        alias_budget: &mut usize,
    ) -> Result<(), Problem> {
        spend(alias_budget, json.len())?;
        self.anchors.insert(anchor, json);
        Ok(())
    }

    /// Replaces the value of `<<` with its members. As in kubectl, whatever is written
    /// later wins, but the first of several merged mappings wins over the others.
    fn merge(&mut self, start: usize) -> Result<(), Problem> {
        let merged = self.json.split_off(start);
        self.marks.truncate(
            self.marks
                .partition_point(|mark| mark.json as usize <= start),
        );
        let mappings = if merged.starts_with('[') {
            manifest::items(&merged)
                .into_iter()
                .rev()
                .map(|item| item.get())
                .collect()
        } else {
            vec![merged.as_str()]
        };
        for mapping in mappings {
            let members = mapping
                .strip_prefix('{')
                .and_then(|rest| rest.strip_suffix('}'));
            let members =
                members.ok_or_else(|| invalid("<< needs a mapping, or a list of mappings"))?;
            if !members.is_empty() {
                self.separate();
                self.json.push_str(members);
            }
        }
        Ok(())
    }
}

const BAD_KEY: &str = "a key is not a string (is this a template that has not been rendered?)";

fn invalid(cause: &str) -> Problem {
    Problem::Yaml(cause.to_owned())
}

fn spend(budget: &mut usize, bytes: usize) -> Result<(), Problem> {
    *budget = budget.checked_sub(bytes).ok_or(Problem::TooManyAliases)?;
    Ok(())
}

fn scalar_json(value: &str, is_plain: bool, tag: Option<&Tag>) -> Result<String, Problem> {
    let is_typed = tag.map_or(is_plain, |tag| {
        matches!(tag.suffix(), "int" | "float" | "bool" | "null")
    });
    if is_typed && let Some(json) = scalar::non_string(value).map_err(invalid)? {
        return Ok(json);
    }
    serde_json::to_string(value).map_err(|error| Problem::Yaml(error.to_string()))
}
