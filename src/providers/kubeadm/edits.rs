//! What edits do under kubeadm's control plane, apart from those that it compares with a Machine.

use crate::providers::edits::KindEdits;
use crate::providers::edits::Meaning::{DependsOnRelease, Harmless, NewMachinesOnly, Refused};

const BEFORE_V1_11: &str = "cluster-api@v1.10 controlplane/kubeadm/internal/filters.go";
const FILTERS: &str = "cluster-api controlplane/kubeadm/pkg/filters.go";

pub const EDITS: &[KindEdits] = &[
    KindEdits::new(
        &["KubeadmControlPlane"],
        &[
            DependsOnRelease.of(
                &[
                    "kubeadmConfigSpec.clusterConfiguration.apiServer.timeoutForControlPlane",
                    "kubeadmConfigSpec.clusterConfiguration.clusterName",
                    "kubeadmConfigSpec.clusterConfiguration.controlPlaneEndpoint",
                    "kubeadmConfigSpec.clusterConfiguration.kubernetesVersion",
                    "kubeadmConfigSpec.clusterConfiguration.networking",
                    "kubeadmConfigSpec.useExperimentalRetryJoin",
                ],
                BEFORE_V1_11,
            ),
            NewMachinesOnly.of(
                &[
                    "kubeadmConfigSpec.initConfiguration.timeouts.controlPlaneComponentHealthCheckSeconds",
                    "kubeadmConfigSpec.joinConfiguration.discovery",
                    "kubeadmConfigSpec.joinConfiguration.timeouts.controlPlaneComponentHealthCheckSeconds",
                ],
                FILTERS,
            ),
            Harmless.of(
                &[
                    "kubeadmConfigSpec.*.apiVersion",
                    "kubeadmConfigSpec.*.kind",
                    "machineNaming",
                    "machineNamingStrategy",
                ],
                FILTERS,
            ),
        ],
    ),
    KindEdits::new(
        &["KubeadmControlPlaneTemplate"],
        &[Refused.of(
            &["template.spec"],
            "cluster-api controlplane/kubeadm/webhooks/admission/kubeadmcontrolplanetemplate.go",
        )],
    ),
    // v1beta2 has no place for these, so only a topology of v1beta1 makes a new copy for them.
    KindEdits::new(
        &["KubeadmConfigTemplate"],
        &[DependsOnRelease.of(
            &[
                "template.spec.clusterConfiguration.clusterName",
                "template.spec.clusterConfiguration.kubernetesVersion",
                "template.spec.clusterConfiguration.networking",
                "template.spec.useExperimentalRetryJoin",
            ],
            "cluster-api api/bootstrap/kubeadm/v1beta1/conversion.go",
        )],
    ),
];

/// Whether the API server may add this key to a template that lacks it. In v1beta1 it writes out
/// each struct, even an empty one.
pub fn may_fill_in(api_version: &str, key: &str) -> bool {
    const ALWAYS: &[&str] = &["spec", "template", "metadata", "labels", "annotations"];
    const IN_V1BETA1: &[&str] = &[
        "apiServer",
        "controllerManager",
        "discovery",
        "dns",
        "etcd",
        "format",
        "imagePullPolicy",
        "kubeadmConfigSpec",
        "localAPIEndpoint",
        "maxSurge",
        "networking",
        "nodeRegistration",
        "rollingUpdate",
        "rolloutStrategy",
        "scheduler",
        "type",
    ];
    ALWAYS.contains(&key) || (!api_version.ends_with("/v1beta2") && IN_V1BETA1.contains(&key))
}
