//! What edits do to machines on Azure.

use crate::providers::edits::Meaning::{
    Harmless, InPlace, NewMachinesOnly, Refused, Replaces, Unknown,
};
use crate::providers::edits::{KindEdits, Pool, replaces_on_upgrade};

pub const EDITS: &[KindEdits] = &[
    KindEdits::new(
        &["AzureCluster"],
        &[
            Refused.of(
                &[
                    "azureEnvironment",
                    "bastionSpec.azureBastion",
                    "controlPlaneEndpoint",
                    "location",
                    "networkSpec.apiServerLB.availabilityZones",
                    "networkSpec.controlPlaneOutboundLB",
                    "networkSpec.nodeOutboundLB.availabilityZones",
                    "networkSpec.privateDNSZone",
                    "networkSpec.privateDNSZoneName",
                    "networkSpec.privateDNSZoneResourceGroup",
                    "resourceGroup",
                    "subscriptionID",
                ],
                "cluster-api-provider-azure internal/webhooks/azurecluster_webhook.go",
            ),
            Harmless.of(
                &[
                    "additionalTags",
                    "failureDomains",
                    "networkSpec.additionalAPIServerLBPorts",
                    "networkSpec.subnets.*.securityGroup.securityRules",
                    "networkSpec.vnet.peerings",
                ],
                "cluster-api-provider-azure azure/scope/cluster.go",
            ),
            NewMachinesOnly.of(
                &["cloudProviderConfigOverrides"],
                "cluster-api-provider-azure controllers/helpers.go",
            ),
        ],
    ),
    KindEdits::new(
        &["AzureClusterTemplate"],
        &[Refused.of(
            &["template.spec"],
            "cluster-api-provider-azure internal/webhooks/azureclustertemplate_webhook.go",
        )],
    ),
    KindEdits::new(
        &["AzureMachineTemplate"],
        &[Refused.of(
            &["template.spec"],
            "cluster-api-provider-azure internal/webhooks/azuremachinetemplate_webhook.go",
        )],
    ),
    KindEdits::new(
        &["AzureManagedControlPlane"],
        &[
            Refused.of(
                &[
                    "azureEnvironment",
                    "dnsPrefix",
                    "dnsServiceIP",
                    "httpProxyConfig",
                    "loadBalancerSKU",
                    "location",
                    "networkDataplane",
                    "networkPlugin",
                    "networkPolicy",
                    "nodeResourceGroupName",
                    "outboundType",
                    "resourceGroupName",
                    "sshPublicKey",
                    "subscriptionID",
                ],
                "cluster-api-provider-azure internal/webhooks/azuremanagedcontrolplane_webhook.go",
            ),
            InPlace.of(
                &[
                    "version",
                    "aadProfile",
                    "additionalTags",
                    "apiServerAccessProfile.authorizedIPRanges",
                    "disableLocalAccounts",
                    "loadBalancerProfile",
                    "sku",
                ],
                "cluster-api-provider-azure azure/services/managedclusters/spec.go",
            ),
        ],
    ),
    KindEdits::new(
        &["AzureMachinePool"],
        &[
            Replaces.of(
                &["identity", "template.image", "template.vmSize"],
                "cluster-api-provider-azure azure/types.go",
            ),
            Harmless.of(
                &["additionalTags"],
                "cluster-api-provider-azure azure/types.go",
            ),
        ],
    )
    .as_pool(Pool {
        // The version only picks the image.
        on_new_version: |spec, _| {
            if spec["template"]["image"].is_null() {
                Replaces
            } else {
                NewMachinesOnly
            }
        },
        on_new_bootstrap_data: NewMachinesOnly,
        keeps_instances: |_| false,
    }),
    KindEdits::new(
        &["AzureManagedMachinePool"],
        &[
            Refused.of(
                &[
                    "availabilityZones",
                    "enableEncryptionAtHost",
                    "enableFIPS",
                    "enableNodePublicIP",
                    "enableUltraSSD",
                    "kubeletConfig",
                    "kubeletDiskType",
                    "linuxOSConfig",
                    "maxPods",
                    "name",
                    "nodePublicIPPrefixID",
                    "osDiskSizeGB",
                    "osDiskType",
                    "osType",
                    "scaleSetPriority",
                    "sku",
                    "subnetName",
                ],
                "cluster-api-provider-azure internal/webhooks/azuremanagedmachinepool_webhook.go",
            ),
            InPlace.of(
                &["additionalTags", "nodeLabels", "taints"],
                "cluster-api-provider-azure azure/services/agentpools/spec.go",
            ),
        ],
    )
    .as_pool(Pool {
        on_new_version: |_, versions| replaces_on_upgrade(versions),
        on_new_bootstrap_data: Unknown,
        keeps_instances: |_| false,
    }),
];
