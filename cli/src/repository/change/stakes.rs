//! The objects that must not be deleted and made again, and the marks that have a tool do so.

use capi_guard::internal::contract::edits::HARMLESS_TO_REMOVE;
use capi_guard::internal::contract::kinds::CLUSTER_CLASS;
use capi_guard::internal::kubernetes::{DEFINITION, NAMESPACE};

use super::sides::{Placed, Side, Sides, placed};
use crate::graph::{Key, Resource};
use crate::repository::holder::{ARGO_OPTIONS, Mark};

const HOOKS: [&str; 2] = ["argocd.argoproj.io/hook", "helm.sh/hook"];
const FORCED_BY_ARGO: Mark = Mark::Annotation(ARGO_OPTIONS, "Force=true");
const FLUX_FORCE: &str = "kustomize.toolkit.fluxcd.io/force";
const FORCED_BY_FLUX: [Mark; 2] = [
    Mark::Annotation(FLUX_FORCE, "enabled"),
    Mark::Label(FLUX_FORCE, "enabled"),
];

/// Whether machines may go with an object, though it comes back at once.
pub fn is_at_stake(resource: &Resource) -> bool {
    let kind = resource.kind();
    if !kind.is_guarded() {
        return kind == NAMESPACE || kind == DEFINITION || !is_built_in(&resource.key);
    }
    !resource.key.is_among(HARMLESS_TO_REMOVE) && !kind.is_template() && kind != CLUSTER_CLASS
}

pub fn is_built_in(key: &Key) -> bool {
    !key.group.contains('.') || key.group.ends_with(".k8s.io")
}

/// Whether Helm or Argo CD deletes it in order to apply it.
pub fn is_remade_by_a_sync(resource: &Resource) -> bool {
    let is_a_hook = HOOKS
        .iter()
        .any(|key| resource.object().annotation(key).is_some());
    is_a_hook || FORCED_BY_ARGO.is_on(resource)
}

/// The objects that Flux would delete and make again, if an edit of theirs were refused.
pub fn forced<'a>(sides: &Sides<'a>) -> Vec<&'a Key> {
    let mut keys = Vec::new();
    for Placed { unit, item } in sides.changed(Side::After).flat_map(placed) {
        let resource = &item.resource;
        let is_forced = unit.holder().is_some_and(|holder| holder.forces)
            || FORCED_BY_FLUX.iter().any(|mark| mark.is_on(resource));
        if is_forced && is_at_stake(resource) {
            keys.push(&resource.key);
        }
    }
    keys
}
