//! The fields whose change sends an UPDATE to the policy.

use std::collections::{BTreeMap, BTreeSet};

use super::cel::{any_of, indented, kind_test, list, literal};
use crate::names::BOOTSTRAP_GROUP;
use crate::policy::rule::{Kinds, Reads};
use crate::providers;

/// For each test of the kind, the keys to compare in each mapping.
#[derive(Default)]
pub struct Watched<'a>(BTreeMap<Option<String>, Keys<'a>>);

/// For the path of each mapping, the keys to compare in it.
type Keys<'a> = BTreeMap<Vec<&'a str>, BTreeSet<&'a str>>;

impl<'a> Watched<'a> {
    pub fn from_reads(reads: impl Iterator<Item = &'a Reads>) -> Self {
        let mut watched = Watched::default();
        for Reads(kinds, fields) in reads {
            match kinds {
                Kinds::WithFlags => watched.add_flags(fields),
                _ => {
                    for field in fields.iter() {
                        watched.add(*kinds, field);
                    }
                }
            }
        }
        watched
    }

    /// A deep field is compared by its part of the spec, since any mapping on the way may have the
    /// wrong type.
    pub fn add(&mut self, kinds: Kinds, field: &[&'a str]) {
        let test = match kinds {
            // This test has alternatives, and another is joined to it.
            Kinds::Protectable => kind_test(kinds).map(|test| any_of(std::iter::once(test))),
            _ => kind_test(kinds),
        };
        self.add_within(
            test,
            field,
            if field.first() == Some(&"metadata") {
                3
            } else {
                2
            },
        );
    }

    fn add_flags(&mut self, fields: &[&[&'a str]]) {
        for (group, lists) in providers::flag_lists_by_group() {
            // kubeadm's controller writes a token into each Machine's config, right beside the
            // flags.
            let depth = if group == BOOTSTRAP_GROUP { 3 } else { 2 };
            let flags = lists.iter().map(|list| [&["spec"], list.keys].concat());
            for field in flags
                .chain(fields.iter().map(|field| field.to_vec()))
                .chain([vec!["spec", "template"]])
            {
                let depth = if field.get(1) == Some(&"template") {
                    2
                } else {
                    depth
                };
                self.add_within(
                    Some(format!("request.kind.group == {}", literal(group))),
                    &field,
                    depth,
                );
            }
        }
    }

    fn add_within(&mut self, kinds: Option<String>, field: &[&'a str], depth: usize) {
        if let Some((key, parent)) = field[..depth.min(field.len())].split_last() {
            self.0
                .entry(kinds)
                .or_default()
                .entry(parent.to_vec())
                .or_default()
                .insert(key);
        }
    }

    /// Tests, of which one is true if a field changes.
    pub fn changes(&self) -> Vec<String> {
        let mut changes = Vec::new();
        for (kinds, mappings) in &self.0 {
            let tests = mappings.iter().flat_map(|(parent, keys)| {
                change(
                    parent,
                    keys.iter()
                        .copied()
                        .filter(|key| !self.is_implied(kinds, parent, key))
                        .collect(),
                )
            });
            match (kinds, &tests.collect::<Vec<_>>()[..]) {
                (_, []) => {}
                (None, tests) => changes.extend_from_slice(tests),
                (Some(kinds), [test]) => {
                    changes.push(format!("({kinds}\n  && {})", indented(test)))
                }
                (Some(kinds), tests) => changes.push(format!(
                    "({kinds} && (\n  {}))",
                    indented(&tests.join("\n|| "))
                )),
            }
        }
        changes
    }

    /// Whether another test sees this key change: one of every kind, or one of the whole mapping.
    fn is_implied(&self, kinds: &Option<String>, parent: &[&'a str], key: &str) -> bool {
        let has = |kinds: &Option<String>, parent: &[&'a str], key: &str| {
            self.0
                .get(kinds)
                .and_then(|mappings| mappings.get(parent))
                .is_some_and(|keys| keys.contains(key))
        };
        (kinds.is_some() && has(&None, parent, key))
            || parent.first().is_some_and(|top| has(kinds, &[], top))
    }
}

fn change(parent: &[&str], keys: Vec<&str>) -> Vec<String> {
    let step = |key: &&str| {
        if *key == "metadata" {
            format!(".{key}")
        } else {
            format!(".?{key}")
        }
    };
    let path: String = parent.iter().map(step).collect();
    let differs = match keys[..] {
        [] => return Vec::new(),
        [key] if path.is_empty() => format!("object.?{key} != oldObject.?{key}"),
        _ => format!(
            "{}.exists(key,\n  object{path}[?key] != oldObject{path}[?key])",
            list(keys, "")
        ),
    };
    match parent {
        ["spec", _] => {
            vec![
                format!(
                    "[object, oldObject].exists(either, type(either{path}.orValue({{}})) != map)"
                ),
                differs,
            ]
        }
        _ => vec![differs],
    }
}
