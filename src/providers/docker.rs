//! Cluster API's own development provider.

use serde_json::Value;

use super::edits::Meaning::{Harmless, NewMachinesOnly, Refused, Replaces, Unknown};
use super::edits::{KindEdits, Meaning, Pool};
use super::id_form::Form;
use super::provider::{Machines, Provider};
use crate::before_after::BeforeAfter;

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

pub const EDITS: &[KindEdits] = &[
    KindEdits::new(
        &["DevCluster", "DockerCluster"],
        &[Harmless.of(
            &[
                "backend.docker.failureDomains",
                "backend.docker.loadBalancer",
                "failureDomains",
                "loadBalancer",
            ],
            "cluster-api test/infrastructure/docker/reconcilers/backends/docker/dockercluster_backend.go",
        )],
    ),
    KindEdits::new(
        &["DevMachineTemplate", "DockerMachineTemplate"],
        &[Refused.of(
            &["template.spec"],
            "cluster-api test/infrastructure/docker/webhooks/admission/devmachinetemplate.go",
        )],
    ),
    KindEdits::new(
        &["DevMachinePool", "DockerMachinePool"],
        &[
            Replaces.of(&["backend.docker.customImage", "template.customImage"], POOLS),
            NewMachinesOnly.of(
                &[
                    "backend.docker.extraMounts",
                    "backend.docker.preLoadImages",
                    "template.extraMounts",
                    "template.preLoadImages",
                ],
                POOLS,
            ),
        ],
    )
    .as_pool(Pool {
        on_new_version,
        on_new_bootstrap_data: NewMachinesOnly,
        keeps_instances: |_| false,
    }),
];

const POOLS: &str = "cluster-api test/infrastructure/docker/reconcilers/backends/docker/dockermachinepool_backend.go";

/// Only a container's image is compared, and the version decides that unless the pool names one.
fn on_new_version(spec: &Value, _: BeforeAfter<&str>) -> Meaning {
    let sections = [&spec["backend"]["docker"], &spec["template"]];
    if sections
        .iter()
        .any(|section| section["customImage"].is_string())
    {
        Unknown
    } else {
        Replaces
    }
}
