//! How a write changes the size of each group of Machines.

use std::borrow::Cow;

use super::cluster::{CONTROL_PLANE_ENTRY, WORKER_LISTS};
use super::kinds::CLUSTER;
use crate::kubernetes::{FieldPath, Keys, Object, Step, View};
use crate::providers;

pub const REPLICAS: Keys = &["spec", "replicas"];
const AUTOSCALER_RANGE: [&str; 2] = [
    "cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size",
    "cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size",
];
const MANAGED_BY_THE_CLOUD: &str = "cluster.x-k8s.io/replicas-managed-by";
/// What decides the size of a deployment or a pool.
pub const WORKER_SIZE: &[Keys] = &[
    REPLICAS,
    &["metadata", "annotations", AUTOSCALER_RANGE[0]],
    &["metadata", "annotations", AUTOSCALER_RANGE[1]],
    &["metadata", "annotations", MANAGED_BY_THE_CLOUD],
];

/// A group that is written with a size, or whose size follows from what is left out.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Resize<'a> {
    pub field: FieldPath,
    pub is_control_plane: bool,
    /// `None` where a topology left the size to others.
    pub from: Option<usize>,
    pub to: usize,
    pub cause: Cause<'a>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Cause<'a> {
    Set,
    /// `replicas` is gone, so Cluster API defaults it.
    Dropped,
    /// The topology no longer has an entry of this name.
    EntryRemoved(Cow<'a, str>),
}

/// For a deployment, a pool, a control plane, or a Cluster with a topology.
pub fn resizes<'a>(old: &'a Object<'_>, new: &'a Object<'_>) -> Vec<Resize<'a>> {
    if new.kind() == CLUSTER {
        return in_topology(old, new);
    }
    let is_control_plane = new.kind().is_control_plane();
    let sizes = [old, new].map(|object| object.peek(REPLICAS));
    // Other control planes have defaults of their own, or none.
    if is_control_plane && sizes[1].is_null() && providers::control_plane(new.kind().kind).is_none() {
        return Vec::new();
    }
    resize(FieldPath::of(REPLICAS), is_control_plane, sizes, new.peek(&["metadata"])).into_iter().collect()
}

/// A Scale leaves out a size of zero.
pub fn of_control_plane_scale<'a>(old: &Object<'_>, new: &Object<'_>) -> Resize<'a> {
    let [from, to] = [old, new].map(|scale| scale.peek(REPLICAS).count().unwrap_or(0));
    Resize { field: FieldPath::of(REPLICAS), is_control_plane: true, from: Some(from), to, cause: Cause::Set }
}

fn in_topology<'a>(old: &'a Object<'_>, new: &'a Object<'_>) -> Vec<Resize<'a>> {
    // Without a topology, nothing deletes what it made.
    if new.peek(&["spec", "topology"]).is_null() {
        return Vec::new();
    }
    let replicas = Step::Key("replicas");
    let sizes = [old, new].map(|cluster| cluster.peek(CONTROL_PLANE_ENTRY).get("replicas"));
    let mut resizes =
        Vec::from_iter(resize(FieldPath::of(CONTROL_PLANE_ENTRY).join(replicas), true, sizes, View::NULL));
    for list in WORKER_LISTS {
        for (name, before, after) in list.compare(old, new) {
            let from = before.get("replicas");
            resizes.extend(match after {
                Some(entry) => resize(
                    entry.path.join(replicas),
                    false,
                    [from, entry.view.get("replicas")],
                    entry.view.get("metadata"),
                ),
                None => Some(Resize {
                    field: list.path(),
                    is_control_plane: false,
                    from: from.count(),
                    to: 0,
                    cause: Cause::EntryRemoved(name),
                }),
            });
        }
    }
    resizes
}

fn resize<'a>(
    field: FieldPath,
    is_control_plane: bool,
    [from, to]: [View<'_>; 2],
    metadata: View<'_>,
) -> Option<Resize<'a>> {
    let annotations = if is_control_plane { View::NULL } else { metadata.get("annotations") };
    if is_managed(annotations) {
        return None;
    }
    let from = from.count();
    let (to, cause) =
        if to.is_null() { (defaulted(from?, annotations), Cause::Dropped) } else { (to.count()?, Cause::Set) };
    Some(Resize { field, is_control_plane, from, to, cause })
}

pub fn is_autoscaled(group: &Object<'_>) -> bool {
    AUTOSCALER_RANGE.iter().all(|key| group.annotation(key).is_some())
}

fn is_managed(annotations: View<'_>) -> bool {
    annotations.get(MANAGED_BY_THE_CLOUD).text().is_some_and(|manager| manager != "false")
}

/// Whether `replicas` follows the cloud, and not the other way round.
pub fn is_left_to_the_cloud(group: &Object<'_>) -> bool {
    is_managed(group.peek(&["metadata", "annotations"]))
}

/// Whether the autoscaler or the cloud decides a group's size.
pub fn is_scaled_by_others(group: &Object<'_>) -> bool {
    is_left_to_the_cloud(group) || AUTOSCALER_RANGE.iter().any(|key| group.annotation(key).is_some())
}

/// What a group of `old` machines gets when it is written with no `replicas`. A new group had 0.
pub fn by_default(old: usize, group: &Object<'_>) -> usize {
    defaulted(old, if group.kind().is_control_plane() { View::NULL } else { group.peek(&["metadata", "annotations"]) })
}

fn defaulted(old: usize, annotations: View<'_>) -> usize {
    match annotations.get_all(AUTOSCALER_RANGE).map(|size| size.text()?.parse::<usize>().ok()) {
        [Some(min), Some(_)] if old < min => min,
        [Some(_), Some(max)] => old.min(max),
        _ => 1,
    }
}
