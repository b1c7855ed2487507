//! Draws a cluster, as `clusterctl describe` does. Templates and Secrets show only where they are
//! missing.

use std::collections::HashSet;

use capi_guard::internal::contract::kinds::{
    MACHINE, MACHINE_DEPLOYMENT, MACHINE_POOL, MACHINE_SET,
};
use capi_guard::text::escaped;
use termtree::Tree;

use super::terminal::{BAD, GOOD, NOTABLE, styled};
use crate::checks::clusters::missing_secret;
use crate::graph::cluster::Cluster;
use crate::graph::protection::Protection;
use crate::graph::{Graph, Key, Resource};
use crate::words::counted;

pub fn draw_cluster(protection: Protection<'_>, cluster: &Cluster<'_>, is_ready: bool) -> String {
    let graph = protection.graph;
    let mut drawing = Drawing {
        graph,
        cluster,
        drawn: HashSet::from([&cluster.root.key]),
    };
    let mut tree = Tree::new(heading(cluster, protection.covers(cluster.root), is_ready))
        .with_leaves(drawing.children(cluster.root));
    // Parents before children, so that only what no parent has is left for the root.
    let mut rest: Vec<&Resource> = cluster.all().collect();
    rest.sort_by_key(|resource| {
        [MACHINE_DEPLOYMENT, MACHINE_POOL, MACHINE_SET, MACHINE]
            .iter()
            .position(|kind| resource.is(*kind))
            .unwrap_or(usize::MAX)
    });
    tree.extend(
        rest.into_iter()
            .filter_map(|resource| drawing.branch(resource)),
    );
    tree.extend(
        missing_secret::missing(graph, cluster)
            .iter()
            .map(|secret| missing(&secret.key)),
    );
    tree.to_string()
}

pub fn draw_unattached(unattached: &[&Resource]) -> String {
    if unattached.is_empty() {
        return String::new();
    }
    let leaves = unattached.iter().map(|held| escaped(&held.key.to_string()));
    Tree::new("Held, and part of no cluster".to_owned())
        .with_leaves(leaves)
        .to_string()
}

fn heading(cluster: &Cluster<'_>, is_protected: bool, is_ready: bool) -> String {
    let held = cluster.all().filter(|resource| resource.is_held()).count();
    let stopped = if cluster.root.is_held() {
        "held"
    } else {
        "paused by others"
    };
    let state = if cluster.is_running() {
        "running"
    } else {
        stopped
    };
    let verdict = match (held, is_ready) {
        (0, true) => String::new(),
        (_, true) => format!(", {}", styled(GOOD, "ready to resume")),
        (_, false) => format!(", {}", styled(BAD, "not ready to resume")),
    };
    let protected = if is_protected { ", protected" } else { "" };
    format!(
        "{}: {state} ({} held){protected}{verdict}",
        escaped(&cluster.root.key.to_string()),
        counted(held, "object")
    )
}

fn missing(key: &Key) -> Tree<String> {
    Tree::new(format!(
        "{}  {}",
        escaped(&key.short()),
        styled(BAD, "MISSING")
    ))
}

/// A tree that is being drawn, and the objects that are in it already.
struct Drawing<'a> {
    graph: &'a Graph,
    cluster: &'a Cluster<'a>,
    drawn: HashSet<&'a Key>,
}

impl<'a> Drawing<'a> {
    fn branch(&mut self, resource: &'a Resource) -> Option<Tree<String>> {
        let is_new = resource.kind().is_holdable() && self.drawn.insert(&resource.key);
        is_new.then(|| Tree::new(self.line(resource)).with_leaves(self.children(resource)))
    }

    fn children(&mut self, parent: &'a Resource) -> Vec<Tree<String>> {
        let mut children = Vec::new();
        for link in &parent.links {
            match self.graph.get(&link.target) {
                Some(resource) => children.extend(self.branch(resource)),
                None if self.graph.lacks(&link.target) && !parent.is_retired_set() => {
                    children.push(missing(&link.target))
                }
                None => {}
            }
        }
        children.extend(
            self.cluster
                .children_of(parent)
                .into_iter()
                .filter_map(|child| self.branch(child)),
        );
        children
    }

    fn line(&self, resource: &Resource) -> String {
        let is_elsewhere = resource.key.namespace != self.cluster.root.key.namespace;
        let mut parts = vec![escaped(&if is_elsewhere {
            resource.key.to_string()
        } else {
            resource.key.short()
        })];
        let has_machines = resource.is(MACHINE_SET) || resource.is_control_plane_with_machines();
        if has_machines && let Some(wanted) = resource.replicas() {
            parts.push(format!(
                "{}/{wanted} Machines",
                self.cluster.children_of(resource).len()
            ));
        }
        if resource.is_held() {
            parts.push(styled(NOTABLE, "held"));
        }
        if resource.markers.has_foreign_pause() {
            parts.push(styled(NOTABLE, "paused by others"));
        }
        if resource.is_being_deleted() {
            parts.push(styled(BAD, "being deleted"));
        }
        parts.join("  ")
    }
}
