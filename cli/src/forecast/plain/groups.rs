//! A deployment, a set, a pool or a control plane that people write themselves.

use capi_guard::internal::BeforeAfter;
use capi_guard::internal::contract::kinds::MACHINE_POOL;
use capi_guard::internal::contract::refs::Purpose;
use capi_guard::internal::contract::selector::{Requirement, SELECTOR, requirements};
use capi_guard::internal::names::{CLUSTER_NAME_LABEL, DEPLOYMENT_NAME_LABEL};

use super::Versions;
use super::others::{is_a_known_pool, spec_causes};
use crate::forecast::effect::{Cause, Forecast};
use crate::forecast::group::{GroupForecaster, Parts};
use crate::forecast::reason::Reason;
use crate::forecast::sides::ClusterChange;
use crate::graph::difference::Difference;
use crate::graph::{Key, Resource};

pub(super) fn forecast(
    change: &ClusterChange<'_>,
    key: &Key,
    mut versions: Versions<'_>,
    forecast: &mut Forecast,
) {
    if change.deletes_the_cluster() {
        versions.after = None;
    }
    let trace = |difference| Cause::within(key, difference);
    let group = GroupForecaster {
        change,
        key,
        trace: &trace,
    };
    let Some(objects) = versions.on_both_sides() else {
        return group.forecast(versions, Parts::default(), forecast);
    };
    let mut parts = Parts {
        is_respelled: objects.map(Resource::api_version).differs(),
        ..Parts::default()
    };
    if objects.after.is(MACHINE_POOL) {
        add_parts_of_a_pool(change, objects.after, &mut parts);
    }
    group.forecast(versions, parts, forecast);
    if has_narrower_selector(objects) {
        forecast.add_unknown(key, trace(Difference::at(SELECTOR)), Reason::SelectorMisses);
    }
}

fn add_parts_of_a_pool(change: &ClusterChange<'_>, pool: &Resource, parts: &mut Parts) {
    let versions = |purpose: Purpose| {
        let sides = change.sides.as_ref();
        sides.map(|side| side.graph.get(pool.link(purpose)?))
    };
    if !is_a_known_pool(pool) {
        return;
    }
    let causes = |purpose: Purpose| {
        let Some(objects) = versions(purpose).on_both_sides() else {
            return Vec::new();
        };
        // A template's edit is reported by itself.
        if objects.after.kind().is_template() {
            return Vec::new();
        }
        let all = spec_causes(objects).into_iter();
        all.map(|cause| Cause::in_another(&objects.after.key, cause.difference))
            .collect()
    };
    parts.infrastructure = causes(Purpose::Infrastructure);
    parts.bootstrap = causes(Purpose::Bootstrap);
    parts.pool = versions(Purpose::Infrastructure)
        .after
        .map(|found| (found.key.clone(), found.value(&["spec"])));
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
