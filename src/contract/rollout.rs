//! Which changes replace Machines, and how far counts may stray meanwhile.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;

use super::refs::{CONTROL_PLANE_INFRASTRUCTURE, GROUP_INFRASTRUCTURE, first_reference};
use crate::kubernetes::{Keys, Object, View};

/// The field in which a deployment's template differs from a set's, so that the set's Machines are replaced.
pub fn template_difference(deployment: &Object<'_>, set: &Object<'_>) -> Option<&'static str> {
    const TEXTS: [(&str, Keys); 3] = [
        ("spec.template.spec.version", &["spec", "template", "spec", "version"]),
        ("spec.template.spec.failureDomain", &["spec", "template", "spec", "failureDomain"]),
        ("spec.template.spec.bootstrap", &["spec", "template", "spec", "bootstrap", "dataSecretName"]),
    ];
    const REFS: [(&str, Keys); 2] = [
        ("spec.template.spec.infrastructureRef", GROUP_INFRASTRUCTURE),
        ("spec.template.spec.bootstrap", &["spec", "template", "spec", "bootstrap", "configRef"]),
    ];
    let other_text = TEXTS.iter().find(|(_, keys)| {
        deployment.peek(keys).text().unwrap_or_default() != set.peek(keys).text().unwrap_or_default()
    });
    let other_ref =
        || REFS.iter().find(|(_, keys)| first_reference(deployment, &[keys]) != first_reference(set, &[keys]));
    other_text.or_else(other_ref).map(|(field, _)| *field)
}

/// Whether a control plane's infrastructure machine was made from another template than the one that it names now.
pub fn is_from_another_template(control_plane: &Object<'_>, infrastructure: &Object<'_>) -> bool {
    let Ok(Some(template)) = first_reference(control_plane, &CONTROL_PLANE_INFRASTRUCTURE) else { return false };
    let origin = ["cluster.x-k8s.io/cloned-from-name", "cluster.x-k8s.io/cloned-from-groupkind"]
        .map(|key| infrastructure.annotation(key));
    let [Some(name), Some(kind)] = origin else { return false };
    name != template.name || kind != format!("{}.{}", template.kind, template.group)
}

/// From this time on, whatever was made before it is replaced.
pub fn rollout_after(group: &Object<'_>) -> Option<Time> {
    group.peek(&["spec", "rollout", "after"]).typed().or_else(|| group.peek(&["spec", "rolloutAfter"]).typed())
}

/// Whether a deployment leaves its outdated Machines until someone deletes them or lifts its own pause.
pub fn is_deferred(deployment: &Object<'_>) -> bool {
    strategy(deployment).get("type").text().as_deref() == Some("OnDelete")
        || deployment.peek(&["spec", "paused"]).boolean() == Some(true)
}

/// Whether a topology's entry stays at its version on purpose.
pub fn is_upgrade_deferred(entry: View<'_>) -> bool {
    let annotations = entry.get("metadata").get("annotations");
    ["topology.cluster.x-k8s.io/defer-upgrade", "topology.cluster.x-k8s.io/hold-upgrade-sequence"]
        .iter()
        .any(|key| !annotations.get(key).is_null())
}

/// How many Machines a group may have above its replicas. A percentage rounds up.
pub fn max_surge(group: &Object<'_>, replicas: usize) -> usize {
    limit(group, "maxSurge", replicas, 99).unwrap_or(1)
}

/// How many Machines a deployment may lack. A percentage rounds down.
pub fn max_unavailable(deployment: &Object<'_>, replicas: usize) -> usize {
    limit(deployment, "maxUnavailable", replicas, 0).unwrap_or(0)
}

fn limit(group: &Object<'_>, field: &str, replicas: usize, rounding: usize) -> Option<usize> {
    match strategy(group).get("rollingUpdate").get(field).typed()? {
        IntOrString::Int(count) => count.try_into().ok(),
        IntOrString::String(percent) => {
            Some(replicas.checked_mul(percent.strip_suffix('%')?.parse().ok()?)?.checked_add(rounding)? / 100)
        }
    }
}

fn strategy<'a>(group: &'a Object<'_>) -> View<'a> {
    let spellings: [Keys; 3] = [&["spec", "rollout", "strategy"], &["spec", "strategy"], &["spec", "rolloutStrategy"]];
    spellings.into_iter().map(|keys| group.peek(keys)).find(|strategy| !strategy.is_null()).unwrap_or(View::NULL)
}
