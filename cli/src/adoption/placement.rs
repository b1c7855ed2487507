//! Which Nodes lack a Machine and which group each belongs to, and which Machines have lost their
//! Node.

use std::collections::{HashMap, HashSet};

use capi_guard::internal::contract::kinds::{MACHINE, MACHINE_POOL, MACHINE_SET};
use capi_guard::internal::names::POOL_NAME_LABEL;

use super::groups::{AdoptingGroup, version_of};
use super::{Action, Evidence, Row, ids};
use crate::checks::clusters::nodes::NODE_WITHOUT_ID;
use crate::checks::problem::{Level, Problem};
use crate::graph::cluster::Cluster;
use crate::graph::pairing::{Pairing, ids_of};
use crate::graph::workload::Node;
use crate::graph::{Graph, Key, Resource};
use crate::words::listed;

/// A cluster's Nodes and Machines, sorted by what each needs.
#[derive(Default)]
pub struct Placed<'a> {
    /// For each group, its Nodes that have no Machine.
    pub newcomers: Vec<Vec<&'a Node>>,
    /// Machines that were saved before their server had an ID.
    pub unfinished: Vec<(&'a Node, &'a Resource)>,
    pub paired: Vec<(&'a Node, &'a Resource)>,
    pub gone: Vec<&'a Resource>,
}

/// Refuses another cluster's Nodes. With those, every Machine here would look as if it had gone.
pub fn check_nodes_are_this_clusters(cluster: &Cluster<'_>, nodes: &[Node]) -> Option<Problem> {
    let own = cluster.key();
    let stranger = nodes.iter().find_map(|node| {
        let (namespace, name) = node
            .cluster()
            .filter(|theirs| *theirs != (own.namespace.as_str(), own.name.as_str()))?;
        Some(format!(
            "Node {} belongs to Cluster {namespace}/{name}; check --workload-kubeconfig. \
             A Cluster has to keep its name and namespace, since providers search by them",
            node.name()
        ))
    });
    let is_headless = !nodes.iter().any(Node::is_control_plane);
    let headless = is_headless.then(|| {
        "the workload cluster has no control plane Node; check --workload-kubeconfig".to_owned()
    });
    stranger
        .or(headless)
        .map(|text| Level::Fatal.problem(ids::WRONG_CLUSTER, own, text))
}

pub fn place<'a>(
    graph: &Graph,
    cluster: &Cluster<'a>,
    groups: &[AdoptingGroup<'a>],
    Evidence {
        facts, placements, ..
    }: &Evidence<'a>,
    problems: &mut Vec<Problem>,
) -> Placed<'a> {
    let nodes = &facts.nodes;
    let mut about = |level: Level, id, node: &str, text: &str| {
        problems.push(level.problem(id, cluster.key(), format!("Node {node}: {text}")))
    };
    for (name, _) in placements
        .iter()
        .filter(|(name, _)| nodes.iter().all(|node| node.name() != name))
    {
        about(
            Level::Fatal,
            ids::UNKNOWN_GROUP,
            name,
            "--node names it, but there is no such Node",
        );
    }
    let mut seen = HashSet::new();
    for node in nodes {
        match node.provider_id() {
            None => about(
                leaving_out(node),
                NODE_WITHOUT_ID,
                node.name(),
                "has no providerID, so no Machine can pair with it; is a cloud controller running?",
            ),
            Some(id) if !seen.insert(id) || !seen.insert(node.machine_name()) => {
                let text = "has the server or the Machine's name of another Node; delete the Node \
                    that is out of date";
                about(Level::Fatal, ids::AMBIGUOUS_NODE, node.name(), text)
            }
            Some(_) => {}
        }
    }

    let pairing = Pairing::work_out(graph, cluster, nodes);
    let mut placed = Placed {
        newcomers: vec![Vec::new(); groups.len()],
        ..Placed::default()
    };
    let by_id: HashMap<String, &Resource> = cluster
        .of_kind(MACHINE)
        .filter_map(|machine| Some((ids_of(graph, machine).pop()?, machine)))
        .collect();
    placed.paired.extend(
        nodes
            .iter()
            .filter_map(|node| Some((node, *by_id.get(node.provider_id()?)?))),
    );
    placed.paired.extend(
        pairing
            .misspelled
            .iter()
            .map(|(claim, node)| (*node, claim.holder)),
    );
    let pools: Vec<&Resource> = cluster.of_kind(MACHINE_POOL).collect();
    let is_of_a_pool = |node: &Node| {
        node.pool()
            .is_some_and(|name| pools.iter().any(|pool| pool.key.name == name))
    };
    for node in pairing
        .without_machine
        .into_iter()
        .filter(|node| !is_of_a_pool(node))
    {
        let told = placements
            .iter()
            .rfind(|(name, _)| name == node.name())
            .map(|(_, group)| group.as_str());
        let name = node.machine_name();
        match (
            cluster
                .of_kind(MACHINE)
                .find(|machine| machine.key.name == name),
            group_of(cluster, groups, node, told),
        ) {
            (Some(machine), _) if ids_of(graph, machine).is_empty() => {
                placed.unfinished.push((node, machine))
            }
            _ if graph.get(&cluster.key().beside(MACHINE, name)).is_some() => {
                let text =
                    format!("its Machine would be called {name}, but that one has another server");
                about(Level::Fatal, ids::AMBIGUOUS_NODE, node.name(), &text)
            }
            (_, Ok(position)) => placed.newcomers[position].push(node),
            (_, Err(cause)) => {
                let names: Vec<&str> = groups.iter().map(|group| group.name).collect();
                let text = format!(
                    "{cause}; add its group to Git, or pass --node {}=GROUP with one of: {}",
                    node.name(),
                    listed(&names)
                );
                about(
                    if told.is_some() {
                        Level::Fatal
                    } else {
                        leaving_out(node)
                    },
                    ids::UNKNOWN_GROUP,
                    node.name(),
                    &text,
                )
            }
        }
    }

    let has_node: HashSet<&Key> = placed
        .paired
        .iter()
        .chain(&placed.unfinished)
        .map(|(_, machine)| &machine.key)
        .collect();
    let grouped: HashSet<&Key> = groups
        .iter()
        .flat_map(|group| &group.group.machines)
        .map(|machine| &machine.key)
        .collect();
    let node_names: HashSet<&str> = nodes.iter().map(Node::machine_name).collect();
    // A pool looks after its own Machines, and one that only Git has made was never built.
    let has_gone = |machine: &&Resource| {
        !has_node.contains(&machine.key)
            && !node_names.contains(machine.key.name.as_str())
            && machine.label(POOL_NAME_LABEL).is_none()
            && (grouped.contains(&machine.key) || !ids_of(graph, machine).is_empty())
    };
    placed.gone = cluster.of_kind(MACHINE).filter(has_gone).collect();
    placed
}

/// A worker can be left unmanaged. A control plane Node would lose its etcd member.
fn leaving_out(node: &Node) -> Level {
    if node.is_control_plane() {
        Level::Fatal
    } else {
        Level::Blocker
    }
}

/// The position of a Node's group in `groups`, or why that cannot be told.
fn group_of(
    cluster: &Cluster<'_>,
    groups: &[AdoptingGroup<'_>],
    node: &Node,
    told: Option<&str>,
) -> Result<usize, String> {
    let positions = |is_match: &dyn Fn(&AdoptingGroup<'_>) -> bool| -> Vec<usize> {
        (0..groups.len())
            .filter(|position| is_match(&groups[*position]))
            .collect()
    };
    let (found, cause) = match (told, node.owner()) {
        (Some(name), _) => {
            let is_named =
                |group: &AdoptingGroup<'_>| group.name == name || group.resource().key.name == name;
            let is_of_its_role =
                |group: &AdoptingGroup<'_>| group.is_control_plane() == node.is_control_plane();
            (
                positions(&|group| is_named(group) && is_of_its_role(group)),
                format!("no group of its role is called {name}"),
            )
        }
        (None, Some((kind, set))) if kind == MACHINE_SET.kind => {
            let known = positions(&|group| group.set_named(set).is_some());
            let found = if known.is_empty() {
                positions(&|group| group.could_have_made(set, cluster))
            } else {
                known
            };
            (found, format!("its MachineSet {set} fits no one group"))
        }
        _ if node.is_control_plane() => {
            (positions(&|group| group.is_control_plane()), String::new())
        }
        (None, Some((kind, name))) => (Vec::new(), format!("its {kind} {name} is not here")),
        (None, None) => (
            Vec::new(),
            "has no annotation that tells its group".to_owned(),
        ),
    };
    if let [position] = found[..] {
        Ok(position)
    } else {
        Err(cause)
    }
}

impl Placed<'_> {
    /// The rows of the Machines that are there already.
    pub fn rows(&self, groups: &[AdoptingGroup<'_>]) -> Vec<Row> {
        let names: HashMap<&Key, &str> = groups
            .iter()
            .flat_map(|group| {
                group
                    .group
                    .machines
                    .iter()
                    .map(|machine| (&machine.key, group.name))
            })
            .collect();
        let row = |node: Option<&Node>, machine: &Resource, action| Row {
            group: names
                .get(&machine.key)
                .copied()
                .unwrap_or_default()
                .to_owned(),
            node: node.map(|node| node.name().to_owned()),
            machine: machine.key.name.clone(),
            version: node
                .and_then(Node::version)
                .map(str::to_owned)
                .or_else(|| version_of(machine)),
            action,
        };
        let kept = self
            .paired
            .iter()
            .map(|(node, machine)| row(Some(node), machine, Action::Keep));
        let finished = self
            .unfinished
            .iter()
            .map(|(node, machine)| row(Some(node), machine, Action::Adopt));
        kept.chain(finished)
            .chain(
                self.gone
                    .iter()
                    .map(|machine| row(None, machine, Action::Drop)),
            )
            .collect()
    }
}
