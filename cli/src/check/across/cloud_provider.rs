//! The `cloud-provider` rule along refs, for kubeadm, k0s and RKE2.

use std::collections::HashSet;

use capi_guard::field::Field;
use capi_guard::finding::Mistake;
use capi_guard::json::View;
use capi_guard::kind::{CORE_GROUP, GroupKind};
use capi_guard::rules::cloud_provider::{
    kubeadm_gap, kubeadm_mistake, mentions_provider_id, needs_cloud_controller, unset_mistake,
};
use capi_guard_manifests::VARIABLE_STARTS;

use super::Mistakes;
use crate::check::items::{Item, Items};
use crate::links::{self, Purpose};

/// Each is reported once, at the config that has to change.
pub fn gaps<'a>(items: &'a Items<'a>) -> Mistakes<'a> {
    let gap = |user: &'a Item<'a>| {
        let machines = links::find(&user.links, Purpose::Infrastructure)?.kind();
        if !needs_cloud_controller(machines) {
            return None;
        }
        if user.key.kind().is_control_plane() {
            // On its own it is a single object, about which `check` says what the policy says.
            return Some((user, control_plane_gap(user, machines).filter(|_| items.all.len() > 1)?));
        }
        let config = items.resolve(links::find(&user.links, Purpose::Bootstrap)?)?;
        Some((config, worker_gap(items, user, config, machines)?))
    };
    let mut reported = HashSet::new();
    items.guarded().filter_map(gap).filter(|(config, _)| reported.insert(config.number)).collect()
}

/// The policy itself judges a KubeadmControlPlane.
fn control_plane_gap(control_plane: &Item<'_>, machines: GroupKind<'_>) -> Option<Mistake> {
    let spec = control_plane.object.at(&["spec"]).ok()?;
    match control_plane.key.kind.as_str() {
        "K0sControlPlane" => {
            let config = spec.get("k0sConfigSpec").ok()?;
            let runs_kubelet = config.view.get("args").mentions(&["--enable-worker", "--single"]);
            runs_kubelet.then(|| k0s_gap(&config, machines))?
        }
        "RKE2ControlPlane" => {
            let name = spec.at(&["serverConfig", "cloudProviderName"]).ok()?;
            let is_set = rke2_names_a_provider(control_plane) || rke2_configures_kubelet(spec.view);
            (!is_set).then(|| unset_mistake(name.path, machines, "set it to external"))
        }
        _ => None,
    }
}

fn worker_gap(items: &Items<'_>, user: &Item<'_>, config: &Item<'_>, machines: GroupKind<'_>) -> Option<Mistake> {
    let (kind, spec) = match config.key.kind.strip_suffix("Template") {
        Some(kind) => (kind, config.object.at(&["spec", "template", "spec"]).ok()?),
        None => (config.key.kind.as_str(), config.object.at(&["spec"]).ok()?),
    };
    match kind {
        "KubeadmConfig" => {
            // Only a single Machine can be the one that starts a cluster.
            let sections = ["joinConfiguration", "initConfiguration"];
            let sections = if user.key.kind == "Machine" { &sections[..] } else { &sections[..1] };
            Some(kubeadm_mistake(kubeadm_gap(&spec, sections).ok()??, machines))
        }
        "K0sWorkerConfig" => k0s_gap(&spec, machines),
        "RKE2Config" => {
            let cluster = items.resolve(&user.key.beside(CORE_GROUP, "Cluster", &user.object.cluster_name()?))?;
            let control_plane = items.resolve(links::find(&cluster.links, Purpose::ControlPlane)?)?;
            let arguments = spec.at(&["agentConfig", "kubelet", "extraArgs"]).ok()?;
            let fix = "add --cloud-provider=external, or set the control plane's serverConfig.cloudProviderName";
            let is_set = rke2_names_a_provider(control_plane) || rke2_configures_kubelet(spec.view);
            (!is_set).then(|| unset_mistake(arguments.path, machines, fix))
        }
        _ => None,
    }
}

fn k0s_gap(config: &Field<'_>, machines: GroupKind<'_>) -> Option<Mistake> {
    let arguments = config.get("args").ok()?;
    let is_enabled = arguments.view.mentions(&["--enable-cloud-provider"])
        && !arguments.view.mentions(&["--enable-cloud-provider=false"]);
    let is_set = is_enabled || mentions_provider_id(config.view);
    let fix = "add --enable-cloud-provider and run a cloud controller (recent k0smotron sets the providerID itself)";
    (!is_set).then(|| unset_mistake(arguments.path, machines, fix))
}

/// Workers inherit this from their control plane.
fn rke2_names_a_provider(control_plane: &Item<'_>) -> bool {
    let name = control_plane.object.peek(&["spec", "serverConfig", "cloudProviderName"]).text();
    name.is_some_and(|name| !name.is_empty())
}

fn rke2_configures_kubelet(spec: View<'_>) -> bool {
    mentions_provider_id(spec) || spec.get("agentConfig").get("kubelet").mentions(&VARIABLE_STARTS)
}
