//! An object that a backup has twice, differently.

use std::collections::BTreeSet;

use capi_guard::internal::kubernetes::SECRET;

use super::{Check, Run, Subject};
use crate::checks::problem::{Level, Problem};
use crate::graph::restored::Conflict;
use crate::graph::{Key, credentials};

/// The same fault as among manifests, and so the same ID.
pub const ID: &str = "duplicate-object";
pub const CHECK: Check = Check {
    ids: &[ID],
    run: Run::EveryCluster(run),
};

fn run(
    Subject {
        graph,
        context,
        cluster,
        ..
    }: &Subject<'_>,
) -> Vec<Problem> {
    let Some(original) = context
        .original
        .filter(|original| !original.conflicts.is_empty())
    else {
        return Vec::new();
    };
    let mut used: BTreeSet<Key> = cluster.all().map(|resource| resource.key.clone()).collect();
    used.extend(
        credentials::needed(graph, cluster)
            .into_iter()
            .map(|needed| needed.key),
    );
    for secret in cluster.control_plane_secrets() {
        used.insert(cluster.key().beside(SECRET, &secret.name));
    }
    let problem = |key: &Key| {
        let Conflict {
            first_file,
            second_file,
            part,
        } = original.conflicts.get(key)?;
        let text = format!(
            "the copies in {first_file} and {second_file} differ in their {part}, and only the \
             first was checked; check the one backup that you would restore"
        );
        Some(Level::Blocker.problem(ID, key, text))
    };
    used.iter().filter_map(problem).collect()
}
