//! k3s.

use super::edits::KindEdits;
use super::edits::Meaning::Harmless;
use super::flags::Component::{ApiServer, ControllerManager, Kubelet, Scheduler};
use super::flags::FlagList;
use super::id_form::Form;
use super::provider::{Bootstrap, ControlPlane, Identity, Provider, Secret};
use crate::kubernetes::View;

const CONTROL_PLANE_FLAGS: &[FlagList] = &[
    FlagList::new(
        ApiServer,
        &["kthreesConfigSpec", "serverConfig", "kubeAPIServerArg"],
    ),
    FlagList::new(
        ControllerManager,
        &[
            "kthreesConfigSpec",
            "serverConfig",
            "kubeControllerManagerArgs",
        ],
    ),
    FlagList::new(
        Scheduler,
        &["kthreesConfigSpec", "serverConfig", "kubeSchedulerArgs"],
    ),
    FlagList::new(
        Kubelet,
        &["kthreesConfigSpec", "agentConfig", "kubeletArgs"],
    ),
    FlagList::node_labels(&["kthreesConfigSpec", "agentConfig", "nodeLabels"]),
];

const CONFIG_FLAGS: &[FlagList] = &[
    FlagList::new(ApiServer, &["serverConfig", "kubeAPIServerArg"]),
    FlagList::new(
        ControllerManager,
        &["serverConfig", "kubeControllerManagerArgs"],
    ),
    FlagList::new(Scheduler, &["serverConfig", "kubeSchedulerArgs"]),
    FlagList::new(Kubelet, &["agentConfig", "kubeletArgs"]),
    FlagList::node_labels(&["agentConfig", "nodeLabels"]),
];

pub const PROVIDER: Provider = Provider {
    other_ids: &[Form("k3s://<node>")],
    identify: |id| id.starts_with("k3s:").then_some(Identity::WithinItsCluster),
    control_planes: &[ControlPlane {
        // It has no account of its own, so only the namespace tells it from others.
        controller_user: Some("system:serviceaccount:capi-k3s-control-plane-system:default"),
        client_authority: "cca",
        adopts_machines: false,
        config: &[&["spec", "kthreesConfigSpec"]],
        uncompared: &["/version"],
        has_version_suffix: false,
        flags: CONTROL_PLANE_FLAGS,
        ..ControlPlane::new("KThreesControlPlane", secrets)
    }],
    bootstrap: Some(Bootstrap::new("KThreesConfig", CONFIG_FLAGS)),
    ..Provider::DEFAULT
};

pub const EDITS: &[KindEdits] = &[KindEdits::new(
    &["KThreesControlPlane"],
    &[Harmless.of(
        &["kthreesConfigSpec.version"],
        "cluster-api-k3s pkg/machinefilters/machine_filters.go",
    )],
)];

fn secrets(cluster: &str, _: View<'_>) -> Vec<Secret> {
    let token = Secret::other(
        format!("{cluster}-token"),
        "the control plane would generate a new token that no running server accepts",
    );
    [
        Secret::generated(cluster, &["ca", "cca", "etcd"]),
        vec![token],
    ]
    .concat()
}
