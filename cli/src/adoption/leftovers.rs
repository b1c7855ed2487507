//! The records of servers whose Nodes have gone.

use std::collections::HashSet;

use capi_guard::internal::contract::kinds::MACHINE;

use super::edits::Edits;
use crate::checks::clusters::nodes::MACHINE_WITHOUT_NODE;
use crate::checks::discard;
use crate::checks::problem::{Level, Problem};
use crate::graph::cluster::Cluster;
use crate::graph::{Key, Resource};

/// Such a Machine counts as a replica, so its set could delete a live one in its place.
pub fn drop_with_their_parts(
    edits: &mut Edits,
    cluster: &Cluster<'_>,
    gone: &[&Resource],
) -> Vec<Problem> {
    let named: HashSet<&Key> = gone
        .iter()
        .flat_map(|machine| {
            machine
                .links
                .iter()
                .map(|link| &link.target)
                .chain([&machine.key])
        })
        .collect();
    let in_use: HashSet<&Key> = cluster
        .members
        .iter()
        .filter(|member| !named.contains(&member.key))
        .flat_map(|member| member.links.iter().map(|link| &link.target))
        .collect();
    let names: HashSet<&str> = named.iter().map(|key| key.name.as_str()).collect();
    // Some providers keep a second object, such as a VSphereVM. It is found by its owner, or by the
    // machine's name if a restore removed the owner.
    let is_companion = |member: &Resource| {
        member.kind().is_infrastructure()
            && (names.contains(member.key.name.as_str())
                || member
                    .owners()
                    .iter()
                    .any(|owner| named.contains(&member.owner_key(owner))))
    };
    let is_dropped = |member: &&Resource| {
        member.kind().is_holdable()
            && !in_use.contains(&member.key)
            && (named.contains(&member.key) || is_companion(member))
    };
    let records: Vec<&Resource> = cluster.members.iter().copied().filter(is_dropped).collect();
    for record in records.iter() {
        edits.drop_record(record);
    }

    let text = "has no Node, so its record is dropped; if its server still exists, nothing will \
        manage or delete it";
    let notes = records
        .iter()
        .filter(|record| record.is(MACHINE))
        .map(|machine| Level::Warning.problem(MACHINE_WITHOUT_NODE, &machine.key, text));
    // The whole cluster is held before anything is dropped.
    let blockers = records
        .iter()
        .filter_map(|record| discard::despite_a_hold(record));
    notes.chain(blockers).collect()
}
