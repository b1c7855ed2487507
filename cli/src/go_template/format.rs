//! Values as Go's `fmt` prints them, and the built-in functions that use it.

use std::sync::LazyLock;

use gotmpl::Value;
use regex::Regex;

use super::call::{Answer, Arguments, Functions, as_text};
use super::values::{STRUCT_KEY, VERSION_KEY, text};
use super::{Failure, budget};

pub const FUNCTIONS: Functions = &[
    (&["print"], |given| text(print(given.0))),
    (&["println"], |given| {
        let words: Vec<String> = given.0.iter().map(display).collect();
        text(words.join(" ") + "\n")
    }),
    (&["printf"], printf),
    (&["html"], |given| {
        text(gotmpl::html_escape(&as_output(given.one()?)))
    }),
    (&["js"], |given| {
        text(gotmpl::js_escape(&as_output(given.one()?)))
    }),
    (&["urlquery"], |given| {
        text(gotmpl::url_encode(&as_output(given.one()?)))
    }),
];

/// A `%`, with what follows it if that is one of the forms that are known here.
static DIRECTIVE: LazyLock<Result<Regex, regex::Error>> = LazyLock::new(|| {
    Regex::new(
        r"%(?<flag>[-0]?)(?<width>[1-9][0-9]?)?(?:\.(?<precision>[0-9]{1,2}))?(?<verb>(?s:.)?)",
    )
});

/// What an action writes.
pub fn as_output(value: &Value) -> String {
    match value {
        Value::Nil => "<no value>".to_owned(),
        _ => display(value),
    }
}

/// The verb `%v`.
pub fn display(value: &Value) -> String {
    if let Some(printed) = value.field(VERSION_KEY).or(value.field(STRUCT_KEY)) {
        return display(printed);
    }
    match value {
        Value::Float(number) => float(*number),
        Value::List(items) => {
            let items: Vec<String> = items.iter().map(display).collect();
            format!("[{}]", items.join(" "))
        }
        Value::Map(members) => {
            let members: Vec<String> = members
                .iter()
                .map(|(key, member)| format!("{key}:{}", display(member)))
                .collect();
            format!("map[{}]", members.join(" "))
        }
        _ => value.to_string(),
    }
}

/// From a million on, Go writes `1e+06`. Every number of a variable is a float.
fn float(number: f64) -> String {
    if number == 0.0 || (1e-4..1e6).contains(&number.abs()) {
        return number.to_string();
    }
    let scientific = format!("{number:e}");
    let Some((digits, exponent)) = scientific.split_once('e') else {
        return scientific;
    };
    match exponent.strip_prefix('-') {
        Some(exponent) => format!("{digits}e-{exponent:0>2}"),
        None => format!("{digits}e+{exponent:0>2}"),
    }
}

/// The verb `%q`. Go and JSON escape only plain ASCII text alike.
pub fn double_quoted(text: &str) -> Result<String, Failure> {
    let is_plain = |found: char| matches!(found, ' '..='~' | '\n' | '\r' | '\t');
    if !text.chars().all(is_plain) {
        return Err(Failure::Doubtful);
    }
    Ok(serde_json::Value::from(text).to_string())
}

/// A space goes between two values if neither is a text.
fn print(values: &[Value]) -> String {
    let mut printed = String::new();
    let mut follows_a_text = true;
    for value in values {
        let is_text = value.as_str().is_some();
        if !is_text && !follows_a_text {
            printed.push(' ');
        }
        printed += &display(value);
        follows_a_text = is_text;
    }
    printed
}

fn printf(given: Arguments<'_>) -> Answer {
    let (pattern, values) = given.first_and_rest()?;
    let pattern = as_text(pattern)?;
    let directive = DIRECTIVE.as_ref().map_err(|_| Failure::Doubtful)?;
    let mut values = values.iter();
    let mut printed = String::new();
    let mut position = 0;
    for found in directive.captures_iter(pattern) {
        budget::pay(1)?;
        let whole = found.get_match();
        printed += &pattern[position..whole.start()];
        position = whole.end();
        if whole.as_str() == "%%" {
            printed.push('%');
            continue;
        }
        let number = |name: &str| found.name(name)?.as_str().parse::<usize>().ok();
        let value = values.next().ok_or(Failure::Doubtful)?;
        let plain = with_verb(value, &found["verb"], number("precision"))?;
        let width = number("width").unwrap_or(0);
        printed += &match &found["flag"] {
            "-" => format!("{plain:<width$}"),
            "0" if plain.starts_with('-') => return Err(Failure::Doubtful),
            "0" => format!("{plain:0>width$}"),
            _ => format!("{plain:>width$}"),
        };
        let pads_each_item = matches!(value, Value::List(_) | Value::Map(_));
        if width > 0 && pads_each_item {
            return Err(Failure::Doubtful);
        }
    }
    if values.next().is_some() {
        return Err(Failure::Doubtful);
    }
    text(printed + &pattern[position..])
}

fn with_verb(value: &Value, verb: &str, precision: Option<usize>) -> Result<String, Failure> {
    match (verb, value, precision) {
        ("v", _, None)
        | ("s", Value::String(_), None)
        | ("t", Value::Bool(_), None)
        | ("d", Value::Int(_) | Value::Uint(_), None) => Ok(display(value)),
        ("q", Value::String(text), None) => double_quoted(text),
        ("x", Value::Int(number @ 0..), None) => Ok(format!("{number:x}")),
        ("f", Value::Float(number), _) => Ok(format!("{number:.*}", precision.unwrap_or(6))),
        _ => Err(Failure::Doubtful),
    }
}
