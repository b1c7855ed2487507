//! Whether each parent finds as many children as it wants. It would create or delete the difference.

use capi_guard::rules::machine_selector::DEPLOYMENT_NAME_LABEL;

use super::Subject;
use crate::links::Purpose;
use crate::restore::problem::Problem;
use crate::restore::record::Record;
use crate::terminal::counted;

const TOPOLOGY_LABELS: [(&str, &str); 2] = [
    ("MachineDeployment", "topology.cluster.x-k8s.io/deployment-name"),
    ("MachinePool", "topology.cluster.x-k8s.io/pool-name"),
];

pub fn replicas(subject: &Subject<'_>) -> Vec<Problem> {
    let family = subject.family;
    let problem = |parent: &Record| {
        let children = family.selected_by(parent);
        if family.is_running() && children.is_empty() && is_newly_added(subject, parent) {
            return None;
        }
        let text = if parent.is("MachineDeployment") {
            deployment_gap(parent, &children)?
        } else if parent.is("MachineSet") {
            machine_gap(parent, children.len(), "")?
        } else if family.cluster.link(Purpose::ControlPlane) == Some(&parent.key)
            && parent.link(Purpose::Infrastructure).is_some()
        {
            let worse = if children.is_empty() { ", as a new control plane" } else { ", and remove live etcd members" };
            machine_gap(parent, children.len(), worse)?
        } else {
            return None;
        };
        Some(Problem::blocker("replicas", &parent.key, text))
    };
    subject.sleepers().filter_map(problem).collect()
}

/// A deployment of which there is no trace yet, or a set that a live deployment has just made.
fn is_newly_added(subject: &Subject<'_>, parent: &Record) -> bool {
    if parent.is("MachineDeployment") {
        return subject
            .family
            .of_kind("Machine")
            .all(|machine| machine.label(DEPLOYMENT_NAME_LABEL) != Some(&parent.key.name));
    }
    parent.is("MachineSet") && !parent.owners.is_empty() && subject.inventory.stale_owners(parent).next().is_none()
}

fn machine_gap(parent: &Record, found: usize, worse: &str) -> Option<String> {
    let wanted = parent.replicas.unwrap_or(1);
    let has = format!("has {found} of {}", counted(wanted, "Machine"));
    match (wanted.saturating_sub(found), found.saturating_sub(wanted)) {
        (0, 0) => None,
        (0, extra) => Some(format!("{has}, so it would delete {extra}; correct its replicas")),
        (missing, _) => {
            Some(format!("{has}, so it would build {}{worse}; restore what is missing", counted(missing, "new server")))
        }
    }
}

fn deployment_gap(deployment: &Record, sets: &[&Record]) -> Option<String> {
    let found: usize = sets.iter().map(|set| set.replicas.unwrap_or(1)).sum();
    match deployment.replicas {
        Some(wanted) if wanted == found => None,
        _ if sets.is_empty() => {
            Some("has no MachineSet, so it would build a new set of servers; restore its sets".to_owned())
        }
        Some(wanted) => Some(format!(
            "wants {} and its MachineSets {found}, so it would {} servers; restore a missing set, or correct its replicas",
            counted(wanted, "Machine"),
            if wanted > found { "build" } else { "delete" },
        )),
        None => None,
    }
}

pub fn topology(subject: &Subject<'_>) -> Vec<Problem> {
    let (family, cluster) = (subject.family, subject.family.cluster);
    if family.is_running() || cluster.link(Purpose::Class).is_none() {
        return Vec::new();
    }
    let mut problems = Vec::new();
    let mut add = |subject, text: String| problems.push(Problem::blocker("topology", subject, text));
    if cluster.link(Purpose::ControlPlane).is_none() || cluster.link(Purpose::Infrastructure).is_none() {
        add(&cluster.key, "lacks a ref to its control plane or infrastructure, so new ones would be built".to_owned());
    }
    for (kind, label) in TOPOLOGY_LABELS {
        let entries = || cluster.topology.iter().filter(|(of, _)| *of == kind).map(|(_, name)| name.as_str());
        for entry in entries().filter(|entry| family.of_kind(kind).all(|built| built.label(label) != Some(entry))) {
            add(&cluster.key, format!("topology entry {entry} has no {kind}, so a new one would be built; restore it"));
        }
        let is_unlisted = |built: &&Record| built.label(label).is_some_and(|name| entries().all(|entry| entry != name));
        for built in family.of_kind(kind).filter(is_unlisted) {
            add(
                &built.key,
                "is not in the Cluster's topology, so it would be deleted with its servers; add its entry".to_owned(),
            );
        }
    }
    problems
}
