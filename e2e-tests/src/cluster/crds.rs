//! CRDs that accept any fields, for tests in which no controller has to read them.

use anyhow::Result;
use serde_json::{Value, json};

use super::api::Api;
use crate::daemon::wait_until;
use crate::request::plural;

pub const COMMON_KINDS: &[(&str, &[&str])] = &[
    (
        "cluster.x-k8s.io",
        &[
            "Cluster",
            "ClusterClass",
            "MachineDeployment",
            "MachineSet",
            "Machine",
            "MachinePool",
            "MachineHealthCheck",
        ],
    ),
    (
        "infrastructure.cluster.x-k8s.io",
        &[
            "AWSCluster",
            "AWSClusterStaticIdentity",
            "AWSMachine",
            "AWSMachineTemplate",
            "HCloudMachine",
            "HetznerBareMetalMachine",
        ],
    ),
    (
        "controlplane.cluster.x-k8s.io",
        &[
            "KubeadmControlPlane",
            "AWSManagedControlPlane",
            "RKE2ControlPlane",
        ],
    ),
    (
        "bootstrap.cluster.x-k8s.io",
        &["KubeadmConfig", "KubeadmConfigTemplate"],
    ),
    (
        "addons.cluster.x-k8s.io",
        &["ClusterResourceSet", "ClusterResourceSetBinding"],
    ),
    ("runtime.cluster.x-k8s.io", &["ExtensionConfig"]),
    ("metal3.io", &["BareMetalHost"]),
];

const CLUSTER_SCOPED: [&str; 3] = [
    "ExtensionConfig",
    "AWSClusterStaticIdentity",
    "ClusterAdmissionPolicy",
];

/// Each entry is a group and its kinds. Every kind is served in all of `versions`.
pub fn install(api: &Api, versions: &[&str], groups: &[(&str, &[&str])]) -> Result<()> {
    let kinds = || {
        groups
            .iter()
            .flat_map(|(group, kinds)| kinds.iter().map(move |kind| (*group, *kind)))
    };
    for (group, kind) in kinds() {
        api.create(&definition(group, kind, versions))?;
    }
    for (group, kind) in kinds() {
        wait_until(kind, || {
            let served = api.call("GET", &format!("/apis/{group}/{}", versions[0]), None)?;
            Ok(served["resources"]
                .as_array()
                .is_some_and(|all| all.iter().any(|resource| resource["kind"] == kind)))
        })?;
    }
    Ok(())
}

fn definition(group: &str, kind: &str, versions: &[&str]) -> Value {
    let schema = json!({
        "openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true},
    });
    let mut subresources = json!({"status": {}});
    if kind.ends_with("ControlPlane") || ["MachineDeployment", "MachinePool"].contains(&kind) {
        subresources["scale"] =
            json!({"specReplicasPath": ".spec.replicas", "statusReplicasPath": ".status.replicas"});
    }
    let served = |version: &&str| {
        json!({
            "name": version,
            "served": true,
            "storage": *version == versions[0],
            "schema": schema,
            "subresources": subresources,
        })
    };
    let mut labels = json!({"clusterctl.cluster.x-k8s.io": ""});
    if !["policies.kubewarden.io", "monitoring.coreos.com"].contains(&group) {
        labels["cluster.x-k8s.io/v1beta2"] = json!(versions[0]);
    }
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {
            "name": format!("{}.{group}", plural(kind)),
            "labels": labels,
            "annotations": {"api-approved.kubernetes.io": "unapproved, for tests only"},
        },
        "spec": {
            "group": group,
            "names": {"kind": kind, "plural": plural(kind)},
            "scope": if CLUSTER_SCOPED.contains(&kind) { "Cluster" } else { "Namespaced" },
            "versions": versions.iter().map(served).collect::<Vec<_>>(),
        },
    })
}
