//! What edits do to machines on Google Cloud.

use crate::providers::edits::Meaning::{
    Harmless, InPlace, NewMachinesOnly, Refused, Replaces, Unknown,
};
use crate::providers::edits::{KindEdits, Pool, replaces_on_upgrade};

const NODE_POOLS: &str = "cluster-api-provider-gcp cloud/services/container/nodepools/reconcile.go";

pub const EDITS: &[KindEdits] = &[
    KindEdits::new(
        &["GCPCluster"],
        &[
            Refused.of(
                &["credentialsRef", "loadBalancer", "project", "region"],
                "cluster-api-provider-gcp webhooks/gcpcluster_webhook.go",
            ),
            Harmless.of(
                &[
                    "additionalLabels",
                    "failureDomains",
                    "network.firewall",
                    "resourceManagerTags",
                ],
                "cluster-api-provider-gcp cloud/scope/cluster.go",
            ),
        ],
    ),
    KindEdits::new(
        &["GCPClusterTemplate"],
        &[Refused.of(
            &["template"],
            "cluster-api-provider-gcp webhooks/gcpclustertemplate_webhook.go",
        )],
    ),
    KindEdits::new(
        &["GCPMachineTemplate"],
        &[Refused.of(
            &["template"],
            "cluster-api-provider-gcp webhooks/gcpmachinetemplate_webhook.go",
        )],
    ),
    KindEdits::new(
        &["GCPManagedControlPlane"],
        &[
            Refused.of(
                &["clusterName", "enableAutopilot", "location", "project"],
                "cluster-api-provider-gcp exp/webhooks/gcpmanagedcontrolplane_webhook.go",
            ),
            InPlace.of(
                &[
                    "version",
                    "controlPlaneVersion",
                    "description",
                    "master_authorized_networks_config",
                ],
                "cluster-api-provider-gcp cloud/services/container/clusters/reconcile.go",
            ),
        ],
    ),
    // Its group gets a new instance template, and no policy by which to take that up.
    KindEdits::new(
        &["GCPMachinePool"],
        &[NewMachinesOnly.of(
            &[
                "additionalDisks",
                "additionalLabels",
                "additionalMetadata",
                "additionalNetworkTags",
                "image",
                "imageFamily",
                "instanceType",
                "rootDeviceSize",
                "rootDeviceType",
            ],
            "cluster-api-provider-gcp cloud/services/compute/instancegroupmanagers/instancegroupmanagers_reconcile.go",
        )],
    )
    .as_pool(Pool {
        on_new_version: |_, _| NewMachinesOnly,
        on_new_bootstrap_data: NewMachinesOnly,
        keeps_instances: |_| true,
    }),
    KindEdits::new(
        &["GCPManagedMachinePool"],
        &[
            Refused.of(
                &[
                    "diskSizeGb",
                    "diskType",
                    "instanceType",
                    "localSsdCount",
                    "machineType",
                    "management",
                    "maxPodsPerNode",
                    "nodeNetwork.createPodRange",
                    "nodeNetwork.podRangeCidrBlock",
                    "nodeNetwork.podRangeName",
                    "nodePoolName",
                    "nodeSecurity",
                    "preemptible",
                    "spot",
                ],
                "cluster-api-provider-gcp exp/webhooks/gcpmanagedmachinepool_webhook.go",
            ),
            Replaces.of(&["imageType"], NODE_POOLS),
            InPlace.of(&["kubernetesLabels", "kubernetesTaints"], NODE_POOLS),
        ],
    )
    .as_pool(Pool {
        on_new_version: |_, versions| replaces_on_upgrade(versions),
        on_new_bootstrap_data: Unknown,
        keeps_instances: |_| false,
    }),
];
