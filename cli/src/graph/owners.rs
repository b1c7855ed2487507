//! Which Machines claim each server, in any namespace.

use capi_guard::internal::contract::kinds::MACHINE;
use capi_guard::internal::contract::server::{Server, ServerMap};

use super::{Graph, Resource};

/// The Machines of a graph, found by their server.
pub struct ServerOwners<'a>(ServerMap<Option<String>, &'a Resource>);

impl<'a> ServerOwners<'a> {
    pub fn find(graph: &'a Graph) -> Self {
        let mut owners = ServerMap::default();
        for machine in graph.all().iter().filter(|resource| resource.is(MACHINE)) {
            if let Some((group, server)) = claim(machine) {
                owners.insert(group, server, machine);
            }
        }
        ServerOwners(owners)
    }

    /// A Machine of another Cluster that has this one's server.
    pub fn rival_of(&self, machine: &Resource) -> Option<&'a Resource> {
        let (group, server) = claim(machine)?;
        self.0
            .get(group, &server)
            .copied()
            .find(|other| other.cluster != machine.cluster)
    }
}

/// Some IDs are unique only within a cluster. Two Machines with such an ID share a server only if
/// their names match too, as in a restored copy.
fn claim(machine: &Resource) -> Option<(Option<String>, Server)> {
    let server = Server::from_id(&machine.provider_ids().pop()?)?;
    Some((
        server
            .is_unique_within_its_cluster_only
            .then(|| machine.key.name.clone()),
        server,
    ))
}
