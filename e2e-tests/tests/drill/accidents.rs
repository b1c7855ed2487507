//! Mistakes on live clusters that are let through, to show the harm that the rules and warnings speak of.

use serde_json::json;

use crate::Drill;
use crate::site::{Site, Style};

pub fn deleted_namespace(Drill { lab, .. }: &Drill) -> String {
    let site = Site::built(lab, Style::Plain, "erased");
    site.cli("hold shop").assert(0, &["[namespace-deletable]"]);
    site.kubectl("delete namespace erased --wait=false").assert(0, &["deleted"]);
    site.wait("the CA to go", || site.kubectl("get secret shop-ca").stderr.contains("NotFound"));
    assert_eq!(site.list("Machine").len(), 3);
    "hold warned of the Namespace; deleting it erased the held cluster's CA".to_owned()
}

pub fn control_plane_deleted_first(Drill { lab, .. }: &Drill) -> String {
    let site = Site::built(lab, Style::Plain, "out-of-order");
    for part in ["kubeadmcontrolplane shop", "drillcluster shop"] {
        site.kubectl(&format!("delete {part} --wait=false")).assert(0, &["[deletion-order]"]);
    }
    site.wait("the infrastructure to go", || site.kubectl("get drillcluster shop").stderr.contains("NotFound"));
    assert_eq!((site.terminating(), site.servers().len()), (vec!["KubeadmControlPlane shop".to_owned()], 3));
    "warned; the infrastructure went from under three servers, and the control plane was left terminating".to_owned()
}

pub fn dropped_replicas_and_runaway(Drill { lab, .. }: &Drill) -> String {
    // Kubewarden keeps its own namespace from every policy.
    let site = Site::built(lab, Style::Plain, "kubewarden");
    site.edit("MachineDeployment", json!({"replicas": null}));
    site.wait_for_machines(2);

    let mut renamed = site.git().into_iter().find(|manifest| manifest["kind"] == "MachineDeployment").unwrap();
    let old_name = json!({"cluster.x-k8s.io/deployment-name": "shop-workers", "pool": "renamed"});
    renamed["metadata"]["name"] = json!("renamed");
    renamed["spec"]["replicas"] = json!(1);
    renamed["spec"]["selector"]["matchLabels"] = old_name.clone();
    renamed["spec"]["template"]["metadata"]["labels"] = old_name;
    lab.cluster.api.create(&renamed).unwrap();
    site.wait("Machines without end", || site.changes().0 >= 4);

    renamed["metadata"]["namespace"] = json!("default");
    assert!(format!("{:#}", lab.cluster.api.create(&renamed).unwrap_err()).contains("[runaway]"));
    "unguarded, dropping replicas deleted a worker, and a renamed deployment of 1 made 4 Machines and more".to_owned()
}
