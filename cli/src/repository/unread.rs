//! A file that may bear on clusters, and whose objects are not known.

use serde::{Serialize, Serializer};

use super::obstacle::Obstacle;

/// One such file.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Unread {
    pub file: String,
    #[serde(serialize_with = "as_text")]
    pub reason: Obstacle,
    /// Whether it counts as unknown.
    #[serde(rename = "unknown")]
    pub is_unknown: bool,
}

fn as_text<S: Serializer>(obstacle: &Obstacle, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(obstacle)
}

/// Keeps each file once, with a reason that counts if it has one.
pub fn put_in_order(all: &mut Vec<Unread>) {
    all.sort_by(|a, b| (&a.file, !a.is_unknown).cmp(&(&b.file, !b.is_unknown)));
    all.dedup_by(|later, earlier| later.file == earlier.file);
    all.sort_by_key(|unread| !unread.is_unknown);
}
