//! What to change, in which order.

use std::collections::{BTreeMap, HashSet};

use super::change::Change;
use super::family::{Families, Family, is_add_on, named_cluster};
use super::inventory::{Inventory, NAMESPACE};
use super::problem::Problem;
use super::record::Record;
use crate::arguments::Resume;
use crate::key::Key;
use crate::terminal::listed;

/// In the order in which they are carried out.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    HoldClusters,
    HoldTheRest,
    /// First, or the garbage collector would delete what is released.
    StaleOwners,
    Labels,
    Extensions,
    Classes,
    /// Up to the Cluster, `spec.paused` still holds them. In a running cluster, children have to go first.
    Machines,
    Sets,
    Deployments,
    Clusters,
    AddOns,
    HealthChecks,
}

impl Stage {
    pub fn title(self) -> &'static str {
        match self {
            Stage::HoldClusters => "hold Clusters",
            Stage::HoldTheRest => "hold what belongs to them",
            Stage::StaleOwners => "take off stale ownerReferences",
            Stage::Labels => "take the restore-mode label off namespaces and templates",
            Stage::Extensions => "release ExtensionConfigs",
            Stage::Classes => "release ClusterClasses",
            Stage::Machines => "release Machines and providers' objects",
            Stage::Sets => "release MachineSets",
            Stage::Deployments => "release deployments, pools and control planes",
            Stage::Clusters => "release Clusters",
            Stage::AddOns => "release add-ons",
            Stage::HealthChecks => "release MachineHealthChecks",
        }
    }

    fn of_release(record: &Record) -> Self {
        let kind = record.key.kind();
        match kind.kind {
            _ if !kind.is_holdable() => Stage::Labels,
            _ if kind.group == "addons.cluster.x-k8s.io" => Stage::AddOns,
            _ if kind.is_control_plane() => Stage::Deployments,
            "ExtensionConfig" => Stage::Extensions,
            "ClusterClass" => Stage::Classes,
            "MachineSet" => Stage::Sets,
            "MachineDeployment" | "MachinePool" => Stage::Deployments,
            "Cluster" => Stage::Clusters,
            "MachineHealthCheck" => Stage::HealthChecks,
            _ => Stage::Machines,
        }
    }
}

pub struct Step<'a> {
    pub record: &'a Record,
    pub change: Change<'a>,
}

#[derive(Default)]
pub struct Plan<'a> {
    pub stages: BTreeMap<Stage, BTreeMap<&'a Key, Step<'a>>>,
    /// What is left held on purpose.
    pub notes: Vec<Problem>,
}

pub struct Release<'a> {
    pub inventory: &'a Inventory,
    pub families: &'a Families<'a>,
    pub targets: &'a [&'a Family<'a>],
    /// What is released although it belongs to no Cluster.
    pub unattached: &'a [&'a Record],
    pub restore_label: &'a str,
    pub options: &'a Resume,
}

impl<'a> Plan<'a> {
    fn add(&mut self, stage: Stage, record: &'a Record, change: Change<'a>) {
        if change.patch(record).is_some() {
            self.stages.entry(stage).or_default().insert(&record.key, Step { record, change });
        }
    }

    /// What others use too is held only along with the last of them, as far as they can be seen.
    pub fn hold(inventory: &Inventory, families: &Families<'a>, targets: &[&Family<'a>]) -> Self {
        let mut plan = Plan::default();
        for family in targets {
            let stops = |user: &Family<'_>| user.cluster.is_held() || is_among(user, targets);
            let has_no_other_user = |record: &&Record| {
                let all_are_seen = inventory.scope.as_ref().is_none_or(|scope| *scope == record.key.namespace);
                all_are_seen && record.key.kind != "ExtensionConfig" && families.users_of(record).all(stops)
            };
            let shared = family.shared.iter().chain(&family.add_ons).copied().filter(has_no_other_user);
            for record in family.members.iter().copied().chain(shared).filter(|record| record.key.kind().is_holdable())
            {
                plan.add(
                    if record.is("Cluster") { Stage::HoldClusters } else { Stage::HoldTheRest },
                    record,
                    Change::Hold,
                );
            }
        }
        plan
    }

    pub fn release(release: &Release<'a>) -> Self {
        let mut plan = Plan::default();
        let mut namespaces = HashSet::new();
        for family in release.targets {
            namespaces.insert(&family.cluster.key.namespace);
            // `--all` may reach a cluster only because it shares something that is held.
            let is_meant = !release.options.targets.all || family.members.iter().any(|member| member.is_held());
            for (position, record) in family.all().enumerate() {
                let is_member = position < family.members.len();
                let may_unpause = (is_member && is_meant) || record.is_held();
                match release.reason_to_wait(family, record) {
                    Some(reason) => plan.notes.push(Problem::warning("left-held", &record.key, reason)),
                    None => plan.add_release(release, record, may_unpause),
                }
                if record.is_held() || (is_member && !family.is_running()) {
                    plan.drop_stale_owners(release.inventory, record);
                }
            }
        }
        for record in release.unattached {
            namespaces.insert(&record.key.namespace);
            plan.add_release(release, record, record.is_held());
            if record.is_held() {
                plan.drop_stale_owners(release.inventory, record);
            }
        }
        for namespace in namespaces.into_iter().filter_map(|name| release.inventory.namespace(name)) {
            plan.add_release(release, namespace, false);
        }
        plan
    }

    /// Only for what is stopped. Elsewhere the garbage collector is right to take what has lost its owner.
    fn drop_stale_owners(&mut self, inventory: &Inventory, record: &'a Record) {
        let stale = inventory.stale_owners(record).map(|owner| owner.uid.clone());
        self.add(Stage::StaleOwners, record, Change::DropOwners(stale.collect()));
    }

    fn add_release(&mut self, release: &Release<'a>, record: &'a Record, may_unpause: bool) {
        if record.key.kind().is_guarded() || record.key.kind() == NAMESPACE {
            let change = Change::Release {
                restore_label: release.restore_label,
                unpause: release.options.unpause && may_unpause,
            };
            self.add(Stage::of_release(record), record, change);
        }
    }
}

impl Release<'_> {
    fn reason_to_wait(&self, family: &Family<'_>, record: &Record) -> Option<String> {
        if !record.is_held() {
            return None;
        }
        let stays_paused = family.cluster.markers.has_foreign_pause() && !self.options.unpause;
        if record.is("MachineHealthCheck") && stays_paused && !self.options.force {
            return Some(
                "stays held until the cluster is unpaused and its Machines have Nodes; resume again then".to_owned(),
            );
        }
        // An add-on that wakes early deletes what it installed for the clusters that it cannot see.
        let awaited = if is_add_on(record) { self.awaited_clusters(record) } else { Vec::new() };
        (!awaited.is_empty()).then(|| format!("stays held until Cluster {} is resumed too", listed(&awaited)))
    }

    fn awaited_clusters(&self, add_on: &Record) -> Vec<String> {
        let held =
            self.families.users_of(add_on).filter(|user| user.cluster.is_held() && !is_among(user, self.targets));
        let strays = self.families.unattached.iter().filter(|stray| {
            let is_released = || self.unattached.iter().any(|released| released.key == stray.key);
            stray.is_held() && stray.key.namespace == add_on.key.namespace && !is_released()
        });
        let absent = strays.filter_map(|stray| named_cluster(stray)).map(|cluster| cluster.name);
        let mut names: Vec<String> = held.map(|user| user.cluster.key.name.clone()).chain(absent).collect();
        names.sort();
        names.dedup();
        names
    }
}

fn is_among(family: &Family<'_>, targets: &[&Family<'_>]) -> bool {
    targets.iter().any(|target| target.cluster.key == family.cluster.key)
}
