//! Sprig's functions for texts.

use gotmpl::Value;

use crate::go_template::call::{Answer, Arguments, Functions, as_ascii, as_count, as_int, as_text};
use crate::go_template::format::{display, double_quoted};
use crate::go_template::values::{list, mapping, text, text_value};
use crate::go_template::{Failure, budget};

pub const FUNCTIONS: Functions = &[
    (&["hello"], |given| {
        given.exactly::<0>()?;
        text("Hello!")
    }),
    (&["toString"], |given| text(display(given.one()?))),
    (&["upper"], |given| {
        text(as_ascii(given.one()?)?.to_ascii_uppercase())
    }),
    (&["lower"], |given| {
        text(as_ascii(given.one()?)?.to_ascii_lowercase())
    }),
    (&["trim"], |given| text(given.one_text()?.trim())),
    (&["trimAll", "trimall"], |given| {
        let [unwanted, whole] = given.texts()?;
        budget::pay_for_text(whole.len(), unwanted.len() / 64)?;
        text(whole.trim_matches(|found| unwanted.contains(found)))
    }),
    (&["trimPrefix"], |given| {
        let [start, whole] = given.texts()?;
        text(whole.strip_prefix(start).unwrap_or(whole))
    }),
    (&["trimSuffix"], |given| {
        let [end, whole] = given.texts()?;
        text(whole.strip_suffix(end).unwrap_or(whole))
    }),
    (&["nospace"], |given| {
        text(as_ascii(given.one()?)?.replace(char::is_whitespace, ""))
    }),
    (&["hasPrefix"], |given| {
        let [start, whole] = given.texts()?;
        Ok(Value::Bool(whole.starts_with(start)))
    }),
    (&["hasSuffix"], |given| {
        let [end, whole] = given.texts()?;
        Ok(Value::Bool(whole.ends_with(end)))
    }),
    (&["contains"], |given| {
        let [part, whole] = given.texts()?;
        Ok(Value::Bool(whole.contains(part)))
    }),
    (&["replace"], |given| {
        let [old, new, whole] = given.texts()?;
        budget::pay_for_text(whole.matches(old).count(), new.len())?;
        text(whole.replace(old, new))
    }),
    (&["repeat"], |given| {
        let [times, part] = given.exactly()?;
        let times = as_count(times)?;
        let part = as_text(part)?;
        budget::pay_for_text(times, part.len())?;
        text(part.repeat(times))
    }),
    (&["trunc"], truncate),
    (&["substr"], substring),
    (&["indent"], |given| text(indented(given)?)),
    (&["nindent"], |given| {
        text(format!("\n{}", indented(given)?))
    }),
    (&["cat"], |given| {
        each_joined(given, |word| Ok(word.to_owned()))
    }),
    (&["quote"], |given| each_joined(given, double_quoted)),
    (&["squote"], |given| {
        each_joined(given, |word| Ok(format!("'{word}'")))
    }),
    (&["plural"], |given| {
        let [one, many, count] = given.exactly()?;
        let one = as_text(one)?;
        let many = as_text(many)?;
        text(if as_int(count)? == 1 { one } else { many })
    }),
    (&["splitList"], |given| {
        let [separator, whole] = given.texts()?;
        list(split(whole, separator, usize::MAX)?)
    }),
    (&["split"], |given| {
        let [separator, whole] = given.texts()?;
        numbered(split(whole, separator, usize::MAX)?)
    }),
    (&["splitn"], |given| {
        let [separator, limit, whole] = given.exactly()?;
        let limit = usize::try_from(as_int(limit)?).unwrap_or(usize::MAX);
        numbered(split(as_text(whole)?, as_text(separator)?, limit)?)
    }),
];

/// A negative length counts from the end. Go counts bytes, and can cut through a letter.
fn truncate(given: Arguments<'_>) -> Answer {
    let [length, whole] = given.exactly()?;
    let length = as_int(length)?;
    let whole = as_text(whole)?;
    let kept =
        usize::try_from(length.unsigned_abs()).map_or(whole.len(), |kept| kept.min(whole.len()));
    let part = if length < 0 {
        whole.get(whole.len() - kept..)
    } else {
        whole.get(..kept)
    };
    text(part.ok_or(Failure::Doubtful)?)
}

fn substring(given: Arguments<'_>) -> Answer {
    let [start, end, whole] = given.exactly()?;
    let whole = as_text(whole)?;
    let start = usize::try_from(as_int(start)?).ok();
    let end = usize::try_from(as_int(end)?).ok();
    let part = match (start, end) {
        (None, None) => None,
        (None, Some(end)) => whole.get(..end),
        (Some(start), end) => whole.get(start..end.unwrap_or(usize::MAX).min(whole.len())),
    };
    text(part.ok_or(Failure::Doubtful)?)
}

fn indented(given: Arguments<'_>) -> Result<String, Failure> {
    let [width, whole] = given.exactly()?;
    let width = as_count(width)?;
    let whole = as_text(whole)?;
    budget::pay_for_text(whole.split('\n').count(), width)?;
    let padding = " ".repeat(width);
    let rest = whole.replace('\n', &format!("\n{padding}"));
    Ok(padding + &rest)
}

/// The arguments that are set, with a space between each two.
fn each_joined(given: Arguments<'_>, write: fn(&str) -> Result<String, Failure>) -> Answer {
    let set = given.0.iter().filter(|value| !matches!(value, Value::Nil));
    let words: Result<Vec<String>, Failure> = set.map(|value| write(&display(value))).collect();
    text(words?.join(" "))
}

fn split(whole: &str, separator: &str, limit: usize) -> Result<Vec<Value>, Failure> {
    if separator.is_empty() {
        return Err(Failure::Doubtful);
    }
    budget::pay(whole.splitn(limit, separator).count())?;
    Ok(whole.splitn(limit, separator).map(text_value).collect())
}

fn numbered(parts: Vec<Value>) -> Answer {
    let parts = parts.into_iter().enumerate();
    mapping(parts.map(|(index, part)| (format!("_{index}"), part)))
}
