//! What is checked of a backup, beyond what a release checks.

use std::collections::{BTreeSet, HashSet};

use super::clusters::{self, host_status, lost_status};
use super::problem::{Level, Problem};
use crate::graph::{Graph, Key, Resource};

pub const NEEDS_STATUS: &str = "needs-status";

/// The objects that would cost a server if they came back as they are in this graph, for want of a
/// status.
pub fn harmed_by_their_status(graph: &Graph) -> HashSet<Key> {
    subjects(graph, |problem| {
        problem.blocks() && [lost_status::ID, host_status::ID].contains(&problem.check)
    })
}

/// The same, and the free hosts, which would be inspected again.
pub fn lacking_their_status(graph: &Graph) -> HashSet<Key> {
    subjects(graph, |problem| {
        problem.check == host_status::ID || (problem.blocks() && problem.check == lost_status::ID)
    })
}

fn subjects(graph: &Graph, is_wanted: fn(&Problem) -> bool) -> HashSet<Key> {
    let all: Vec<&Resource> = graph.guarded().collect();
    clusters::check_unattached(graph, &all)
        .into_iter()
        .filter(is_wanted)
        .map(|problem| problem.subject)
        .collect()
}

/// One warning for each kind.
pub fn needing_status<'a>(objects: impl Iterator<Item = &'a Key>) -> Vec<Problem> {
    let kinds: BTreeSet<Key> = objects.map(|key| Key::new(key.kind(), "", "")).collect();
    let problem = |kind: &Key| {
        let resource = format!("{}s.{}", kind.kind.to_lowercase(), kind.group);
        let text = format!(
            "the backup has the status that this kind needs, and a restore must bring it; with \
             Velero, pass --status-include-resources {resource}"
        );
        Level::Warning.problem(NEEDS_STATUS, kind, text)
    };
    kinds.iter().map(problem).collect()
}
