//! Sprig's functions for paths and URLs. Cluster API's controllers run on Linux.

use gotmpl::Value;

use super::patterns;
use crate::go_template::Failure;
use crate::go_template::call::{Answer, Arguments, Functions, as_members, as_text};
use crate::go_template::values::{mapping, text, text_value};

/// A URL in which Go has nothing to escape or to unescape.
const PLAIN_URL: &str = concat!(
    r"^(?<scheme>[a-z][a-z0-9]*)://(?:(?<userinfo>[A-Za-z0-9._-]+(?::[A-Za-z0-9._-]*)?)@)?",
    r"(?<host>(?<hostname>[A-Za-z0-9._-]+)(?::[0-9]+)?)(?<path>/[A-Za-z0-9._/:@+=~-]*)?",
    r"(?:\?(?<query>[A-Za-z0-9._/:=&%+~-]+))?(?:#(?<fragment>[A-Za-z0-9._/-]+))?$"
);
const PARTS_OF_A_URL: [&str; 8] = [
    "scheme", "userinfo", "host", "hostname", "path", "query", "fragment", "opaque",
];

pub const FUNCTIONS: Functions = &[
    (&["base", "osBase"], |given| {
        let path = given.one_text()?;
        match path.split('/').rfind(|step| !step.is_empty()) {
            Some(last) => text(last),
            None => text(cleaned(path)),
        }
    }),
    (&["dir", "osDir"], |given| {
        let path = given.one_text()?;
        text(cleaned(path.trim_end_matches(|found| found != '/')))
    }),
    (&["clean", "osClean"], |given| {
        text(cleaned(given.one_text()?))
    }),
    (&["ext", "osExt"], |given| {
        let name = given.one_text()?.rsplit('/').next().unwrap_or_default();
        text(name.rfind('.').map_or("", |dot| &name[dot..]))
    }),
    (&["isAbs", "osIsAbs"], |given| {
        Ok(Value::Bool(given.one_text()?.starts_with('/')))
    }),
    (&["urlParse"], |given| parse_url(given.one_text()?)),
    (&["urlJoin"], join_url),
];

/// The shortest path that means the same.
fn cleaned(path: &str) -> String {
    let is_absolute = path.starts_with('/');
    let mut steps: Vec<&str> = Vec::new();
    for step in path.split('/') {
        let can_go_up = steps.last().is_some_and(|last| *last != "..");
        match step {
            "" | "." => {}
            ".." if can_go_up || is_absolute => {
                steps.pop();
            }
            _ => steps.push(step),
        }
    }
    if is_absolute {
        format!("/{}", steps.join("/"))
    } else if steps.is_empty() {
        ".".to_owned()
    } else {
        steps.join("/")
    }
}

fn parse_url(url: &str) -> Answer {
    let pattern = patterns::build(PLAIN_URL)?;
    let found = pattern.captures(url).ok_or(Failure::Doubtful)?;
    mapping(PARTS_OF_A_URL.map(|name| {
        let part = found.name(name).map_or("", |part| part.as_str());
        (name, text_value(part))
    }))
}

fn join_url(given: Arguments<'_>) -> Answer {
    let members = as_members(given.one()?)?;
    let part = |name: &str| members.get(name).map_or(Ok(""), as_text);
    let mut url = String::new();
    for (start, name, end) in [
        ("", "scheme", "://"),
        ("", "userinfo", "@"),
        ("", "host", ""),
        ("", "path", ""),
        ("?", "query", ""),
        ("#", "fragment", ""),
    ] {
        if !part(name)?.is_empty() {
            url += &format!("{start}{}{end}", part(name)?);
        }
    }
    // If each part comes back as it was given, none of them needed an escape.
    let parsed = parse_url(&url)?;
    for name in PARTS_OF_A_URL.iter().filter(|name| **name != "hostname") {
        if parsed.field(name).and_then(Value::as_str) != Some(part(name)?) {
            return Err(Failure::Doubtful);
        }
    }
    text(url)
}
