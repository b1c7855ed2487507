//! Finds the line behind a field of an object that a program has rendered.

use std::path::{Path, PathBuf};
use std::time::Duration;

use capi_guard_manifests::{decode, has_variable};
use serde_json::Value;
use similar::TextDiff;

use super::hints;
use super::item::{Origin, items_in};
use super::tree::{Bytes, Tree};
use super::unit::Unit;
use crate::files::source::Source;
use crate::graph::Resource;

/// Past this, a diff is only coarser.
const DIFF_TIME: Duration = Duration::from_secs(1);

/// A place in one of a unit's files.
#[derive(Default)]
pub struct Spot {
    pub file: String,
    pub line: Option<usize>,
    /// The object's own manifest, if the field is written there as it is rendered.
    pub manifest: Option<Origin>,
}

/// The files of one tree, or only what is edited in them if there is another to compare with.
pub struct Blame<'a> {
    pub tree: &'a Tree,
    pub other: Option<&'a Tree>,
}

/// A file, and those of its lines that may be to blame. They count from 1.
struct Suspect {
    name: String,
    text: String,
    lines: Vec<usize>,
}

impl Blame<'_> {
    pub fn find(&self, unit: &Unit, resource: &Resource, path: &[String]) -> Option<Spot> {
        let mut files: Vec<&PathBuf> = unit.files().collect();
        files.sort();
        files.dedup();
        let suspects: Vec<Suspect> = files.iter().filter_map(|it| self.suspect(it)).collect();
        let value = resource.value(path);
        let in_manifest = |suspect: &Suspect| suspect.in_manifest(resource, path, &value);
        if let Some(spot) = suspects.iter().find_map(in_manifest) {
            return Some(spot);
        }

        let as_word = match &value {
            Value::String(text) => text.clone(),
            Value::Number(_) | Value::Bool(_) => value.to_string(),
            _ => resource
                .cluster
                .as_ref()
                .unwrap_or(&resource.key)
                .name
                .clone(),
        };
        let word = hints::any_of([as_word.as_str()])?;
        let key = path.last().map_or("", String::as_str);
        let has_the_value = |line: &str| word.is_match(line.as_bytes());
        let tests: [&dyn Fn(&str) -> bool; 4] = [
            &|line| has_the_value(line) && line.contains(key),
            &has_the_value,
            &|line| self.other.is_some() && !key.is_empty() && line.contains(key),
            &|line| {
                self.other.is_some() && !line.trim().is_empty() && !line.trim().starts_with('#')
            },
        ];
        let with = |test: &&dyn Fn(&str) -> bool| suspects.iter().find_map(|it| it.line_with(test));
        tests.iter().find_map(with).or_else(|| {
            let file = match self.other {
                Some(_) => suspects.first()?.name.clone(),
                None => self.tree.name(unit.main_file()?),
            };
            Some(Spot {
                file,
                line: None,
                manifest: None,
            })
        })
    }

    /// Whether a file is new, or has other content than on the other side.
    pub fn is_edited(&self, file: &Path) -> bool {
        self.versions_if_edited(file).is_some()
    }

    /// The file's content, and its counterpart's. `None` if they are the same.
    fn versions_if_edited(&self, file: &Path) -> Option<(Bytes, Bytes)> {
        let own = self.tree.read(file).ok()?;
        let counterpart = |other: &Tree| other.read(&other.counterpart(self.tree, file)?).ok();
        let other = self.other.and_then(counterpart).unwrap_or_default();
        (own != other).then_some((own, other))
    }

    fn suspect(&self, file: &Path) -> Option<Suspect> {
        let (own, other) = self.versions_if_edited(file)?;
        let text = decode(&own).unwrap_or_default();
        let other = decode(&other).unwrap_or_default();
        let diff = TextDiff::configure()
            .timeout(DIFF_TIME)
            .diff_lines(&other, &text);
        let added = diff
            .iter_all_changes()
            .filter(|line| line.old_index().is_none());
        let lines = added
            .filter_map(|line| Some(line.new_index()? + 1))
            .collect();
        Some(Suspect {
            name: self.tree.name(file),
            text,
            lines,
        })
    }
}

impl Suspect {
    fn in_manifest(&self, rendered: &Resource, path: &[String], value: &Value) -> Option<Spot> {
        if !self.text.contains(&rendered.key.kind) {
            return None;
        }
        let source = Source::new(self.name.clone(), self.text.clone());
        let mut items = items_in(source, &mut Vec::new());
        items.retain(|item| {
            let written = &item.resource;
            written.kind() == rendered.kind()
                && (rendered.key.name.contains(&written.key.name)
                    || has_variable(&written.key.name))
                && (path.is_empty() || written.value(path) == *value)
        });
        let origin = items
            .into_iter()
            .max_by_key(|it| it.resource.key.name.len())?
            .origin?;
        let line = origin.position(path).line;
        self.lines.contains(&line).then(|| Spot {
            file: self.name.clone(),
            line: Some(line),
            manifest: Some(origin),
        })
    }

    fn line_with(&self, test: &dyn Fn(&str) -> bool) -> Option<Spot> {
        let all: Vec<&str> = self.text.lines().collect();
        let passes = |number: &&usize| all.get(**number - 1).is_some_and(|line| test(line));
        Some(Spot {
            file: self.name.clone(),
            line: Some(*self.lines.iter().find(passes)?),
            manifest: None,
        })
    }
}
