//! Google Cloud, with GKE.

use super::id_form::Form;
use super::provider::{Claim, Machines, Provider, in_each, texts};

const INSTANCE: Form = Form("gce://<project>/<zone>/<name>");

pub const PROVIDER: Provider = Provider {
    machines: &[
        Machines::new(&["GCPMachine", "GCPMachinePool"], &[INSTANCE]).needing_a_cloud_controller(),
        Machines::new(&["GCPManagedMachinePool"], &[INSTANCE]),
    ],
    named_at_the_cloud: &["GCPManagedControlPlane"],
    subnets: |cluster| match cluster.kind().kind {
        "GCPCluster" => in_each(cluster, &["spec", "network", "subnets"], "cidrBlock"),
        _ => Vec::new(),
    },
    claim: |cluster, name| {
        let scope = (cluster.kind().kind == "GCPCluster").then(|| texts(cluster, &[&["spec", "project"]]))?;
        Some(Claim { resources: "the load balancer and firewall rules", name: name.to_owned(), scope, field: None })
    },
    ..Provider::DEFAULT
};
