//! What is particular to each provider. To add one, add its file and its name in the list.

pub mod adoption;
pub mod flags;
pub mod id_form;
mod kubeadm_config;
mod provider;

use serde_json::Value;

use crate::kubernetes::{GroupKind, Object};
use crate::names::{BOOTSTRAP_GROUP, CONTROL_PLANE_GROUP, INFRASTRUCTURE_GROUP};
use adoption::Adoption;
use flags::FlagList;
use id_form::{Form, scheme_of};
pub use provider::*;

macro_rules! providers {
    ($($name:ident,)*) => {
        $(pub mod $name;)*
        // Adoptions are kept apart, so that the module, which never adopts, is built without their code.
        pub static PROVIDERS: &[Provider] = &[$(Provider { adoptions: &[], ..$name::PROVIDER }),*];
        static ADOPTIONS: &[&[Adoption]] = &[$($name::PROVIDER.adoptions),*];
    };
}

providers! {
    aws,
    azure,
    byoh,
    cloudstack,
    digitalocean,
    docker,
    elemental,
    equinix,
    gcp,
    harvester,
    hetzner,
    hivelocity,
    ibm,
    ionos,
    k0smotron,
    k3s,
    kind,
    kubeadm,
    kubevirt,
    linode,
    maas,
    metal3,
    microvm,
    nutanix,
    oci,
    openstack,
    outscale,
    proxmox,
    rancher,
    rke2,
    scaleway,
    sidero,
    talos,
    tinkerbell,
    vcd,
    vsphere,
    vultr,
}

/// A ref that leaves out its group is taken at its kind's word.
pub fn machines(kind: GroupKind<'_>) -> Option<&'static Machines> {
    let is_infrastructure = kind.group.is_empty() || kind.group.ends_with(INFRASTRUCTURE_GROUP);
    machines_named(kind.kind).filter(|_| is_infrastructure)
}

fn machines_named(kind: &str) -> Option<&'static Machines> {
    PROVIDERS.iter().flat_map(|provider| provider.machines).find(|machines| machines.kinds.contains(&kind))
}

/// Whether Nodes of this machine kind, or of machines made from this template kind, get their ID from elsewhere.
pub fn needs_cloud_controller(machines: GroupKind<'_>) -> bool {
    machines_named(without_template(machines.kind)).is_some_and(|machines| machines.needs_cloud_controller)
}

pub fn control_plane(kind: &str) -> Option<&'static ControlPlane> {
    PROVIDERS.iter().flat_map(|provider| provider.control_planes).find(|known| known.kind == kind)
}

/// By the kind of a config or of its template.
pub fn bootstrap(kind: &str) -> Option<&'static Bootstrap> {
    PROVIDERS.iter().flat_map(|provider| &provider.bootstrap).find(|known| known.kind == without_template(kind))
}

/// Rewrites the spec of a config or of its template, so that either API version compares alike.
/// Returns whether this kind's versions are known well enough for that.
pub fn respell(kind: GroupKind<'_>, spec: &mut Value) -> bool {
    let pointer = match kind.kind {
        "KubeadmConfig" => "",
        "KubeadmConfigTemplate" if spec.get("template").is_some() => "/template/spec",
        "KubeadmConfigTemplate" => "",
        _ => return without_template(kind.kind) == kubeadm::CONTROL_PLANE,
    };
    spec.pointer_mut(pointer).into_iter().for_each(kubeadm_config::respell);
    drop_empty_parts(spec);
    true
}

/// Where a control plane, a bootstrap config or a template of either keeps its flags.
pub fn flag_lists(kind: GroupKind<'_>) -> &'static [FlagList] {
    match kind.group {
        CONTROL_PLANE_GROUP => control_plane(without_template(kind.kind)).map_or(&[], |known| known.flags),
        BOOTSTRAP_GROUP => bootstrap(kind.kind).map_or(&[], |known| known.flags),
        _ => &[],
    }
}

/// The flag lists of all control planes, and those of all bootstrap configs, with their API group.
pub fn flag_lists_by_group() -> [(&'static str, Vec<&'static FlagList>); 2] {
    let control_planes = PROVIDERS.iter().flat_map(|provider| provider.control_planes).flat_map(|known| known.flags);
    let configs = PROVIDERS.iter().flat_map(|provider| &provider.bootstrap).flat_map(|known| known.flags);
    [(CONTROL_PLANE_GROUP, control_planes.collect()), (BOOTSTRAP_GROUP, configs.collect())]
}

/// Whether a machine of this kind can have any ID, since it copies its Node's or gives its own to the Node.
pub fn takes_any_id(kind: GroupKind<'_>) -> bool {
    PROVIDERS.iter().any(|provider| (provider.takes_any_id)(kind))
}

/// How the controller of this kind can act while it is paused.
pub fn ignores_pauses(kind: GroupKind<'_>) -> Option<&'static str> {
    PROVIDERS
        .iter()
        .flat_map(|provider| provider.ignore_pauses)
        .find(|(known, _)| *known == kind.kind)
        .map(|(_, how)| *how)
}

pub fn adoptions() -> impl Iterator<Item = &'static Adoption> {
    ADOPTIONS.iter().copied().flatten()
}

/// By the kind of a machine or of its template.
pub fn adoption_of(kind: GroupKind<'_>) -> Option<&'static Adoption> {
    adoptions().find(|known| kind.group == INFRASTRUCTURE_GROUP && known.machine_kind == without_template(kind.kind))
}

pub fn needs_of(kind: GroupKind<'_>) -> impl Iterator<Item = &'static Need> {
    PROVIDERS.iter().flat_map(|provider| provider.needs).filter(move |need| need.users.contains(&kind.kind))
}

pub fn state_secret(object: &Object<'_>) -> Option<Secret> {
    PROVIDERS.iter().find_map(|provider| (provider.state_secret)(object))
}

pub fn lost_status(object: &Object<'_>, neighbours: Neighbours<'_>) -> Option<LostStatus> {
    PROVIDERS.iter().find_map(|provider| (provider.lost_status)(object, neighbours))
}

pub fn hosts() -> impl Iterator<Item = &'static Host> {
    PROVIDERS.iter().flat_map(|provider| &provider.host)
}

pub fn groups() -> impl Iterator<Item = &'static str> {
    PROVIDERS.iter().flat_map(|provider| provider.groups).copied()
}

/// Every form with this scheme, whoever writes it.
pub fn forms_of_scheme(scheme: &str) -> impl Iterator<Item = Form> {
    let forms = PROVIDERS.iter().flat_map(|provider| {
        let bound = provider.machines.iter().flat_map(|machines| machines.ids.iter().chain(machines.pool_ids));
        bound.chain(provider.other_ids)
    });
    // The first letter rules out most forms before their scheme is parsed.
    let first = scheme.as_bytes().first();
    forms.copied().filter(move |form| form.0.as_bytes().first() == first && scheme_of(form.0) == Some(scheme))
}

/// The kind that a template kind makes.
pub fn without_template(kind: &str) -> &str {
    kind.strip_suffix("Template").unwrap_or(kind)
}
