//! Flux's `postBuild`, which fills in `${NAME}` in an object's YAML.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use capi_guard_manifests::{ENCRYPTED, MAX_FILE_BYTES};
use regex::{Captures, Regex};

/// An escaped dollar sign, or a name with its operation. A default may have variables of its own.
static EXPRESSION: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\$\$|\$\{(#?[A-Za-z0-9_]+)((?:\$\{[^}]*\}|[^}])*)\}").expect("a fixed pattern")
});

/// The variables of one Kustomization.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Variables {
    pub values: BTreeMap<String, String>,
    /// The ConfigMaps and Secrets that may have more, and that the repository lacks.
    pub missing_sources: Vec<String>,
}

/// The expressions that were left as they are, each with all that is known of its value.
pub type LeftOpen = BTreeMap<String, String>;

impl Variables {
    pub fn fill_in(&self, text: &str, left_open: &mut LeftOpen) -> String {
        // With no variable at all, Flux does not even apply defaults.
        if self.values.is_empty() && self.missing_sources.is_empty() {
            return text.to_owned();
        }
        let mut added = 0;
        let filled = EXPRESSION.replace_all(text, |found: &Captures<'_>| {
            let (Some(name), Some(operation)) = (found.get(1), found.get(2)) else {
                return "$".to_owned();
            };
            let value = self.evaluate(name.as_str(), operation.as_str(), left_open);
            if let Some(value) = value.filter(|_| added < MAX_FILE_BYTES) {
                added += value.len();
                return value;
            }
            let known = self.values.get(name.as_str().trim_start_matches('#'));
            let known = known.cloned().unwrap_or(self.missing_sources.join(","));
            left_open.insert(found[0].to_owned(), known);
            found[0].to_owned()
        });
        filled.into_owned()
    }

    fn evaluate(&self, name: &str, operation: &str, left_open: &mut LeftOpen) -> Option<String> {
        let value = match self.values.get(name) {
            Some(value) if !value.starts_with(ENCRYPTED) => value.as_str(),
            None if self.missing_sources.is_empty() && !name.starts_with('#') => "",
            _ => return None,
        };
        let mut defaults = [":=", ":-", "="].into_iter();
        if let Some(default) = defaults.find_map(|start| operation.strip_prefix(start)) {
            if !value.is_empty() {
                return Some(value.to_owned());
            }
            // One level is enough for any real manifest, and bounds the depth.
            let is_plain = !default.contains('\\') && default.matches("${").count() <= 1;
            return is_plain.then(|| self.fill_in(default, left_open));
        }
        match operation {
            "" => Some(value.to_owned()),
            "^^" => Some(value.to_uppercase()),
            ",," => Some(value.to_lowercase()),
            _ if operation.contains(['$', '\\']) => None,
            _ => match operation.strip_prefix(':') {
                Some(range) => part_of(value, range),
                None => replaced(value, operation),
            },
        }
    }
}

/// `range` is `START` or `START:LENGTH`.
fn part_of(value: &str, range: &str) -> Option<String> {
    let (start, length) = match range.split_once(':') {
        Some((start, length)) => (start, length.parse().ok()?),
        None => (range, value.len()),
    };
    let is_a_number = start.bytes().all(|byte| byte.is_ascii_digit());
    let start = start.parse::<usize>().ok().filter(|_| is_a_number)?;
    let end = start.saturating_add(length).min(value.len());
    Some(value.get(start.min(end)..end)?.to_owned())
}

/// `operation` is `/OLD/NEW`, or `//OLD/NEW` for every match.
fn replaced(value: &str, operation: &str) -> Option<String> {
    let (rest, count) = match operation.strip_prefix("//") {
        Some(rest) => (rest, usize::MAX),
        None => (operation.strip_prefix('/')?, 1),
    };
    let (old, new) = rest.split_once('/')?;
    let is_plain = !old.is_empty() && !old.starts_with(['#', '%']) && !new.contains('/');
    let is_small = value.len().saturating_mul(new.len()) < MAX_FILE_BYTES;
    (is_plain && is_small).then(|| value.replacen(old, new, count))
}
