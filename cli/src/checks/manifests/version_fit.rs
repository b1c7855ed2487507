//! Workers that are ahead of their control plane, and images of another Kubernetes. This is the
//! `version-fit` rule, followed along refs.

use capi_guard::finding::{FieldPath, Mistake};
use capi_guard::internal::contract::group::{CONTROL_PLANE_VERSION, WORKER_VERSION};
use capi_guard::internal::contract::kinds::{MACHINE_DEPLOYMENT, MACHINE_POOL};
use capi_guard::internal::contract::machines::version;
use capi_guard::internal::contract::refs::Purpose;
use capi_guard::internal::kubernetes::Keys;
use capi_guard::internal::policy::rules::version_fit::RULE;
use capi_guard::internal::providers;
use capi_guard::internal::providers::flags::minor_of;
use capi_guard::internal::providers::images::minor_in_name;
use capi_guard::text::{plain, quoted};

use super::{Check, Input, Mistakes};
use crate::graph::{Graph, Resource};

pub(super) const CHECK: Check = Check {
    id: RULE.id,
    severity: |input| input.settings.severity(RULE.id),
    run,
};

fn run<'a>(Input { graph, .. }: &Input<'a>) -> Mistakes<'a> {
    let with_mistake = |group| Some((group, mistake_in(graph, group)?));
    graph.guarded().filter_map(with_mistake).collect()
}

/// `None` also for an object that is no group.
pub fn mistake_in(graph: &Graph, group: &Resource) -> Option<Mistake> {
    if group.is(MACHINE_DEPLOYMENT) || group.is(MACHINE_POOL) {
        let minor = minor(group)?;
        ahead_of_control_plane(graph, group, minor)
            .or_else(|| other_image(graph, group, WORKER_VERSION, minor))
    } else if group.kind().is_control_plane() {
        other_image(graph, group, CONTROL_PLANE_VERSION, minor(group)?)
    } else {
        None
    }
}

fn minor(group: &Resource) -> Option<u32> {
    minor_of(&version(group.object())?)
}

fn ahead_of_control_plane(graph: &Graph, workers: &Resource, wanted: u32) -> Option<Mistake> {
    let cluster = graph.get(workers.cluster.as_ref()?)?;
    let control_plane = graph.get(cluster.link(Purpose::ControlPlane)?)?;
    let served = minor(control_plane).filter(|served| *served < wanted)?;
    Some(Mistake {
        path: FieldPath::of(WORKER_VERSION),
        problem: format!(
            "Kubernetes 1.{wanted} is ahead of the 1.{served} of {}",
            plain(&control_plane.key.short())
        ),
        consequence: "no machine of this version is built, or can join",
        fix: "upgrade the control plane first".to_owned(),
    })
}

fn other_image(graph: &Graph, group: &Resource, keys: Keys, wanted: u32) -> Option<Mistake> {
    let template = graph.get(group.link(Purpose::Infrastructure)?)?;
    let image = providers::image_of(template.object())?;
    let built_for = minor_in_name(&image).filter(|built_for| *built_for != wanted)?;
    let config = match group.link(Purpose::Bootstrap) {
        Some(key) => graph.get(key)?,
        None => group,
    };
    if !providers::relies_on_the_image(config.object()) {
        return None;
    }
    Some(Mistake {
        path: FieldPath::of(keys),
        problem: format!(
            "is Kubernetes 1.{wanted}, and the image {} of {} is named for 1.{built_for}",
            quoted(&image),
            plain(&template.key.short())
        ),
        consequence: "its machines would get another kubelet, or never come up",
        fix: format!("name a new template, with an image for 1.{wanted}"),
    })
}
