//! RKE2.

use serde_json::Value;

use super::edits::KindEdits;
use super::edits::Meaning::NewMachinesOnly;
use super::flags::Component::{ApiServer, ControllerManager, Kubelet, Scheduler};
use super::flags::{FlagList, FlagOwner};
use super::id_form::Form;
use super::provider::{
    Bootstrap, ControlPlane, Gap, Identity, NodeConfig, Provider, SIGNS_OF_A_PROVIDER_ID, Secret,
    drop_empty_parts, noted_on,
};
use crate::kubernetes::{View, WrongType};

/// A worker's config has no `serverConfig`.
const FLAGS: &[FlagList] = &[
    FlagList::new(ApiServer, &["serverConfig", "kubeAPIServer", "extraArgs"]),
    FlagList::new(
        ControllerManager,
        &["serverConfig", "kubeControllerManager", "extraArgs"],
    ),
    FlagList {
        is_in_use: runs_a_scheduler,
        ..FlagList::new(Scheduler, &["serverConfig", "kubeScheduler", "extraArgs"])
    },
    FlagList {
        takes_logging_flags: true,
        ..FlagList::new(Kubelet, &["agentConfig", "kubelet", "extraArgs"])
    },
    FlagList::node_labels(&["agentConfig", "nodeLabels"]),
];

pub const PROVIDER: Provider = Provider {
    other_ids: &[Form("rke2://<node>")],
    identify: |id| {
        id.starts_with("rke2:")
            .then_some(Identity::WithinItsCluster)
    },
    control_planes: &[ControlPlane {
        controller_user: Some("system:serviceaccount:*:rke2-control-plane-manager"),
        client_authority: "cca",
        adopts_machines: false,
        config: &[
            &["spec", "serverConfig"],
            &["spec", "agentConfig"],
            &["spec", "files"],
            &["spec", "preRKE2Commands"],
            &["spec", "postRKE2Commands"],
            &["spec", "privateRegistriesConfig"],
            &["spec", "gzipUserData"],
        ],
        defaults: &[("/format", "cloud-config")],
        counts_when_empty: &[
            "/cloudControllerManager",
            "/kubeAPIServer",
            "/kubeControllerManager",
            "/kubeProxy",
            "/kubeScheduler",
            "/kubelet",
            "/ntp",
        ],
        built_from,
        flags: FLAGS,
        cloud_provider_gap: control_plane_gap,
        ..ControlPlane::new("RKE2ControlPlane", secrets)
    }],
    bootstrap: Some(Bootstrap {
        cloud_provider_gap: worker_gap,
        ..Bootstrap::new("RKE2Config", FLAGS)
    }),
    ..Provider::DEFAULT
};

pub const EDITS: &[KindEdits] = &[KindEdits::new(
    &["RKE2ControlPlane"],
    &[NewMachinesOnly.of(
        &["manifestsConfigMapReference"],
        "cluster-api-provider-rke2 pkg/rke2/machine_filters.go",
    )],
)];

fn runs_a_scheduler(owner: FlagOwner<'_>) -> bool {
    let disabled = owner
        .spec
        .at(&["serverConfig", "disableComponents", "kubernetesComponents"]);
    let mut names = disabled.items().into_iter().flatten();
    !names.any(|name| name.text().as_deref() == Some("scheduler"))
}

fn secrets(cluster: &str, control_plane: View<'_>) -> Vec<Secret> {
    let is_legacy = !control_plane
        .get("metadata")
        .get("annotations")
        .get("controlplane.cluster.x-k8s.io/legacy")
        .is_null();
    let mut secrets = Secret::generated(
        cluster,
        if is_legacy {
            &["ca", "cca"]
        } else {
            &["ca", "cca", "etcd", "peer-etcd"]
        },
    );
    secrets.push(Secret::other(
        format!("{cluster}-token"),
        "no new server could join",
    ));
    secrets
}

fn built_from(
    known: &ControlPlane,
    spec: &Value,
    machine: View<'_>,
    config: View<'_>,
) -> Option<Value> {
    /// The files and the command that Rancher Turtles adds to a config, which RKE2 does not
    /// compare.
    const FROM_TURTLES: [&str; 4] = [
        "/etc/rancher/agent/connect-info-config.json",
        "/etc/rancher/agent/config.yaml",
        "/opt/system-agent-install.sh",
        "sh /opt/system-agent-install.sh",
    ];
    let mut built = spec.as_object()?.clone();
    let has_turtles = !config
        .get("metadata")
        .get("annotations")
        .get("cluster-api.cattle.io/turtles-system-agent")
        .is_null();
    // A Machine that has no config counts as up to date.
    let compared = if config.is_null() { &[] } else { known.config };
    for field in compared.iter().filter_map(|keys| keys.last()) {
        let mut found = config.get("spec").get(field).to_value();
        if has_turtles && let Value::Array(items) = &mut found {
            items.retain(|item| {
                !FROM_TURTLES
                    .iter()
                    .any(|added| item == added || item["path"] == *added)
            });
        }
        built.insert((*field).to_owned(), found);
    }
    let wanted = &spec["serverConfig"];
    // The note has each empty mapping that counts, so none may be added to it.
    let mut filled = wanted.clone();
    drop_empty_parts(&mut filled);
    let server = noted_on(
        machine,
        "controlplane.cluster.x-k8s.io/rke2-server-configuration",
        &filled,
    );
    built.insert(
        "serverConfig".to_owned(),
        server.unwrap_or_else(|| wanted.clone()),
    );
    Some(Value::Object(built))
}

fn control_plane_gap(config: &NodeConfig<'_>) -> Result<Option<Gap>, WrongType> {
    let name = config.spec.at(&["serverConfig", "cloudProviderName"])?;
    let is_set = names_a_provider(config.spec.view) || configures_the_kubelet(config);
    Ok((!is_set).then_some(Gap::new(name.path, "set it to external")))
}

/// Workers inherit their control plane's cloud provider, so nothing can be said without it.
fn worker_gap(config: &NodeConfig<'_>) -> Result<Option<Gap>, WrongType> {
    let Some(control_plane) = config.control_plane else {
        return Ok(None);
    };
    let arguments = config.spec.at(&["agentConfig", "kubelet", "extraArgs"])?;
    let is_set = names_a_provider(control_plane.peek(&["spec"])) || configures_the_kubelet(config);
    let fix =
        "add --cloud-provider=external, or set the control plane's serverConfig.cloudProviderName";
    Ok((!is_set).then_some(Gap::new(arguments.path, fix)))
}

fn names_a_provider(spec: View<'_>) -> bool {
    spec.get("serverConfig")
        .get("cloudProviderName")
        .text()
        .is_some_and(|name| !name.is_empty())
}

fn configures_the_kubelet(config: &NodeConfig<'_>) -> bool {
    let spec = config.spec.view;
    spec.mentions(SIGNS_OF_A_PROVIDER_ID)
        || spec
            .get("agentConfig")
            .get("kubelet")
            .mentions(config.variable_starts)
}
