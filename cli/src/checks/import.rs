//! What stands in the way of an import. All of it is known before the first write.

mod differences;

use std::collections::BTreeMap;

use capi_guard::internal::contract::kinds::EXTENSION_CONFIG;
use capi_guard::internal::kubernetes::NAMESPACE;

use super::clusters::deleting;
use super::coverage::FORBIDDEN;
use super::discard::NOT_HELD;
use super::problem::{Level, Problem};
use crate::graph::export::Export;
use crate::graph::{Key, Resource};
use crate::words::{counted, listed};

pub const DIFFERS: &str = "differs";
pub const MISSING_PROVIDER: &str = "missing-provider";
pub const IDS: [&str; 2] = [DIFFERS, MISSING_PROVIDER];

/// The objects of the target that have the name of one in the export.
pub type Existing = BTreeMap<Key, Resource>;

/// What a dry run has shown to be wrong with a kind in the target.
pub enum Lack {
    Definition {
        api_version: String,
    },
    /// With the API server's words.
    Webhook(String),
}

pub fn conflicts(export: &Export, existing: &Existing, restore_label: &str) -> Vec<Problem> {
    let mut problems = Vec::new();
    for exported in export.objects.values() {
        problems.extend(match existing.get(&exported.key) {
            Some(found) if found.is_being_deleted() => Some(is_going(found)),
            Some(found) => differs(exported, found, restore_label),
            None if exported.is(EXTENSION_CONFIG) => Some(missing_extension(&exported.key)),
            None => None,
        });
    }
    for (key, objects) in &export.clusters {
        let is_running = existing.get(key).is_some_and(|found| !found.is_held());
        let missing = objects.iter().filter(|key| !existing.contains_key(key));
        let missing = missing.count();
        if is_running && missing > 0 {
            let text = format!(
                "is here and is not held, so its controllers would act on the {} that it lacks; \
                 hold it first",
                counted(missing, "object")
            );
            problems.push(Level::Fatal.problem(NOT_HELD, key, text));
        }
    }
    problems
}

fn is_going(found: &Resource) -> Problem {
    let text = "is here and is being deleted; wait until it has gone, or finish its discard";
    Level::Fatal.problem(deleting::ID, &found.key, text)
}

fn differs(exported: &Resource, found: &Resource, restore_label: &str) -> Option<Problem> {
    // Its address and its CA are those of the extension that is installed here.
    if exported.is(EXTENSION_CONFIG) {
        return None;
    }
    let fields = differences::fields(exported, found, restore_label);
    if fields.is_empty() {
        return None;
    }
    let is_a_record = exported.kind().is_holdable() && exported.cluster.is_some();
    let (level, advice) = if is_a_record {
        (
            Level::Fatal,
            "hold the cluster that is here, and discard it",
        )
    } else if exported.is(NAMESPACE) {
        (Level::Blocker, "accept this check to keep it so")
    } else {
        (Level::Blocker, "delete it, or accept this check to keep it")
    };
    let text = format!("is here with another {}; {advice}", listed(&fields));
    Some(level.problem(DIFFERS, &exported.key, text))
}

/// One without its server would stall every cluster that it selects, so an import never creates it.
fn missing_extension(key: &Key) -> Problem {
    let text = "is not installed here, and the clusters may call it; install that extension";
    Level::Blocker.problem(MISSING_PROVIDER, key, text)
}

pub fn missing_provider(example: &Key, lack: &Lack) -> Problem {
    let text = match lack {
        Lack::Definition { api_version } => format!(
            "is not served here as {api_version}; install its provider, in the same version as \
             the source had or a later one"
        ),
        Lack::Webhook(message) => {
            format!("cannot be created, so its provider may not be running: {message}")
        }
    };
    Level::Fatal.problem(MISSING_PROVIDER, &Key::new(example.kind(), "", ""), text)
}

pub fn unread(key: &Key) -> Problem {
    let text = "you may not read it, so nobody can tell whether it is here; ask for the role in \
        policies/rbac.yaml";
    Level::Fatal.problem(FORBIDDEN, key, text)
}
