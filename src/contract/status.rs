//! What controllers report.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;

use crate::kubernetes::{Object, View, find_condition};
use crate::names::{REMEDIATE_ANNOTATION, SKIP_REMEDIATION_ANNOTATION};

const TOPOLOGY: &str = "TopologyReconciled";

/// Whether a condition is true, if the object has it. v1beta1 keeps the newer conditions in a
/// section of their own.
fn is_true(object: &Object<'_>, name: &str) -> Option<bool> {
    let found = [
        find_condition(object.peek(&["status", "v1beta2"]), name),
        object.condition(name),
    ];
    found
        .into_iter()
        .find_map(|condition| condition.get("status").text())
        .map(|status| status == "True")
}

/// Whether the first control plane Machine of a Cluster or of a control plane has come up.
pub fn is_initialized(object: &Object<'_>) -> bool {
    let status = object.peek(&["status"]);
    let spellings = [
        status.at(&["initialization", "controlPlaneInitialized"]),
        status.get("initialized"),
    ];
    spellings.iter().any(|field| field.boolean() == Some(true))
        || is_true(object, "ControlPlaneInitialized") == Some(true)
}

/// How many Machines of a deployment differ from its spec. `None` if its controller has not
/// counted them since the spec last changed.
pub fn outdated_machines(deployment: &Object<'_>) -> Option<usize> {
    if !is_current(deployment) {
        return None;
    }
    let count = |key: &str| deployment.peek(&["status", key]).count();
    let up_to_date = count("upToDateReplicas").or(count("updatedReplicas"));
    Some(count("replicas")?.saturating_sub(up_to_date.unwrap_or(0)))
}

pub fn has_conditions(object: &Object<'_>) -> bool {
    is_paused(object).is_some() || !object.peek(&["status", "conditions"]).is_null()
}

/// Whether its controller has noticed a pause. `None` if no controller has said either.
pub fn is_paused(object: &Object<'_>) -> Option<bool> {
    is_true(object, "Paused")
}

/// When its controller noted the pause.
pub fn paused_since(object: &Object<'_>) -> Option<Time> {
    if is_paused(object) != Some(true) {
        return None;
    }
    object.condition("Paused").get("lastTransitionTime").typed()
}

/// Whether its controller has acted on the spec as it is now.
pub fn is_current(object: &Object<'_>) -> bool {
    let observed = object
        .peek(&["status", "observedGeneration"])
        .typed::<i64>();
    observed.is_some() && observed == object.peek(&["metadata", "generation"]).typed()
}

/// Whether the topology controller can use this ClusterClass.
pub fn is_class_ready(class: &Object<'_>) -> bool {
    // The condition had another name up to v1beta1.
    is_current(class)
        && ["VariablesReady", "VariablesReconciled"]
            .iter()
            .any(|name| is_true(class, name) == Some(true))
}

/// Whether the topology controller has looked at this Cluster as it is now, and has not failed.
pub fn has_applied_topology(cluster: &Object<'_>) -> bool {
    let newer = find_condition(cluster.peek(&["status", "v1beta2"]), TOPOLOGY);
    let condition = if newer.is_null() {
        cluster.condition(TOPOLOGY)
    } else {
        newer
    };
    let reason = condition.get("reason");
    let observed = condition.get("observedGeneration");
    // Before v1.9 a condition does not say which generation it is of.
    let is_current = observed.is_null()
        || observed.typed::<i64>() == cluster.peek(&["metadata", "generation"]).typed();
    let has_failed = reason.text().is_some_and(|reason| {
        ["Failed", "NotReconciled", "Paused", "Error"]
            .iter()
            .any(|end| reason.ends_with(end))
    });
    is_true(cluster, TOPOLOGY).is_some() && is_current && !has_failed
}

/// What the topology controller says is wrong.
pub fn topology_complaint(cluster: &Object<'_>) -> Option<String> {
    cluster.condition(TOPOLOGY).get("message").typed()
}

/// Whether a Machine has been paired with its Node.
pub fn has_node(machine: &Object<'_>) -> bool {
    !machine.peek(&["status", "nodeRef"]).is_null()
}

/// Why a Machine is about to be replaced.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum RemediationMark {
    /// Its provider or a person has asked for that, and a health check will obey.
    Annotation,
    /// A health check has handed it to its set or control plane.
    Condition,
}

pub fn remediation_mark(machine: &Object<'_>) -> Option<RemediationMark> {
    let is_annotated = machine.annotation(REMEDIATE_ANNOTATION).is_some()
        && machine.annotation(SKIP_REMEDIATION_ANNOTATION).is_none();
    if is_annotated {
        return Some(RemediationMark::Annotation);
    }
    // The owner takes back its own condition once the Machine has passed a check again.
    let is_handed_over = is_true(machine, "OwnerRemediated") == Some(false)
        && is_true(machine, "HealthCheckSucceeded") != Some(true);
    is_handed_over.then_some(RemediationMark::Condition)
}

/// Whether a Machine's controller has found it to differ from its group's spec.
pub fn is_outdated(machine: &Object<'_>) -> bool {
    is_true(machine, "UpToDate") == Some(false)
}

/// How many Machines a group had when its controller last looked.
pub fn counted_machines(group: &Object<'_>) -> Option<usize> {
    group.peek(&["status", "replicas"]).typed()
}

/// Whether a group's controller says that it is about to create or delete Machines.
pub fn is_changing(group: &Object<'_>) -> bool {
    ["RollingOut", "ScalingUp", "ScalingDown"]
        .iter()
        .any(|name| is_true(group, name) == Some(true))
}

/// Whether a health check has a controller that has yet to find all its Machines healthy. A check
/// with no status counts too if its Cluster's controller has run, since its own controller is then
/// just slow.
pub fn is_undecided(check: &Object<'_>, cluster: &Object<'_>) -> bool {
    let expected = check.peek(&["status", "expectedMachines"]).count();
    let healthy = check.peek(&["status", "currentHealthy"]).count();
    match is_paused(check) {
        Some(is_paused) => {
            is_paused || expected.is_none() || healthy.unwrap_or(0) < expected.unwrap_or(0)
        }
        None => is_paused(cluster) == Some(false),
    }
}

/// A restore drops the status, which the controller fills again from the Machine's config.
pub fn certificates_expiry(machine: &Object<'_>, config: View<'_>) -> Option<Time> {
    let noted = |object: View<'_>| {
        object
            .get("metadata")
            .get("annotations")
            .get("machine.cluster.x-k8s.io/certificates-expiry")
            .typed()
    };
    noted(machine.peek(&[]))
        .or_else(|| noted(config))
        .or_else(|| machine.peek(&["status", "certificatesExpiryDate"]).typed())
}
