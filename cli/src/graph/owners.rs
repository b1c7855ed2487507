//! Which Machines claim each server, in any namespace.

use capi_guard::internal::contract::kinds::MACHINE;
use capi_guard::internal::contract::server::{Server, ServerMap};

use super::{Graph, Resource};

pub struct ServerOwners<'a>(ServerMap<Option<String>, &'a Resource>);

impl<'a> ServerOwners<'a> {
    pub fn of(graph: &'a Graph) -> Self {
        let mut owners = ServerMap::default();
        for machine in graph.all().iter().filter(|resource| resource.is(MACHINE)) {
            claim(machine).into_iter().for_each(|(group, server)| owners.insert(group, server, machine));
        }
        ServerOwners(owners)
    }

    /// A Machine of another Cluster that has this one's server.
    pub fn rival_of(&self, machine: &Resource) -> Option<&'a Resource> {
        let (group, server) = claim(machine)?;
        self.0.get(group, &server).copied().find(|other| other.cluster != machine.cluster)
    }
}

/// An ID that is unique only within its cluster counts where the Machine's name is the same too, as a copy's is.
fn claim(machine: &Resource) -> Option<(Option<String>, Server)> {
    let server = Server::from_id(&machine.provider_ids().pop()?)?;
    Some((server.is_unique_within_its_cluster_only.then(|| machine.key.name.clone()), server))
}
