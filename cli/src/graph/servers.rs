//! A cluster's servers, and the objects in which its provider reports on each.

use std::collections::{HashMap, HashSet};

use capi_guard::internal::contract::kinds::{HEALTH_CHECK, MACHINE, MACHINE_POOL};
use capi_guard::internal::contract::refs::Purpose;
use capi_guard::internal::names::{MANAGED_BY_ANNOTATION, POOL_NAME_LABEL};
use capi_guard::internal::providers;

use super::cluster::Cluster;
use super::{Key, Resource};

/// A Machine, with what its provider keeps for it.
pub struct Server<'a> {
    pub machine: &'a Resource,
    /// Its infrastructure machine, and any further object of its name that reports on the server.
    pub reporters: Vec<&'a Resource>,
}

impl<'a> Server<'a> {
    /// Whether there is a server that its provider has to find again and keep.
    pub fn is_built(&self) -> bool {
        let has_an_id = self
            .objects()
            .any(|object| !object.provider_ids().is_empty());
        // A pool's Machines only mirror its provider's instances.
        let is_of_a_pool = self.machine.label(POOL_NAME_LABEL).is_some();
        has_an_id && !is_of_a_pool && !self.machine.is_being_deleted()
    }

    pub fn objects(&self) -> impl Iterator<Item = &'a Resource> {
        [self.machine]
            .into_iter()
            .chain(self.reporters.iter().copied())
    }
}

impl<'a> Cluster<'a> {
    pub fn infrastructure(&self) -> Option<&'a Resource> {
        let key = self.root.link(Purpose::Infrastructure)?;
        self.members
            .iter()
            .copied()
            .find(|member| member.key == *key)
    }

    /// Its infrastructure cluster, if that is known to become ready while all machines are held.
    pub fn self_contained_infrastructure(&self) -> Option<&'a Resource> {
        let infrastructure = self.infrastructure()?;
        let is_known = providers::infrastructure_cluster(infrastructure.kind()).is_some();
        let is_managed_by_others = infrastructure
            .object()
            .annotation(MANAGED_BY_ANNOTATION)
            .is_some();
        (is_known && !is_managed_by_others).then_some(infrastructure)
    }

    /// Its control plane, if that has no Machines. Others may need its endpoint to become ready.
    pub fn hosted_control_plane(&self) -> Option<&'a Resource> {
        let group = self.control_plane_group()?;
        let is_hosted =
            group.machines.is_empty() && !group.resource.is_control_plane_with_machines();
        is_hosted.then_some(group.resource)
    }

    pub fn servers(&self) -> Vec<Server<'a>> {
        let by_key: HashMap<&Key, &Resource> = self
            .members
            .iter()
            .map(|member| (&member.key, *member))
            .collect();
        // Such as a VSphereVM, to which no ref leads.
        let linked: HashSet<&Key> = self
            .members
            .iter()
            .flat_map(|member| &member.links)
            .map(|link| &link.target)
            .collect();
        let companions: HashMap<&str, &Resource> = self
            .members
            .iter()
            .filter(|member| {
                providers::reporting(member.kind()).is_some() && !linked.contains(&member.key)
            })
            .map(|member| (member.key.name.as_str(), *member))
            .collect();
        let server = |machine: &'a Resource| {
            let named = machine
                .link(Purpose::Infrastructure)
                .and_then(|key| by_key.get(key));
            let companion = companions.get(machine.key.name.as_str());
            Server {
                machine,
                reporters: named.into_iter().chain(companion).copied().collect(),
            }
        };
        self.of_kind(MACHINE).map(server).collect()
    }

    /// The servers that a release would set going, or would hand to something that can delete them.
    pub fn servers_at_stake(&self) -> Vec<Server<'a>> {
        let mut exposed: HashSet<&Key> = HashSet::new();
        for group in &self.groups {
            if group.resource.is_held() || group.sets.iter().any(|set| set.resource.is_held()) {
                exposed.extend(group.machines.iter().map(|machine| &machine.key));
            }
        }
        let held_checks: Vec<&Resource> = self
            .of_kind(HEALTH_CHECK)
            .filter(|check| check.is_held())
            .collect();
        let mut servers = self.servers();
        servers.retain(|server| {
            server.objects().any(|object| self.has_stopped(object))
                || exposed.contains(&server.machine.key)
                || held_checks
                    .iter()
                    .any(|check| check.selects(server.machine))
        });
        servers
    }

    /// The Machines for which a provider would build or destroy a server, and the pools, each with
    /// what it names.
    pub fn unsettled_objects(&self) -> HashSet<&'a Key> {
        let mut keys = HashSet::new();
        for server in self.servers().iter().filter(|server| !server.is_built()) {
            keys.extend(server.objects().map(|object| &object.key));
            keys.extend(server.machine.links.iter().map(|link| &link.target));
        }
        for pool in self.of_kind(MACHINE_POOL) {
            keys.extend(pool.links.iter().map(|link| &link.target));
        }
        keys
    }
}
