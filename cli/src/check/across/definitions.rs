//! One object defined twice with different content.

use capi_guard::field::FieldPath;
use capi_guard::finding::Mistake;
use capi_guard::text::plain;
use serde_json::Value;

use super::Mistakes;
use crate::check::items::{Item, Items};

const NAME: &[&str] = &["metadata", "name"];

pub fn conflicts<'a>(items: &'a Items<'a>) -> Mistakes<'a> {
    let conflict = |item: &'a Item<'a>| {
        let first =
            items.first_with_key(&item.key).filter(|first| first.number != item.number && differ(first, item))?;
        let mistake = Mistake {
            path: FieldPath::of(NAME),
            problem: format!("{} is also defined at {}, differently", plain(&item.key.short()), first.place(NAME)),
            consequence: "whichever is applied last overwrites the other",
            fix: "keep one, or rename one".to_owned(),
        };
        Some((item, mistake))
    };
    items.guarded().filter(|item| !item.key.name.is_empty()).filter_map(conflict).collect()
}

fn differ(one: &Item<'_>, other: &Item<'_>) -> bool {
    let content = |item: &Item<'_>| serde_json::from_str::<Value>(item.manifest.json()).ok();
    content(one) != content(other)
}
