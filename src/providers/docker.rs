//! Cluster API's own development provider.

use super::id_form::Form;
use super::provider::{Machines, Provider};

const IDS: &[Form] = &[Form("docker:////<name>"), Form("in-memory://<name>")];

pub const PROVIDER: Provider = Provider {
    machines: &[
        Machines::new(&["DevMachine", "DockerMachine"], IDS),
        Machines::new(&["DevMachinePool", "DockerMachinePool"], IDS)
            .with_pool_ids(&[Form("dev:////<name>")]),
    ],
    clusters_without_a_network: &["DevCluster", "DockerCluster"],
    understood: &[
        "DevCluster",
        "DevMachine",
        "DevMachinePool",
        "DockerCluster",
        "DockerMachine",
        "DockerMachinePool",
    ],
    ..Provider::DEFAULT
};
