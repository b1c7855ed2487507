//! What edits do to machines at Hetzner.

use crate::providers::edits::KindEdits;
use crate::providers::edits::Meaning::{Harmless, NewMachinesOnly, Refused};

pub const EDITS: &[KindEdits] = &[
    KindEdits::new(
        &["HetznerCluster"],
        &[
            Refused.of(
                &[
                    "controlPlaneLoadBalancer.enabled",
                    "controlPlaneLoadBalancer.port",
                    "controlPlaneLoadBalancer.region",
                    "hcloudNetwork",
                ],
                "cluster-api-provider-hetzner pkg/webhook/v1beta1/hetznercluster_webhook.go",
            ),
            Harmless.of(
                &[
                    "controlPlaneLoadBalancer.algorithm",
                    "controlPlaneLoadBalancer.extraServices",
                    "controlPlaneLoadBalancer.type",
                ],
                "cluster-api-provider-hetzner pkg/services/hcloud/loadbalancer/loadbalancer.go",
            ),
            NewMachinesOnly.of(
                &["controlPlaneRegions", "hcloudPlacementGroups", "sshKeys.hcloud"],
                "cluster-api-provider-hetzner pkg/services/hcloud/server/server.go",
            ),
        ],
    ),
    KindEdits::new(
        &["HetznerClusterTemplate"],
        &[Refused.of(
            &["template"],
            "cluster-api-provider-hetzner pkg/webhook/v1beta1/hetznerclustertemplate_webhook.go",
        )],
    ),
    KindEdits::new(
        &["HCloudMachineTemplate"],
        &[Refused.of(
            &["template"],
            "cluster-api-provider-hetzner pkg/webhook/v1beta1/hcloudmachinetemplate_webhook.go",
        )],
    ),
    KindEdits::new(
        &["HetznerBareMetalMachineTemplate"],
        &[Refused.of(
            &["template"],
            "cluster-api-provider-hetzner pkg/webhook/v1beta1/hetznerbaremetalmachinetemplate_webhook.go",
        )],
    ),
];
