//! The manual's entries for rules and checks. Each is a section whose heading is its ID.

use std::collections::BTreeSet;

const PAGES: [(&str, &str); 2] =
    [("rules.md", include_str!("../../docs/rules.md")), ("checks.md", include_str!("../../docs/checks.md"))];

/// The page, the ID and the text of each.
fn sections() -> impl Iterator<Item = (&'static str, &'static str, &'static str)> {
    PAGES.into_iter().flat_map(|(page, text)| {
        let sections = text.split("\n## ").flat_map(|chapter| chapter.split("\n### `").skip(1));
        sections.filter_map(move |section| section.split_once('`').map(|(id, text)| (page, id, text.trim())))
    })
}

pub fn ids() -> BTreeSet<&'static str> {
    sections().map(|(_, id, _)| id).collect()
}

pub fn entry(wanted: &str) -> Option<String> {
    let found: Vec<String> = sections()
        .filter(|(_, id, _)| *id == wanted)
        .map(|(page, id, text)| format!("{id} (docs/{page}#{id})\n\n{text}"))
        .collect();
    (!found.is_empty()).then(|| found.join("\n\n"))
}
