//! k0smotron: k0s control planes and configs, and RemoteMachines, which can be preset to any ID.

use super::id_form::Form;
use super::provider::{Bootstrap, ControlPlane, Gap, Identity, NodeConfig, Provider, SIGNS_OF_A_PROVIDER_ID};
use crate::kubernetes::{Field, WrongType};

/// As the value of `managed-by`, this makes it mark an infrastructure cluster as ready.
pub const AS_MANAGER: &str = "k0smotron";
const SECRETS: &[&str] = &["ca", "etcd", "sa", "proxy"];

pub const PROVIDER: Provider = Provider {
    other_ids: &[Form("remote-machine://<address?>:<port>")],
    identify: |id| id.starts_with("remote-machine:").then_some(Identity::WithinItsCluster),
    control_planes: &[
        ControlPlane { cloud_provider_gap: control_plane_gap, ..ControlPlane::new("K0sControlPlane", SECRETS) },
        ControlPlane::new("K0smotronControlPlane", SECRETS),
    ],
    bootstrap: Some(Bootstrap { kind: "K0sWorkerConfig", secrets: &[], cloud_provider_gap: |config| gap(&config.spec) }),
    never_held: &["PooledRemoteMachine"],
    ..Provider::DEFAULT
};

fn control_plane_gap(control_plane: &NodeConfig<'_>) -> Result<Option<Gap>, WrongType> {
    let config = control_plane.spec.get("k0sConfigSpec")?;
    let runs_a_kubelet = config.view.get("args").mentions(&["--enable-worker", "--single"]);
    if runs_a_kubelet { gap(&config) } else { Ok(None) }
}

fn gap(config: &Field<'_>) -> Result<Option<Gap>, WrongType> {
    let arguments = config.get("args")?;
    let is_enabled = arguments.view.mentions(&["--enable-cloud-provider"])
        && !arguments.view.mentions(&["--enable-cloud-provider=false"]);
    let is_set = is_enabled || config.view.mentions(SIGNS_OF_A_PROVIDER_ID);
    let fix = "add --enable-cloud-provider and run a cloud controller (recent k0smotron sets the providerID itself)";
    Ok((!is_set).then_some(Gap { path: arguments.path, fix }))
}
