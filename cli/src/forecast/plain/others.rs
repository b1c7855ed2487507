//! The objects that are neither a group nor a Cluster.

use capi_guard::internal::BeforeAfter;
use capi_guard::internal::contract::edits::{HARMLESS_TO_CREATE, HARMLESS_TO_REMOVE};
use capi_guard::internal::contract::kinds::{
    self, CLUSTER, CLUSTER_CLASS, HEALTH_CHECK, MACHINE, MACHINE_POOL,
};
use capi_guard::internal::contract::refs::Purpose;
use capi_guard::internal::providers;
use capi_guard::internal::providers::edits::Meaning;

use super::Versions;
use crate::forecast::account::{Account, differences, meaning_in_spec};
use crate::forecast::effect::{
    Action, Cause, Effect, Forecast, HEALTH_CHECK_CHANGE, REFUSED, fields,
};
use crate::forecast::reason::Reason;
use crate::forecast::sides::ClusterChange;
use crate::forecast::usage::Use;
use crate::graph::{Key, Resource};

pub(super) fn forecast(
    change: &ClusterChange<'_>,
    key: &Key,
    versions: Versions<'_>,
    forecast: &mut Forecast,
) {
    let on_one_machine =
        |action, reason| Effect::new(action, key, Some(1), Cause::whole_object(key), reason);
    let is_deleted = versions.after.is_none() || change.deletes_the_cluster();
    match (versions.before, versions.after) {
        (None, Some(_)) if key.kind() == MACHINE => {
            forecast
                .effects
                .push(on_one_machine(Action::Create, Reason::New));
        }
        (Some(_), _) if key.kind() == MACHINE && is_deleted => {
            forecast
                .effects
                .push(on_one_machine(Action::Delete, Reason::Removed));
        }
        (Some(before), Some(after)) => {
            forecast_edit(change, BeforeAfter::new(before, after), forecast);
        }
        (Some(before), None) => forecast_removal(change, before, forecast),
        (None, Some(_)) => forecast_creation(change, key, forecast),
        (None, None) => {}
    }
}

/// The differences between two specs of an object.
pub(super) fn spec_causes(objects: BeforeAfter<&Resource>) -> Vec<Cause> {
    if objects.before.has_the_content_of(objects.after) {
        return Vec::new();
    }
    let mut specs = objects.map(|object| object.value(&["spec"]));
    if objects.map(Resource::api_version).differs() {
        for spec in [&mut specs.before, &mut specs.after] {
            providers::respell(objects.after.kind(), spec);
            providers::drop_empty_parts(spec);
        }
    }
    let all = differences(&["spec"], specs.as_ref()).into_iter();
    all.map(|found| Cause::within(&objects.after.key, found))
        .collect()
}

fn forecast_edit(
    change: &ClusterChange<'_>,
    objects: BeforeAfter<&Resource>,
    forecast: &mut Forecast,
) {
    let key = &objects.after.key;
    let causes = spec_causes(objects);
    if is_a_blueprint(key) {
        return forecast_edit_of_a_blueprint(change, objects.after, causes, forecast);
    }
    let members = &change.sides.after.members;
    // Its pool reports it.
    if members
        .iter()
        .any(|member| is_a_known_pool(member) && member.names(key))
    {
        return;
    }
    let mut account = Account::new(change, key);
    for cause in causes {
        account.add_in_spec(key.kind(), cause);
    }
    account.close((key.kind() == MACHINE).then_some(1), forecast);
}

/// Whether this is a MachinePool whose provider's file says what replaces its instances.
pub(super) fn is_a_known_pool(group: &Resource) -> bool {
    let edits = group
        .link(Purpose::Infrastructure)
        .and_then(|pool| providers::edits_of(pool.kind()));
    group.is(MACHINE_POOL) && edits.is_some_and(|known| known.pool.is_some())
}

/// Whether it only serves to make other objects from.
fn is_a_blueprint(key: &Key) -> bool {
    key.kind() == CLUSTER_CLASS || key.kind().is_template()
}

fn forecast_edit_of_a_blueprint(
    change: &ClusterChange<'_>,
    object: &Resource,
    causes: Vec<Cause>,
    forecast: &mut Forecast,
) {
    let key = &object.key;
    let mut refused = causes.clone();
    refused.retain(|cause| meaning_in_spec(key.kind(), &cause.difference) == Meaning::Refused);
    if change.is_from_files() && !refused.is_empty() {
        let text = format!(
            "its webhook refuses an edit of {}; give the template a new name",
            fields(&refused)
        );
        forecast.note(REFUSED, key, text);
    }

    let uses = change.usage.after.of(object);
    if uses.contains(&Use::Directly) {
        let ending = "; to roll it out, give the template a new name";
        return forecast.note_no_machine(key, &causes, ending);
    }
    if uses.contains(&Use::ByATopology) {
        return;
    }
    // Files may leave out the clusters that use it. In a live cluster, all of those are seen.
    if change.is_from_files() {
        forecast.add_all(Action::Unknown, key, None, causes, Reason::UnusedInInput);
    } else {
        forecast.note_no_machine(key, &causes, ", since no cluster uses it");
    }
}

fn forecast_creation(change: &ClusterChange<'_>, key: &Key, forecast: &mut Forecast) {
    if key.kind() == HEALTH_CHECK {
        let text = "it is new; a Machine that it finds unhealthy is replaced";
        return forecast.note(HEALTH_CHECK_CHANGE, key, text);
    }
    let comes_with_its_cluster = change.creates_the_cluster() && kinds::host(key.kind()).is_none();
    if !comes_with_its_cluster && !key.is_among(HARMLESS_TO_CREATE) {
        forecast.add_unknown(key, Cause::whole_object(key), Reason::ObjectNotUnderstood);
    }
}

fn forecast_removal(change: &ClusterChange<'_>, object: &Resource, forecast: &mut Forecast) {
    let key = &object.key;
    let is_host = kinds::host(key.kind()).is_some();
    let goes_with_its_cluster = change.deletes_the_cluster() && !is_host;
    if goes_with_its_cluster || key.is_among(HARMLESS_TO_REMOVE) {
        return;
    }
    let reason = if is_a_blueprint(key) {
        why_a_blueprint_is_missed(change, object)
    } else if is_host || key.kind().is_infrastructure() {
        Some(Reason::ProviderMayDestroy)
    } else if !change.usage.after.of(object).is_empty() {
        Some(Reason::StillInUse)
    } else if goes_with_its_user(change, object) {
        None
    } else {
        Some(Reason::ObjectNotUnderstood)
    };
    if let Some(reason) = reason {
        forecast.add_unknown(key, Cause::whole_object(key), reason);
    }
}

fn goes_with_its_user(change: &ClusterChange<'_>, object: &Resource) -> bool {
    !change.usage.before.of(object).is_empty()
}

fn why_a_blueprint_is_missed(change: &ClusterChange<'_>, object: &Resource) -> Option<Reason> {
    let uses = change.usage.after.of(object);
    if uses.contains(&Use::Directly) {
        return Some(Reason::StillInUse);
    }
    // Each cluster's forecast says that it is not there.
    if uses.contains(&Use::ByATopology) {
        return None;
    }
    if uses.contains(&Use::ByAnUnusedClass) {
        return Some(Reason::UnusedInInput);
    }
    // What a rollout has left behind lies beside its cluster. A class's users may be elsewhere.
    let mut clusters = change
        .sides
        .before
        .graph
        .beside(CLUSTER, &object.key.namespace);
    let is_left_over = object.kind().is_template() && clusters.next().is_some();
    if is_left_over || goes_with_its_user(change, object) {
        None
    } else {
        Some(Reason::UnusedInInput)
    }
}
