//! On most clouds a Node gets its providerID only if the kubelet is told to expect a cloud
//! controller, or is given the ID. At admission only a KubeadmControlPlane shows both sides;
//! the CLI follows refs for the rest, with the functions here.

use crate::field::{Field, FieldPath, WrongType};
use crate::finding::{Mistake, Report};
use crate::json::{Type, View};
use crate::kind::{CONTROL_PLANE_GROUP, GroupKind};
use crate::object::{Object, Reference};
use crate::settings::Settings;

pub const ID: &str = "cloud-provider";

/// Machine kinds whose provider does not put the ID on the Node itself.
const NEED_A_CLOUD_CONTROLLER: [&str; 10] = [
    "AWSMachine",
    "AWSMachinePool",
    "AzureMachine",
    "AzureMachinePool",
    "GCPMachine",
    "GCPMachinePool",
    "HCloudMachine",
    "HetznerBareMetalMachine",
    "OpenStackMachine",
    "VSphereMachine",
];

/// Scripts, files and patches can configure the kubelet too. Any of these words in them
/// is given the benefit of the doubt.
const SIGNS_OF_OTHER_MEANS: [&str; 4] =
    ["provider-id", "providerID", "cloud-provider=external", "cloud-provider external"];

pub(super) fn check(object: &Object<'_>, _: &Settings, report: &mut Report) -> Result<(), WrongType> {
    if !object.kind().is(CONTROL_PLANE_GROUP, "KubeadmControlPlane") {
        return Ok(());
    }
    let Some(machines) = control_plane_machines(object)? else { return Ok(()) };
    if needs_cloud_controller(machines.group_kind()) {
        let sections = ["initConfiguration", "joinConfiguration"];
        if let Some(path) = kubeadm_gap(&object.at(&["spec", "kubeadmConfigSpec"])?, &sections)? {
            report.add((), || kubeadm_mistake(path, machines.group_kind()));
        }
    }
    Ok(())
}

/// The machine template of any control plane that has Machines.
fn control_plane_machines(control_plane: &Object<'_>) -> Result<Option<Reference>, WrongType> {
    let template = control_plane.at(&["spec", "machineTemplate"])?.opened();
    let template = template.field();
    match Reference::read(&template.get("infrastructureRef")?)? {
        None => Reference::read(&template.at(&["spec", "infrastructureRef"])?),
        found => Ok(found),
    }
}

pub fn needs_cloud_controller(machines: GroupKind<'_>) -> bool {
    NEED_A_CLOUD_CONTROLLER.contains(&without_template(machines.kind))
}

fn without_template(kind: &str) -> &str {
    kind.strip_suffix("Template").unwrap_or(kind)
}

/// Where a kubeadm config lacks the flag: in the first of `sections` that it has without
/// it, or in the first of all if it has none.
pub fn kubeadm_gap(config: &Field<'_>, sections: &[&'static str]) -> Result<Option<FieldPath>, WrongType> {
    let mut present = Vec::new();
    for section in sections {
        present.extend(Some(config.get(section)?).filter(Field::is_set));
    }
    if let (true, Some(first)) = (present.is_empty(), sections.first()) {
        present.push(config.get(first)?);
    }
    for section in present {
        let arguments = section.at(&["nodeRegistration", "kubeletExtraArgs"])?;
        if !is_external(&arguments)? {
            return Ok((!sets_it_by_other_means(config, &section)).then_some(arguments.path));
        }
    }
    Ok(None)
}

/// Arguments are a mapping up to v1beta1, and a list of names and values from v1beta2.
fn is_external(arguments: &Field<'_>) -> Result<bool, WrongType> {
    if arguments.view.type_of() != Type::List {
        return Ok(arguments.get("cloud-provider")?.text()?.as_deref() == Some("external"));
    }
    for argument in arguments.items()? {
        let argument = argument.opened();
        let argument = argument.field();
        if argument.get("name")?.text()?.as_deref() == Some("cloud-provider") {
            return Ok(argument.get("value")?.text()?.as_deref() == Some("external"));
        }
    }
    Ok(false)
}

fn sets_it_by_other_means(config: &Field<'_>, section: &Field<'_>) -> bool {
    let shared = ["files", "bootCommands", "preKubeadmCommands", "postKubeadmCommands", "ignition"];
    mentions_provider_id(section.view) || shared.iter().any(|key| mentions_provider_id(config.view.get(key)))
}

/// Whether any key or string in a part of a bootstrap config seems to see to the ID.
pub fn mentions_provider_id(part: View<'_>) -> bool {
    part.mentions(&SIGNS_OF_OTHER_MEANS)
}

pub fn kubeadm_mistake(path: FieldPath, machines: GroupKind<'_>) -> Mistake {
    unset_mistake(path, machines, "add cloud-provider: external, or a provider-id")
}

pub fn unset_mistake(path: FieldPath, machines: GroupKind<'_>, fix: &str) -> Mistake {
    Mistake {
        path,
        problem: format!("no cloud provider is set for {}", without_template(machines.kind)),
        consequence: "Nodes get no providerID and never pair",
        fix: fix.to_owned(),
    }
}
