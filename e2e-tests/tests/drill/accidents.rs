//! Mistakes on live clusters that are let through, to show the harm that the rules and warnings
//! speak of.

use serde_json::json;

use crate::LAB;
use crate::site::{Site, Style};

/// `hold` warns of the Namespace, and deleting it erases the held cluster's CA.
#[test]
fn deleted_namespace() {
    let site = Site::built(&LAB, Style::Plain, "erased");
    site.cli("hold shop").assert(0, &["[namespace-deletable]"]);
    site.kubectl("delete namespace erased --wait=false")
        .assert(0, &["deleted"]);
    site.wait("the CA to go", || {
        site.kubectl("get secret shop-ca")
            .stderr
            .contains("NotFound")
    });
    assert_eq!(site.list("Machine").len(), 3);
}

/// The infrastructure goes from under three servers, and the control plane is left terminating.
#[test]
fn control_plane_deleted_first() {
    let site = Site::built(&LAB, Style::Plain, "out-of-order");
    for part in ["kubeadmcontrolplane shop", "drillcluster shop"] {
        site.kubectl(&format!("delete {part} --wait=false"))
            .assert(0, &["[deletion-order]"]);
    }
    site.wait("the infrastructure to go", || {
        site.kubectl("get drillcluster shop")
            .stderr
            .contains("NotFound")
    });
    assert_eq!(
        (site.terminating(), site.servers().len()),
        (vec!["KubeadmControlPlane shop".to_owned()], 3)
    );
}

/// Dropping `replicas` deletes a worker, and a renamed deployment of 1 makes Machines without end.
#[test]
fn dropped_replicas_and_runaway() {
    // Kubewarden keeps its own namespace from every policy.
    let site = Site::built(&LAB, Style::Plain, "kubewarden");
    site.edit("MachineDeployment", json!({"replicas": null}));
    site.wait_for_machines(2);

    let mut renamed = site
        .git()
        .into_iter()
        .find(|manifest| manifest["kind"] == "MachineDeployment")
        .unwrap();
    let old_name = json!({"cluster.x-k8s.io/deployment-name": "shop-workers", "pool": "renamed"});
    renamed["metadata"]["name"] = json!("renamed");
    renamed["spec"]["replicas"] = json!(1);
    renamed["spec"]["selector"]["matchLabels"] = old_name.clone();
    renamed["spec"]["template"]["metadata"]["labels"] = old_name;
    LAB.cluster.api.create(&renamed).unwrap();
    site.wait("Machines without end", || site.changes().created >= 4);

    renamed["metadata"]["namespace"] = json!("default");
    assert!(format!("{:#}", LAB.cluster.api.create(&renamed).unwrap_err()).contains("[runaway]"));
}
