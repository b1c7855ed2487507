//! ownerReferences in a dump. The garbage collector ignores pauses, so only a check before the restore is early enough.

use capi_guard::field::FieldPath;
use capi_guard::finding::Mistake;

use super::Mistakes;
use crate::check::items::{Item, Items};

const OWNERS: &[&str] = &["metadata", "ownerReferences"];

/// Of every kind: a cluster's certificate Secrets have owners too.
pub fn present<'a>(items: &'a Items<'a>) -> Mistakes<'a> {
    let has_owner = |item: &&Item<'_>| item.object.peek(OWNERS).items().is_some_and(|mut all| all.next().is_some());
    let mistake = || Mistake {
        path: FieldPath::of(OWNERS),
        problem: "a restored owner gets a new UID".to_owned(),
        consequence: "the garbage collector would delete this object",
        fix: "remove the field; controllers set it again".to_owned(),
    };
    items.all.iter().filter(has_owner).map(|item| (item, mistake())).collect()
}
