//! Reads one JSON value after another: a JSON file, or JSON Lines.

use serde_json::value::RawValue;

use crate::manifest::{Manifest, Origin};
use crate::{Filter, Problem, ReadError};

/// The most errors that are reported, since each can cost a scan to the end of the text.
const MAX_ERRORS: usize = 100;

pub fn read(text: &str, start: usize, is_wanted: Filter) -> Vec<Result<Manifest, ReadError>> {
    let mut results = Vec::new();
    let mut errors = 0;
    let mut rest = text.trim_start();
    while !rest.is_empty() && errors < MAX_ERRORS {
        let offset = start + text.len() - rest.len();
        let mut values = serde_json::Deserializer::from_str(rest).into_iter::<&RawValue>();
        match values.next() {
            Some(Ok(value)) => {
                let manifest = || {
                    Ok(Manifest {
                        json: value.get().to_owned(),
                        origin: Origin::Verbatim(offset),
                    })
                };
                results.extend(is_wanted(value.get()).then(manifest));
                rest = &rest[values.byte_offset()..];
            }
            Some(Err(error)) => {
                errors += 1;
                // Go on at the next line that starts an object. An error past that line
                // means that this one was cut short.
                let (broken, next) = rest.split_at(rest.find("\n{").unwrap_or(rest.len()));
                let lines_before = broken
                    .split_inclusive('\n')
                    .take(error.line().saturating_sub(1));
                let line_start = lines_before
                    .map(str::len)
                    .sum::<usize>()
                    .min(broken.trim_end().len());
                results.push(Err(ReadError {
                    offset: offset + line_start,
                    problem: Problem::Json(cause(&error)),
                }));
                rest = next;
            }
            None => break,
        }
        rest = rest.trim_start();
    }
    results
}

/// serde_json's words, without a position that would count from the wrong place.
fn cause(error: &serde_json::Error) -> String {
    let text = error.to_string();
    text.rsplit_once(" at line ")
        .map_or(text.as_str(), |(cause, _)| cause)
        .to_owned()
}
