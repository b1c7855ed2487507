//! Refs that lead nowhere, and objects that no ref leads to.

use std::collections::HashSet;

use capi_guard::text::argument;
use serde_json::json;

use super::Subject;
use crate::key::Key;
use crate::links::{Link, Purpose};
use crate::restore::problem::{Problem, Weight};
use crate::restore::record::Record;

pub fn unresolved(subject: &Subject<'_>) -> Vec<Problem> {
    let sleepers: HashSet<&Key> = subject.sleepers().map(|record| &record.key).collect();
    let mut reported = HashSet::new();
    let mut problems = Vec::new();
    for user in subject.family.all().filter(|user| !user.is_retired_set()) {
        let weight = if sleepers.contains(&user.key) { Weight::Blocker } else { Weight::Warning };
        for Link { purpose, path, target } in &user.links {
            if subject.inventory.lacks(target) && reported.insert((target, weight == Weight::Blocker)) {
                let consequence = consequence(user, *purpose);
                let text =
                    format!("missing, though {} names it at {path}, so {consequence}; restore it", user.key.short());
                problems.push(Problem::blocker("missing-ref", target, text).weighing(weight));
            }
        }
        for identity in user.uses.iter().filter(|used| used.kind.ends_with("Identity") && subject.inventory.lacks(used))
        {
            if reported.insert((identity, false)) {
                let text =
                    format!("missing, though {} names it, so its provider may have no credentials", user.key.short());
                problems.push(Problem::warning("missing-ref", identity, text));
            }
        }
    }
    problems
}

fn consequence(user: &Record, purpose: Purpose) -> &'static str {
    match (user.key.kind.as_str(), purpose) {
        (_, Purpose::Class) => "the Cluster can be neither updated nor reconciled",
        ("Cluster", _) => "the cluster would stall, and a new one of that name would start from nothing",
        ("Machine", _) => "the Machine would count as failed, and be replaced",
        _ => "no machine could be created from it",
    }
}

/// Topology finds these by ref alone. Git creates the Cluster without refs, and a restore then skips it.
pub fn unreferenced(subject: &Subject<'_>) -> Vec<Problem> {
    let cluster = subject.family.cluster;
    let problem = |record: &Record| {
        let (purpose, field) = match record.key.kind() {
            kind if kind.is_control_plane() => (Purpose::ControlPlane, "controlPlaneRef"),
            kind if kind.is_infrastructure_cluster() => (Purpose::Infrastructure, "infrastructureRef"),
            _ => return None,
        };
        if record.cluster_name.as_ref() != Some(&cluster.key.name)
            || cluster.links.iter().any(|link| link.target == record.key)
        {
            return None;
        }
        let text = match cluster.link(purpose) {
            Some(other) => format!(
                "has this cluster's label, but spec.{field} names {}, so there would be two; \
                 drop the record of the wrong one, and point the ref at the other",
                other.short()
            ),
            None => format!(
                "has this cluster's label, but the Cluster has no spec.{field}, so a second one would be built; \
                 mend the ref: {}",
                mending_command(cluster, field, record)
            ),
        };
        Some(Problem::blocker("unreferenced", &record.key, text).weighing(Weight::Fatal))
    };
    subject.sleepers().filter_map(problem).collect()
}

fn mending_command(cluster: &Record, field: &str, target: &Record) -> String {
    let word = |text, placeholder| argument(text, placeholder).to_owned();
    let mut reference = json!({"kind": word(&target.key.kind, "KIND"), "name": word(&target.key.name, "NAME")});
    if cluster.api_version.ends_with("/v1beta1") {
        reference["apiVersion"] = json!(word(&target.api_version, "API_VERSION"));
        reference["namespace"] = json!(word(&target.key.namespace, "NAMESPACE"));
    } else {
        reference["apiGroup"] = json!(word(&target.key.group, "GROUP"));
    }
    let (name, namespace) = (word(&cluster.key.name, "CLUSTER"), word(&cluster.key.namespace, "NAMESPACE"));
    let patch = json!({"spec": {field: reference}});
    format!("kubectl patch clusters.cluster.x-k8s.io {name} -n {namespace} --type merge -p '{patch}'")
}

/// An infrastructure machine is the trace that a missing Machine leaves, and usually has its name.
pub fn leftover_machines(subject: &Subject<'_>) -> Vec<Problem> {
    let claimed: HashSet<&Key> =
        subject.family.of_kind("Machine").filter_map(|machine| machine.link(Purpose::Infrastructure)).collect();
    let is_leftover = |record: &&Record| {
        // A pool's controller makes the Machines for its instances again.
        let is_pooled = record.key.kind.contains("Pool") || record.label("cluster.x-k8s.io/pool-name").is_some();
        record.key.kind().is_infrastructure()
            && record.key.kind.ends_with("Machine")
            && !is_pooled
            && !claimed.contains(&record.key)
    };
    let problem = |record: &Record| {
        let text =
            format!("no Machine names it, so its server would be abandoned; restore Machine {}", record.key.name);
        Problem::blocker("missing-machine", &record.key, text)
    };
    subject.sleepers().filter(is_leftover).map(problem).collect()
}
