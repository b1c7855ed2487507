//! Tests that imports point one way, as `docs/architecture.md` draws them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use regex::Regex;

use crate::project_path;

/// Each module's path, such as `policy::hold`, with its code apart from comments.
fn modules(source: &Path) -> BTreeMap<String, String> {
    let files = walkdir::WalkDir::new(source)
        .into_iter()
        .map(|entry| entry.unwrap().into_path());
    let module = |file: std::path::PathBuf| {
        let name = file
            .strip_prefix(source)
            .ok()?
            .to_str()?
            .strip_suffix(".rs")?
            .replace(['/', '\\'], "::");
        let text = std::fs::read_to_string(&file).unwrap();
        Some((
            name,
            text.lines()
                .filter(|line| !line.trim_start().starts_with("//"))
                .collect::<Vec<_>>()
                .join("\n"),
        ))
    };
    files.filter_map(module).collect()
}

/// The children of `parent` that each of its children imports. `""` is the crate.
fn imports_among_children(
    modules: &BTreeMap<String, String>,
    parent: &str,
) -> BTreeMap<String, BTreeSet<String>> {
    let import = Regex::new(r"\b(crate|super)::((?:\w+::)*)(\w+|\{[^}]*\})").unwrap();
    let prefix = if parent.is_empty() {
        String::new()
    } else {
        format!("{parent}::")
    };
    let child_of = |path: &str| {
        let child = path.strip_prefix(&prefix)?.split("::").next()?.to_owned();
        modules
            .contains_key(&format!("{prefix}{child}"))
            .then_some(child)
    };
    let mut edges: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
    for (module, code) in modules {
        let Some(from) = child_of(module) else {
            continue;
        };
        for found in import.captures_iter(code) {
            let above = match module.rsplit_once("::") {
                Some((above, _)) if &found[1] == "super" => Some(format!("{above}::")),
                _ => None,
            };
            let names = found[3].trim_matches(['{', '}']).split(',');
            let targets = names.filter_map(|name| {
                child_of(&format!(
                    "{}{}{}",
                    above.as_deref().unwrap_or(""),
                    &found[2],
                    name.trim()
                ))
            });
            edges
                .entry(from.clone())
                .or_default()
                .extend(targets.filter(|to| *to != from));
        }
    }
    edges
}

/// What is left once every module that imports nothing that is left has been taken away.
fn cycles(mut edges: BTreeMap<String, BTreeSet<String>>) -> BTreeMap<String, BTreeSet<String>> {
    while let Some(leaf) = edges
        .iter()
        .find(|(_, to)| to.iter().all(|to| !edges.contains_key(to)))
        .map(|(from, _)| from.clone())
    {
        edges.remove(&leaf);
    }
    edges
}

#[test]
fn no_modules_import_each_other() {
    for source in ["src", "cli/src"] {
        let modules = modules(&project_path(source));
        assert!(imports_among_children(&modules, "").len() > 5, "{source}");
        for parent in modules.keys().map(String::as_str).chain([""]) {
            assert_eq!(
                cycles(imports_among_children(&modules, parent)),
                BTreeMap::new(),
                "in {source}, below {parent:?}"
            );
        }
    }
}

#[test]
fn a_cycle_would_be_found() {
    let modules = [
        ("a", ""),
        ("a::b", "use super::c::X;"),
        ("a::c", "use crate::a::{b, Y};"),
    ];
    let modules = modules
        .map(|(name, code)| (name.to_owned(), code.to_owned()))
        .into();
    assert_eq!(
        cycles(imports_among_children(&modules, "a"))
            .into_keys()
            .collect::<Vec<_>>(),
        ["b", "c"]
    );
}

#[test]
fn decisions_know_nothing_of_the_command_line_a_server_or_a_terminal() {
    let impure =
        Regex::new(
            r"\b(clap|kube|tokio|anstream|std::(fs|io|env)|crate::(api|arguments|commands|files|render))::"
        )
            .unwrap();
    let modules = modules(&project_path("cli/src"));
    let pure: Vec<_> = modules
        .iter()
        .filter(|(name, _)| {
            ["graph", "forecast", "checks", "steps", "adoption"]
                .iter()
                .any(|top| name.starts_with(top))
        })
        .collect();
    assert!(pure.len() > 20);
    for (name, code) in pure {
        assert_eq!(
            impure.find(code).map(|found| found.as_str()),
            None,
            "{name}"
        );
    }
}
