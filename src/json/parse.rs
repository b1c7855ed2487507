//! Opens JSON text one level at a time.

use std::borrow::Cow;
use std::fmt;

use serde::de::IgnoredAny;

use super::scan::{self, MAX_DEPTH};
use super::{Json, Key, Member, Raw};

/// Why a text is not JSON. It quotes none of the text, which may hold secrets.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum NotJson {
    Encoding,
    Truncated,
    TooDeep,
    Syntax { line: usize, column: usize },
}

impl fmt::Display for NotJson {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            NotJson::Encoding => f.write_str("not JSON: the text is not UTF-8"),
            NotJson::Truncated => f.write_str("not JSON: the text ends too early"),
            NotJson::TooDeep => write!(f, "nested more than {MAX_DEPTH} deep"),
            NotJson::Syntax { line, column } => write!(f, "not JSON: syntax error at line {line}, column {column}"),
        }
    }
}

impl std::error::Error for NotJson {}

impl<'a> Json<'a> {
    pub fn parse(text: &'a [u8]) -> Result<Self, NotJson> {
        let start = scan::space(text, 0);
        let parsed = match text.get(start) {
            Some(b'{') => open(text, start, 0).map(|(members, end)| (Json::Mapping(members), end)),
            _ => raw_at(text, start, 0).map(|(raw, end)| (Json::Raw(raw), end)),
        };
        match parsed {
            Some((json, end)) if scan::space(text, end) == text.len() => Ok(json),
            _ => Err(diagnose(text)),
        }
    }
}

fn diagnose(text: &[u8]) -> NotJson {
    let Ok(text) = str::from_utf8(text) else { return NotJson::Encoding };
    match serde_json::from_str::<IgnoredAny>(text) {
        Ok(_) => NotJson::TooDeep,
        Err(error) if error.is_eof() => NotJson::Truncated,
        Err(error) => NotJson::Syntax { line: error.line(), column: error.column() },
    }
}

/// Mappings to open along with their parent, so that their bulk (`managedFields`, `status`,
/// bootstrap files) is scanned once. The choice affects speed alone, never a result.
///
/// The root is a payload in the policy, and an object in the CLI.
fn is_usually_read(key: &[u8], depth: usize) -> bool {
    match depth {
        0 => matches!(key, b"request" | b"settings" | b"metadata" | b"spec"),
        1 => matches!(key, b"object" | b"oldObject" | b"restore" | b"labels" | b"annotations"),
        2 => matches!(key, b"metadata" | b"spec"),
        3 => matches!(key, b"labels" | b"annotations" | b"kubeadmConfigSpec"),
        _ => false,
    }
}

/// From this depth on, nothing is opened unasked.
const MAX_OPENED_DEPTH: usize = 4;

/// The members of the mapping that starts at `start`, and where it ends.
fn open(text: &[u8], start: usize, depth: usize) -> Option<(Vec<Member<'_>>, usize)> {
    let mut members = Vec::with_capacity(if depth == 1 { 16 } else { 8 });
    let end = scan::entries(text, start + 1, b'}', |at| {
        let (key, at) = key_at(text, at)?;
        let (value, end) = if text.get(at) == Some(&b'{') && is_usually_read(&key, depth) {
            open(text, at, depth + 1).map(|(members, end)| (Json::Mapping(members), end))?
        } else {
            raw_at(text, at, depth + 1).map(|(raw, end)| (Json::Raw(raw), end))?
        };
        members.push((key, value));
        Some(end)
    })?;
    Some((members, end))
}

/// A member's key, and where its value starts.
#[inline(always)]
fn key_at(text: &[u8], at: usize) -> Option<(Key<'_>, usize)> {
    let (key, end) = string_at(text, scan::byte(text, at, b'"')?)?;
    Some((key, scan::space(text, scan::byte(text, end, b':')?)))
}

/// The string whose opening quote is just before `inside`: borrowed, if it is plain ASCII.
#[inline(always)]
fn string_at(text: &[u8], inside: usize) -> Option<(Key<'_>, usize)> {
    let stop = scan::plain_run(text, inside);
    if text.get(stop) == Some(&b'"') {
        return Some((Cow::Borrowed(text.get(inside..stop)?), stop + 1));
    }
    unescaped(text, inside)
}

#[inline(never)]
fn unescaped(text: &[u8], inside: usize) -> Option<(Key<'_>, usize)> {
    let end = scan::rest_of_string(text, inside)?;
    Some((Cow::Owned(serde_json::from_slice::<String>(text.get(inside - 1..end)?).ok()?.into_bytes()), end))
}

#[inline(always)]
fn raw_at(text: &[u8], start: usize, depth: usize) -> Option<(Raw<'_>, usize)> {
    let end = scan::value(text, start, depth)?;
    Some((Raw(text.get(start..end)?), end))
}

impl<'a> Raw<'a> {
    /// `None` unless this is a mapping.
    pub(super) fn each_member(self, mut visit: impl FnMut(Key<'a>, Raw<'a>)) -> Option<()> {
        self.each_entry(b'{', b'}', |at| {
            let (key, at) = key_at(self.0, at)?;
            let (value, end) = raw_at(self.0, at, 0)?;
            visit(key, value);
            Some(end)
        })
    }

    pub(super) fn members(self) -> Option<Vec<Member<'a>>> {
        self.0.starts_with(b"{").then(|| open(self.0, 0, MAX_OPENED_DEPTH))?.map(|(members, _)| members)
    }

    pub(super) fn items(self) -> Option<Vec<Raw<'a>>> {
        let mut items = Vec::new();
        self.each_entry(b'[', b']', |at| {
            let (item, end) = raw_at(self.0, scan::space(self.0, at), 0)?;
            items.push(item);
            Some(end)
        })?;
        Some(items)
    }

    fn each_entry(self, open: u8, close: u8, entry: impl FnMut(usize) -> Option<usize>) -> Option<()> {
        let text = self.0;
        (text.first() == Some(&open)).then(|| scan::entries(text, 1, close, entry))?.map(drop)
    }

    pub(super) fn text(self) -> Option<Cow<'a, str>> {
        self.0.starts_with(b"\"").then(|| string_at(self.0, 1))?.map(|(text, _)| as_text(text))
    }

    /// Tests every key and string in one scan, however deeply they are nested.
    pub(super) fn any_string(self, test: impl Fn(&str) -> bool) -> bool {
        let mut at = 0;
        // Outside a string, well-formed JSON has a quote only where the next one starts.
        while let Some(gap) = self.0[at..].iter().position(|byte| *byte == b'"') {
            match string_at(self.0, at + gap + 1) {
                Some((text, _)) if test(&as_text(Cow::Borrowed(&text))) => return true,
                Some((_, end)) => at = end,
                None => return false,
            }
        }
        false
    }
}

/// The scan has found it to be UTF-8 already.
pub(super) fn as_text(key: Key<'_>) -> Cow<'_, str> {
    match key {
        Cow::Borrowed(bytes) => Cow::Borrowed(str::from_utf8(bytes).unwrap_or_default()),
        Cow::Owned(bytes) => Cow::Owned(String::from_utf8(bytes).unwrap_or_default()),
    }
}
