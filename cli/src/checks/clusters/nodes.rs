//! A workload cluster's Nodes against its Machines. Cluster API pairs them by exact providerID.

use capi_guard::internal::contract::kinds::{MACHINE};
use capi_guard::text::{quoted};

use super::{Check, Run, Subject};
use crate::checks::problem::{Level, Problem};
use crate::graph::workload::{Node};
use crate::words::{listed};
use crate::graph::pairing::{Claim, Pairing};

pub const ID_SPELLING: &str = "id-spelling";
pub const MACHINE_WITHOUT_NODE: &str = "machine-without-node";
pub const NODE_WITHOUT_ID: &str = "node-without-id";
pub const NODE_WITHOUT_MACHINE: &str = "node-without-machine";
pub const CHECK: Check = Check { ids: &[ID_SPELLING, MACHINE_WITHOUT_NODE, NODE_WITHOUT_ID, NODE_WITHOUT_MACHINE], run: Run::OnEveryCluster(run) };

fn run(Subject { cluster, workload, .. }: &Subject<'_>) -> Vec<Problem> {
    let Some(Ok(nodes)) = &workload.nodes else { return Vec::new() };
    let pairing = Pairing::of(cluster, nodes);
    let mut problems = Vec::new();
    for (Claim { id, holder }, node) in &pairing.misspelled {
        let text = format!(
            "has {} and Node {} has {}: one server in two spellings, so they never pair; \
             make the provider and the cloud controller write one form",
            quoted_in_full(id),
            node.name(),
            quoted_in_full(node.provider_id().unwrap_or_default())
        );
        problems.push(Level::Warning.problem(ID_SPELLING, &holder.key, text));
    }
    for Claim { id, holder } in &pairing.without_node {
        let text = format!("no Node has {}, so a health check would replace its server", quoted_in_full(id));
        problems.push(Level::Warning.problem(MACHINE_WITHOUT_NODE, &holder.key, text));
    }
    for machine in cluster.of_kind(MACHINE).filter(|machine| machine.provider_ids().is_empty()) {
        problems.push(Level::Warning.problem(MACHINE_WITHOUT_NODE, &machine.key, "has no providerID yet, so no Node"));
    }

    let mut add = |level: Level, check, nodes: Vec<&Node>, what: &str| {
        let names: Vec<&str> = nodes.into_iter().map(Node::name).collect();
        problems.extend((!names.is_empty()).then(|| level.problem(check, cluster.key(), format!("Node {}: {what}", listed(&names)))));
    };
    let without_id = nodes.iter().filter(|node| node.provider_id().is_none()).collect();
    add(Level::Warning, NODE_WITHOUT_ID, without_id, "no providerID, so no Machine can pair with it; is a cloud controller running?");
    let (control_plane, workers) = pairing.without_machine.iter().partition(|node| node.is_control_plane());
    let manages_etcd = cluster.members.iter().any(|member| member.is_control_plane_with_machines());
    let level = if manages_etcd && !cluster.is_running() { Level::Blocker } else { Level::Warning };
    add(level, NODE_WITHOUT_MACHINE, control_plane, "no Machine, so its etcd member would be removed; is the backup older than the cluster?");
    add(Level::Warning, NODE_WITHOUT_MACHINE, workers, "no Machine, so nothing manages its server; is the backup older than the cluster?");
    problems
}

/// Azure's IDs differ only after their first hundred characters.
fn quoted_in_full(id: &str) -> String {
    if id.len() <= 512 { format!("\"{id}\"") } else { quoted(id) }
}
