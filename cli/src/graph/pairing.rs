//! Which of a workload cluster's Nodes belongs to which Machine or pool.

use std::collections::{BTreeMap, HashSet};

use capi_guard::internal::contract::kinds::{MACHINE, MACHINE_POOL};
use capi_guard::internal::contract::refs::Purpose;
use capi_guard::internal::contract::server::{Server, ServerMap};

use super::cluster::Cluster;
use super::workload::Node;
use super::{Graph, Resource};

/// A providerID, and the Machine or pool that has it.
pub struct Claim<'a> {
    pub id: String,
    pub holder: &'a Resource,
}

/// What does not pair. Nodes and Machines that have no ID are left out.
#[derive(Default)]
pub struct Pairing<'a> {
    /// One server in two spellings.
    pub misspelled: Vec<(Claim<'a>, &'a Node)>,
    pub without_node: Vec<Claim<'a>>,
    pub without_machine: Vec<&'a Node>,
}

impl<'a> Pairing<'a> {
    pub fn work_out(graph: &Graph, cluster: &Cluster<'a>, nodes: &'a [Node]) -> Self {
        let holders = cluster
            .of_kind(MACHINE_POOL)
            .chain(cluster.of_kind(MACHINE));
        let mut claims: BTreeMap<String, &Resource> = holders
            .flat_map(|holder| {
                ids_of(graph, holder)
                    .into_iter()
                    .map(move |id| (id, holder))
            })
            .collect();
        let with_ids = || {
            nodes
                .iter()
                .filter_map(|node| Some((node.provider_id()?, node)))
        };
        let unclaimed: Vec<_> = with_ids()
            .filter(|(id, _)| !claims.contains_key(*id))
            .collect();
        let node_ids: HashSet<&str> = with_ids().map(|(id, _)| id).collect();
        claims.retain(|id, _| !node_ids.contains(id.as_str()));

        let mut spellings = ServerMap::default();
        for (server, id) in claims
            .keys()
            .filter_map(|id| Some((Server::from_id(id)?, id.clone())))
        {
            spellings.insert((), server, id);
        }
        let mut pairing = Pairing::default();
        for (id, node) in unclaimed {
            match Server::from_id(id).and_then(|server| {
                spellings
                    .get((), &server)
                    .find_map(|id| claims.remove_entry(id))
            }) {
                Some((id, holder)) => pairing.misspelled.push((Claim { id, holder }, node)),
                None => pairing.without_machine.push(node),
            }
        }
        pairing.without_node = claims
            .into_iter()
            .map(|(id, holder)| Claim { id, holder })
            .collect();
        pairing
    }
}

/// A new Machine gets its ID from its infrastructure machine a moment after that has it.
pub fn ids_of(graph: &Graph, holder: &Resource) -> Vec<String> {
    match (
        holder.provider_ids(),
        holder
            .link(Purpose::Infrastructure)
            .and_then(|key| graph.get(key)),
    ) {
        (none, Some(infrastructure)) if none.is_empty() => infrastructure.provider_ids(),
        (own, _) => own,
    }
}
