//! A cluster's certificates and kubeconfig, and the case where there is nothing to adopt at all.

use capi_guard::object::CLUSTER_NAME_LABEL;
use capi_guard::rules::machine_selector::SET_NAME_LABEL;
use capi_guard::text::argument;

use super::Subject;
use crate::key::Key;
use crate::links::Purpose;
use crate::restore::family::{CONTROL_PLANE_LABEL, Family};
use crate::restore::inventory::{Inventory, secret_of};
use crate::restore::problem::{Problem, Weight};
use crate::restore::record::Record;

const KUBEADM: &[&str] = &["ca", "etcd", "sa", "proxy"];

/// The Secrets, `<cluster>-<purpose>`, that each control plane would generate anew. Managed ones keep none.
const CERTIFICATES: [(&str, &[&str]); 6] = [
    ("KubeadmControlPlane", KUBEADM),
    ("K0sControlPlane", KUBEADM),
    ("K0smotronControlPlane", KUBEADM),
    ("RKE2ControlPlane", &["ca", "cca"]),
    ("KThreesControlPlane", &["ca", "cca"]),
    ("TalosControlPlane", &["ca", "talos"]),
];

/// By its ref, or before topology has set that, by its class.
fn control_plane_kind<'a>(inventory: &'a Inventory, family: &Family<'a>) -> Option<&'a str> {
    let from_class = || {
        let class = inventory.get(family.cluster.link(Purpose::Class)?)?;
        class
            .links
            .iter()
            .find_map(|link| link.target.kind.strip_suffix("Template").filter(|kind| kind.ends_with("ControlPlane")))
    };
    family.cluster.link(Purpose::ControlPlane).map(|key| key.kind.as_str()).or_else(from_class)
}

fn needed_certificates(inventory: &Inventory, family: &Family<'_>) -> Vec<Key> {
    let purposes = match control_plane_kind(inventory, family) {
        Some(kind) => CERTIFICATES.iter().find(|(known, _)| *known == kind).map_or(&[][..], |(_, purposes)| purposes),
        // Without a control plane, the first Machine's bootstrap config makes them.
        None if family.members.iter().any(|member| member.key.kind.starts_with("KubeadmConfig")) => KUBEADM,
        None => &[],
    };
    purposes.iter().map(|purpose| secret_of(&family.cluster.key, purpose)).collect()
}

/// None in a running cluster, whose control plane is not about to wake.
pub fn missing_certificates(inventory: &Inventory, family: &Family<'_>) -> Vec<Key> {
    let needed = needed_certificates(inventory, family).into_iter();
    needed.filter(|secret| !family.is_running() && inventory.lacks(secret)).collect()
}

/// What Git alone gives.
pub fn new_cluster(Subject { inventory, family, .. }: &Subject<'_>) -> Option<Problem> {
    let (cluster, certificates) = (family.cluster, needed_certificates(inventory, family));
    // A Machine that is kept in Git has no ID, and no controller made it.
    let is_built = |machine: &Record| {
        !machine.provider_ids.is_empty()
            || [SET_NAME_LABEL, CONTROL_PLANE_LABEL].iter().any(|label| machine.label(label).is_some())
    };
    if family.is_running() || family.of_kind("Machine").any(is_built) {
        return None;
    }
    // A control plane that is not in the table counts as managed, unless it makes Machines.
    let control_plane = cluster.link(Purpose::ControlPlane).and_then(|key| inventory.get(key));
    let is_managed =
        control_plane_kind(inventory, family).is_some() && control_plane.is_none_or(|found| found.links.is_empty());
    let lacks = match &certificates[..] {
        [] if !cluster.has_endpoint => "no controlPlaneEndpoint",
        [] if !is_managed && inventory.lacks(&secret_of(&cluster.key, "ca")) => "no certificate Secrets",
        [_, ..] if certificates.iter().all(|secret| inventory.lacks(secret)) => "no certificate Secrets",
        _ => return None,
    };
    let text = format!(
        "has no Machines and {lacks}, as Git alone gives it, so resuming would build a new cluster beside any that is running; \
         restore the rest from a backup, or pass --new-cluster"
    );
    Some(Problem::blocker("new-cluster", &cluster.key, text).weighing(Weight::NewCluster))
}

pub fn certificates(Subject { inventory, family, .. }: &Subject<'_>) -> Vec<Problem> {
    let text = "missing, so the control plane would generate a new one that no running server trusts; restore it";
    missing_certificates(inventory, family)
        .iter()
        .map(|secret| Problem::blocker("missing-secret", secret, text))
        .collect()
}

pub fn kubeconfig(Subject { inventory, family, .. }: &Subject<'_>) -> Vec<Problem> {
    let (cluster, key) = (&family.cluster.key, secret_of(&family.cluster.key, "kubeconfig"));
    let is_rebuilt = control_plane_kind(inventory, family) == Some("KubeadmControlPlane")
        || needed_certificates(inventory, family).is_empty();
    let problem = match inventory.get(&key) {
        _ if family.is_running() => return Vec::new(),
        Some(secret) if secret.label(CLUSTER_NAME_LABEL) != Some(&cluster.name) => {
            let label = format!("{CLUSTER_NAME_LABEL}={}", argument(&cluster.name, "CLUSTER"));
            Problem::blocker(
                "kubeconfig",
                &key,
                format!("lacks the label {label}, so controllers would not see it; add the label"),
            )
        }
        _ if !inventory.lacks(&key) => return Vec::new(),
        _ if is_rebuilt => Problem::warning(
            "kubeconfig",
            &key,
            "missing, so Nodes go unchecked until the control plane makes it again",
        ),
        _ => Problem::blocker("kubeconfig", &key, "missing, so controllers could not reach the cluster; restore it"),
    };
    vec![problem]
}
