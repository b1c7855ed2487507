//! What could make dropping a cluster's records touch a server.

use capi_guard::internal::providers;

use super::clusters::unpausable;
use super::problem::{Level, Problem};
use crate::graph::Resource;

pub const NOT_HELD: &str = "not-held";

/// A controller that sees one of these deleted, and is not paused, destroys what it stands for.
pub fn problems<'a>(records: impl Iterator<Item = &'a Resource>) -> Vec<Problem> {
    let problem = |record: &Resource| {
        if !record.is_held() {
            let text = "is not held, so deleting it could destroy what it stands for; hold the cluster first";
            return Some(Level::Fatal.problem(NOT_HELD, &record.key, text));
        }
        despite_a_hold(record)
    };
    records.filter_map(problem).collect()
}

pub fn despite_a_hold(record: &Resource) -> Option<Problem> {
    let how = providers::ignores_pauses(record.kind())?;
    let text = format!(
        "{how}, so deleting it could destroy its server; stop that provider's controller, and \
         pass --accept unpausable"
    );
    Some(Level::Blocker.problem(unpausable::ID, &record.key, text))
}
