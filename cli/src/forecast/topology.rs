//! A managed topology: works out the groups that its controller would write, and compares each with
//! what is there.

mod blueprint;
mod builtins;
pub mod class;
pub mod desired;
mod intent;
mod managed;
mod patching;
pub mod preview;
mod rendered;
pub mod rendering;
mod spec_change;
mod unread;
mod upgrade;
mod variables;

use std::collections::BTreeMap;

use capi_guard::internal::BeforeAfter;
use capi_guard::internal::contract::topology::TOPOLOGY;

use super::effect::{Cause, Forecast};
use super::group::{GroupForecaster, Parts};
use super::reason::Reason;
use super::sides::{ClusterChange, Side};
use crate::graph::Resource;
use crate::graph::difference::Difference;
use crate::graph::group::EntryId;
use blueprint::{Blueprint, ResolvedEntry};
use class::Classes;
use managed::ManagedGroup;

pub(super) fn forecast(
    change: &ClusterChange<'_>,
    classes: BeforeAfter<&Classes<'_>>,
    forecast: &mut Forecast,
) {
    let sides = change.sides.as_ref();
    if let Some(roots) = sides.map(Side::root).on_both_sides()
        && sides.map(Side::has_topology).differs()
    {
        let cluster = &roots.after.key;
        forecast.add_unknown(
            cluster,
            Cause::within(cluster, Difference::at(TOPOLOGY)),
            Reason::TopologyComesOrGoes,
        );
        return;
    }

    let old_class = sides
        .before
        .root()
        .and_then(|root| classes.before.used_by(root));
    let new_class = sides
        .after
        .root()
        .and_then(|root| classes.after.used_by(root));
    let old = sides
        .before
        .root()
        .and_then(|root| Blueprint::new(sides.before.graph, root, old_class, None));
    let new_with_defaults_of =
        |earlier| Blueprint::new(sides.after.graph, sides.after.root()?, new_class, earlier);
    let new = if change.deletes_the_cluster() {
        None
    } else {
        new_with_defaults_of(old_class)
    };
    // Cluster API writes a variable's default into the Cluster once. A changed default takes effect
    // only if the Cluster's variables are written again.
    let has_other_variables = old_class.map(|class| &class.spec.variables)
        != new_class.map(|class| &class.spec.variables);
    let redefaulted = if has_other_variables {
        new_with_defaults_of(None)
    } else {
        None
    };

    if let Some(blueprints) = BeforeAfter::new(old.as_ref(), new.as_ref()).on_both_sides() {
        unread::forecast_topology(change, blueprints, forecast);
        upgrade::note(change, blueprints, forecast);
    }

    let mut entries: BTreeMap<EntryId<'_>, BeforeAfter<Option<ResolvedEntry<'_>>>> =
        BTreeMap::new();
    for entry in old.iter().flat_map(Blueprint::entries) {
        let id = EntryId::from_entry(entry.written);
        entries.entry(id).or_default().before = Some(entry);
    }
    for entry in new.iter().flat_map(Blueprint::entries) {
        let id = EntryId::from_entry(entry.written);
        entries.entry(id).or_default().after = Some(entry);
    }

    let mut existing = if old.is_some() {
        existing_groups(change)
    } else {
        BTreeMap::new()
    };
    for (id, versions) in &entries {
        let managed = ManagedGroup {
            change,
            entries: versions.as_ref().map(Option::as_ref),
            redefaulted: redefaulted.as_ref(),
            existing: existing.remove(id),
        };
        managed.forecast(forecast);
    }
    // The controller deletes the groups that have no entry.
    for group in existing.into_values() {
        let trace = |difference| Cause::within(&group.key, difference);
        let removal = BeforeAfter::new(Some(group), None);
        GroupForecaster {
            change,
            key: &group.key,
            trace: &trace,
        }
        .forecast(removal, Parts::default(), forecast);
    }
}

/// What the topology controller has made, by entry.
fn existing_groups<'a>(change: &ClusterChange<'a>) -> BTreeMap<EntryId<'a>, &'a Resource> {
    let groups = change
        .built_cluster()
        .into_iter()
        .flat_map(|cluster| &cluster.groups);
    groups
        .filter_map(|group| Some((group.entry_id?, group.resource)))
        .collect()
}
