//! A site large enough to adopt: three control plane servers, two deployments and an add-on, all
//! from Git.

use std::collections::BTreeMap;

use capi_guard_e2e::cluster::api::named;
use capi_guard_e2e::request::text;
use serde_json::{Value, json};

use crate::lab::{CORE, Lab};
use crate::site::{Site, Style};

/// What Git says. The second deployment, `burst`, is left to the autoscaler.
#[derive(Clone, Copy)]
pub struct Revision {
    pub control_plane: usize,
    pub workers: usize,
    pub version: &'static str,
    /// A new one gives the workers another machine template.
    pub size: &'static str,
}

/// A site, with what Git and the autoscaler ask of it.
pub struct Estate<'a> {
    pub site: Site<'a>,
    pub git: Revision,
    pub burst: usize,
}

impl<'a> Estate<'a> {
    pub fn built(lab: &'a Lab, style: Style, name: &str, control_plane: usize) -> Self {
        let git = Revision {
            control_plane,
            workers: 1,
            version: "v1.34.0",
            size: "small",
        };
        let mut estate = Estate {
            site: Site::empty(lab, style, name),
            git,
            burst: 1,
        };
        let site = &estate.site;
        site.supply_signing_key();
        site.flux("sync", estate.manifests()).assert(0, &[]);
        // The provider's own address leads nowhere, so the real one is written as a provider would.
        site.edit(
            "Cluster",
            json!({"controlPlaneEndpoint": site.workload.endpoint()}),
        );
        site.wait("the deployments", || {
            site.list("MachineDeployment").len() == 2
        });
        estate.autoscale(2);
        estate.settle();
        estate.site.copy_pki();
        estate.site.reset_count();
        estate
    }

    pub fn size(&self) -> usize {
        self.git.control_plane + self.git.workers + self.burst
    }

    pub fn settle(&self) {
        let is_upgraded = |machine: &Value| machine["spec"]["version"] == self.git.version;
        self.site.wait("the version", || {
            self.site.list("Machine").iter().all(is_upgraded)
        });
        self.site.wait_for_machines(self.size());
    }

    pub fn autoscale(&mut self, size: usize) {
        let deployments = self.site.list("MachineDeployment");
        let mut names = deployments
            .iter()
            .map(|found| text(found, "/metadata/name"));
        let burst = names.find(|name| name.contains("burst")).unwrap();
        let scale = format!(
            "/apis/{CORE}/namespaces/{}/machinedeployments/{burst}/scale?fieldManager=autoscaler",
            self.site.name()
        );
        self.site
            .lab
            .cluster
            .api
            .call("PATCH", &scale, Some(&json!({"spec": {"replicas": size}})))
            .unwrap();
        self.burst = size;
    }

    /// With the label that the runbook keeps in Git.
    pub fn sync(&self) {
        let label = |mut manifest: Value| {
            manifest["metadata"]["labels"]["capi-guard/restore-mode"] = json!("on-create");
            manifest
        };
        self.site
            .flux("sync", self.manifests().into_iter().map(label))
            .assert(0, &[]);
    }

    fn manifests(&self) -> Vec<Value> {
        let Revision {
            control_plane,
            workers,
            version,
            size,
        } = self.git;
        let range = json!({
            "cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size": "1",
            "cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size": "5",
        });
        let mut manifests = self.site.git();
        let mut added = self.add_on();
        let mut template = manifests
            .iter()
            .find(|found| found["kind"] == "DrillMachineTemplate")
            .unwrap()
            .clone();
        template["metadata"]["name"] = json!(size);
        template["spec"]["template"]["spec"]["size"] = json!(size);
        for manifest in &mut manifests {
            let kind = text(manifest, "/kind").to_owned();
            let spec = &mut manifest["spec"];
            match kind.as_str() {
                "KubeadmControlPlane" => {
                    (spec["replicas"], spec["version"]) = (json!(control_plane), json!(version))
                }
                "ClusterClass" => {
                    spec["workers"]["machineDeployments"][0]["infrastructure"]["templateRef"]["name"] =
                        json!(size)
                }
                "MachineDeployment" => {
                    spec["replicas"] = json!(workers);
                    spec["template"]["spec"]["version"] = json!(version);
                    spec["template"]["spec"]["infrastructureRef"]["name"] = json!(size);
                    spec["template"]["metadata"]["labels"]["node-role.kubernetes.io/worker"] =
                        json!("");
                    let mut burst: Value =
                        serde_json::from_str(&manifest.to_string().replace("workers", "burst"))
                            .unwrap();
                    burst["spec"].as_object_mut().unwrap().remove("replicas");
                    burst["metadata"]["annotations"] = range.clone();
                    added.push(burst);
                }
                "Cluster" => {
                    spec.as_object_mut().unwrap().remove("controlPlaneEndpoint");
                    if let Some(topology) = spec.get_mut("topology") {
                        topology["version"] = json!(version);
                        topology["controlPlane"]["replicas"] = json!(control_plane);
                        topology["workers"]["machineDeployments"] = json!([
                            {
                                "class": "worker",
                                "name": "workers",
                                "replicas": workers,
                                "metadata": {"labels": {"node-role.kubernetes.io/worker": ""}},
                            },
                            {
                                "class": "worker",
                                "name": "workers-burst",
                                "metadata": {"annotations": range},
                            },
                        ]);
                    }
                    manifest["metadata"]["labels"]["welcome"] = json!("yes");
                }
                _ => {}
            }
        }
        [vec![template], manifests, added].concat()
    }

    fn add_on(&self) -> Vec<Value> {
        let mut content = named("v1", "ConfigMap", self.site.name(), "welcome");
        content["data"]["manifest"] = json!(Self::installed().to_string());
        let mut set = named(
            "addons.cluster.x-k8s.io/v1beta2",
            "ClusterResourceSet",
            self.site.name(),
            "welcome",
        );
        set["spec"] = json!({
            "clusterSelector": {"matchLabels": {"welcome": "yes"}},
            "resources": [{"kind": "ConfigMap", "name": "welcome"}],
        });
        vec![content, set]
    }

    /// What the add-on puts in the workload cluster, once.
    pub fn installed() -> Value {
        named("v1", "ConfigMap", "default", "welcome")
    }

    /// The drill's provider is none that `adopt` knows.
    pub fn adopt_command(&self) -> String {
        format!("{} --accept unknown-provider", self.site.adopt_command())
    }

    /// The labels and taints of each Node, and the name of its Machine.
    pub fn nodes(&self) -> BTreeMap<String, Value> {
        let traits = |node: Value| {
            let (metadata, name) = (&node["metadata"], text(&node, "/metadata/name").to_owned());
            (
                name,
                json!([
                    metadata["labels"],
                    node["spec"]["taints"],
                    metadata["annotations"]["cluster.x-k8s.io/machine"]
                ]),
            )
        };
        self.site
            .workload
            .api
            .list("v1", "Node", "")
            .unwrap()
            .into_iter()
            .map(traits)
            .collect()
    }

    pub fn machine_of(&self, group: &str) -> Value {
        let is_its = |machine: &Value| text(machine, "/metadata/name").contains(group);
        self.site.list("Machine").into_iter().find(is_its).unwrap()
    }
}
