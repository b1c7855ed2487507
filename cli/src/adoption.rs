//! From a held cluster and its running Nodes to the objects that are missing. Nothing here reads or
//! prints anything.

mod bindings;
pub mod certificates;
mod cloud;
pub mod edits;
mod endpoint;
mod groups;
pub mod ids;
mod leftovers;
mod machines;
mod placement;
mod sets;
pub mod topology;

use std::collections::HashSet;

use anyhow::Result;
use capi_guard::internal::contract::kinds::MACHINE_POOL;
use capi_guard::internal::providers;
use serde::Serialize;

use crate::checks::clusters::{deleting, missing_ref};
use crate::checks::coverage;
use crate::checks::problem::{Level, Problem};
use crate::graph::cluster::Cluster;
use crate::graph::credentials::Access;
use crate::graph::owners::ServerOwners;
use crate::graph::workload::{Node, WorkloadFacts};
use crate::graph::{Graph, Key};
use certificates::Keys;
use edits::Edits;

/// What the user has said and brought, and what was seen of the workload cluster.
pub struct Evidence<'a> {
    pub facts: &'a WorkloadFacts,
    pub keys: &'a Keys,
    pub access: &'a Access,
    pub network_id: Option<&'a str>,
    /// The names of Nodes, each with its group's.
    pub placements: &'a [(String, String)],
}

/// What `adopt` would write for one cluster, and what stands in its way.
#[derive(Default)]
pub struct Adoption {
    pub edits: Edits,
    pub problems: Vec<Problem>,
    pub rows: Vec<Row>,
}

/// What becomes of one Node, or of a Machine whose Node has gone.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Row {
    pub group: String,
    pub node: Option<String>,
    pub machine: String,
    pub version: Option<String>,
    pub action: Action,
}

/// What an adoption does with one Node or Machine.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    Adopt,
    Keep,
    Drop,
}

impl Adoption {
    pub fn work_out(graph: &Graph, cluster: &Cluster<'_>, evidence: &Evidence<'_>) -> Result<Self> {
        let mut adoption = Adoption {
            problems: obstacles(graph, cluster),
            ..Adoption::default()
        };
        let Adoption {
            edits,
            problems,
            rows,
        } = &mut adoption;
        problems.extend(placement::check_nodes_are_this_clusters(
            cluster,
            &evidence.facts.nodes,
        ));
        if problems.iter().any(|problem| problem.level == Level::Fatal) {
            return Ok(adoption);
        }
        problems.extend(certificates::supply(edits, graph, cluster, evidence)?);
        problems.extend(endpoint::supply(edits, graph, cluster, evidence.facts));
        problems.extend(cloud::check(graph, cluster, evidence));
        problems.extend(cloud::supply_network(edits, cluster, evidence.network_id));

        let groups = groups::adoptable(cluster);
        let placed = placement::place(graph, cluster, &groups, evidence, problems);
        let dropped: HashSet<&Key> = placed.gone.iter().map(|machine| &machine.key).collect();
        problems.extend(cloud::check_kept(cluster, &dropped));
        problems.extend(leftovers::drop_with_their_parts(
            edits,
            cluster,
            &placed.gone,
        ));
        let maker = machines::Maker {
            graph,
            cluster,
            owners: ServerOwners::find(graph),
        };
        for (group, newcomers) in groups.iter().zip(&placed.newcomers) {
            let sources =
                sets::supply(edits, graph, cluster, group, newcomers, &dropped, problems)?;
            for (node, source) in newcomers.iter().zip(&sources) {
                problems.extend(maker.make(edits, node, source)?);
                rows.push(Row::for_node(group.name, node, Action::Adopt));
            }
            problems.extend(group.agree(edits, newcomers, &dropped));
        }
        for (node, machine) in &placed.unfinished {
            problems.extend(maker.finish(edits, node, machine)?);
        }
        rows.extend(placed.rows(&groups));
        rows.sort();
        bindings::supply(edits, graph, cluster)?;
        Ok(adoption)
    }
}

impl Row {
    fn for_node(group: &str, node: &Node, action: Action) -> Self {
        let name = node.name().to_owned();
        let version = node.version().map(str::to_owned);
        Row {
            group: group.to_owned(),
            node: Some(name),
            machine: node.machine_name().to_owned(),
            version,
            action,
        }
    }
}

/// What rules out an adoption whatever the Nodes are.
fn obstacles(graph: &Graph, cluster: &Cluster<'_>) -> Vec<Problem> {
    let mut problems = [
        coverage::general(graph),
        coverage::check_cluster(graph, cluster),
    ]
    .concat();
    if cluster
        .known_control_plane()
        .is_none_or(|known| known.adoption.is_none())
    {
        let adoptable: Vec<&str> = providers::control_planes()
            .filter(|known| known.adoption.is_some())
            .map(|known| known.kind)
            .collect();
        let kind = cluster
            .control_plane_kind()
            .map_or("no control plane".to_owned(), |kind| format!("a {kind}"));
        let text = format!(
            "has {kind}, and only a {} can be adopted; restore a backup",
            adoptable.join(" or a ")
        );
        problems.push(Level::Fatal.problem(ids::UNSUPPORTED, cluster.key(), text));
    }
    for missing in cluster
        .root
        .links
        .iter()
        .map(|link| &link.target)
        .filter(|key| graph.get(key).is_none())
    {
        problems.push(Level::Fatal.problem(
            missing_ref::ID,
            missing,
            "missing, though the Cluster names it; sync Git",
        ));
    }
    for pool in cluster
        .of_kind(MACHINE_POOL)
        .filter(|pool| pool.provider_ids().is_empty() && pool.replicas() != Some(0))
    {
        let text = "knows none of its servers, and its provider may not find them, so it may build them again";
        problems.push(Level::Blocker.problem(ids::MACHINE_POOL, &pool.key, text));
    }
    if cluster.root.is_being_deleted() {
        let text = "is being deleted, so it would destroy every server that it adopts; discard \
            it, and sync Git again";
        problems.push(Level::Fatal.problem(deleting::ID, cluster.key(), text));
    }
    problems
}
