//! kubeadm's control plane and bootstrap provider.

use std::borrow::Cow;

use super::provider::{Bootstrap, ControlPlane, Gap, NodeConfig, Provider, SIGNS_OF_A_PROVIDER_ID};
use crate::kubernetes::{Field, Type, WrongType};

pub const CONTROL_PLANE: &str = "KubeadmControlPlane";
pub const SECRETS: &[&str] = &["ca", "etcd", "sa", "proxy"];
pub const ADD_THE_FLAG: &str = "add cloud-provider: external, or a provider-id";

pub const PROVIDER: Provider = Provider {
    control_planes: &[ControlPlane {
        rebuilds_kubeconfig: true,
        cloud_provider_gap: |config| gap(&config.spec.get("kubeadmConfigSpec")?, &["initConfiguration", "joinConfiguration"]),
        ..ControlPlane::new(CONTROL_PLANE, SECRETS)
    }],
    bootstrap: Some(Bootstrap { kind: "KubeadmConfig", secrets: SECRETS, cloud_provider_gap: worker_gap }),
    ..Provider::DEFAULT
};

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
    let scripts = config.view.get_all(["files", "bootCommands", "preKubeadmCommands", "postKubeadmCommands", "ignition"]);
    [section.view].iter().chain(&scripts).any(|part| part.mentions(SIGNS_OF_A_PROVIDER_ID))
}
