//! k3s.

use super::flags::Component::{ApiServer, ControllerManager, Kubelet, Scheduler};
use super::flags::FlagList;
use super::id_form::Form;
use super::provider::{Bootstrap, ControlPlane, Identity, Provider, Secret};
use crate::kubernetes::View;

macro_rules! flags_under {
    ($($parent:literal)?) => {
        &[
            FlagList::new(ApiServer, &[$($parent,)? "serverConfig", "kubeAPIServerArg"]),
            FlagList::new(ControllerManager, &[$($parent,)? "serverConfig", "kubeControllerManagerArgs"]),
            FlagList::new(Scheduler, &[$($parent,)? "serverConfig", "kubeSchedulerArgs"]),
            FlagList::new(Kubelet, &[$($parent,)? "agentConfig", "kubeletArgs"]),
            FlagList::of_node_labels(&[$($parent,)? "agentConfig", "nodeLabels"]),
        ]
    };
}

pub const PROVIDER: Provider = Provider {
    other_ids: &[Form("k3s://<node>")],
    identify: |id| id.starts_with("k3s:").then_some(Identity::WithinItsCluster),
    control_planes: &[ControlPlane {
        client_authority: "cca",
        adopts_machines: false,
        config: &[&["spec", "kthreesConfigSpec"]],
        uncompared: &[("/version", None)],
        flags: flags_under!("kthreesConfigSpec"),
        ..ControlPlane::new("KThreesControlPlane", secrets)
    }],
    bootstrap: Some(Bootstrap {
        kind: "KThreesConfig",
        secrets: &[],
        flags: flags_under!(),
        cloud_provider_gap: |_| Ok(None),
    }),
    ..Provider::DEFAULT
};

fn secrets(cluster: &str, _: View<'_>) -> Vec<Secret> {
    let token = Secret::other(
        format!("{cluster}-token"),
        "the control plane would generate a new token that no running server accepts",
    );
    [Secret::generated(cluster, &["ca", "cca", "etcd"]), vec![token]].concat()
}
