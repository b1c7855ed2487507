//! What edits do to machines on OpenStack.

use crate::providers::edits::KindEdits;
use crate::providers::edits::Meaning::{Harmless, NewMachinesOnly, Refused, Unknown};

const CLUSTER_WEBHOOK: &str =
    "cluster-api-provider-openstack pkg/webhooks/openstackcluster_webhook.go";
const TEMPLATE_WEBHOOK: &str =
    "cluster-api-provider-openstack pkg/webhooks/openstackmachinetemplate_webhook.go";

pub const EDITS: &[KindEdits] = &[
    KindEdits::new(
        &["OpenStackCluster"],
        &[
            Harmless.of(
                &[
                    "apiServer.managedLoadBalancer.allowedCIDRs",
                    "apiServer.managedLoadBalancer.monitor",
                    "apiServerLoadBalancer.allowedCIDRs",
                    "apiServerLoadBalancer.monitor",
                    "bastion",
                    "managedSecurityGroups",
                    "managedSubnets.*.dnsNameservers",
                ],
                "cluster-api-provider-openstack controllers/openstackcluster_controller.go",
            ),
            NewMachinesOnly.of(
                &[
                    "controlPlaneAvailabilityZones",
                    "controlPlaneOmitAvailabilityZone",
                ],
                "cluster-api-provider-openstack controllers/openstackcluster_controller.go",
            ),
            // The webhook lets some edits of these through.
            Unknown.of(
                &[
                    "apiServer.floatingIP",
                    "apiServerFloatingIP",
                    "identityRef",
                    "network",
                    "primarySubnet",
                    "subnets",
                ],
                CLUSTER_WEBHOOK,
            ),
            Refused.of(&["*"], CLUSTER_WEBHOOK),
        ],
    ),
    KindEdits::new(
        &["OpenStackClusterTemplate"],
        &[Refused.of(
            &["template.spec"],
            "cluster-api-provider-openstack pkg/webhooks/openstackclustertemplate_webhook.go",
        )],
    ),
    KindEdits::new(
        &["OpenStackMachineTemplate"],
        &[
            NewMachinesOnly.of(
                &["template.spec.ports.*.allowedAddressPairs"],
                TEMPLATE_WEBHOOK,
            ),
            Refused.of(&["template.spec"], TEMPLATE_WEBHOOK),
        ],
    ),
];
