//! What `resume` releases, and what it leaves held on purpose.

use std::collections::{BTreeSet, HashSet};

use capi_guard::internal::contract::kinds::{HEALTH_CHECK, is_add_on};
use capi_guard::internal::kubernetes::NAMESPACE;

use super::change::Change;
use super::{Plan, Stage};
use crate::checks::problem::{Level, Problem};
use crate::graph::cluster::{Cluster, Clusters};
use crate::graph::{Graph, Key, Resource};
use crate::words::listed;

pub const LEFT_HELD: &str = "left-held";

#[derive(Debug, Clone, Copy)]
pub struct Options<'a> {
    pub restore_label: &'a str,
    /// No cluster was named, so what belongs to none is released too.
    pub is_of_everything: bool,
    /// Lifts the pauses that others set too.
    pub unpause: bool,
    /// Releases health checks even while their Machines cannot find their Nodes.
    pub force_health_checks: bool,
}

pub struct Release<'a> {
    pub graph: &'a Graph,
    pub clusters: &'a Clusters<'a>,
    pub targets: &'a [&'a Cluster<'a>],
    /// What is released although it belongs to no Cluster.
    pub unattached: &'a [&'a Resource],
    pub options: Options<'a>,
}

/// Whether a restore or a hold has left anything on this cluster that a release takes off.
pub fn is_needed(cluster: &Cluster<'_>, restore_label: &str) -> bool {
    let release = Change::Release { restore_label, unpause: false };
    cluster.all().any(|resource| resource.kind().is_guarded() && release.patch(resource).is_some())
}

impl<'a> Release<'a> {
    /// The plan, and a warning for each object that it leaves held.
    pub fn plan(&self) -> (Plan<'a>, Vec<Problem>) {
        let (mut plan, mut notes) = (Plan::default(), Vec::new());
        let targeted: HashSet<&Key> = self.targets.iter().map(|cluster| cluster.key()).collect();
        let (mut namespaces, mut seen) = (BTreeSet::new(), HashSet::new());
        for cluster in self.targets {
            namespaces.insert(&cluster.key().namespace);
            // `--all` may reach a cluster only because it shares something that is held.
            let is_meant = !self.options.is_of_everything || cluster.members.iter().any(|member| member.is_held());
            let shared = cluster.shared.iter().chain(&cluster.add_ons).filter(|shared| seen.insert(&shared.key));
            for (resource, is_member) in
                cluster.members.iter().map(|own| (*own, true)).chain(shared.map(|other| (*other, false)))
            {
                match self.reason_to_wait(cluster, resource, &targeted) {
                    Some(reason) => notes.push(Level::Warning.problem(LEFT_HELD, &resource.key, reason)),
                    None => self.release(&mut plan, resource, (is_member && is_meant) || resource.is_held()),
                }
                if resource.is_held() || (is_member && !cluster.is_running()) {
                    self.drop_stale_owners(&mut plan, resource);
                }
            }
        }
        for resource in self.unattached {
            namespaces.insert(&resource.key.namespace);
            self.release(&mut plan, resource, resource.is_held());
            if resource.is_held() {
                self.drop_stale_owners(&mut plan, resource);
            }
        }
        for namespace in namespaces.into_iter().filter_map(|name| self.graph.namespace(name)) {
            self.release(&mut plan, namespace, false);
        }
        (plan, notes)
    }

    /// Only for what has stopped. Elsewhere the garbage collector is right to take what has lost its owner.
    fn drop_stale_owners(&self, plan: &mut Plan<'a>, resource: &'a Resource) {
        let stale = self.graph.stale_owners(resource).map(|owner| owner.uid.clone());
        plan.add(Stage::StaleOwners, resource, Change::DropOwners(stale.collect()));
    }

    fn release(&self, plan: &mut Plan<'a>, resource: &'a Resource, may_unpause: bool) {
        if resource.kind().is_guarded() || resource.is(NAMESPACE) {
            let Options { restore_label, unpause, .. } = self.options;
            plan.add(
                Stage::of_release(resource.kind()),
                resource,
                Change::Release { restore_label, unpause: unpause && may_unpause },
            );
        }
    }

    fn reason_to_wait(&self, cluster: &Cluster<'_>, resource: &Resource, targeted: &HashSet<&Key>) -> Option<String> {
        if !resource.is_held() {
            return None;
        }
        let stays_paused = cluster.root.markers.has_foreign_pause() && !self.options.unpause;
        if resource.is(HEALTH_CHECK) && stays_paused && !self.options.force_health_checks {
            return Some(
                "stays held until the cluster is unpaused and its Machines have Nodes; resume again then".to_owned(),
            );
        }
        // An add-on that starts early deletes what it installed for the clusters that it cannot see.
        let awaited = if is_add_on(resource.kind()) { self.awaited_clusters(resource, targeted) } else { Vec::new() };
        (!awaited.is_empty()).then(|| format!("stays held until Cluster {} is resumed too", listed(&awaited)))
    }

    /// The clusters that stay held and use this add-on, and those that are yet to arrive in its namespace.
    fn awaited_clusters(&self, add_on: &Resource, targeted: &HashSet<&Key>) -> Vec<&'a str> {
        let held = self.clusters.users_of(add_on).filter(|user| user.root.is_held() && !targeted.contains(user.key()));
        let released: HashSet<&Key> = self.unattached.iter().map(|resource| &resource.key).collect();
        let stays = |other: &&&Resource| {
            other.is_held() && other.key.namespace == add_on.key.namespace && !released.contains(&other.key)
        };
        let absent = self.clusters.unattached.iter().filter(stays).filter_map(|other| other.cluster.as_ref());
        let names: BTreeSet<&str> = held.map(Cluster::key).chain(absent).map(|key| key.name.as_str()).collect();
        names.into_iter().collect()
    }
}
