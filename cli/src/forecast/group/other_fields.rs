//! The fields of a group that neither resize it nor replace its Machines.

use capi_guard::internal::BeforeAfter;
use capi_guard::internal::contract::group::GroupPaths;
use capi_guard::internal::providers::edits::Meaning;
use capi_guard::internal::providers::{self, ControlPlane, drop_empty_parts};
use serde_json::Value;

use super::{GroupForecaster, Parts};
use crate::forecast::account::{Account, differences, is_in_metadata, meaning_in_spec};
use crate::forecast::effect::{Action, Cause, Forecast};
use crate::graph::Resource;
use crate::graph::difference::Difference;

/// A difference in what a group passes on to the Machines that exist.
pub(super) fn add_passed_on(account: &mut Account<'_>, cause: Cause) {
    if is_in_metadata(&cause.difference) {
        account.add_in_metadata(cause, Meaning::InPlace);
    } else {
        account.add(Meaning::InPlace, cause);
    }
}

pub(super) fn add_all(
    group: &GroupForecaster<'_>,
    objects: BeforeAfter<&Resource>,
    parts: &Parts,
    account: &mut Account<'_>,
    forecast: &Forecast,
) {
    if objects.before.has_the_content_of(objects.after) {
        return;
    }
    let kind = group.key.kind();
    let paths = GroupPaths::new(&objects.after.api_version(), kind.is_control_plane());
    let passed_on = objects.map(|object| object.group().in_place.to_value());
    for difference in Difference::between(paths.machine_template, passed_on.as_ref()) {
        add_passed_on(account, (group.trace)(difference));
    }

    let known = providers::control_plane(kind.kind);
    if let Some(known) = known {
        let replacing = forecast
            .effects
            .iter()
            .filter(|effect| effect.action == Action::Replace && effect.object == *group.key);
        let replacing: Vec<&Cause> = replacing.flat_map(|effect| effect.causes()).collect();
        for difference in changed_in_place(known, objects) {
            if !replacing
                .iter()
                .any(|cause| cause.difference.path == difference.path)
            {
                account.add(Meaning::InPlace, (group.trace)(difference));
            }
        }
        if objects
            .map(|object| object.group().infrastructure.is_some())
            .differs()
        {
            account.add(
                Meaning::Unknown,
                (group.trace)(Difference::at(paths.infrastructure)),
            );
        }
    }

    let unread = objects.map(|object| {
        let mut fields = Value::Object(object.group().unknown.clone());
        drop_empty_parts(&mut fields);
        fields
    });
    for difference in differences(&["spec"], unread.as_ref()) {
        let is_settled = known.is_some_and(|known| {
            is_in_the_config(known, &difference)
                && (parts.is_respelled || is_compared(known, group, &difference))
        });
        if !is_settled {
            account.add_in_spec(kind, (group.trace)(difference));
        }
    }
}

/// The differences in the fields that a control plane's provider changes on running machines.
fn changed_in_place(known: &ControlPlane, objects: BeforeAfter<&Resource>) -> Vec<Difference> {
    let in_field = |keys: &&[&str]| {
        let values = objects.map(|object| {
            let mut value = object.value(keys);
            drop_empty_parts(&mut value);
            value
        });
        Difference::between(keys, values.as_ref())
    };
    known.in_place.iter().flat_map(in_field).collect()
}

fn is_in_the_config(known: &ControlPlane, difference: &Difference) -> bool {
    known.config.iter().any(|keys| difference.is_within(keys))
}

/// Whether the comparison of configs has dealt with a difference in one, or it is changed in place.
fn is_compared(known: &ControlPlane, group: &GroupForecaster<'_>, difference: &Difference) -> bool {
    if known.in_place.iter().any(|keys| difference.is_within(keys)) {
        return true;
    }
    let is_left_out = |pointer: &&str| {
        let mut steps = difference.path.iter().skip(2);
        let mut keys = pointer.split('/').skip(1);
        keys.all(|key| steps.next().is_some_and(|step| step == key))
    };
    meaning_in_spec(group.key.kind(), difference) == Meaning::Unknown
        && !known.uncompared.iter().any(is_left_out)
}
