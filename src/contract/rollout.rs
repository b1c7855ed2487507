//! Which changes replace Machines, and how far counts may stray meanwhile.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;

use serde_json::Value;

use super::cluster::{CONTROL_PLANE_ENTRY, WORKER_LISTS};
use super::kinds::{CLUSTER, MACHINE_DEPLOYMENT};
use super::refs::{self, GROUP_BOOTSTRAP, GROUP_INFRASTRUCTURE, first_reference};
use crate::kubernetes::{Field, FieldPath, Keys, Object, Reference, Step, View};
use crate::providers;

/// In v1beta2, and up to v1beta1.
const ROLLOUT_AFTER: [Keys; 2] = [&["spec", "rollout", "after"], &["spec", "rolloutAfter"]];

/// A change of spec that replaces Machines. Controllers compare the spec with the Machines and not with
/// the last spec, so a write that reverts an unfinished rollout looks like a whole one.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Replacement {
    pub field: FieldPath,
    /// The key within a large field that changed.
    pub part: Option<String>,
    /// An upper bound. `None` where a topology leaves a size to others.
    pub machines: Option<usize>,
}

/// For a deployment, a control plane or a Cluster's topology. What a pool's provider, a class or a
/// variable makes of a change cannot be told from the one object.
pub fn replacements(old: &Object<'_>, new: &Object<'_>) -> Vec<Replacement> {
    let whole = |keys| (keys, None);
    let changed = match new.kind() {
        CLUSTER => return in_topology(old, new),
        MACHINE_DEPLOYMENT if is_deferred(new) => None,
        MACHINE_DEPLOYMENT => template_difference(new, old).or_else(|| new_deadline(old, new)).map(whole),
        kind if kind.is_control_plane() => control_plane_difference(old, new),
        _ => None,
    };
    let machines = kept([old, new].map(|group| group.peek(&["spec"])));
    let replacement = |(keys, part)| Replacement { field: FieldPath::of(keys), part, machines };
    changed.filter(|_| machines != Some(0)).map(replacement).into_iter().collect()
}

/// How many Machines a group has both before and after.
fn kept(groups: [View<'_>; 2]) -> Option<usize> {
    groups.into_iter().filter_map(|group| group.get("replicas").count()).min()
}

/// Cluster API's webhooks add a missing `v`.
fn is_other_text(one: View<'_>, other: View<'_>, optional_prefix: &str) -> bool {
    let [one, other] = [one, other].map(|text| text.text().unwrap_or_default());
    one.strip_prefix(optional_prefix).unwrap_or(&one) != other.strip_prefix(optional_prefix).unwrap_or(&other)
}

/// The field in which a deployment's template differs from a set's, so that the set's Machines are replaced.
pub fn template_difference(deployment: &Object<'_>, set: &Object<'_>) -> Option<Keys> {
    const BOOTSTRAP: Keys = &["spec", "template", "spec", "bootstrap"];
    const VERSION: Keys = &["spec", "template", "spec", "version"];
    const FAILURE_DOMAIN: Keys = &["spec", "template", "spec", "failureDomain"];
    let differs = |keys, prefix| is_other_text(deployment.peek(keys), set.peek(keys), prefix);
    let names_another = |keys| first_reference(deployment, &[keys]) != first_reference(set, &[keys]);
    let fields = [
        (VERSION, differs(VERSION, "v")),
        (FAILURE_DOMAIN, differs(FAILURE_DOMAIN, "")),
        (BOOTSTRAP, differs(&["spec", "template", "spec", "bootstrap", "dataSecretName"], "")),
        (GROUP_INFRASTRUCTURE, names_another(GROUP_INFRASTRUCTURE)),
        (BOOTSTRAP, names_another(GROUP_BOOTSTRAP)),
    ];
    fields.into_iter().find(|(_, is_other)| *is_other).map(|(field, _)| field)
}

/// The policy has no clock, so a time that is set counts as one that will come.
fn is_new_deadline(old: View<'_>, new: View<'_>) -> bool {
    !new.is_null() && is_other_text(old, new, "")
}

pub fn new_deadline(old: &Object<'_>, new: &Object<'_>) -> Option<Keys> {
    let is_new = |keys: &Keys| ROLLOUT_AFTER.iter().all(|spelling| is_new_deadline(old.peek(spelling), new.peek(keys)));
    ROLLOUT_AFTER.into_iter().find(is_new)
}

fn control_plane_difference(old: &Object<'_>, new: &Object<'_>) -> Option<(Keys, Option<String>)> {
    // A hosted or managed control plane has no Machines.
    refs::machine_template(new)?;
    if let Some(keys) = version_or_template_difference(old, new) {
        return Some((keys, None));
    }
    let specs = [old, new].map(|object| object.peek(&["spec"]).typed().unwrap_or(Value::Null));
    let Some((keys, [old, new])) = providers::control_plane(new.kind().kind)?.config_difference(&specs[0], &specs[1])
    else {
        return Some((new_deadline(old, new)?, None));
    };
    let members = [&old, &new].into_iter().filter_map(Value::as_object).flatten();
    Some((keys, members.map(|(key, _)| key).find(|key| old[key] != new[key]).cloned()))
}

/// Of a control plane that has Machines.
pub fn version_or_template_difference(old: &Object<'_>, new: &Object<'_>) -> Option<Keys> {
    const VERSION: Keys = &["spec", "version"];
    let known = providers::control_plane(new.kind().kind);
    let version_replaces = known.is_none_or(|known| (known.version_replaces)(new.peek(&["spec"])));
    if version_replaces && is_other_text(old.peek(VERSION), new.peek(VERSION), "v") {
        return Some(VERSION);
    }
    let ((_, old), (place, new)) = refs::machine_template(old).zip(refs::machine_template(new))?;
    (old != new).then_some(place)
}

fn in_topology(old: &Object<'_>, new: &Object<'_>) -> Vec<Replacement> {
    const VERSION: Keys = &["spec", "topology", "version"];
    if old.peek(&["spec", "topology"]).is_null() || new.peek(&["spec", "topology"]).is_null() {
        return Vec::new();
    }
    let control_plane = Field { path: FieldPath::of(CONTROL_PLANE_ENTRY), view: new.peek(CONTROL_PLANE_ENTRY) };
    let mut groups = vec![(old.peek(CONTROL_PLANE_ENTRY), control_plane)];
    let [deployments, _pools] = WORKER_LISTS;
    let workers = deployments.compare(old, new).into_iter().filter_map(|(_, before, after)| Some((before, after?)));
    groups.extend(workers.filter(|(_, after)| !is_on_delete(after.view)));
    groups.retain(|(before, after)| kept([*before, after.view]) != Some(0));

    if is_other_text(old.peek(VERSION), new.peek(VERSION), "v") {
        let upgraded = groups.iter().filter(|(_, after)| !is_upgrade_deferred(after.view));
        let machines = upgraded
            .map(|(before, after)| kept([*before, after.view]))
            .try_fold(0, |sum: usize, count| sum.checked_add(count?));
        return vec![Replacement { field: FieldPath::of(VERSION), part: None, machines }];
    }
    let replacement = |(before, after): (View<'_>, Field<'_>)| {
        let [old, new] = [before, after.view].map(|entry| entry.get_all(["failureDomain", "rollout"]));
        let field = match is_other_text(old[0], new[0], "") {
            true => after.path.join(Step::Key("failureDomain")),
            false if is_new_deadline(old[1].get("after"), new[1].get("after")) => {
                after.path.join(Step::Key("rollout")).join(Step::Key("after"))
            }
            false => return None,
        };
        Some(Replacement { field, part: None, machines: kept([before, after.view]) })
    };
    groups.into_iter().filter_map(replacement).collect()
}

/// The annotations with the name, and with `Kind.group`, of the template from which an object was made.
pub const CLONED_FROM: [&str; 2] = ["cluster.x-k8s.io/cloned-from-name", "cluster.x-k8s.io/cloned-from-groupkind"];

/// The template from which an infrastructure machine was made.
pub fn cloned_from(infrastructure: &Object<'_>) -> Option<Reference> {
    let name = infrastructure.annotation(CLONED_FROM[0])?.into_owned();
    let kind_and_group = infrastructure.annotation(CLONED_FROM[1])?;
    let (kind, group) = kind_and_group.split_once('.').unwrap_or((&kind_and_group, ""));
    Some(Reference { group: group.to_owned(), kind: kind.to_owned(), name })
}

/// From this time on, whatever was made before it is replaced.
pub fn rollout_after(group: &Object<'_>) -> Option<(Keys, Time)> {
    ROLLOUT_AFTER.into_iter().find_map(|keys| Some((keys, group.peek(keys).typed()?)))
}

/// A control plane replaces a Machine this long before its certificates expire.
pub fn days_before_expiry(control_plane: &Object<'_>) -> Option<(Keys, u16)> {
    const SPELLINGS: [Keys; 2] = [
        &["spec", "rollout", "before", "certificatesExpiryDays"],
        &["spec", "rolloutBefore", "certificatesExpiryDays"],
    ];
    SPELLINGS
        .into_iter()
        .find_map(|keys| Some((keys, control_plane.peek(keys).count()?.try_into().unwrap_or(u16::MAX))))
}

/// Whether a deployment leaves its outdated Machines until someone deletes them or lifts its own pause.
pub fn is_deferred(deployment: &Object<'_>) -> bool {
    is_on_delete(deployment.peek(&["spec"])) || deployment.peek(&["spec", "paused"]).boolean() == Some(true)
}

pub fn is_on_delete(spec: View<'_>) -> bool {
    strategy(spec).get("type").text().as_deref() == Some("OnDelete")
}

/// Whether a topology's entry stays at its version on purpose.
fn is_upgrade_deferred(entry: View<'_>) -> bool {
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
    match strategy(group.peek(&["spec"])).get("rollingUpdate").get(field).typed()? {
        IntOrString::Int(count) => count.try_into().ok(),
        IntOrString::String(percent) => {
            Some(replicas.checked_mul(percent.strip_suffix('%')?.parse().ok()?)?.checked_add(rounding)? / 100)
        }
    }
}

/// Of a group's spec, or of a topology's entry.
fn strategy(spec: View<'_>) -> View<'_> {
    let [rollout, of_workers, of_control_plane] = spec.get_all(["rollout", "strategy", "rolloutStrategy"]);
    [rollout.get("strategy"), of_workers, of_control_plane]
        .into_iter()
        .find(|strategy| !strategy.is_null())
        .unwrap_or(View::NULL)
}
