//! How a write changes the size of each group of Machines.

use super::cluster::control_plane_kind;
use super::entry::EntryKind;
use super::group::MachineGroup;
use super::kinds::CLUSTER;
use super::size::{REPLICAS, Replicas, Scaling};
use super::topology::{Entry, Topology};
use crate::before_after::BeforeAfter;
use crate::kubernetes::{FieldPath, Object, Step};
use crate::providers;

/// A group that is written with a size, or whose size follows from what is left out.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Resize {
    pub field: FieldPath,
    pub is_control_plane: bool,
    /// `None` where a topology left the size to others.
    pub from: Option<usize>,
    pub to: usize,
    pub cause: Cause,
}

/// How a write gives a group its new size.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Cause {
    Set,
    /// The autoscaler had the size, so `from` is only the least that it can have been.
    TakenFromAutoscaler,
    /// `replicas` is gone, so Cluster API defaults it.
    Dropped,
    /// The topology no longer has an entry of this name.
    EntryRemoved(String),
}

/// What a write does to a deployment, a pool, a control plane, or the groups of a Cluster's
/// topology.
pub fn resizes(objects: BeforeAfter<&Object<'_>>) -> Vec<Resize> {
    let kind = objects.after.kind();
    if kind == CLUSTER {
        return in_cluster(objects);
    }
    if providers::runs_as_pods(kind.kind) {
        return Vec::new();
    }
    let groups = objects.map(MachineGroup::from_object);
    let has_unknown_default = kind.is_control_plane()
        && providers::control_plane(kind.kind).is_none_or(|known| !known.defaults_to_one_replica);
    if has_unknown_default && groups.after.replicas.is_unset() {
        return Vec::new();
    }
    let replicas = groups.as_ref().map(|group| &group.replicas);
    Vec::from_iter(resize(
        FieldPath::of(REPLICAS),
        kind.is_control_plane(),
        replicas,
        &groups.after.scaling,
    ))
}

/// What a write to a group's `scale` does. A Scale leaves out a size of zero.
pub fn by_scale(scales: BeforeAfter<&Object<'_>>, is_control_plane: bool) -> Resize {
    let sizes = scales.map(|scale| scale.peek(REPLICAS).count().unwrap_or(0));
    Resize {
        field: FieldPath::of(REPLICAS),
        is_control_plane,
        from: Some(sizes.before),
        to: sizes.after,
        cause: Cause::Set,
    }
}

fn in_cluster(clusters: BeforeAfter<&Object<'_>>) -> Vec<Resize> {
    // Without a topology, nothing deletes what it made.
    let Some(topologies) = clusters.map(Topology::from_cluster).on_both_sides() else {
        return Vec::new();
    };
    let mut resizes = in_topology(topologies.as_ref());
    if control_plane_kind(clusters.before).is_some_and(|kind| providers::runs_as_pods(&kind)) {
        resizes.retain(|resize| !resize.is_control_plane);
    }
    resizes
}

fn in_topology(topologies: BeforeAfter<&Topology>) -> Vec<Resize> {
    let mut resizes = Vec::from_iter(in_entry(topologies.map(|topology| &topology.control_plane)));
    let remaining = topologies.after.workers_by_name();
    for before in topologies.before.named_workers() {
        match remaining.get(&(before.kind, before.name.as_str())) {
            Some(after) => resizes.extend(in_entry(BeforeAfter::new(before, after))),
            None => resizes.push(Resize {
                field: before.path().without_indices(),
                is_control_plane: false,
                from: before.replicas.count(),
                to: 0,
                cause: Cause::EntryRemoved(before.name.clone()),
            }),
        }
    }
    resizes
}

fn in_entry(entries: BeforeAfter<&Entry>) -> Option<Resize> {
    let field = entries.after.path().join(Step::Key("replicas"));
    let is_control_plane = entries.after.kind == EntryKind::ControlPlane;
    let replicas = entries.map(|entry| &entry.replicas);
    let mut resize = resize(field, is_control_plane, replicas, &entries.after.scaling())?;
    if replicas.before.is_unset()
        && let Some(least) = entries.before.scaling().least_size()
        && resize.to < least
    {
        resize.from = Some(least);
        resize.cause = Cause::TakenFromAutoscaler;
    }
    Some(resize)
}

fn resize(
    field: FieldPath,
    is_control_plane: bool,
    replicas: BeforeAfter<&Replicas>,
    scaling: &Scaling,
) -> Option<Resize> {
    if scaling.is_left_to_the_cloud {
        return None;
    }
    let from = replicas.before.count();
    let (to, cause) = match replicas.after {
        Replicas::Count(count) => (*count, Cause::Set),
        Replicas::Unset => (scaling.default_size(from?), Cause::Dropped),
        Replicas::Unreadable(_) => return None,
    };
    Some(Resize {
        field,
        is_control_plane,
        from,
        to,
        cause,
    })
}
