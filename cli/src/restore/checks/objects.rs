//! Checks of single objects: deletions, owners, hosts, labels, pauses and bindings.

use capi_guard::hold::trigger::RestoreMode;

use super::Subject;
use crate::restore::inventory::Inventory;
use crate::restore::problem::{Problem, Weight};
use crate::restore::record::Record;

pub const FOREIGN_PAUSE: &str = "foreign-pause";

pub fn each(subject: &Subject<'_>) -> Vec<Problem> {
    subject.sleepers().flat_map(|record| one(subject.inventory, record)).collect()
}

pub fn one(inventory: &Inventory, record: &Record) -> Vec<Problem> {
    let mut problems = Vec::new();
    if record.is_being_deleted {
        let text = "is being deleted, so on release its controller would destroy what it stands for; \
                    to keep that, clear its finalizers and restore it again";
        problems.push(Problem::blocker("deleting", &record.key, text));
    }
    if let Some(owner) = inventory.stale_owners(record).next() {
        let text = format!(
            "its ownerReference to {} {} has an old UID, so the garbage collector would delete it; resume takes that off first",
            owner.kind, owner.name
        );
        problems.push(Problem::warning("stale-owner", &record.key, text));
    }
    if record.key.kind().is_bare_metal_host() && !record.has_status {
        let text = "has no status, so the server would be inspected and provisioned again; \
                    restore its status, or the annotation baremetalhost.metal3.io/status";
        let weight =
            if record.consumer.is_some() || record.cluster_name.is_some() { Weight::Blocker } else { Weight::Warning };
        problems.push(Problem::blocker("host-status", &record.key, text).weighing(weight));
    }
    problems
}

pub fn namespace(subject: &Subject<'_>) -> Vec<Problem> {
    let name = &subject.family.cluster.key.namespace;
    let holds_creates = subject
        .inventory
        .namespace(name)
        .filter(|namespace| RestoreMode::from_value(namespace.label(subject.restore_label)) == RestoreMode::Always);
    let text =
        format!("has the label {}, so each new Machine would be held; resume takes it off", subject.restore_label);
    let labelled = holds_creates.map(|namespace| Problem::warning("namespace-label", &namespace.key, text));
    let terminating = terminating_namespace(subject.inventory, name).filter(|_| subject.sleepers().next().is_some());
    terminating.into_iter().chain(labelled).collect()
}

pub fn terminating_namespace(inventory: &Inventory, name: &str) -> Option<Problem> {
    let namespace = inventory.namespace(name).filter(|namespace| namespace.is_being_deleted)?;
    let text = "is being deleted, so whatever is released in it would be destroyed with its servers; \
                drop the records alone, and restore into a new namespace";
    Some(Problem::blocker("deleting", &namespace.key, text).weighing(Weight::Fatal))
}

pub fn label_in_selectors(subject: &Subject<'_>) -> Vec<Problem> {
    let text = format!(
        "selects on {}, so it would replace its Machines once they lose that label; take it out of the selector",
        subject.restore_label
    );
    let offenders = subject.sleepers().filter(|record| record.selects_on(subject.restore_label));
    offenders.map(|record| Problem::blocker("label-in-selector", &record.key, &text)).collect()
}

pub fn foreign_pauses(subject: &Subject<'_>) -> Vec<Problem> {
    let is_paused = |record: &&Record| record.key.kind().is_holdable() && record.markers.has_foreign_pause();
    let text = "has a pause that is not capi-guard's, so it stays paused; resume --unpause lifts that too";
    let shared = subject.family.shared.iter().chain(&subject.family.add_ons).filter(|record| record.is_held());
    subject
        .family
        .members
        .iter()
        .chain(shared)
        .copied()
        .filter(is_paused)
        .map(|record| Problem::warning(FOREIGN_PAUSE, &record.key, text))
        .collect()
}

pub fn bindings(Subject { inventory, family, .. }: &Subject<'_>) -> Vec<Problem> {
    let applies_once = |add_on: &&&Record| add_on.key.kind == "ClusterResourceSet" && add_on.applies_once;
    let Some(set) = family.add_ons.iter().find(applies_once).filter(|_| !family.is_running()) else {
        return Vec::new();
    };
    let binding = set.key.beside(&set.key.group, "ClusterResourceSetBinding", &family.cluster.key.name);
    if !inventory.lacks(&binding) || family.members.iter().any(|member| member.key.kind == binding.kind) {
        return Vec::new();
    }
    let text = format!("missing, so {} would apply its ApplyOnce resources again; restore it", set.key.short());
    vec![Problem::blocker("missing-binding", &binding, text)]
}
