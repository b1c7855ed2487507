//! What edits do to machines on AWS.

use serde_json::Value;

use crate::before_after::BeforeAfter;
use crate::providers::edits::Meaning::{
    Harmless, HarmlessWithoutPools, InPlace, NewMachinesOnly, Refused, Replaces, Unknown,
};
use crate::providers::edits::{KindEdits, Listed, Meaning, Pool, replaces_on_upgrade};
use crate::providers::flags::minor_of;

const LAUNCH_TEMPLATES: &str = "cluster-api-provider-aws pkg/cloud/services/ec2/launchtemplate.go";

/// Pools take their tags and their way to find an image from the cluster.
const PASSED_TO_POOLS: Listed = HarmlessWithoutPools.of(
    &[
        "additionalTags",
        "imageLookupBaseOS",
        "imageLookupFormat",
        "imageLookupOrg",
    ],
    LAUNCH_TEMPLATES,
);
const BASTION: Listed = Harmless.of(
    &["bastion", "sshKeyName"],
    "cluster-api-provider-aws pkg/cloud/services/ec2/bastion.go",
);
const INGRESS_RULES: Listed = Harmless.of(
    &[
        "network.additionalControlPlaneIngressRules",
        "network.additionalNodeIngressRules",
        "network.cni",
        "network.nodePortIngressRuleCidrBlocks",
        "controlPlaneLoadBalancer.ingressRules",
    ],
    "cluster-api-provider-aws pkg/cloud/services/securitygroup/securitygroups.go",
);
const COMPARED_IN_A_LAUNCH_TEMPLATE: Listed = Replaces.of(
    &[
        "awsLaunchTemplate.additionalSecurityGroups",
        "awsLaunchTemplate.ami",
        "awsLaunchTemplate.capacityReservationId",
        "awsLaunchTemplate.enclaveOptions",
        "awsLaunchTemplate.iamInstanceProfile",
        "awsLaunchTemplate.instanceMetadataOptions",
        "awsLaunchTemplate.instanceType",
        "awsLaunchTemplate.privateDnsName",
        "awsLaunchTemplate.spotMarketOptions",
        "awsLaunchTemplate.sshKeyName",
    ],
    LAUNCH_TEMPLATES,
);

pub const EDITS: &[KindEdits] = &[
    KindEdits::new(
        &["AWSCluster"],
        &[
            Refused.of(
                &[
                    "region",
                    "controlPlaneEndpoint",
                    "controlPlaneLoadBalancer.name",
                    "controlPlaneLoadBalancer.scheme",
                    "controlPlaneLoadBalancer.targetGroupIPType",
                    "network.vpc.id",
                ],
                "cluster-api-provider-aws webhooks/awscluster_webhook.go",
            ),
            Harmless.of(
                &[
                    "controlPlaneLoadBalancer.additionalListeners",
                    "controlPlaneLoadBalancer.additionalSecurityGroups",
                    "controlPlaneLoadBalancer.crossZoneLoadBalancing",
                    "controlPlaneLoadBalancer.healthCheck",
                    "controlPlaneLoadBalancer.preserveClientIP",
                ],
                "cluster-api-provider-aws pkg/cloud/services/elb/loadbalancer.go",
            ),
            PASSED_TO_POOLS,
            BASTION,
            INGRESS_RULES,
        ],
    ),
    KindEdits::new(
        &["AWSClusterTemplate"],
        &[Refused.of(
            &["template"],
            "cluster-api-provider-aws webhooks/awsclustertemplate_webhook.go",
        )],
    ),
    KindEdits::new(
        &["AWSMachineTemplate"],
        &[Refused.of(
            &["template.spec"],
            "cluster-api-provider-aws webhooks/awsmachinetemplate_webhook.go",
        )],
    ),
    KindEdits::new(
        &["AWSManagedControlPlane"],
        &[
            Refused.of(
                &["eksClusterName", "region", "encryptionConfig.provider"],
                "cluster-api-provider-aws controlplane/eks/webhooks/awsmanagedcontrolplane_webhook.go",
            ),
            InPlace.of(
                &[
                    "version",
                    "accessConfig",
                    "accessEntries",
                    "addons",
                    "associateOIDCProvider",
                    "endpointAccess",
                    "iamAuthenticatorConfig",
                    "logging",
                    "oidcIdentityProviderConfig",
                    "roleAdditionalPolicies",
                    "tokenMethod",
                    "upgradePolicy",
                ],
                "cluster-api-provider-aws pkg/cloud/services/eks/cluster.go",
            ),
            PASSED_TO_POOLS,
            BASTION,
            INGRESS_RULES,
        ],
    ),
    KindEdits::new(
        &["AWSMachinePool"],
        &[
            COMPARED_IN_A_LAUNCH_TEMPLATE,
            Replaces.of(&["additionalTags"], LAUNCH_TEMPLATES),
            NewMachinesOnly.of(
                &[
                    "awsLaunchTemplate.rootVolume",
                    "awsLaunchTemplate.nonRootVolumes",
                ],
                LAUNCH_TEMPLATES,
            ),
            Harmless.of(
                &[
                    "defaultCoolDown",
                    "defaultInstanceWarmup",
                    "lifecycleHooks",
                    "refreshPreferences",
                ],
                "cluster-api-provider-aws exp/controllers/awsmachinepool_controller.go",
            ),
        ],
    )
    .as_pool(Pool {
        // The version only picks the image.
        on_new_version: |spec, _| {
            if spec["awsLaunchTemplate"]["ami"]["id"].is_null() {
                Replaces
            } else {
                NewMachinesOnly
            }
        },
        on_new_bootstrap_data: NewMachinesOnly,
        keeps_instances: |spec| spec["refreshPreferences"]["disable"] == true,
    }),
    KindEdits::new(
        &["AWSManagedMachinePool"],
        &[
            Refused.of(
                &[
                    "amiType",
                    "availabilityZones",
                    "availabilityZoneSubnetType",
                    "awsLaunchTemplate.name",
                    "capacityType",
                    "diskSize",
                    "eksNodegroupName",
                    "remoteAccess",
                    "roleName",
                    "subnetIDs",
                ],
                "cluster-api-provider-aws exp/webhooks/awsmanagedmachinepool_webhook.go",
            ),
            COMPARED_IN_A_LAUNCH_TEMPLATE,
            Replaces.of(
                &["amiVersion"],
                "cluster-api-provider-aws pkg/cloud/services/eks/nodegroup.go",
            ),
            InPlace.of(
                &["labels", "taints", "updateConfig"],
                "cluster-api-provider-aws pkg/cloud/services/eks/nodegroup.go",
            ),
        ],
    )
    .as_pool(Pool {
        on_new_version: on_new_version_of_a_node_group,
        on_new_bootstrap_data: Unknown,
        keeps_instances: |_| false,
    }),
];

/// EKS knows only minor versions.
fn on_new_version_of_a_node_group(spec: &Value, versions: BeforeAfter<&str>) -> Meaning {
    let minors = versions.map(minor_of);
    if minors.differs() {
        replaces_on_upgrade(versions)
    } else if minors.after.is_some() && spec["awsLaunchTemplate"].is_null() {
        NewMachinesOnly
    } else {
        Unknown
    }
}
