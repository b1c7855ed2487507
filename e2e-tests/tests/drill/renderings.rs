//! `render` against what the topology controller writes.

use std::collections::BTreeMap;

use capi_guard_e2e::request::text;
use serde_json::{Value, json};

use crate::LAB;
use crate::rest::wait_for_rest;
use crate::site::{Site, Style};

const ENTRY: &str = "/metadata/labels/topology.cluster.x-k8s.io~1deployment-name";
const OWNED: &str = "/metadata/labels/topology.cluster.x-k8s.io~1owned";

/// The ends of the paths at which a real object has a random name.
const NAMES: &[&str] = &["/infrastructureRef/name", "/configRef/name"];
/// The starts of the paths that webhooks and other controllers fill in.
const FILLED_IN: &[&str] = &[
    "/metadata/annotations/cluster.x-k8s.io/cloned-from-",
    "/metadata/annotations/machinedeployment.clusters.x-k8s.io/",
    "/spec/checks/nodeStartupTimeoutSeconds",
    "/spec/controlPlaneEndpoint/",
    "/spec/remediation/",
    "/spec/rollout/strategy/",
];

#[test]
fn with_every_setting() {
    let site = Site::empty(&LAB, Style::Patched, "rendered");
    let mut git = site.git();
    let checks = json!({"nodeStartupTimeoutSeconds": 3000});
    let metadata = |key: &str| json!({"labels": {key: "a"}, "annotations": {key: "b"}});
    for manifest in &mut git {
        let more = match text(manifest, "/kind") {
            "DrillClusterTemplate" | "KubeadmControlPlaneTemplate" => {
                json!({"template": {"metadata": metadata("of-the-template")}})
            }
            "ClusterClass" => {
                let worker = &mut manifest["spec"]["workers"]["machineDeployments"][0];
                let more = json!({
                    "metadata": metadata("of-the-class"),
                    "healthCheck": {"checks": checks},
                    "deletion": {"order": "Oldest", "nodeDrainTimeoutSeconds": 30},
                    "failureDomain": "a",
                });
                json_patch::merge(worker, &more);
                json!({"controlPlane": {"metadata": metadata("of-the-class")}})
            }
            "Cluster" => json!({"topology": {
                "controlPlane": {
                    "healthCheck": {"checks": checks},
                    "deletion": {"nodeDeletionTimeoutSeconds": 5},
                },
                "variables": [{"name": "disk", "value": {}}, {"name": "audit", "value": true}],
                "workers": {"machineDeployments": [
                    {"class": "worker", "name": "workers", "replicas": 1, "minReadySeconds": 1},
                    {"class": "gpu-worker", "name": "gpu", "replicas": 1, "metadata": metadata("own")},
                ]},
            }}),
            _ => continue,
        };
        json_patch::merge(&mut manifest["spec"], &more);
    }
    site.flux("sync", git.clone()).assert(0, &[]);
    site.wait_for_machines(3);
    wait_for_rest(&site);
    assert_rendered_as_written(&site, &git);
}

/// The Cluster is taken as it is stored, since it has gained its variables' defaults.
pub fn assert_rendered_as_written(site: &Site<'_>, git: &[Value]) {
    let mut input = git.to_vec();
    input.retain(|manifest| manifest["kind"] != "Cluster");
    input.extend(site.list("Cluster"));
    let printed = site.cli(&format!(
        "render --show-secrets {}",
        site.save("class", &input)
    ));
    let rendered = capi_guard_manifests::read_values(printed.assert(0, &[]).stdout.as_bytes());

    let mut written = site.lab.everything(site.name());
    let in_use = json!([
        site.list("MachineDeployment"),
        site.list("KubeadmControlPlane")
    ])
    .to_string();
    written.retain(|object| {
        let kind = text(object, "/kind");
        let is_old_copy =
            kind.ends_with("Template") && !in_use.contains(text(object, "/metadata/name"));
        let is_of_a_machine =
            ["Machine", "MachineSet", "DrillMachine", "KubeadmConfig"].contains(&kind);
        object.pointer(OWNED).is_some() && kind != "Cluster" && !is_of_a_machine && !is_old_copy
    });
    let rendered = by_role(rendered.unwrap());
    let written = by_role(written);
    assert_eq!(
        Vec::from_iter(rendered.keys()),
        Vec::from_iter(written.keys())
    );
    for (role, real) in &written {
        let ours = fields(&rendered[role]);
        let mut real = fields(real);
        real.retain(|path, _| {
            ours.contains_key(path) || !FILLED_IN.iter().any(|start| path.starts_with(start))
        });
        assert_eq!(ours, real, "{role}");
    }
}

/// Each object under its kind and its entry.
fn by_role(objects: Vec<Value>) -> BTreeMap<String, Value> {
    let role = |object: &Value| {
        let of_a_health_check = ENTRY.replace("/metadata/labels", "/spec/selector/matchLabels");
        let entry = object.pointer(ENTRY).or(object.pointer(&of_a_health_check));
        format!(
            "{} {}",
            text(object, "/kind"),
            entry.unwrap_or(&Value::Null)
        )
    };
    objects
        .into_iter()
        .map(|object| (role(&object), object))
        .collect()
}

/// The values in its spec, labels and annotations, by their paths.
fn fields(object: &Value) -> BTreeMap<String, Value> {
    let mut fields = BTreeMap::new();
    let mut pending: Vec<(String, &Value)> = ["/spec", "/metadata/labels", "/metadata/annotations"]
        .into_iter()
        .filter_map(|path| Some((path.to_owned(), object.pointer(path)?)))
        .collect();
    while let Some((path, value)) = pending.pop() {
        if let Value::Object(members) = value {
            pending.extend(
                members
                    .iter()
                    .map(|(key, member)| (format!("{path}/{key}"), member)),
            );
        } else if !value.is_null() && !NAMES.iter().any(|end| path.ends_with(end)) {
            fields.insert(path, value.clone());
        }
    }
    fields
}
