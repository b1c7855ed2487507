//! Draws a cluster, as `clusterctl describe` does. Templates and Secrets show only where they are missing.

use std::collections::HashSet;

use capi_guard::text::escaped;
use termtree::Tree;

use super::checks::secrets::missing_certificates;
use super::family::Family;
use super::inventory::Inventory;
use super::record::Record;
use crate::key::Key;
use crate::terminal::{BAD, GOOD, NOTABLE, counted, styled};

pub fn of_cluster(inventory: &Inventory, family: &Family<'_>, is_ready: bool) -> String {
    let mut drawing = Drawing { inventory, family, drawn: HashSet::from([&family.cluster.key]) };
    let mut tree = Tree::new(heading(family, is_ready)).with_leaves(drawing.children(family.cluster));
    // Parents before children, so that only what no parent has is left for the root.
    let mut rest: Vec<&Record> = family.all().collect();
    rest.sort_by_key(|record| {
        ["MachineDeployment", "MachinePool", "MachineSet", "Machine"]
            .iter()
            .position(|kind| record.is(kind))
            .unwrap_or(usize::MAX)
    });
    tree.extend(rest.into_iter().filter_map(|record| drawing.branch(record)));
    tree.extend(missing_certificates(inventory, family).iter().map(missing));
    tree.to_string()
}

pub fn of_strays(strays: &[&Record]) -> String {
    if strays.is_empty() {
        return String::new();
    }
    let leaves = strays.iter().map(|stray| escaped(&stray.key.to_string()));
    Tree::new("Held, and part of no cluster".to_owned()).with_leaves(leaves).to_string()
}

fn heading(family: &Family<'_>, is_ready: bool) -> String {
    let held = family.all().filter(|record| record.is_held()).count();
    let stopped = if family.cluster.is_held() { "held" } else { "paused by others" };
    let state = if family.is_running() { "running" } else { stopped };
    let verdict = match (held, is_ready) {
        (0, true) => String::new(),
        (_, true) => format!(", {}", styled(GOOD, "ready to resume")),
        (_, false) => format!(", {}", styled(BAD, "not ready to resume")),
    };
    format!("{}: {state} ({} held){verdict}", escaped(&family.cluster.key.to_string()), counted(held, "object"))
}

fn missing(key: &Key) -> Tree<String> {
    Tree::new(format!("{}  {}", escaped(&key.short()), styled(BAD, "MISSING")))
}

struct Drawing<'a> {
    inventory: &'a Inventory,
    family: &'a Family<'a>,
    drawn: HashSet<&'a Key>,
}

impl<'a> Drawing<'a> {
    fn branch(&mut self, record: &'a Record) -> Option<Tree<String>> {
        let is_new = record.key.kind().is_holdable() && self.drawn.insert(&record.key);
        is_new.then(|| Tree::new(self.line(record)).with_leaves(self.children(record)))
    }

    fn children(&mut self, parent: &'a Record) -> Vec<Tree<String>> {
        let mut children = Vec::new();
        for link in &parent.links {
            match self.inventory.get(&link.target) {
                Some(record) => children.extend(self.branch(record)),
                None if self.inventory.lacks(&link.target) && !parent.is_retired_set() => {
                    children.push(missing(&link.target))
                }
                None => {}
            }
        }
        children.extend(self.family.selected_by(parent).into_iter().filter_map(|child| self.branch(child)));
        children
    }

    fn line(&self, record: &Record) -> String {
        let is_elsewhere = record.key.namespace != self.family.cluster.key.namespace;
        let mut parts = vec![escaped(&if is_elsewhere { record.key.to_string() } else { record.key.short() })];
        if let Some(wanted) =
            record.replicas.filter(|_| record.is("MachineSet") || record.is_control_plane_with_machines())
        {
            parts.push(format!("{}/{wanted} Machines", self.family.selected_by(record).len()));
        }
        parts.extend(record.is_held().then(|| styled(NOTABLE, "held")));
        parts.extend(record.markers.has_foreign_pause().then(|| styled(NOTABLE, "paused by others")));
        parts.extend(record.is_being_deleted.then(|| styled(BAD, "being deleted")));
        parts.join("  ")
    }
}
