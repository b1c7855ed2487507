//! A topology that goes up by more than one minor version, or down.

use capi_guard::internal::BeforeAfter;
use capi_guard::internal::providers::flags::minor_of;

use super::blueprint::Blueprint;
use crate::forecast::effect::{CHAINED_UPGRADE, Forecast, REFUSED};
use crate::forecast::sides::ClusterChange;

const SKIP_THE_CHECK: &str = "unsafe.topology.cluster.x-k8s.io/disable-update-version-check";

pub fn note(
    change: &ClusterChange<'_>,
    blueprints: BeforeAfter<&Blueprint<'_>>,
    forecast: &mut Forecast,
) {
    let minors = blueprints.map(|blueprint| minor_of(blueprint.topology.version.as_deref()?));
    let Some(BeforeAfter { before, after }) = minors.on_both_sides() else {
        return;
    };
    if after == before || after == before.saturating_add(1) {
        return;
    }
    let Blueprint { cluster, class, .. } = blueprints.after;
    // A class that is not in the input may have a plan.
    let has_a_plan = class.is_none_or(|class| {
        !class.unread["kubernetesVersions"].is_null() || !class.unread["upgrade"].is_null()
    });
    if after > before && has_a_plan {
        let text = format!(
            "goes from Kubernetes 1.{before} to 1.{after} one minor version at a time, so its \
             control plane is replaced {} times, and its workers perhaps more than once",
            after - before
        );
        forecast.note(CHAINED_UPGRADE, &cluster.key, text);
    } else if change.is_from_files() && cluster.object().annotation(SKIP_THE_CHECK).is_none() {
        let text = format!("its webhook refuses to go from Kubernetes 1.{before} to 1.{after}");
        forecast.note(REFUSED, &cluster.key, text);
    }
}
