//! Sprig's regular expressions. On ASCII text, Go's and Rust's differ only in some of their syntax.

use gotmpl::Value;
use regex::{NoExpand, Regex, RegexBuilder};

use crate::go_template::call::{Answer, Arguments, Functions, as_ascii, as_int};
use crate::go_template::values::{list, list_or_nil, text, text_value};
use crate::go_template::{Failure, budget};

const MAX_COMPILED_BYTES: usize = 256 << 10;
const STEPS_TO_COMPILE: usize = 500;
/// Rust gives these a meaning that they do not have in Go.
const READ_OTHERWISE: &[&str] = &[
    "&&", "--", "~~", r"\<", r"\>", r"\b{", r"\u", r"\U", r"\p", r"\P", "**", "++", "*+", "?+",
    "{ ", ", ",
];
const SPECIAL_CHARACTERS: &str = r"\.+*?()|[]{}^$";

pub const FUNCTIONS: Functions = &[
    (&["regexMatch", "mustRegexMatch"], |given| {
        let [pattern, whole] = given.exactly()?;
        let (pattern, whole) = prepare(pattern, whole)?;
        Ok(Value::Bool(pattern.is_match(whole)))
    }),
    (&["regexFind", "mustRegexFind"], |given| {
        let [pattern, whole] = given.exactly()?;
        let (pattern, whole) = prepare(pattern, whole)?;
        text(pattern.find(whole).map_or("", |found| found.as_str()))
    }),
    (&["regexFindAll", "mustRegexFindAll"], |given| {
        let [pattern, whole, limit] = given.exactly()?;
        let (pattern, whole) = prepare(pattern, whole)?;
        count_matches(&pattern, whole)?;
        let all = pattern.find_iter(whole).take(as_limit(limit)?);
        list_or_nil(all.map(|found| text_value(found.as_str())).collect())
    }),
    (&["regexReplaceAll", "mustRegexReplaceAll"], |given| {
        replace(given, true)
    }),
    (
        &["regexReplaceAllLiteral", "mustRegexReplaceAllLiteral"],
        |given| replace(given, false),
    ),
    (&["regexSplit", "mustRegexSplit"], split),
    (&["regexQuoteMeta"], |given| {
        let mut quoted = String::new();
        for character in given.one_text()?.chars() {
            if SPECIAL_CHARACTERS.contains(character) {
                quoted.push('\\');
            }
            quoted.push(character);
        }
        text(quoted)
    }),
];

pub fn build(pattern: &str) -> Result<Regex, Failure> {
    budget::pay(STEPS_TO_COMPILE)?;
    RegexBuilder::new(pattern)
        .size_limit(MAX_COMPILED_BYTES)
        .build()
        .map_err(|_| Failure::Doubtful)
}

fn prepare<'a>(pattern: &Value, whole: &'a Value) -> Result<(Regex, &'a str), Failure> {
    let pattern = as_ascii(pattern)?;
    let whole = as_ascii(whole)?;
    // Only Rust's `\s` matches a vertical tab.
    if is_read_otherwise(pattern) || whole.contains('\u{b}') {
        return Err(Failure::Doubtful);
    }
    budget::pay_for_text(pattern.len(), whole.len())?;
    // Without this, each `\w` would stand for all the letters of Unicode.
    let ascii = pattern.replace(r"\\", r"\x5c").replace(r"\w", "[[:word:]]");
    Ok((build(&ascii)?, whole))
}

fn is_read_otherwise(pattern: &str) -> bool {
    let has_other_flags = pattern.split("(?").skip(1).any(|group| {
        let flags = group.split([':', ')', '<']).next().unwrap_or_default();
        !flags.chars().all(|flag| "imsU-P".contains(flag))
    });
    has_other_flags
        || has_a_class_in_a_class(pattern)
        || READ_OTHERWISE.iter().any(|part| pattern.contains(part))
}

/// In Go, a `[` within a class is a plain character unless it starts a name such as `[:alpha:]`.
fn has_a_class_in_a_class(pattern: &str) -> bool {
    let mut depth: usize = 0;
    let mut characters = pattern.chars().peekable();
    while let Some(character) = characters.next() {
        match character {
            '\\' => {
                characters.next();
            }
            '[' if depth > 0 && characters.peek() != Some(&':') => return true,
            '[' => depth += 1,
            ']' => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    false
}

/// Each search may go through the rest of the text again.
fn count_matches(pattern: &Regex, whole: &str) -> Result<usize, Failure> {
    let mut count = 0;
    for _ in pattern.find_iter(whole) {
        budget::pay(1 + whole.len() / 1024)?;
        count += 1;
    }
    Ok(count)
}

/// A negative limit is none.
fn as_limit(limit: &Value) -> Result<usize, Failure> {
    Ok(usize::try_from(as_int(limit)?).unwrap_or(usize::MAX))
}

fn replace(given: Arguments<'_>, expands_groups: bool) -> Answer {
    let [pattern, whole, replacement] = given.exactly()?;
    let (pattern, whole) = prepare(pattern, whole)?;
    let replacement = as_ascii(replacement)?;
    budget::pay_for_text(count_matches(&pattern, whole)?, replacement.len())?;
    if !expands_groups {
        return text(pattern.replace_all(whole, NoExpand(replacement)));
    }
    // Go leaves `${a-b}` as it is, and knows no group `01`.
    let is_plain_name = |rest: &str| {
        let name = rest.split('}').next().unwrap_or_default();
        !name.is_empty()
            && name
                .chars()
                .all(|found| found.is_ascii_alphanumeric() || found == '_')
    };
    let has_leading_zero = |rest: &str| {
        let rest = rest.trim_start_matches('{');
        rest.starts_with('0') && rest[1..].starts_with(|found: char| found.is_ascii_digit())
    };
    if !replacement.split("${").skip(1).all(is_plain_name)
        || replacement.split('$').skip(1).any(has_leading_zero)
    {
        return Err(Failure::Doubtful);
    }
    budget::pay_for_text(replacement.matches('$').count(), whole.len())?;
    text(pattern.replace_all(whole, replacement))
}

fn split(given: Arguments<'_>) -> Answer {
    let [pattern, whole, limit] = given.exactly()?;
    let (pattern, whole) = prepare(pattern, whole)?;
    count_matches(&pattern, whole)?;
    let limit = as_limit(limit)?;
    // Go has rules of its own for these.
    if limit == 0 || pattern.find_iter(whole).any(|found| found.is_empty()) {
        return Err(Failure::Doubtful);
    }
    list(pattern.splitn(whole, limit).map(text_value))
}
