//! What edits of Cluster API's own fields do, where the typed model does not read them. See
//! `providers::edits`.

use super::kinds::{
    self, CLUSTER, CLUSTER_CLASS, HEALTH_CHECK, MACHINE, MACHINE_DEPLOYMENT, MACHINE_POOL,
    MACHINE_SET, RESOURCE_SET_BINDING,
};
use crate::kubernetes::GroupKind;
use crate::names::{BOOTSTRAP_GROUP, IPAM_GROUP};
use crate::providers;
use crate::providers::edits::Meaning::{Harmless, HealthCheck, InPlace, NewMachinesOnly, Refused};
use crate::providers::edits::{Listed, find};

const DESIRED_STATE: &str = "cluster-api exp/topology/desiredstate/desired_state.go";
const ROLLOUTS: &str = "cluster-api core/reconcilers/machinedeployment/mdutil/util.go";
const PATCHES: &str = "cluster-api core/reconcilers/topology/cluster/patches/engine.go";

/// The fields outside `spec`, other than labels and annotations.
pub const IN_ANY_OBJECT: &[Listed] = &[Harmless.of(
    &[
        "apiVersion",
        "status",
        "metadata.creationTimestamp",
        "metadata.generateName",
        "metadata.generation",
        "metadata.managedFields",
        "metadata.namespace",
        "metadata.resourceVersion",
        "metadata.selfLink",
        "metadata.uid",
    ],
    "kubernetes staging/src/k8s.io/apiserver/pkg/registry/rest/update.go",
)];

/// Refs are compared by their group, kind and name elsewhere.
const IN_A_CLUSTER: &[Listed] = &[Harmless.of(
    &[
        "availabilityGates",
        "controlPlaneRef.apiGroup",
        "controlPlaneRef.apiVersion",
        "controlPlaneRef.namespace",
        "infrastructureRef.apiGroup",
        "infrastructureRef.apiVersion",
        "infrastructureRef.namespace",
    ],
    "cluster-api core/reconcilers/cluster/cluster_controller_phases.go",
)];

const IN_WORKERS: &[Listed] = &[
    Refused.of(
        &["clusterName", "template.spec.clusterName"],
        "cluster-api core/webhooks/admission/machinedeployment.go",
    ),
    NewMachinesOnly.of(&["machineNaming", "machineNamingStrategy"], ROLLOUTS),
    // These only order and pace what happens for other reasons.
    Harmless.of(
        &[
            "deletePolicy",
            "deletion.order",
            "progressDeadlineSeconds",
            "remediation.maxInFlight",
            "revisionHistoryLimit",
            "strategy.remediation.maxInFlight",
            "strategy.rollingUpdate.deletePolicy",
        ],
        ROLLOUTS,
    ),
    Harmless.of(
        &[
            "template.spec.bootstrap.configRef.namespace",
            "template.spec.infrastructureRef.namespace",
        ],
        ROLLOUTS,
    ),
    // A selector that gains a label is reported by itself.
    Harmless.of(
        &["selector.matchLabels"],
        "cluster-api core/reconcilers/machinedeployment/machinedeployment_sync.go",
    ),
];

const IN_A_CONTROL_PLANE: &[Listed] = &[
    HealthCheck.of(
        &["remediation", "remediationStrategy"],
        "cluster-api controlplane/kubeadm/reconcilers/kubeadmcontrolplane/remediation.go",
    ),
    Harmless.of(
        &[
            "infrastructureTemplate.namespace",
            "machineTemplate.infrastructureRef.namespace",
        ],
        "cluster-api controlplane/kubeadm/pkg/filters.go",
    ),
];

const IN_A_MACHINE: &[Listed] = &[InPlace.of(
    &[
        "deletion",
        "minReadySeconds",
        "nodeDeletionTimeout",
        "nodeDrainTimeout",
        "nodeVolumeDetachTimeout",
        "readinessGates",
        "taints",
    ],
    "cluster-api core/reconcilers/machine/machine_controller.go",
)];

const IN_A_HEALTH_CHECK: &[Listed] = &[HealthCheck.of(
    &["*"],
    "cluster-api core/reconcilers/machinehealthcheck/machinehealthcheck_targets.go",
)];

/// They install workloads, and no controller of machines reads them.
const IN_AN_ADD_ON: &[Listed] = &[Harmless.of(
    &["*"],
    "cluster-api core/reconcilers/clusterresourceset/clusterresourceset_controller.go",
)];

const IN_A_DRAIN_RULE: &[Listed] = &[Harmless.of(
    &["drain", "machines", "pods"],
    "cluster-api core/reconcilers/machine/drain/filters.go",
)];

pub const IN_A_TOPOLOGY: &[Listed] = &[Harmless.of(
    &["rolloutAfter", "variables.*.definitionFrom"],
    "cluster-api api/core/v1beta1/cluster_types.go",
)];

/// In a topology's entry, and in a class's part.
pub const IN_AN_ENTRY: &[Listed] = &[
    HealthCheck.of(&["healthCheck", "machineHealthCheck"], DESIRED_STATE),
    // An object that exists keeps its name.
    Harmless.of(
        &[
            "naming",
            "namingStrategy",
            "deletion.order",
            "strategy.remediation.maxInFlight",
            "strategy.rollingUpdate.deletePolicy",
            "variables.overrides.*.definitionFrom",
            "ref.namespace",
            "machineInfrastructure.ref.namespace",
            "template.*.ref.namespace",
        ],
        DESIRED_STATE,
    ),
];

pub const IN_A_CLASS: &[Listed] = &[
    // Only the next upgrade reads these.
    Harmless.of(
        &["kubernetesVersions", "upgrade"],
        "cluster-api exp/topology/desiredstate/upgrade_plan.go",
    ),
    Harmless.of(
        &[
            "availabilityGates",
            "patches.*.description",
            "patches.*.external.validateExtension",
            "patches.*.external.validateTopologyExtension",
            "variables.*.deprecatedV1Beta1Metadata",
            "variables.*.metadata",
            "variables.*.required",
        ],
        PATCHES,
    ),
];

/// Kinds whose objects may come or go without touching a machine.
pub struct ListedKinds {
    pub contains: fn(GroupKind<'_>) -> bool,
    pub source: &'static str,
}

const DRAIN_RULE: &str = "MachineDrainRule";

const READ_BY_NO_MACHINE: ListedKinds = ListedKinds {
    contains: |kind| {
        kinds::is_add_on(kind) || kind == RESOURCE_SET_BINDING || kind.is_core(DRAIN_RULE)
    },
    source: "cluster-api core/reconcilers/machine/machine_controller.go",
};

pub const HARMLESS_TO_CREATE: &[ListedKinds] = &[
    READ_BY_NO_MACHINE,
    // Nothing is made from these until a Cluster, a group or a Machine names them.
    ListedKinds {
        contains: |kind| {
            kind == CLUSTER_CLASS
                || kind.is_template()
                || kind.is_infrastructure_cluster()
                || kind.stands_for_servers()
                || kinds::is_identity(kind)
                || kind.group == BOOTSTRAP_GROUP
                || kind.group == IPAM_GROUP
        },
        source: "cluster-api docs/book/src/developer/providers/contracts/overview.md",
    },
];

pub const HARMLESS_TO_REMOVE: &[ListedKinds] = &[
    READ_BY_NO_MACHINE,
    ListedKinds {
        contains: |kind| kind == HEALTH_CHECK,
        source: "cluster-api core/reconcilers/machinehealthcheck/machinehealthcheck_controller.go",
    },
];

/// The entry for a field of a kind's spec. `path` starts below `spec`.
pub fn in_spec(kind: GroupKind<'_>, path: &[String]) -> Option<&'static Listed> {
    let by_provider = providers::edits_of(kind).and_then(|known| find(known.listed, path));
    by_provider.or_else(|| find(by_contract(kind), path))
}

fn by_contract(kind: GroupKind<'_>) -> &'static [Listed] {
    match kind {
        CLUSTER => IN_A_CLUSTER,
        MACHINE_DEPLOYMENT | MACHINE_SET | MACHINE_POOL => IN_WORKERS,
        MACHINE => IN_A_MACHINE,
        HEALTH_CHECK => IN_A_HEALTH_CHECK,
        _ if kind.is_core(DRAIN_RULE) => IN_A_DRAIN_RULE,
        _ if kinds::is_add_on(kind) || kind == RESOURCE_SET_BINDING => IN_AN_ADD_ON,
        _ if providers::control_plane(kind.kind).is_some() => IN_A_CONTROL_PLANE,
        _ => &[],
    }
}
