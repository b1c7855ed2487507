//! What `resume` releases, and what it leaves held on purpose.

use std::collections::{BTreeSet, HashSet};

use capi_guard::internal::contract::kinds::is_being_moved;
use capi_guard::internal::contract::kinds::{HEALTH_CHECK, is_add_on};
use capi_guard::internal::contract::refs::Purpose;
use capi_guard::internal::kubernetes::NAMESPACE;
use capi_guard::internal::policy::hold::trigger::RestoreMode;

use super::change::Change;
use super::{Plan, Stage, repair};
use crate::checks::problem::{self, Level, Problem};
use crate::graph::cluster::{Cluster, Clusters};
use crate::graph::{Graph, Key, Resource};
use crate::words::listed;

pub const LEFT_HELD: &str = "left-held";
pub const STILL_HELD: &str = "still-held";

/// What the user has asked of a release.
#[derive(Debug, Clone, Copy)]
pub struct Options<'a> {
    pub restore_label: &'a str,
    /// The user named the clusters, and did not just select them.
    pub are_named: bool,
    /// The user asked for everything that is held in scope.
    pub is_of_everything: bool,
    /// Lifts the pauses that others set too.
    pub unpause: bool,
    /// Releases health checks even while their Machines cannot find their Nodes.
    pub force_health_checks: bool,
}

/// The clusters and objects that one `resume` sets going.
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
    let release = Change::Release {
        restore_label,
        unpause: false,
    };
    // In a cluster that is not held, `delete-for-move` may be that of a move which is under way.
    let is_marked = |resource: &Resource| {
        resource.is_held()
            || (!is_being_moved(resource.object()) && release.next(resource).is_some())
    };
    cluster
        .all()
        .any(|resource| resource.kind().is_guarded() && is_marked(resource))
}

impl<'a> Release<'a> {
    /// The plan, and a warning for each object that it leaves held.
    pub fn plan(&self) -> (Plan<'a>, Vec<Problem>) {
        let mut plan = Plan::default();
        let mut notes = Vec::new();
        let targeted: HashSet<&Key> = self.targets.iter().map(|cluster| cluster.key()).collect();
        let mut considered = HashSet::new();
        for cluster in self.targets {
            // `--all` may reach a cluster only because it shares something that is held.
            let is_meant =
                self.options.are_named || cluster.members.iter().any(|member| member.is_held());
            let unsettled = cluster.unsettled_objects();
            for (position, resource) in cluster
                .all()
                .enumerate()
                .filter(|(_, resource)| considered.insert(&resource.key))
            {
                let is_member = position < cluster.members.len();
                match self.reason_to_wait(cluster, resource, &targeted) {
                    Some(reason) => {
                        notes.push(Level::Warning.problem(LEFT_HELD, &resource.key, reason))
                    }
                    None => {
                        let stage = stage_in(cluster, resource, is_member, &unsettled);
                        let may_unpause = (is_member && is_meant) || resource.is_held();
                        if is_member && would_start_early(cluster, resource, stage) {
                            plan.hold_until(stage, resource, self.change(may_unpause));
                        } else {
                            self.release(&mut plan, stage, resource, may_unpause);
                        }
                    }
                }
                if resource.is_held() || (is_member && !cluster.is_running()) {
                    repair::repair_object(&mut plan, self.graph, resource);
                }
            }
            repair::repair_control_plane(&mut plan, self.graph, cluster);
            repair::repair_bootstrap_data(&mut plan, self.graph, cluster);
            repair::drop_old_reports(&mut plan, cluster, |resource| {
                !self.stays_paused(cluster.root) && !self.stays_paused(resource)
            });
        }
        for resource in self.unattached {
            considered.insert(&resource.key);
            let stage = Stage::that_releases(resource.kind());
            self.release(&mut plan, stage, resource, resource.is_held());
            if resource.is_held() {
                repair::repair_object(&mut plan, self.graph, resource);
            }
        }
        notes.extend(self.unlabel_namespaces(&mut plan, &considered));
        notes.extend(self.left_unattached(&considered));
        (plan, notes)
    }

    /// The objects that should be running after this release, and are still held in a graph that
    /// was loaded after it.
    pub fn still_held(&self, after: &Graph, excused: &HashSet<&Key>) -> Vec<Problem> {
        let targeted: HashSet<&Key> = self.targets.iter().map(|cluster| cluster.key()).collect();
        let clusters = Clusters::find(after);
        let released = clusters
            .all
            .iter()
            .filter(|cluster| targeted.contains(cluster.key()))
            .flat_map(Cluster::all);
        let others = after.in_scope().filter(|found| {
            self.options.is_of_everything || self.unattached.iter().any(|own| own.key == found.key)
        });
        let held = released
            .chain(others)
            .filter(|resource| resource.is_held() && !excused.contains(&resource.key));
        let text = "is still held, having come or changed since the checks; let the restore \
            finish, and resume again";
        problem::sorted(held.map(|resource| Level::Fatal.problem(STILL_HELD, &resource.key, text)))
    }

    /// Whether someone else has paused it, and this release leaves that pause.
    pub fn stays_paused(&self, resource: &Resource) -> bool {
        resource.markers.has_foreign_pause() && !self.options.unpause
    }

    fn release(
        &self,
        plan: &mut Plan<'a>,
        stage: Stage,
        resource: &'a Resource,
        may_unpause: bool,
    ) {
        if resource.kind().is_guarded() || resource.is(NAMESPACE) {
            plan.add(stage, resource, self.change(may_unpause));
        }
    }

    fn change(&self, may_unpause: bool) -> Change<'a> {
        Change::Release {
            restore_label: self.options.restore_label,
            unpause: self.options.unpause && may_unpause,
        }
    }

    /// While anything else in a namespace is held, more of it may be on its way, and the label has
    /// to hold that too.
    fn unlabel_namespaces(&self, plan: &mut Plan<'a>, considered: &HashSet<&Key>) -> Vec<Problem> {
        let is_concerned = |resource: &&Resource| {
            resource.kind().is_guarded()
                && (self.options.is_of_everything || considered.contains(&resource.key))
        };
        let is_own =
            |resource: &&Resource| self.options.is_of_everything || resource.cluster.is_some();
        let concerned: BTreeSet<&str> = self
            .graph
            .in_scope()
            .filter(is_concerned)
            .filter(is_own)
            .map(|found| found.key.namespace.as_str())
            .collect();
        let holds_creates = |namespace: &&Resource| {
            RestoreMode::from_value(namespace.label(self.options.restore_label))
                == RestoreMode::Always
        };
        let staying: Vec<&Resource> = self
            .graph
            .in_scope()
            .filter(|resource| resource.is_held() && !considered.contains(&resource.key))
            .collect();
        let mut notes = Vec::new();
        for namespace in concerned
            .into_iter()
            .filter_map(|name| self.graph.namespace(name))
            .filter(holds_creates)
        {
            let Some(other) = staying
                .iter()
                .find(|resource| resource.key.namespace == namespace.key.name)
            else {
                self.release(plan, Stage::Labels, namespace, false);
                continue;
            };
            let text = format!(
                "keeps the label {}, since {} is held too; until that is resumed, each new \
                 Machine here is held",
                self.options.restore_label,
                other.cluster.as_ref().unwrap_or(&other.key).short()
            );
            notes.push(Level::Warning.problem(LEFT_HELD, &namespace.key, text));
        }
        notes
    }

    /// Held objects that no cluster has or uses, in the namespaces of this release or in none.
    fn left_unattached(&self, considered: &HashSet<&Key>) -> Vec<Problem> {
        let namespaces: HashSet<&str> = self
            .targets
            .iter()
            .map(|cluster| cluster.key().namespace.as_str())
            .chain([""])
            .collect();
        let is_left = |resource: &&&Resource| {
            resource.is_held()
                && resource.cluster.is_none()
                && !considered.contains(&resource.key)
                && namespaces.contains(resource.key.namespace.as_str())
        };
        let text = "stays held, since no cluster is known to use it; resume --all releases it";
        self.clusters
            .unattached
            .iter()
            .filter(is_left)
            .map(|resource| Level::Warning.problem(LEFT_HELD, &resource.key, text))
            .collect()
    }

    fn reason_to_wait(
        &self,
        cluster: &Cluster<'_>,
        resource: &Resource,
        targeted: &HashSet<&Key>,
    ) -> Option<String> {
        if !resource.is_held() {
            return None;
        }
        let stays_paused = self.stays_paused(cluster.root);
        if resource.is(HEALTH_CHECK) && stays_paused && !self.options.force_health_checks {
            return Some(
                "stays held until the cluster is unpaused and its Machines have Nodes; resume \
                 again then"
                    .to_owned(),
            );
        }
        // An add-on that starts early deletes what it installed for the clusters that it cannot
        // see.
        let awaited = if is_add_on(resource.kind()) {
            self.awaited_clusters(resource, targeted)
        } else {
            Vec::new()
        };
        (!awaited.is_empty()).then(|| {
            format!(
                "stays held until Cluster {} is resumed too",
                listed(&awaited)
            )
        })
    }

    /// The clusters that stay held and use this add-on, and those that are yet to arrive in its
    /// namespace.
    fn awaited_clusters(&self, add_on: &Resource, targeted: &HashSet<&Key>) -> Vec<&'a str> {
        let held = self
            .clusters
            .users_of(add_on)
            .filter(|user| user.root.is_held() && !targeted.contains(user.key()));
        let released: HashSet<&Key> = self
            .unattached
            .iter()
            .map(|resource| &resource.key)
            .collect();
        let stays = |other: &&&Resource| {
            other.is_held()
                && other.key.namespace == add_on.key.namespace
                && !released.contains(&other.key)
        };
        let absent = self
            .clusters
            .unattached
            .iter()
            .filter(stays)
            .filter_map(|other| other.cluster.as_ref());
        let names: BTreeSet<&str> = held
            .map(Cluster::key)
            .chain(absent)
            .map(|key| key.name.as_str())
            .collect();
        names.into_iter().collect()
    }
}

/// The stage that releases one of a cluster's objects.
fn stage_in(
    cluster: &Cluster<'_>,
    resource: &Resource,
    is_member: bool,
    unsettled: &HashSet<&Key>,
) -> Stage {
    let usual = Stage::that_releases(resource.kind());
    let is_it = |other: Option<&Resource>| other.is_some_and(|other| other.key == resource.key);
    match usual {
        Stage::Deployments if is_it(cluster.hosted_control_plane()) => Stage::Infrastructure,
        // An infrastructure cluster may need the identities and zones that it shares.
        Stage::Machines if !is_member => Stage::Infrastructure,
        Stage::Machines if cluster.root.link(Purpose::Infrastructure) == Some(&resource.key) => {
            Stage::Infrastructure
        }
        Stage::Machines if unsettled.contains(&resource.key) => Stage::UnsettledMachines,
        _ => usual,
    }
}

/// Whether only the pause of its Cluster stops it, which is lifted before its turn.
fn would_start_early(cluster: &Cluster<'_>, resource: &Resource, stage: Stage) -> bool {
    cluster.root.is_held()
        && stage > Stage::Clusters
        && resource.kind().is_holdable()
        && !resource.is_held()
        && !resource.is_being_deleted()
}
