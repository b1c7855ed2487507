//! The objects that people write themselves, as against those that a topology makes.

mod cluster;
mod groups;
mod others;

use std::collections::BTreeMap;

use capi_guard::internal::BeforeAfter;
use capi_guard::internal::contract::edits::IN_ANY_OBJECT;
use capi_guard::internal::contract::kinds::{
    CLUSTER, MACHINE, MACHINE_DEPLOYMENT, MACHINE_POOL, MACHINE_SET,
};
use capi_guard::internal::names::{
    CONTROL_PLANE_LABEL, DEPLOYMENT_NAME_LABEL, POOL_NAME_LABEL, SET_NAME_LABEL,
    TOPOLOGY_OWNED_LABEL,
};
use capi_guard::internal::providers::drop_empty_parts;
use capi_guard::internal::providers::edits::Meaning;

use super::account::{Account, differences, is_in_metadata};
use super::effect::{Action, Cause, Forecast};
use super::reason::Reason;
use super::sides::{ClusterChange, Side};
use crate::graph::group::EntryId;
use crate::graph::{Key, Resource};

/// One object before and after a change. It is missing on one side if it comes or goes.
type Versions<'a> = BeforeAfter<Option<&'a Resource>>;

pub fn forecast(change: &ClusterChange<'_>, forecast: &mut Forecast) {
    let makers: Vec<&Resource> = change
        .sides
        .both()
        .flat_map(Side::all)
        .filter(|found| makes_machines(found))
        .collect();
    for (key, versions) in versions_by_key(change) {
        let Some(object) = versions.before.or(versions.after) else {
            continue;
        };
        let edited = versions
            .on_both_sides()
            .filter(|objects| !objects.before.has_the_content_of(objects.after));
        let is_unchanged = edited.is_none() && versions.both().all(Option::is_some);

        let manager = if is_of_the_topology(change, object) {
            Some(Reason::ManagedByTopology)
        } else if is_made_by_a_controller(object, &makers) {
            Some(Reason::MadeByAController)
        } else {
            None
        };
        if let Some(reason) = manager {
            if !is_unchanged {
                forecast_managed(change, key, versions, reason, forecast);
            }
        } else if is_a_group(key) {
            groups::forecast(change, key, versions, forecast);
        } else if key.kind() == CLUSTER {
            cluster::forecast(change, key, versions, forecast);
        } else if !is_unchanged || change.deletes_the_cluster() {
            others::forecast(change, key, versions, forecast);
        }
        if let Some(objects) = edited {
            forecast_outside_the_spec(change, objects, forecast);
        }
    }
    cluster::report_an_unseen_deletion(change, forecast);
}

fn versions_by_key<'a>(change: &ClusterChange<'a>) -> BTreeMap<&'a Key, Versions<'a>> {
    let mut versions: BTreeMap<&Key, Versions<'_>> = BTreeMap::new();
    for member in &change.sides.before.members {
        versions.entry(&member.key).or_default().before = Some(member);
    }
    for member in &change.sides.after.members {
        versions.entry(&member.key).or_default().after = Some(member);
    }
    versions.retain(|key, _| key.kind().is_guarded());
    // An object that goes from one cluster to another is reported in the second.
    versions.retain(|key, found| {
        if is_a_group(key) {
            return true;
        }
        found.before = found
            .before
            .or(change.sides.before.graph.first_with_key(key));
        found.after.is_some() || change.sides.after.graph.first_with_key(key).is_none()
    });
    versions
}

fn is_a_group(key: &Key) -> bool {
    let kind = key.kind();
    matches!(kind, MACHINE_DEPLOYMENT | MACHINE_SET | MACHINE_POOL) || kind.is_control_plane()
}

fn makes_machines(resource: &Resource) -> bool {
    let is_of_workers = resource.is(MACHINE_DEPLOYMENT) || resource.is(MACHINE_SET);
    resource.kind().is_control_plane() || (is_of_workers && !resource.has_empty_selector())
}

fn is_of_the_topology(change: &ClusterChange<'_>, resource: &Resource) -> bool {
    if !change.sides.both().any(Side::has_topology) || resource.is(CLUSTER) {
        return false;
    }
    // The topology controller cannot manage a group whose label names no entry.
    if (resource.is(MACHINE_DEPLOYMENT) || resource.is(MACHINE_POOL))
        && EntryId::from_label(resource).is_none()
    {
        return false;
    }
    let is_named_by_the_cluster = change
        .sides
        .both()
        .filter_map(Side::root)
        .any(|root| root.names(&resource.key));
    is_named_by_the_cluster || resource.label(TOPOLOGY_OWNED_LABEL).is_some()
}

/// `makers` are the cluster's groups. They also make the sets and Machines that a restore has left
/// with no owner.
fn is_made_by_a_controller(resource: &Resource, makers: &[&Resource]) -> bool {
    let (maker_kind, maker_labels): (_, &[&str]) = match resource.kind() {
        MACHINE_SET => (MACHINE_DEPLOYMENT, &[DEPLOYMENT_NAME_LABEL]),
        MACHINE => (MACHINE_SET, &[SET_NAME_LABEL, POOL_NAME_LABEL]),
        _ => {
            return resource
                .controller()
                .is_some_and(|owner| owner.kind == MACHINE.kind);
        }
    };
    let has_control_plane = makers.iter().any(|maker| maker.kind().is_control_plane());
    resource.controller().is_some()
        || maker_labels
            .iter()
            .any(|label| resource.label(label).is_some())
        || (has_control_plane && resource.label(CONTROL_PLANE_LABEL).is_some())
        || makers
            .iter()
            .any(|maker| maker.is(maker_kind) && maker.selects(resource))
}

/// An object in the manifests that a controller writes too.
fn forecast_managed(
    change: &ClusterChange<'_>,
    key: &Key,
    versions: Versions<'_>,
    reason: Reason,
    forecast: &mut Forecast,
) {
    let causes = match versions.on_both_sides() {
        Some(objects) => others::spec_causes(objects),
        None if change.deletes_the_cluster() || change.creates_the_cluster() => Vec::new(),
        None => vec![Cause::whole_object(key)],
    };
    forecast.add_all(Action::Unknown, key, None, causes, reason);
}

fn forecast_outside_the_spec(
    change: &ClusterChange<'_>,
    objects: BeforeAfter<&Resource>,
    forecast: &mut Forecast,
) {
    let key = &objects.after.key;
    let values = objects.map(|object| {
        let mut whole = object.whole();
        whole["spec"].take();
        drop_empty_parts(&mut whole);
        whole
    });
    // A set and a health check pick these by any of their labels.
    let is_selected = matches!(key.kind(), MACHINE | MACHINE_SET);
    let mut account = Account::new(change, key).or_else(Reason::NotUnderstood);
    for difference in differences(&[], values.as_ref()) {
        let is_label = difference.is_within(&["metadata", "labels"]);
        let is_own_metadata = difference.path.len() == 3 && is_in_metadata(&difference);
        let cause = Cause::within(key, difference);
        if is_own_metadata && !(is_label && is_selected) {
            account.add_in_metadata(cause, Meaning::Harmless);
        } else {
            account.add_by_list(IN_ANY_OBJECT, 0, cause);
        }
    }
    account.close(None, forecast);
}
