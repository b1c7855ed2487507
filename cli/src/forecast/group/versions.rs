//! Kubernetes versions that a webhook refuses, or for which no worker is built.

use capi_guard::internal::BeforeAfter;
use capi_guard::internal::contract::kinds::MACHINE_POOL;
use capi_guard::internal::contract::refs::Purpose;
use capi_guard::internal::contract::steering::SKIP_PREFLIGHT_CHECKS;
use capi_guard::internal::providers::flags::minor_of;
use capi_guard::internal::providers::{self, kubeadm, without_template};

use super::{GroupForecaster, Parts};
use crate::forecast::effect::{Action, Forecast, PREFLIGHT, REFUSED};
use crate::forecast::sides::ClusterChange;
use crate::graph::{Key, Resource};

/// How many minor versions a kubelet may be behind its API server.
const GREATEST_SKEW: u32 = 3;

fn minor(group: &Resource) -> Option<u32> {
    minor_of(group.group().version.as_deref()?)
}

pub(super) fn note_a_refused_upgrade(
    group: &GroupForecaster<'_>,
    objects: BeforeAfter<&Resource>,
    parts: &Parts,
    forecast: &mut Forecast,
) {
    let refuses = providers::control_plane(&group.key.kind)
        .is_some_and(|known| known.refuses_a_skipped_version);
    if let Some(BeforeAfter { before, after }) = objects.map(minor).on_both_sides()
        && after.saturating_sub(before) > 1
        && refuses
        && group.change.is_from_files()
        && !parts.is_of_a_topology
    {
        let text = format!("its webhook refuses to go from Kubernetes 1.{before} to 1.{after}");
        forecast.note(REFUSED, group.key, text);
    }
}

/// Call this once the workers' effects are in the forecast.
pub(super) fn note_a_failing_preflight(
    change: &ClusterChange<'_>,
    key: &Key,
    workers: &Resource,
    forecast: &mut Forecast,
) {
    let builds =
        forecast.has_effect(Action::Create, key) || forecast.has_effect(Action::Replace, key);
    let after = &change.sides.after;
    // A topology keeps its groups in step, and a pool has no such check.
    if !builds || after.has_topology() || workers.is(MACHINE_POOL) {
        return;
    }
    let control_plane = after.cluster.and_then(|cluster| cluster.control_plane());
    let (Some(own), Some(served)) = (minor(workers), control_plane.and_then(minor)) else {
        return;
    };
    let config = workers.link(Purpose::Bootstrap);
    let skipped = [
        Some(workers),
        config.and_then(|config| after.graph.get(config)),
    ]
    .into_iter()
    .find_map(|found| found?.object().annotation(SKIP_PREFLIGHT_CHECKS))
    .unwrap_or_default();
    let runs = |check: &str| {
        !skipped
            .split(',')
            .any(|name| [check, "All"].contains(&name.trim()))
    };

    let uses_kubeadm =
        config.is_some_and(|config| without_template(&config.kind) == kubeadm::CONFIG);
    let is_too_far = own > served || served - own > GREATEST_SKEW;
    if (uses_kubeadm && own != served && runs("KubeadmVersionSkew"))
        || (is_too_far && runs("KubernetesVersionSkew"))
    {
        let text = format!(
            "no machine of Kubernetes 1.{own} is built while the control plane has 1.{served}"
        );
        forecast.note(PREFLIGHT, key, text);
    }
}
