//! The fields of a topology and of its class that nothing is rendered from.

use capi_guard::internal::BeforeAfter;
use capi_guard::internal::contract::edits::{IN_A_CLASS, IN_A_TOPOLOGY, IN_AN_ENTRY};
use capi_guard::internal::contract::fields::UnknownFields;
use capi_guard::internal::contract::topology::{TOPOLOGY, Variable};
use capi_guard::internal::providers::drop_empty_parts;
use capi_guard::internal::providers::edits::Listed;
use serde_json::Value;

use super::blueprint::{Blueprint, ResolvedEntry};
use super::class::add_item;
use crate::forecast::account::{Account, differences};
use crate::forecast::effect::{Cause, Forecast};
use crate::forecast::reason::Reason;
use crate::forecast::sides::ClusterChange;
use crate::graph::Key;
use crate::graph::difference::{Path, path, path_of_field};

/// A part of an object that people write.
struct Section<'a> {
    object: &'a Key,
    path: Path,
    listed: &'static [Listed],
}

fn with_variables(fields: &UnknownFields, list: &[&str], variables: &[Variable]) -> Value {
    let mut unread = Value::Object(fields.clone());
    for (index, variable) in variables.iter().enumerate() {
        add_item(&mut unread, list, index, &variable.unknown);
    }
    drop_empty_parts(&mut unread);
    unread
}

pub fn forecast_topology(
    change: &ClusterChange<'_>,
    blueprints: BeforeAfter<&Blueprint<'_>>,
    forecast: &mut Forecast,
) {
    let cluster = &blueprints.after.cluster.key;
    let mut account = Account::new(change, cluster);
    let own = blueprints.map(|Blueprint { topology, .. }| {
        with_variables(&topology.unknown, &["variables"], &topology.variables)
    });
    let section = Section {
        object: cluster,
        path: path(TOPOLOGY),
        listed: IN_A_TOPOLOGY,
    };
    section.compare(own.as_ref(), &mut account);
    if let Some(classes) = blueprints.map(|blueprint| blueprint.class).on_both_sides() {
        let section = Section {
            object: classes.after.key,
            path: path(&["spec"]),
            listed: IN_A_CLASS,
        };
        section.compare(classes.map(|class| &class.unread), &mut account);
    }
    account.close(None, forecast);
}

pub fn forecast_entry(
    change: &ClusterChange<'_>,
    group: &Key,
    entries: BeforeAfter<&ResolvedEntry<'_>>,
    forecast: &mut Forecast,
) {
    let blueprint = entries.after.blueprint;
    let mut account = Account::new(change, group).or_else(Reason::NotUnderstood);
    let own = entries.map(|ResolvedEntry { written, .. }| {
        with_variables(
            &written.unknown,
            &["variables", "overrides"],
            &written.overrides,
        )
    });
    let section = Section {
        object: &blueprint.cluster.key,
        path: path_of_field(&entries.after.written.path()),
        listed: IN_AN_ENTRY,
    };
    section.compare(own.as_ref(), &mut account);
    if let Some(parts) = entries.map(|entry| entry.part).on_both_sides()
        && let Some(class) = blueprint.class
    {
        let section = Section {
            object: class.key,
            path: path_of_field(&parts.after.path()),
            listed: IN_AN_ENTRY,
        };
        let unread = parts.map(|part| with_variables(&part.unknown, &[], &[]));
        section.compare(unread.as_ref(), &mut account);
    }
    account.close(None, forecast);
}

impl Section<'_> {
    fn compare(&self, unread: BeforeAfter<&Value>, account: &mut Account<'_>) {
        let keys: Vec<&str> = self.path.iter().map(String::as_str).collect();
        for difference in differences(&keys, unread) {
            let cause = Cause::in_another(self.object, difference);
            account.add_by_list(self.listed, keys.len(), cause);
        }
    }
}
