//! kubeadm's control plane and bootstrap provider.

use std::borrow::Cow;

use serde_json::{Value, json};

use super::flags::Component::{ApiServer, ControllerManager, Kubelet, Scheduler};
use super::flags::FlagList;
use super::provider::{Bootstrap, Content, ControlPlane, Gap, NodeConfig, Provider, SIGNS_OF_A_PROVIDER_ID, Secret};
use crate::kubernetes::{Field, Type, View, WrongType};

pub const CONTROL_PLANE: &str = "KubeadmControlPlane";
const SECRETS: &[&str] = &["ca", "etcd", "sa", "proxy"];
pub const ADD_THE_FLAG: &str = "add cloud-provider: external, or a provider-id";

macro_rules! flags_under {
    ($($parent:literal)?) => {
        &[
            FlagList::new(ApiServer, &[$($parent,)? "clusterConfiguration", "apiServer", "extraArgs"]),
            FlagList::new(ControllerManager, &[$($parent,)? "clusterConfiguration", "controllerManager", "extraArgs"]),
            FlagList::new(Scheduler, &[$($parent,)? "clusterConfiguration", "scheduler", "extraArgs"]),
            FlagList::new(Kubelet, &[$($parent,)? "initConfiguration", "nodeRegistration", "kubeletExtraArgs"]),
            FlagList::new(Kubelet, &[$($parent,)? "joinConfiguration", "nodeRegistration", "kubeletExtraArgs"]),
        ]
    };
}

pub const PROVIDER: Provider = Provider {
    control_planes: &[ControlPlane {
        config: &[&["spec", "kubeadmConfigSpec"]],
        uncompared: &[
            ("/clusterConfiguration/dns", None),
            ("/clusterConfiguration/controlPlaneEndpoint", None),
            ("/clusterConfiguration/apiServer/timeoutForControlPlane", None),
            ("/initConfiguration/timeouts/controlPlaneComponentHealthCheckSeconds", None),
            ("/initConfiguration/nodeRegistration/imagePullPolicy", Some("IfNotPresent")),
            ("/joinConfiguration/discovery", None),
            ("/joinConfiguration/timeouts/controlPlaneComponentHealthCheckSeconds", None),
            ("/joinConfiguration/nodeRegistration/imagePullPolicy", Some("IfNotPresent")),
            ("/format", Some("cloud-config")),
        ],
        outdates_config: other_config,
        flags: flags_under!("kubeadmConfigSpec"),
        cloud_provider_gap: |config| {
            gap(&config.spec.get("kubeadmConfigSpec")?, &["initConfiguration", "joinConfiguration"])
        },
        ..ControlPlane::new(CONTROL_PLANE, secrets)
    }],
    bootstrap: Some(Bootstrap {
        kind: "KubeadmConfig",
        secrets: SECRETS,
        flags: flags_under!(),
        cloud_provider_gap: worker_gap,
    }),
    ..Provider::DEFAULT
};

fn secrets(cluster: &str, control_plane: View<'_>) -> Vec<Secret> {
    if control_plane
        .get("spec")
        .get("kubeadmConfigSpec")
        .get("clusterConfiguration")
        .get("etcd")
        .get("external")
        .is_null()
    {
        return Secret::generated(cluster, SECRETS);
    }
    let supplied = ["etcd", "apiserver-etcd-client"].map(|purpose| Secret {
        name: format!("{cluster}-{purpose}"),
        content: Content::KeyPair,
        if_missing: "the control plane could not use its external etcd",
    });
    [Secret::generated(cluster, &["ca", "sa", "proxy"]), supplied.into()].concat()
}

/// Compares the parts that are copied to a Machine's config unchanged. The controller compares more.
fn other_config(control_plane: View<'_>, config: View<'_>) -> Option<&'static str> {
    const COPIED: [&str; 8] =
        ["files", "users", "mounts", "diskSetup", "ntp", "bootCommands", "preKubeadmCommands", "postKubeadmCommands"];
    let (wanted, found) = (control_plane.get("spec").get("kubeadmConfigSpec"), config.get("spec"));
    let value = |part: View<'_>| part.typed::<Value>().filter(|value| *value != json!([]) && *value != json!({}));
    let [wanted_flags, found_flags] = [wanted, found].map(|spec| {
        spec.get("clusterConfiguration")
            .get_all(["apiServer", "controllerManager", "scheduler"])
            .map(|component| value(component.get("extraArgs")))
    });
    // Up to v1.11 only the first Machine's config has a clusterConfiguration.
    let has_other_flags = !found.get("clusterConfiguration").is_null() && wanted_flags != found_flags;
    let is_other = has_other_flags || wanted.get_all(COPIED).map(value) != found.get_all(COPIED).map(value);
    (is_other && !wanted.is_null() && !found.is_null()).then_some("spec.kubeadmConfigSpec")
}

fn worker_gap(config: &NodeConfig<'_>) -> Result<Option<Gap>, WrongType> {
    let sections = ["joinConfiguration", "initConfiguration"];
    gap(&config.spec, if config.may_start_the_cluster { &sections } else { &sections[..1] })
}

/// Where a config lacks the flag: in the first of `sections` that it has without the flag,
/// or in the first of all if it has none of them.
pub fn gap(config: &Field<'_>, sections: &[&'static str]) -> Result<Option<Gap>, WrongType> {
    let mut present = Vec::new();
    for section in sections {
        present.extend(Some(config.get(section)?).filter(Field::is_set));
    }
    if let (true, Some(first)) = (present.is_empty(), sections.first()) {
        present.push(config.get(first)?);
    }
    for section in present {
        let arguments = section.at(&["nodeRegistration", "kubeletExtraArgs"])?;
        if argument(&arguments, "cloud-provider")?.as_deref() != Some("external") {
            let gap = Gap { path: arguments.path, fix: ADD_THE_FLAG };
            return Ok((!sets_it_by_other_means(config, &section)).then_some(gap));
        }
    }
    Ok(None)
}

/// Extra arguments are a mapping up to v1beta1, and a list of names and values from v1beta2.
fn argument<'a>(arguments: &Field<'a>, wanted: &'static str) -> Result<Option<Cow<'a, str>>, WrongType> {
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
    let scripts =
        config.view.get_all(["files", "bootCommands", "preKubeadmCommands", "postKubeadmCommands", "ignition"]);
    [section.view].iter().chain(&scripts).any(|part| part.mentions(SIGNS_OF_A_PROVIDER_ID))
}
