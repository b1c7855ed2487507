//! A workload cluster's Nodes against its Machines. Cluster API pairs them by exact providerID.

use capi_guard::internal::contract::kinds::{MACHINE, MACHINE_POOL};
use capi_guard::text::quoted;

use super::new_cluster::adopt_command;
use super::{Check, Run, Subject};
use crate::checks::problem::{Level, Problem};
use crate::graph::cluster::Cluster;
use crate::graph::pairing::{Claim, Pairing, ids_of};
use crate::graph::workload::Node;
use crate::words::listed;

pub const ID_SPELLING: &str = "id-spelling";
pub const MACHINE_WITHOUT_NODE: &str = "machine-without-node";
pub const NODE_WITHOUT_ID: &str = "node-without-id";
pub const NODE_WITHOUT_MACHINE: &str = "node-without-machine";
pub const STALE_BACKUP: &str = "stale-backup";
pub const CHECK: Check = Check {
    ids: &[
        ID_SPELLING,
        MACHINE_WITHOUT_NODE,
        NODE_WITHOUT_ID,
        NODE_WITHOUT_MACHINE,
        STALE_BACKUP,
    ],
    run: Run::EveryCluster(run),
};

fn run(subject: &Subject<'_>) -> Vec<Problem> {
    let Subject {
        graph,
        cluster,
        workload,
        turnover,
        ..
    } = subject;
    let Some(Ok(nodes)) = &workload.nodes else {
        return Vec::new();
    };
    let pairing = Pairing::work_out(graph, cluster, nodes);
    let mut problems = without_machines(subject, &pairing.without_machine);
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
    for Claim { id, holder } in pairing
        .without_node
        .iter()
        .filter(|claim| !turnover.is_leaving(claim.holder))
    {
        let text = format!(
            "no Node has {}, so a health check would replace its server",
            quoted_in_full(id)
        );
        problems.push(Level::Warning.problem(MACHINE_WITHOUT_NODE, &holder.key, text));
    }
    for machine in cluster
        .of_kind(MACHINE)
        .filter(|machine| ids_of(graph, machine).is_empty())
    {
        problems.push(Level::Warning.problem(
            MACHINE_WITHOUT_NODE,
            &machine.key,
            "has no providerID yet, so no Node",
        ));
    }
    let without_id = nodes.iter().filter(|node| node.provider_id().is_none());
    let text = "no providerID, so no Machine can pair with it; is a cloud controller running?";
    problems.extend(about(
        cluster,
        without_id,
        Level::Warning,
        NODE_WITHOUT_ID,
        text,
    ));
    problems
}

fn without_machines(Subject { graph, cluster, .. }: &Subject<'_>, nodes: &[&Node]) -> Vec<Problem> {
    let has = |kind, name: &str| cluster.of_kind(kind).any(|member| member.key.name == name);
    // A pool's provider finds its servers again by itself.
    let is_lost = |node: &Node| match (node.pool(), node.machine()) {
        (Some(pool), _) => !has(MACHINE_POOL, pool),
        (None, machine) => machine.is_some_and(|machine| !has(MACHINE, machine)),
    };
    let is_starting = cluster.has_stopped_control_plane();
    let lost = nodes
        .iter()
        .copied()
        .filter(|node| is_starting && is_lost(node));
    let text = format!(
        "made by Cluster API, but no Machine is here, so the backup is older than the cluster; \
         restore a newer one, or run {}",
        adopt_command(cluster)
    );
    let stale = about(cluster, lost, Level::Blocker, STALE_BACKUP, &text);

    let (control_plane, workers): (Vec<&Node>, Vec<&Node>) =
        nodes.iter().partition(|node| node.is_control_plane());
    // A server that has just booted has a Node before its Machine has an ID.
    let machines = cluster
        .control_plane_group()
        .into_iter()
        .flat_map(|group| &group.machines);
    let booting = machines
        .filter(|machine| ids_of(graph, machine).is_empty())
        .count();
    let are_booting =
        control_plane.len() <= booting && !control_plane.iter().any(|node| is_lost(node));
    let manages_etcd = cluster
        .members
        .iter()
        .any(|member| member.is_control_plane_with_machines());
    let level = if manages_etcd && is_starting {
        Level::Blocker
    } else {
        Level::Warning
    };
    let text =
        "no Machine, so its etcd member would be removed; is the backup older than the cluster?";
    let members = if are_booting {
        None
    } else {
        about(
            cluster,
            control_plane.into_iter(),
            level,
            NODE_WITHOUT_MACHINE,
            text,
        )
    };

    let others = workers
        .into_iter()
        .filter(|node| !(is_starting && is_lost(node)));
    let text = "no Machine, so nothing manages its server; is the backup older than the cluster?";
    [
        stale,
        members,
        about(cluster, others, Level::Warning, NODE_WITHOUT_MACHINE, text),
    ]
    .into_iter()
    .flatten()
    .collect()
}

/// One problem for all of these Nodes, if there are any.
fn about<'a>(
    cluster: &Cluster<'_>,
    nodes: impl Iterator<Item = &'a Node>,
    level: Level,
    id: &'static str,
    text: &str,
) -> Option<Problem> {
    let names: Vec<&str> = nodes.map(Node::name).collect();
    (!names.is_empty()).then(|| {
        level.problem(
            id,
            cluster.key(),
            format!("Node {}: {text}", listed(&names)),
        )
    })
}

/// An ID is quoted whole, since Azure's IDs differ only after their first hundred characters.
fn quoted_in_full(id: &str) -> String {
    if id.len() <= 512 {
        format!("\"{id}\"")
    } else {
        quoted(id)
    }
}
