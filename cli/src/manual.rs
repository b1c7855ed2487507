//! The manual's entries for rules and checks. Each is a section whose heading is its ID.

mod plain_text;

use std::collections::BTreeSet;

/// A page of the manual that has entries.
struct Page {
    file: &'static str,
    markdown: &'static str,
}

const PAGES: &[Page] = &[
    Page {
        file: "rules.md",
        markdown: include_str!("../../docs/rules.md"),
    },
    Page {
        file: "checks.md",
        markdown: include_str!("../../docs/checks.md"),
    },
];

/// What one page says about one ID.
struct Section {
    file: &'static str,
    id: &'static str,
    markdown: &'static str,
}

/// All that the manual says about one ID.
pub struct Entry {
    pub markdown: String,
    pub text: String,
}

fn sections() -> Vec<Section> {
    let mut sections = Vec::new();
    for page in PAGES {
        for chapter in page.markdown.split("\n## ") {
            for (id, markdown) in chapter
                .split("\n### `")
                .skip(1)
                .filter_map(|section| section.split_once('`'))
            {
                sections.push(Section {
                    file: page.file,
                    id,
                    markdown: markdown.trim(),
                });
            }
        }
    }
    sections
}

pub fn ids() -> BTreeSet<&'static str> {
    sections().into_iter().map(|section| section.id).collect()
}

pub fn entry(id: &str) -> Option<Entry> {
    let mut markdown = Vec::new();
    let mut text = Vec::new();
    for section in sections().into_iter().filter(|section| section.id == id) {
        let heading = format!("{id} (docs/{}#{id})", section.file);
        markdown.push(format!("{heading}\n\n{}", section.markdown));
        text.push(format!(
            "{heading}\n\n{}",
            plain_text::from_markdown(section.markdown, section.file)
        ));
    }
    if text.is_empty() {
        return None;
    }
    Some(Entry {
        markdown: markdown.join("\n\n"),
        text: text.join("\n\n"),
    })
}
