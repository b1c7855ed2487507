//! The objects that people write themselves, as against those that a topology makes.

use std::collections::BTreeMap;

use capi_guard::internal::BeforeAfter;
use capi_guard::internal::contract::group::GroupPaths;
use capi_guard::internal::contract::kinds::{
    CLUSTER, CLUSTER_CLASS, HEALTH_CHECK, MACHINE, MACHINE_DEPLOYMENT, MACHINE_POOL, MACHINE_SET,
    SPEC_PAUSED,
};
use capi_guard::internal::contract::refs::Purpose;
use capi_guard::internal::contract::selector::{Requirement, SELECTOR, requirements};
use capi_guard::internal::names::{
    CLUSTER_NAME_LABEL, CONTROL_PLANE_LABEL, DEPLOYMENT_NAME_LABEL, POOL_NAME_LABEL,
    SET_NAME_LABEL, TOPOLOGY_OWNED_LABEL,
};
use capi_guard::internal::providers;

use super::effect::{
    Action, Cause, Effect, Forecast, HEALTH_CHECK_CHANGE, PAUSED, REACHES_NO_MACHINE,
};
use super::group::GroupForecaster;
use super::reason::Reason;
use super::sides::{ClusterChange, Side};
use crate::graph::difference::Difference;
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
    for (key, mut versions) in versions_by_key(change) {
        let Some(object) = versions.before.or(versions.after) else {
            continue;
        };
        if is_of_the_topology(change, object) {
            if let Some(edit) = versions.on_both_sides().and_then(spec_difference) {
                forecast.add_unknown(key, Cause::within(key, edit), Reason::ManagedByTopology);
            }
        } else if !is_made_by_a_controller(object, &makers) {
            if change.deletes_the_cluster() {
                versions.after = None;
            }
            forecast_object(change, key, versions, forecast);
        }
    }
    let is_stopped = change
        .sides
        .after
        .cluster
        .is_some_and(|cluster| !cluster.is_running());
    if is_stopped && !forecast.effects.is_empty() {
        let cluster = forecast.cluster.clone();
        forecast.note(
            PAUSED,
            &cluster,
            "is held or paused, so this happens once it is released",
        );
    }
}

fn versions_by_key<'a>(change: &ClusterChange<'a>) -> BTreeMap<&'a Key, Versions<'a>> {
    let mut versions: BTreeMap<&Key, Versions<'_>> = BTreeMap::new();
    for member in change
        .sides
        .before
        .members
        .iter()
        .filter(|member| member.kind().is_guarded())
    {
        versions.entry(&member.key).or_default().before = Some(member);
    }
    for member in change
        .sides
        .after
        .members
        .iter()
        .filter(|member| member.kind().is_guarded())
    {
        versions.entry(&member.key).or_default().after = Some(member);
    }
    versions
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

fn forecast_object(
    change: &ClusterChange<'_>,
    key: &Key,
    versions: Versions<'_>,
    forecast: &mut Forecast,
) {
    let kind = key.kind();
    if matches!(kind, MACHINE_DEPLOYMENT | MACHINE_SET | MACHINE_POOL) || kind.is_control_plane() {
        return forecast_group(change, key, versions, forecast);
    }
    let on_one_machine =
        |action, reason| Effect::new(action, key, Some(1), Cause::whole_object(key), reason);
    match (versions.before, versions.after) {
        (None, Some(_)) if kind == MACHINE => forecast
            .effects
            .push(on_one_machine(Action::Create, Reason::New)),
        (Some(_), None) if kind == MACHINE => forecast
            .effects
            .push(on_one_machine(Action::Delete, Reason::Removed)),
        (Some(before), Some(after)) if kind == CLUSTER => {
            forecast_cluster(change, BeforeAfter::new(before, after), forecast);
        }
        (Some(before), Some(after)) => {
            if let Some(difference) = spec_difference(BeforeAfter::new(before, after)) {
                forecast_edit(change, key, difference, forecast);
            }
        }
        (Some(_), None) => {
            let stands_for_something =
                (kind.is_infrastructure() || is_part_of_a_pool(change, key)) && !kind.is_template();
            if stands_for_something && !change.deletes_the_cluster() {
                forecast.add_unknown(key, Cause::whole_object(key), Reason::ProviderMayDestroy);
            }
        }
        (None, _) => {}
    }
}

fn forecast_group(
    change: &ClusterChange<'_>,
    key: &Key,
    versions: Versions<'_>,
    forecast: &mut Forecast,
) {
    let trace = |difference| Cause::within(key, difference);
    let group = GroupForecaster {
        change,
        key,
        trace: &trace,
    };
    group.forecast(versions, None, forecast);

    let Some(objects) = versions.on_both_sides() else {
        return;
    };
    let paths = GroupPaths::new(&objects.after.api_version(), key.kind().is_control_plane());
    let passed_on = objects.map(|object| object.group().in_place.to_value());
    group.add_in_place(
        objects,
        Difference::between(paths.machine_template, passed_on.as_ref()).map(trace),
        forecast,
    );
    if has_narrower_selector(objects) {
        forecast.add_unknown(key, trace(Difference::at(SELECTOR)), Reason::SelectorMisses);
    }
}

fn has_narrower_selector(groups: BeforeAfter<&Resource>) -> bool {
    let BeforeAfter { before, after } = groups.map(|group| requirements(group.object()));
    // Cluster API adds these itself, so only another value than its own is a change.
    let is_added_anyway = |new: &Requirement<'_>| {
        new.key == CLUSTER_NAME_LABEL
            || (new.key == DEPLOYMENT_NAME_LABEL && new.value == groups.after.key.name)
    };
    let was_there = |new: &Requirement<'_>| {
        before
            .iter()
            .any(|old| old.key == new.key && old.value == new.value)
    };
    after
        .iter()
        .any(|new| !is_added_anyway(new) && !was_there(new))
}

fn forecast_cluster(
    change: &ClusterChange<'_>,
    clusters: BeforeAfter<&Resource>,
    forecast: &mut Forecast,
) {
    let key = &clusters.after.key;
    for (purpose, field) in [
        (Purpose::ControlPlane, "controlPlaneRef"),
        (Purpose::Infrastructure, "infrastructureRef"),
    ] {
        let targets = clusters
            .map(|cluster| cluster.link(purpose))
            .on_both_sides();
        if targets.is_some_and(|targets| targets.differs()) {
            forecast.add_unknown(
                key,
                Cause::within(key, Difference::at(&["spec", field])),
                Reason::BuiltAgain,
            );
            break;
        }
    }
    let is_unpaused = clusters.before.markers.spec_paused && !clusters.after.markers.spec_paused;
    if is_unpaused && change.built_cluster().is_none() {
        forecast.add_unknown(
            key,
            Cause::within(key, Difference::at(SPEC_PAUSED)),
            Reason::ChangedWhilePaused,
        );
    }
}

/// An edit of the spec of an object that is neither a group nor a Cluster.
fn forecast_edit(
    change: &ClusterChange<'_>,
    key: &Key,
    difference: Difference,
    forecast: &mut Forecast,
) {
    let kind = key.kind();
    let field = difference.field();
    let is_used = change
        .sides
        .after
        .members
        .iter()
        .any(|user| !user.is(CLUSTER_CLASS) && user.names(key));
    if kind == HEALTH_CHECK {
        let text = format!("{field} changes; a Machine that then counts as unhealthy is replaced");
        forecast.note(HEALTH_CHECK_CHANGE, key, text);
    } else if kind.is_template() && is_used {
        let text = format!(
            "{field} reaches no existing machine; to roll it out, give the template a new name"
        );
        forecast.note(REACHES_NO_MACHINE, key, text);
    } else if kind == CLUSTER_CLASS || kind.is_template() {
        // Files may leave out the clusters that use it. In a live cluster, all of those are seen.
        if change.sides.before.graph.coverage.is_from_files {
            forecast.add_unknown(key, Cause::within(key, difference), Reason::UnusedInInput);
        } else {
            let text = format!("{field} reaches no existing machine, since no cluster uses it");
            forecast.note(REACHES_NO_MACHINE, key, text);
        }
    } else if kind == MACHINE || kind.is_infrastructure() || is_part_of_a_pool(change, key) {
        forecast.add_unknown(key, Cause::within(key, difference), Reason::ProviderDecides);
    }
}

fn spec_difference(objects: BeforeAfter<&Resource>) -> Option<Difference> {
    let specs = objects.map(|object| {
        let mut spec = object.value(&["spec"]);
        providers::respell(object.kind(), &mut spec);
        providers::drop_empty_parts(&mut spec);
        spec
    });
    Difference::between(&["spec"], specs.as_ref())
}

fn is_part_of_a_pool(change: &ClusterChange<'_>, key: &Key) -> bool {
    change
        .sides
        .after
        .members
        .iter()
        .any(|member| member.is(MACHINE_POOL) && member.names(key))
}
