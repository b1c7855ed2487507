//! The Cluster object, apart from its topology.

use capi_guard::internal::BeforeAfter;
use capi_guard::internal::contract::kinds::{CLUSTER, SPEC_PAUSED};
use capi_guard::internal::contract::refs::Purpose;
use capi_guard::internal::kubernetes::Keys;
use capi_guard::internal::providers::drop_empty_parts;
use serde_json::Value;

use super::{Versions, is_a_group};
use crate::forecast::account::{Account, differences};
use crate::forecast::effect::{Action, Cause, Forecast};
use crate::forecast::reason::Reason;
use crate::forecast::sides::ClusterChange;
use crate::graph::difference::Difference;
use crate::graph::{Key, Resource};

const REFS: [(Purpose, Keys); 2] = [
    (Purpose::ControlPlane, &["spec", "controlPlaneRef"]),
    (Purpose::Infrastructure, &["spec", "infrastructureRef"]),
];

pub(super) fn forecast(
    change: &ClusterChange<'_>,
    key: &Key,
    versions: Versions<'_>,
    forecast: &mut Forecast,
) {
    if let Some(clusters) = versions.on_both_sides() {
        return forecast_edit(change, clusters, forecast);
    }
    let earlier = &change.sides.before.members;
    if versions.before.is_none() && earlier.iter().any(|member| is_a_group(&member.key)) {
        forecast.add_unknown(key, Cause::whole_object(key), Reason::GroupsGetACluster);
    }
}

fn forecast_edit(
    change: &ClusterChange<'_>,
    clusters: BeforeAfter<&Resource>,
    forecast: &mut Forecast,
) {
    let key = &clusters.after.key;
    let mut account = Account::new(change, key);
    let mut other_refs = Vec::new();
    for (purpose, keys) in REFS {
        if clusters.map(|cluster| cluster.link(purpose)).differs() {
            account.add_unknown(Cause::within(key, Difference::at(keys)), Reason::BuiltAgain);
            other_refs.push(keys);
        }
    }
    let specs = clusters.map(|cluster| {
        let mut spec = cluster.value(&["spec"]);
        if let Value::Object(fields) = &mut spec {
            fields.remove("topology");
        }
        drop_empty_parts(&mut spec);
        spec
    });
    for difference in differences(&["spec"], specs.as_ref()) {
        if other_refs.iter().any(|keys| difference.is_within(keys)) {
            continue;
        }
        if !difference.is_within(SPEC_PAUSED) {
            account.add_in_spec(CLUSTER, Cause::within(key, difference));
        } else if clusters.before.markers.spec_paused && !clusters.after.markers.spec_paused {
            account.add_lifted_pause(Cause::within(key, Difference::at(SPEC_PAUSED)));
        }
    }
    account.close(None, forecast);
}

/// The input may have a Cluster and none of its groups.
pub(super) fn report_an_unseen_deletion(change: &ClusterChange<'_>, forecast: &mut Forecast) {
    let is_seen = forecast
        .effects
        .iter()
        .any(|effect| effect.action == Action::Delete);
    if let Some(root) = change.sides.before.root()
        && change.deletes_the_cluster()
        && change.is_from_files()
        && !is_seen
    {
        let cause = Cause::whole_object(&root.key);
        forecast.add_unknown(&root.key, cause, Reason::GroupsNotInInput);
    }
}
