//! Talos.

use serde_json::{Value, json};

use super::provider::{ControlPlane, Provider, Secret};
use crate::kubernetes::View;

pub const PROVIDER: Provider = Provider {
    control_planes: &[ControlPlane {
        versions: &["v1alpha3"],
        // It has no account of its own, so only the namespace tells it from others.
        controller_user: Some("system:serviceaccount:cacppt-system:default"),
        config: &[&["spec", "controlPlaneConfig"]],
        uncompared: &["/init"],
        built_from,
        has_version_suffix: false,
        ..ControlPlane::new("TalosControlPlane", secrets)
    }],
    ..Provider::DEFAULT
};

fn built_from(_: &ControlPlane, spec: &Value, _: View<'_>, config: View<'_>) -> Option<Value> {
    // A Machine that has no config counts as up to date.
    if config.is_null() {
        return Some(spec.clone());
    }
    Some(json!({"controlPlaneConfig": {"controlplane": config.get("spec").to_value()}}))
}

fn secrets(cluster: &str, control_plane: View<'_>) -> Vec<Secret> {
    let mut secrets = Secret::generated(cluster, &["ca"]);
    secrets[0].if_missing = "no kubeconfig could be made until the next Machine is built";
    let config = control_plane
        .get("spec")
        .get("controlPlaneConfig")
        .get("controlplane");
    // The bootstrap provider makes `-talosconfig` again, but only for configs that it generates.
    if config.get("generateType").text().as_deref() == Some("none") {
        secrets.push(Secret::other(
            format!("{cluster}-talosconfig"),
            "the control plane could not reach its servers, to check, upgrade or remove them",
        ));
    } else {
        secrets.push(Secret::other(
            format!("{cluster}-talos"),
            "the next Machine would get new keys that no running server trusts",
        ));
    }
    secrets
}
