//! Reads Kubernetes manifests as kubectl does, and remembers where each field was written.
//!
//! [`decode`] turns a file's bytes into text, and [`read`] turns the text into JSON, one
//! [`Manifest`] for each object. A broken document costs only itself.
#![forbid(unsafe_code)]

mod json;
mod manifest;
mod scalar;
mod variables;
mod yaml;

use std::borrow::Cow;
use std::ops::Range;

use rayon::prelude::*;

pub use manifest::{Manifest, Step};
pub use variables::{ENCRYPTED, VARIABLE_STARTS, has_variable, variables_in};

pub const MAX_FILE_BYTES: usize = 64 << 20;
/// policy-server refuses a request nested 128 deep.
pub const MAX_DEPTH: usize = 100;
/// The most bytes that all the anchors and aliases of one file may expand to.
pub const MAX_ALIAS_BYTES: usize = 16 << 20;

/// None of these quotes the file, which may hold secrets.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Problem {
    #[error("larger than the limit of {} MiB", MAX_FILE_BYTES >> 20)]
    TooLarge,
    #[error("not UTF-8, nor UTF-16 with a byte order mark")]
    Encoding,
    #[error("nested more than {MAX_DEPTH} deep")]
    TooDeep,
    #[error("aliases expand past the limit of {} MiB", MAX_ALIAS_BYTES >> 20)]
    TooManyAliases,
    #[error("invalid YAML: {0}")]
    Yaml(String),
    #[error("invalid JSON: {0}")]
    Json(String),
}

/// A document that could not be read, and where it went wrong.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{problem}")]
pub struct ReadError {
    /// In bytes, from the start of the decoded text.
    pub offset: usize,
    pub problem: Problem,
}

pub fn decode(bytes: &[u8]) -> Result<String, Problem> {
    if bytes.len() > MAX_FILE_BYTES {
        return Err(Problem::TooLarge);
    }
    match encoding_rs::UTF_8.decode(bytes) {
        (text, _, false) if !text.contains('\0') => Ok(text.into_owned()),
        _ => Err(Problem::Encoding),
    }
}

/// Every document of a YAML stream, a JSON file or JSON Lines, with each `List` replaced
/// by its items and empty documents left out.
pub fn read(text: &str) -> Vec<Result<Manifest, ReadError>> {
    read_where(text, |_| true)
}

/// Is given a value as JSON, and says whether it is wanted or may hold an item that is.
pub type Filter = fn(&str) -> bool;

/// As [`read`]. What `is_wanted` leaves out takes no memory, however long a list is.
pub fn read_where(text: &str, is_wanted: Filter) -> Vec<Result<Manifest, ReadError>> {
    let ranges = document_ranges(text);
    // All documents share one budget for aliases. So that no result depends on a race, they are
    // first read side by side with none, and those that need some are read again in order.
    let first_pass = ranges
        .par_iter()
        .with_min_len(64)
        .map(|range| read_range(text, range, is_wanted, &mut 0));
    let needs_budget = |result: &Result<Manifest, ReadError>| {
        result
            .as_ref()
            .is_err_and(|error| error.problem == Problem::TooManyAliases)
    };
    let mut alias_budget = MAX_ALIAS_BYTES;
    let completed = first_pass
        .collect::<Vec<_>>()
        .into_iter()
        .zip(&ranges)
        .flat_map(|(results, range)| {
            if results.iter().any(needs_budget) {
                read_range(text, range, is_wanted, &mut alias_budget)
            } else {
                results
            }
        });
    completed.collect()
}

fn read_range(
    text: &str,
    range: &Range<usize>,
    is_wanted: Filter,
    alias_budget: &mut usize,
) -> Vec<Result<Manifest, ReadError>> {
    let mut results = Vec::new();
    for document in read_document(&text[range.clone()], range.start, is_wanted, alias_budget) {
        match document.and_then(Manifest::checked_for_depth) {
            Ok(manifest) => manifest.into_items(is_wanted, &mut |item| results.push(Ok(item))),
            Err(error) => results.push(Err(error)),
        }
    }
    results
}

/// [`decode`] and [`read`] for a program that needs no positions and stops at the first error.
pub fn read_values(bytes: &[u8]) -> Result<Vec<serde_json::Value>, String> {
    let text = decode(bytes).map_err(|problem| problem.to_string())?;
    let at = |offset: usize, cause: &dyn std::fmt::Display| {
        format!(
            "line {}: {cause}",
            text.bytes()
                .take(offset)
                .filter(|byte| *byte == b'\n')
                .count()
                + 1
        )
    };
    let to_value = |result: Result<Manifest, ReadError>| {
        let manifest = result.map_err(|error| at(error.offset, &error))?;
        serde_json::from_str(manifest.json()).map_err(|error| at(manifest.locate(&[]), &error))
    };
    read(&text).into_iter().map(to_value).collect()
}

fn read_document(
    text: &str,
    start: usize,
    is_wanted: Filter,
    alias_budget: &mut usize,
) -> Vec<Result<Manifest, ReadError>> {
    let as_json = text
        .trim_start()
        .starts_with(['{', '['])
        .then(|| json::read(text, start, is_wanted));
    if as_json
        .as_ref()
        .is_some_and(|values| values.iter().all(Result::is_ok))
    {
        return as_json.unwrap_or_default();
    }
    let as_yaml = read_yaml(text, start, alias_budget).or_else(|error| match error.problem {
        Problem::Yaml(_) if has_variable(text) => {
            read_yaml(&variables::masked(text), start, alias_budget)
        }
        _ => Err(error),
    });
    match as_yaml {
        Ok(manifests) => manifests.into_iter().map(Ok).collect(),
        // If it looked like JSON, the JSON parser's complaint is the one that helps.
        Err(error) if matches!(error.problem, Problem::Yaml(_)) => {
            as_json.unwrap_or_else(|| vec![Err(error)])
        }
        Err(error) => vec![Err(error)],
    }
}

/// kubectl takes a `#` for a comment even with no space before it, as in `|#`. The standard does
/// not.
fn read_yaml(
    text: &str,
    start: usize,
    alias_budget: &mut usize,
) -> Result<Vec<Manifest>, ReadError> {
    /// The most such comments that are mended, since each costs another pass over the document.
    const MAX_TIGHT_COMMENTS: usize = 100;
    let mut text = Cow::Borrowed(text);
    for _ in 0..MAX_TIGHT_COMMENTS {
        let budget = *alias_budget;
        let result = yaml::read(&text, start, alias_budget);
        let Some(comment) = result
            .as_ref()
            .err()
            .and_then(|error| tight_comment(&text, error.offset - start))
        else {
            return result;
        };
        *alias_budget = budget;
        text.to_mut()
            .replace_range(comment.clone(), &" ".repeat(comment.len()));
    }
    yaml::read(&text, start, alias_budget)
}

fn tight_comment(text: &str, error: usize) -> Option<Range<usize>> {
    let line = text.get(error..)?.split(['\n', '\r']).next()?;
    let comment = line.trim_start_matches([
        '|', '>', '+', '-', '1', '2', '3', '4', '5', '6', '7', '8', '9',
    ]);
    let start = error + line.len() - comment.len();
    comment
        .starts_with('#')
        .then_some(start..start + comment.len())
}

/// Splits before each `---` line, as kubectl does, so that an error stays in its document.
fn document_ranges(text: &str) -> Vec<Range<usize>> {
    let mut ranges = Vec::new();
    let mut start = 0;
    let mut offset = 0;
    let mut after_directive = false;
    for line in text.split_inclusive('\n') {
        // Concatenated files bring their byte order marks along.
        let content = line.trim_start_matches('\u{feff}');
        let is_separator = content
            .strip_prefix("---")
            .is_some_and(|rest| rest.chars().next().is_none_or(char::is_whitespace));
        if is_separator && !std::mem::take(&mut after_directive) {
            ranges.push(start..offset);
            start = offset + line.len() - content.len();
        }
        after_directive |= content.starts_with("%YAML") || content.starts_with("%TAG");
        offset += line.len();
    }
    ranges.push(start..text.len());
    ranges
}
