//! What is particular to each provider. To add one, add its file, its `mod` line and its
//! entry in `PROVIDERS`.

pub mod adoption;
mod bootstrap;
mod control_plane;
mod credentials;
pub mod edits;
pub mod flags;
pub mod id_form;
pub mod images;
mod infrastructure;
mod kubeadm_config;
mod provider;
mod secret;

pub mod aws;
pub mod azure;
pub mod byoh;
pub mod cloudstack;
pub mod digitalocean;
pub mod docker;
pub mod elemental;
pub mod equinix;
pub mod gcp;
pub mod harvester;
pub mod hetzner;
pub mod hivelocity;
pub mod ibm;
pub mod ionos;
pub mod k0smotron;
pub mod k3s;
pub mod kamaji;
pub mod kind;
pub mod kubeadm;
pub mod kubevirt;
pub mod linode;
pub mod maas;
pub mod metal3;
pub mod microvm;
pub mod nutanix;
pub mod oci;
pub mod openstack;
pub mod outscale;
pub mod proxmox;
pub mod rancher;
pub mod rke2;
pub mod scaleway;
pub mod sidero;
pub mod talos;
pub mod tinkerbell;
pub mod vcd;
pub mod vsphere;
pub mod vultr;

use std::collections::BTreeSet;

use serde_json::Value;

use crate::kubernetes::{GroupKind, Object};
use crate::names::{BOOTSTRAP_GROUP, CONTROL_PLANE_GROUP, INFRASTRUCTURE_GROUP};
use adoption::Adoption;
use edits::KindEdits;
use flags::FlagList;
use id_form::{Form, scheme_of};
pub use provider::*;

pub static PROVIDERS: &[Provider] = &[
    aws::PROVIDER,
    azure::PROVIDER,
    byoh::PROVIDER,
    cloudstack::PROVIDER,
    digitalocean::PROVIDER,
    docker::PROVIDER,
    elemental::PROVIDER,
    equinix::PROVIDER,
    gcp::PROVIDER,
    harvester::PROVIDER,
    hetzner::PROVIDER,
    hivelocity::PROVIDER,
    ibm::PROVIDER,
    ionos::PROVIDER,
    k0smotron::PROVIDER,
    k3s::PROVIDER,
    kamaji::PROVIDER,
    kind::PROVIDER,
    kubeadm::PROVIDER,
    kubevirt::PROVIDER,
    linode::PROVIDER,
    maas::PROVIDER,
    metal3::PROVIDER,
    microvm::PROVIDER,
    nutanix::PROVIDER,
    oci::PROVIDER,
    openstack::PROVIDER,
    outscale::PROVIDER,
    proxmox::PROVIDER,
    rancher::PROVIDER,
    rke2::PROVIDER,
    scaleway::PROVIDER,
    sidero::PROVIDER,
    talos::PROVIDER,
    tinkerbell::PROVIDER,
    vcd::PROVIDER,
    vsphere::PROVIDER,
    vultr::PROVIDER,
];

/// Apart from `PROVIDERS`, so that the policy's module does not carry it.
pub static EDITS: &[&[KindEdits]] = &[
    aws::edits::EDITS,
    azure::edits::EDITS,
    docker::EDITS,
    gcp::edits::EDITS,
    hetzner::edits::EDITS,
    k0smotron::EDITS,
    k3s::EDITS,
    kubeadm::edits::EDITS,
    metal3::EDITS,
    openstack::edits::EDITS,
    rke2::EDITS,
    vsphere::EDITS,
];

/// Outside Cluster API's own, the domains of the labels and annotations that providers obey. Azure's
/// pools also read two keys that have none.
pub const STEERING_DOMAINS: &[&str] = &[
    "azure.com",
    "clastix.io",
    "cluster-api.cattle.io",
    "k0smotron.io",
    "metal3.io",
    "sidero.dev",
    "sigs.k8s.io",
    "syself.com",
    "tinkerbell.org",
    "vmware.com",
    "runtime",
    "windowsServerVersion",
];

pub fn edits_of(kind: GroupKind<'_>) -> Option<&'static KindEdits> {
    // vSphere's supervisor mode has the usual kinds in a group of its own, and was not read.
    if ![BOOTSTRAP_GROUP, CONTROL_PLANE_GROUP, INFRASTRUCTURE_GROUP].contains(&kind.group) {
        return None;
    }
    let mut all = EDITS.iter().copied().flatten();
    all.find(|known| known.kinds.contains(&kind.kind))
}

/// Whether the API server may give a template of this kind a key that its manifest lacks.
pub fn may_fill_in(template: &str, api_version: &str, key: &str) -> bool {
    let is_kubeadms =
        [kubeadm::CONTROL_PLANE, kubeadm::CONFIG].contains(&without_template(template));
    !is_kubeadms || kubeadm::edits::may_fill_in(api_version, key)
}

/// What is known of a kind of machine. For a ref that leaves out its group, the kind alone decides.
pub fn machines(kind: GroupKind<'_>) -> Option<&'static Machines> {
    let is_infrastructure = kind.group.is_empty() || kind.group.ends_with(INFRASTRUCTURE_GROUP);
    if is_infrastructure {
        machines_named(kind.kind)
    } else {
        None
    }
}

fn machines_named(kind: &str) -> Option<&'static Machines> {
    PROVIDERS
        .iter()
        .flat_map(|provider| provider.machines)
        .find(|machines| machines.kinds.contains(&kind))
}

/// Whether Nodes of this machine kind, or of machines made from this template kind, get their ID
/// from elsewhere.
pub fn needs_cloud_controller(machines: GroupKind<'_>) -> bool {
    machines_named(without_template(machines.kind))
        .is_some_and(|machines| machines.needs_cloud_controller)
}

pub fn control_plane(kind: &str) -> Option<&'static ControlPlane> {
    control_planes().find(|known| known.kind == kind)
}

/// Whether the replicas of a kind of control plane are Pods, and not Machines.
pub fn runs_as_pods(kind: &str) -> bool {
    control_plane(kind).is_some_and(|known| known.runs_as_pods)
}

/// What is known of a kind of bootstrap config, or of its template.
pub fn bootstrap(kind: &str) -> Option<&'static Bootstrap> {
    PROVIDERS
        .iter()
        .flat_map(|provider| &provider.bootstrap)
        .find(|known| known.kind == without_template(kind))
}

/// Rewrites the spec of a config or of its template, so that either API version compares alike.
/// Returns whether this kind's versions are known well enough for that.
pub fn respell(kind: GroupKind<'_>, spec: &mut Value) -> bool {
    let Some(respell) = bootstrap(kind.kind).and_then(|known| known.respell) else {
        return control_plane(without_template(kind.kind))
            .is_some_and(|known| known.versions_compare_alike);
    };
    // A pool's config is given as the spec of what its template makes.
    let is_whole_template = kind.is_template() && spec.get("template").is_some();
    if let Some(config) = spec.pointer_mut(if is_whole_template {
        "/template/spec"
    } else {
        ""
    }) {
        respell(config);
    }
    drop_empty_parts(spec);
    true
}

/// The provider of a kind of control plane or bootstrap config, or of its template.
fn provider_of_config(kind: &str) -> Option<&'static Provider> {
    let kind = without_template(kind);
    PROVIDERS.iter().find(|provider| {
        let control_planes = provider.control_planes.iter().map(|known| known.kind);
        let configs = provider.bootstrap.iter().map(|known| known.kind);
        control_planes.chain(configs).any(|known| known == kind)
    })
}

/// Whether the provider of this control plane or bootstrap config gives Nodes their providerID
/// itself.
pub fn sets_node_ids(kind: &str) -> bool {
    provider_of_config(kind).is_some_and(|provider| provider.sets_node_ids)
}

/// Whether the machines of a control plane or a bootstrap config run the kubelet of their image.
pub fn relies_on_the_image(config: &Object<'_>) -> bool {
    provider_of_config(config.kind().kind)
        .is_some_and(|provider| (provider.relies_on_the_image)(config.peek(config.spec_keys())))
}

/// The name of a machine template's image, where its provider's file says which field has it.
pub fn image_of(template: &Object<'_>) -> Option<String> {
    let kind = without_template(template.kind().kind);
    let spec = template.peek(template.spec_keys());
    PROVIDERS
        .iter()
        .flat_map(|provider| provider.images)
        .filter(|(known, _)| *known == kind)
        .find_map(|(_, keys)| spec.at(keys).typed())
}

pub fn control_planes() -> impl Iterator<Item = &'static ControlPlane> {
    PROVIDERS
        .iter()
        .flat_map(|provider| provider.control_planes)
}

/// Where a control plane, a bootstrap config or a template of either keeps its flags.
pub fn flag_lists(kind: GroupKind<'_>) -> &'static [FlagList] {
    match kind.group {
        CONTROL_PLANE_GROUP => {
            control_plane(without_template(kind.kind)).map_or(&[], |known| known.flags)
        }
        BOOTSTRAP_GROUP => bootstrap(kind.kind).map_or(&[], |known| known.flags),
        _ => &[],
    }
}

/// The flag lists of all control planes, and those of all bootstrap configs, with their API group.
pub fn flag_lists_by_group() -> Vec<(&'static str, Vec<&'static FlagList>)> {
    let control_planes = control_planes().flat_map(|known| known.flags);
    let configs = PROVIDERS
        .iter()
        .flat_map(|provider| &provider.bootstrap)
        .flat_map(|known| known.flags);
    vec![
        (CONTROL_PLANE_GROUP, control_planes.collect()),
        (BOOTSTRAP_GROUP, configs.collect()),
    ]
}

/// Whether a machine of this kind can have any ID, since it copies its Node's or gives its own to
/// the Node.
pub fn takes_any_id(kind: GroupKind<'_>) -> bool {
    PROVIDERS
        .iter()
        .any(|provider| (provider.takes_any_id)(kind))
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
    PROVIDERS.iter().flat_map(|provider| provider.adoptions)
}

/// How a kind of machine, or what its template makes, is adopted.
pub fn adoption_of(kind: GroupKind<'_>) -> Option<&'static Adoption> {
    adoptions().find(|known| {
        kind.group == INFRASTRUCTURE_GROUP && known.machine_kind == without_template(kind.kind)
    })
}

pub fn needs_of(kind: GroupKind<'_>) -> impl Iterator<Item = &'static Need> {
    PROVIDERS
        .iter()
        .flat_map(|provider| provider.needs)
        .filter(move |need| need.users.contains(&kind.kind))
}

pub fn state_secret(object: &Object<'_>) -> Option<Secret> {
    PROVIDERS
        .iter()
        .find_map(|provider| (provider.state_secret)(object))
}

pub fn lost_status(object: &Object<'_>, neighbours: Neighbours<'_>) -> Option<LostStatus> {
    PROVIDERS
        .iter()
        .find_map(|provider| (provider.lost_status)(object, neighbours))
}

/// Whether it is known what an infrastructure kind or a control plane needs after a restore.
pub fn is_understood(kind: GroupKind<'_>) -> bool {
    let is_listed = |provider: &Provider| provider.understood.contains(&kind.kind);
    // vSphere's supervisor mode has the usual kinds in a group of its own, and was not read.
    let is_in_usual_group = [INFRASTRUCTURE_GROUP, CONTROL_PLANE_GROUP].contains(&kind.group);
    rancher::has_group(kind.group)
        || control_plane(kind.kind).is_some()
        || (is_in_usual_group && PROVIDERS.iter().any(is_listed))
}

pub fn credential_field(kind: GroupKind<'_>) -> Option<&'static CredentialField> {
    PROVIDERS
        .iter()
        .flat_map(|provider| provider.credentials)
        .find(|field| field.kinds.contains(&kind.kind))
}

pub fn infrastructure_cluster(kind: GroupKind<'_>) -> Option<&'static InfrastructureCluster> {
    PROVIDERS
        .iter()
        .flat_map(|provider| provider.clusters)
        .find(|known| kind.is(INFRASTRUCTURE_GROUP, known.kind))
}

pub fn reporting(kind: GroupKind<'_>) -> Option<&'static Reporting> {
    PROVIDERS
        .iter()
        .flat_map(|provider| provider.reporting)
        .find(|known| kind.is(INFRASTRUCTURE_GROUP, known.kind))
}

pub fn dead_end(kind: GroupKind<'_>) -> Option<&'static DeadEnd> {
    PROVIDERS
        .iter()
        .flat_map(|provider| provider.dead_ends)
        .find(|known| known.kind == kind.kind)
}

pub fn labelled_host(machine: GroupKind<'_>) -> Option<&'static LabelledHost> {
    PROVIDERS
        .iter()
        .flat_map(|provider| &provider.labelled_host)
        .find(|host| host.machine_kind == machine.kind)
}

pub fn other_servers() -> impl Iterator<Item = &'static str> {
    PROVIDERS
        .iter()
        .flat_map(|provider| provider.other_servers)
        .copied()
}

/// How the Secrets end that a kind of control plane may need. For one that is not known, or for
/// none, these are the endings of all kinds.
pub fn secret_endings(control_plane_kind: Option<&str>) -> BTreeSet<String> {
    match control_plane_kind.and_then(control_plane) {
        Some(known) => known.secret_endings().into_iter().collect(),
        None => control_planes()
            .flat_map(ControlPlane::secret_endings)
            .collect(),
    }
}

pub fn hosts() -> impl Iterator<Item = &'static Host> {
    PROVIDERS.iter().flat_map(|provider| &provider.host)
}

pub fn groups() -> impl Iterator<Item = &'static str> {
    PROVIDERS
        .iter()
        .flat_map(|provider| provider.groups)
        .copied()
}

/// Every form with this scheme, whoever writes it.
pub fn forms_of_scheme(scheme: &str) -> impl Iterator<Item = Form> {
    let forms = PROVIDERS.iter().flat_map(|provider| {
        let bound = provider
            .machines
            .iter()
            .flat_map(|machines| machines.ids.iter().chain(machines.pool_ids));
        bound.chain(provider.other_ids)
    });
    forms
        .copied()
        .filter(move |form| scheme_of(form.0) == Some(scheme))
}

/// The kind that a template kind makes.
pub fn without_template(kind: &str) -> &str {
    kind.strip_suffix("Template").unwrap_or(kind)
}
