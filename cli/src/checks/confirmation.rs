//! Whether the provider of a released cluster has found what that cluster runs on.
//!
//! A Node proves nothing about that, and neither does a status from before the release. Where a
//! provider sets a condition whenever it has looked, the release takes that off first.

use std::collections::BTreeMap;

use capi_guard::internal::contract::conditions;
use capi_guard::internal::contract::provider_status::{failure, is_provisioned, proof};
use capi_guard::internal::contract::status::remediation_mark;
use capi_guard::internal::providers;

use super::clusters::other_infrastructure::{self, Footing};
use super::clusters::{failed_infrastructure, marked_for_remediation};
use super::problem::{Level, Problem, TIMEOUT};
use crate::graph::cluster::Cluster;
use crate::graph::servers::Server;
use crate::graph::{Graph, Key, Resource};
use crate::words::counted;

pub const OLD_STATUS: &str = "old-status";

/// What has to be confirmed before the next part of a release.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Gate {
    /// Before any Machine is released.
    Infrastructure,
    /// Before anything that deletes Machines is released.
    Servers,
}

/// What a provider's status shows. The better comes later.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    Pending,
    /// It says that all is well, as it did before the release, and this provider may have nothing
    /// new to write.
    Unchanged,
    Confirmed,
}

/// What the provider has yet to confirm of one cluster, and what it has.
pub struct Confirmation<'a> {
    cluster: &'a Cluster<'a>,
    footing: Footing,
    infrastructure: Option<&'a Resource>,
    servers: Vec<Server<'a>>,
    /// By the key of the infrastructure cluster, or of a Machine.
    verdicts: BTreeMap<&'a Key, Verdict>,
}

impl<'a> Confirmation<'a> {
    /// `lifts_all_pauses` says that objects which others have paused will run too.
    pub fn new(cluster: &'a Cluster<'a>, footing: Footing, lifts_all_pauses: bool) -> Self {
        let will_run = |object: &Resource| {
            let stays_paused =
                object.markers.has_foreign_pause() || cluster.root.markers.has_foreign_pause();
            lifts_all_pauses || !stays_paused
        };
        let mut servers = cluster.servers_at_stake();
        // One that has failed already got past the checks only because the user accepts its loss.
        servers.retain(|server| {
            server.is_built()
                && !server.reporters.is_empty()
                && server.objects().all(will_run)
                && !is_doomed(server)
        });
        let has_held_servers = servers
            .iter()
            .any(|server| cluster.has_stopped(server.machine));
        let infrastructure = cluster
            .self_contained_infrastructure()
            .filter(|found| has_held_servers && will_run(found));
        let awaited = infrastructure
            .into_iter()
            .chain(servers.iter().map(|server| server.machine));
        Confirmation {
            cluster,
            footing,
            verdicts: awaited
                .map(|object| (&object.key, Verdict::Pending))
                .collect(),
            infrastructure,
            servers,
        }
    }

    /// The objects in which the provider reports on this cluster.
    pub fn reporters(&self) -> impl Iterator<Item = &'a Resource> {
        let of_servers = self.servers.iter().flat_map(|server| &server.reporters);
        self.cluster
            .infrastructure()
            .into_iter()
            .chain(of_servers.copied())
    }

    /// Takes in the objects as they are now.
    pub fn observe(&mut self, graph: &Graph) {
        if let Some(infrastructure) = self.infrastructure {
            self.verdicts
                .insert(&infrastructure.key, verdict(graph, &[infrastructure]));
        }
        for server in &self.servers {
            // Whether a Machine should have gone is not for the provider to say.
            match graph.get(&server.machine.key) {
                Some(machine) if !machine.is_being_deleted() => {
                    self.verdicts
                        .insert(&server.machine.key, verdict(graph, &server.reporters));
                }
                _ => {
                    self.verdicts.remove(&server.machine.key);
                }
            }
        }
    }

    /// The infrastructure cluster or the Machines that have this verdict.
    pub fn with_verdict(&self, gate: Gate, wanted: Verdict) -> Vec<&'a Key> {
        let is_behind_the_gate = |key: &Key| {
            let is_infrastructure = self.infrastructure.is_some_and(|found| found.key == *key);
            is_infrastructure == (gate == Gate::Infrastructure)
        };
        self.verdicts
            .iter()
            .filter(|(key, verdict)| **verdict == wanted && is_behind_the_gate(key))
            .map(|(key, _)| *key)
            .collect()
    }

    /// What the provider has said or done that no waiting will mend.
    pub fn refutations(&self, graph: &Graph) -> Vec<Problem> {
        let mut problems = Vec::new();
        if self.servers.is_empty() {
            return problems;
        }
        let is_at_stake =
            |before: &&Resource| self.infrastructure.is_some() || self.cluster.has_stopped(before);
        if let Some(before) = self.cluster.infrastructure().filter(is_at_stake)
            && let Some(now) = graph.get(&before.key)
        {
            problems.extend(other_infrastructure::check(&self.footing, now));
            problems.extend(failed_infrastructure::given_up(now));
        }
        for server in &self.servers {
            let machine = graph.get(&server.machine.key);
            problems.extend(machine.and_then(marked_for_remediation::check));
            problems.extend(
                current(graph, &server.reporters).filter_map(failed_infrastructure::given_up),
            );
        }
        problems
    }

    /// The servers that the provider has looked for in vain. A cloud that is busy gives the same.
    pub fn not_found(&self, graph: &Graph) -> Vec<Problem> {
        let reporters = self
            .servers
            .iter()
            .flat_map(|server| current(graph, &server.reporters));
        reporters
            .filter_map(failed_infrastructure::not_found)
            .collect()
    }

    /// What is still unconfirmed when the time is up, in the provider's own words.
    pub fn overdue(&self, gate: Gate, graph: &Graph) -> Vec<Problem> {
        let pending = self.with_verdict(gate, Verdict::Pending);
        let mut problems = Vec::new();
        if let Some(infrastructure) = self
            .infrastructure
            .filter(|found| pending.contains(&&found.key))
        {
            problems.push(unconfirmed(
                graph,
                &[infrastructure],
                "its network and load balancer",
            ));
        }
        for server in &self.servers {
            if pending.contains(&&server.machine.key) {
                problems.push(unconfirmed(graph, &server.reporters, "its server"));
            }
        }
        problems
    }

    /// A warning if the release has gone on with nothing but the provider's silence.
    pub fn old_status(&self) -> Option<Problem> {
        let unchanged = self.with_verdict(Gate::Servers, Verdict::Unchanged);
        let was_stopped = |server: &&Server<'_>| {
            self.cluster.has_stopped(server.machine) && unchanged.contains(&&server.machine.key)
        };
        let count = self.servers.iter().filter(was_stopped).count();
        let text = format!(
            "the provider's status of {} is from before the release; it has not objected, and may \
             write nothing when all is well",
            counted(count, "server")
        );
        (count > 0).then(|| Level::Warning.problem(OLD_STATUS, self.cluster.key(), text))
    }
}

/// Whether it is certain to be replaced once the cluster runs.
pub fn is_doomed(server: &Server<'_>) -> bool {
    remediation_mark(server.machine.object()).is_some()
        || server
            .objects()
            .any(|object| failure(object.object()).is_some())
}

fn current<'g>(graph: &'g Graph, objects: &[&Resource]) -> impl Iterator<Item = &'g Resource> {
    objects.iter().filter_map(|object| graph.get(&object.key))
}

/// Each of the objects has to agree, and one has to have said so anew.
fn verdict(graph: &Graph, reporters: &[&Resource]) -> Verdict {
    let mut best = Verdict::Pending;
    for before in reporters {
        match graph
            .get(&before.key)
            .map(|now| verdict_of_one(before, now))
        {
            None | Some(Verdict::Pending) => return Verdict::Pending,
            Some(verdict) => best = best.max(verdict),
        }
    }
    best
}

fn verdict_of_one(before: &Resource, now: &Resource) -> Verdict {
    let object = now.object();
    let proof = proof(object);
    if !is_provisioned(object)
        || failure(object).is_some()
        || proof.iter().any(|condition| !condition.is_true())
    {
        return Verdict::Pending;
    }
    let is_new = !is_provisioned(before.object());
    if providers::reporting(now.kind()).is_some() {
        return if is_new || !proof.is_empty() {
            Verdict::Confirmed
        } else {
            Verdict::Pending
        };
    }
    let all = conditions::all(object);
    if all
        .iter()
        .any(|condition| condition.name == "Ready" && !condition.is_true())
    {
        Verdict::Pending
    } else if is_new {
        Verdict::Confirmed
    } else {
        Verdict::Unchanged
    }
}

/// `reporters` is not empty.
fn unconfirmed(graph: &Graph, reporters: &[&Resource], what: &str) -> Problem {
    let complaint =
        current(graph, reporters).find_map(|now| Some((now, conditions::complaint(now.object())?)));
    let (subject, said) = match complaint {
        Some((now, condition)) => (now, format!("says {}", condition.describe())),
        None => (reporters[0], "has given no reason; read its log".to_owned()),
    };
    let text = format!("its provider has not confirmed {what}, and {said}");
    Level::Blocker.problem(TIMEOUT, &subject.key, text)
}
