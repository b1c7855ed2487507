//! kubeadm's control plane and bootstrap provider.

pub(super) mod edits;

use std::borrow::Cow;

use super::adoption::{ControlPlaneAdoption, PkiFiles};
use super::flags::Component::{ApiServer, ControllerManager, Kubelet, Scheduler};
use super::flags::{FlagList, minor_of};
use super::kubeadm_config;
use super::provider::{
    Bootstrap, Content, ControlPlane, Gap, NodeConfig, Provider, SIGNS_OF_A_PROVIDER_ID, Secret,
};
use crate::kubernetes::{Field, Type, View, WrongType};

pub const CONTROL_PLANE: &str = "KubeadmControlPlane";
pub const CONFIG: &str = "KubeadmConfig";
const SECRETS: &[&str] = &["ca", "etcd", "sa", "proxy"];
pub const ADD_THE_FLAG: &str = "add cloud-provider: external, or a provider-id";

const CONTROL_PLANE_FLAGS: &[FlagList] = &[
    FlagList::new(
        ApiServer,
        &[
            "kubeadmConfigSpec",
            "clusterConfiguration",
            "apiServer",
            "extraArgs",
        ],
    ),
    FlagList::new(
        ControllerManager,
        &[
            "kubeadmConfigSpec",
            "clusterConfiguration",
            "controllerManager",
            "extraArgs",
        ],
    ),
    FlagList::new(
        Scheduler,
        &[
            "kubeadmConfigSpec",
            "clusterConfiguration",
            "scheduler",
            "extraArgs",
        ],
    ),
    FlagList {
        // Every Machine but the first joins.
        is_in_use: |control_plane| !control_plane.is_initialized,
        ..FlagList::new(
            Kubelet,
            &[
                "kubeadmConfigSpec",
                "initConfiguration",
                "nodeRegistration",
                "kubeletExtraArgs",
            ],
        )
    },
    FlagList::new(
        Kubelet,
        &[
            "kubeadmConfigSpec",
            "joinConfiguration",
            "nodeRegistration",
            "kubeletExtraArgs",
        ],
    ),
];

const CONFIG_FLAGS: &[FlagList] = &[
    FlagList::new(
        ApiServer,
        &["clusterConfiguration", "apiServer", "extraArgs"],
    ),
    FlagList::new(
        ControllerManager,
        &["clusterConfiguration", "controllerManager", "extraArgs"],
    ),
    FlagList::new(
        Scheduler,
        &["clusterConfiguration", "scheduler", "extraArgs"],
    ),
    FlagList::new(
        Kubelet,
        &["initConfiguration", "nodeRegistration", "kubeletExtraArgs"],
    ),
    FlagList::new(
        Kubelet,
        &["joinConfiguration", "nodeRegistration", "kubeletExtraArgs"],
    ),
];

pub const PROVIDER: Provider = Provider {
    control_planes: &[ControlPlane {
        config: &[&["spec", "kubeadmConfigSpec"]],
        controller_user: Some("system:serviceaccount:*:capi-kubeadm-control-plane-manager"),
        optional_secrets: &["apiserver-etcd-client"],
        takes_bootstrap_secrets: true,
        adoption: Some(ControlPlaneAdoption {
            pki_files,
            config_kind: CONFIG,
            joined_config: kubeadm_config::config_of_a_joined_machine,
        }),
        controller_names: &[
            "capi-kubeadm-control-plane-controller-manager",
            "control-plane-kubeadm",
            "kubeadm-control-plane-controller",
        ],
        versions_compare_alike: true,
        refuses_a_skipped_version: true,
        uncompared: &[
            "/clusterConfiguration/dns",
            "/clusterConfiguration/controlPlaneEndpoint",
            "/clusterConfiguration/apiServer/timeoutForControlPlane",
            "/initConfiguration/timeouts/controlPlaneComponentHealthCheckSeconds",
            "/joinConfiguration/discovery",
            "/joinConfiguration/timeouts/controlPlaneComponentHealthCheckSeconds",
        ],
        respell: kubeadm_config::respell,
        built_from: kubeadm_config::built_from,
        first_and_later_config: kubeadm_config::first_and_later_config,
        has_version_suffix: false,
        in_place: &[&["spec", "kubeadmConfigSpec", "clusterConfiguration", "dns"]],
        flags: CONTROL_PLANE_FLAGS,
        cloud_provider_gap: control_plane_gap,
        ..ControlPlane::new(CONTROL_PLANE, secrets)
    }],
    bootstrap: Some(Bootstrap {
        secrets: SECRETS,
        cloud_provider_gap: worker_gap,
        respell: Some(kubeadm_config::respell),
        ..Bootstrap::new(CONFIG, CONFIG_FLAGS)
    }),
    relies_on_the_image: |spec| {
        !may_install_the_kubelet(spec) && !may_install_the_kubelet(spec.get("kubeadmConfigSpec"))
    },
    ..Provider::DEFAULT
};

/// A script cannot be understood, so any mention gets the benefit of the doubt.
fn may_install_the_kubelet(config: View<'_>) -> bool {
    let scripts = config.get_all(["bootCommands", "preKubeadmCommands", "files", "ignition"]);
    scripts
        .iter()
        .any(|script| script.mentions(&["kubelet", "sysext"]))
}

fn has_external_etcd(control_plane: View<'_>) -> bool {
    !control_plane
        .at(&[
            "spec",
            "kubeadmConfigSpec",
            "clusterConfiguration",
            "etcd",
            "external",
        ])
        .is_null()
}

/// The paths are below `/etc/kubernetes/pki`.
fn pki_files(control_plane: View<'_>) -> Vec<PkiFiles> {
    let pair = |purpose, certificate, key| PkiFiles {
        purpose,
        certificate,
        key: Some(key),
    };
    let mut files = vec![
        pair("ca", "ca.crt", "ca.key"),
        pair("sa", "sa.pub", "sa.key"),
        pair("proxy", "front-proxy-ca.crt", "front-proxy-ca.key"),
    ];
    let etcd = pair("etcd", "etcd/ca.crt", "etcd/ca.key");
    if has_external_etcd(control_plane) {
        files.extend([
            PkiFiles { key: None, ..etcd },
            pair(
                "apiserver-etcd-client",
                "apiserver-etcd-client.crt",
                "apiserver-etcd-client.key",
            ),
        ])
    } else {
        files.push(etcd)
    }
    files
}

fn secrets(cluster: &str, control_plane: View<'_>) -> Vec<Secret> {
    if !has_external_etcd(control_plane) {
        return Secret::generated(cluster, SECRETS);
    }
    let supplied = |purpose: &str, content: Content| Secret {
        name: format!("{cluster}-{purpose}"),
        content,
        if_missing: "the control plane could not use its external etcd",
    };
    let mut secrets = Secret::generated(cluster, &["ca", "sa", "proxy"]);
    secrets.push(supplied("etcd", Content::Certificate));
    secrets.push(supplied("apiserver-etcd-client", Content::KeyPair));
    secrets
}

fn control_plane_gap(config: &NodeConfig<'_>) -> Result<Option<Gap>, WrongType> {
    let sections = ["initConfiguration", "joinConfiguration"];
    gap(
        &config.spec.get("kubeadmConfigSpec")?,
        &sections,
        config.version.as_deref(),
    )
}

fn worker_gap(config: &NodeConfig<'_>) -> Result<Option<Gap>, WrongType> {
    let sections = ["joinConfiguration", "initConfiguration"];
    gap(
        &config.spec,
        if config.may_start_the_cluster {
            &sections
        } else {
            &sections[..1]
        },
        config.version.as_deref(),
    )
}

/// Where a config lacks the flag: in the first of `sections` that it has without the flag,
/// or in the first of all if it has none of them.
pub fn gap(
    config: &Field<'_>,
    sections: &[&'static str],
    version: Option<&str>,
) -> Result<Option<Gap>, WrongType> {
    let mut present = Vec::new();
    for section in sections {
        let section = config.get(section)?;
        if section.is_set() {
            present.push(section);
        }
    }
    if present.is_empty()
        && let Some(first) = sections.first()
    {
        present.push(config.get(first)?);
    }
    for section in present {
        let arguments = section.at(&["nodeRegistration", "kubeletExtraArgs"])?;
        let name = argument(&arguments, "cloud-provider")?.filter(|name| !name.is_empty());
        let is_set = name.as_ref().is_some_and(|name| gives_an_id(name, version));
        if !is_set && !sets_it_by_other_means(config, &section) {
            return Ok(Some(Gap {
                names_an_unusable_one: name.is_some(),
                ..Gap::new(arguments.path, ADD_THE_FLAG)
            }));
        }
    }
    Ok(None)
}

fn gives_an_id(cloud_provider: &str, version: Option<&str>) -> bool {
    /// Each with the last minor version whose kubelet has it.
    const IN_TREE: [(&str, u32); 5] = [
        ("openstack", 25),
        ("aws", 26),
        ("azure", 29),
        ("vsphere", 29),
        ("gce", 30),
    ];
    // A version that is left out or yet to be filled in gets the benefit of the doubt.
    let has_it = |last| version.and_then(minor_of).is_none_or(|minor| minor <= last);
    cloud_provider == "external"
        || IN_TREE
            .iter()
            .any(|(name, last)| *name == cloud_provider && has_it(*last))
}

/// Extra arguments are a mapping up to v1beta1, and a list of names and values from v1beta2.
fn argument<'a>(
    arguments: &Field<'a>,
    wanted: &'static str,
) -> Result<Option<Cow<'a, str>>, WrongType> {
    if arguments.view.type_of() != Type::List {
        return arguments.get(wanted)?.text();
    }
    for argument in arguments.items()? {
        let [name, value] = argument.get_all(["name", "value"])?;
        if name.text()?.as_deref() == Some(wanted) {
            return value.text();
        }
    }
    Ok(None)
}

fn sets_it_by_other_means(config: &Field<'_>, section: &Field<'_>) -> bool {
    let scripts = config.view.get_all([
        "files",
        "bootCommands",
        "preKubeadmCommands",
        "postKubeadmCommands",
        "ignition",
    ]);
    [section.view]
        .iter()
        .chain(&scripts)
        .any(|part| part.mentions(SIGNS_OF_A_PROVIDER_ID))
}
