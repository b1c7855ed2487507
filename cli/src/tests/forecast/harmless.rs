//! The edits that a plan may pass over although its typed model reads them, each with the place in
//! upstream that shows it. The plan's own lists are in `contract::edits`.

use capi_guard::internal::BeforeAfter;
use capi_guard::internal::contract::kinds;
use capi_guard::internal::providers::edits::Meaning::Harmless;
use capi_guard::internal::providers::edits::{Listed, find};
use serde_json::Value;

use crate::graph::Resource;
use crate::graph::difference::Difference;

const ROLLOUTS: &str = "cluster-api core/reconcilers/machinedeployment/mdutil/util.go";
const DEFAULTS: &str = "cluster-api core/webhooks/admission/machinedeployment.go";
const FILTERS: &str = "cluster-api controlplane/kubeadm/pkg/filters.go";

pub const STEERING_KEYS: &[&str] = &[
    "baremetalhost.metal3.io/detached",
    "capi.syself.com/use-hrobot-provider-id-for-baremetal",
    "cluster.x-k8s.io/cloned-from-name",
    "cluster.x-k8s.io/cluster-name",
    "cluster.x-k8s.io/delete-machine",
    "cluster.x-k8s.io/managed-by",
    "cluster.x-k8s.io/next-year",
    "cluster.x-k8s.io/paused",
    "cluster.x-k8s.io/remediate-machine",
    "cluster.x-k8s.io/watch-filter",
    "clusterctl.cluster.x-k8s.io/delete-for-move",
    "example.com/team",
    "topology.cluster.x-k8s.io/defer-upgrade",
];

/// The fields of a Cluster and a class that act only through the objects that are rendered.
pub const RENDERED_FROM: &[Listed] = &[Harmless.of(
    &[
        "spec.controlPlane.machineInfrastructure",
        "spec.controlPlane.metadata",
        "spec.infrastructureNamingStrategy.template",
        "spec.patches",
        "spec.topology.controlPlane.metadata",
        "spec.topology.controlPlane.replicas",
        "spec.topology.controlPlane.variables",
        "spec.topology.variables",
        "spec.topology.workers",
        "spec.variables",
        "spec.workers",
    ],
    "cluster-api exp/topology/desiredstate/desired_state.go",
)];

/// Some fields, which are harmless if their values are as `holds` says.
struct Conditional {
    listed: Listed,
    holds: fn(&BeforeAfter<Value>) -> bool,
}

const fn when(
    holds: fn(&BeforeAfter<Value>) -> bool,
    fields: &'static [&'static str],
    source: &'static str,
) -> Conditional {
    Conditional {
        listed: Harmless.of(fields, source),
        holds,
    }
}

fn is_or_unset(values: &BeforeAfter<Value>, default: impl Into<Value>) -> bool {
    let default = default.into();
    values
        .both()
        .all(|value| value.is_null() || *value == default)
}

const CONDITIONAL: &[Conditional] = &[
    // How fast a rollout goes.
    when(
        |values| values.before != "OnDelete",
        &[
            "spec.rollout.strategy.type",
            "spec.rolloutStrategy.type",
            "spec.strategy.type",
            "spec.*.rollingUpdate.maxSurge",
            "spec.*.rollingUpdate.maxUnavailable",
            "spec.rollout.strategy.rollingUpdate.maxSurge",
            "spec.rollout.strategy.rollingUpdate.maxUnavailable",
        ],
        ROLLOUTS,
    ),
    // A pause that is set, or that was never on.
    when(|values| values.before != true, &["spec.paused"], ROLLOUTS),
    // A time for a rollout that is taken away.
    when(
        |values| values.after.is_null(),
        &[
            "spec.rollout.after",
            "spec.rolloutAfter",
            "spec.upgradeAfter",
        ],
        ROLLOUTS,
    ),
    // A later time for certificates, or none.
    when(
        |values| values.after.as_u64() < values.before.as_u64(),
        &[
            "spec.rollout.before.certificatesExpiryDays",
            "spec.rolloutBefore.certificatesExpiryDays",
        ],
        FILTERS,
    ),
    // Defaults that are spelled out, or left out.
    when(
        |values| is_or_unset(values, 1),
        &["spec.replicas"],
        DEFAULTS,
    ),
    when(
        |values| is_or_unset(values, ""),
        &["spec.template.spec.bootstrap.dataSecretName"],
        DEFAULTS,
    ),
    when(
        |values| is_or_unset(values, 0),
        &["spec.minReadySeconds", "spec.template.spec.minReadySeconds"],
        DEFAULTS,
    ),
    when(
        |values| is_or_unset(values, "cloud-config") || is_or_unset(values, "IfNotPresent"),
        &[
            "spec.*.format",
            "spec.*.*.format",
            "spec.*.*.nodeRegistration.imagePullPolicy",
            "spec.*.*.*.nodeRegistration.imagePullPolicy",
        ],
        FILTERS,
    ),
];

pub fn is_read_and_harmless(objects: BeforeAfter<&Resource>, difference: &Difference) -> bool {
    let values = difference.values.as_ref().unwrap();
    let covers = |entry: &Conditional| {
        find(std::slice::from_ref(&entry.listed), &difference.path).is_some()
            && (entry.holds)(values)
    };
    CONDITIONAL.iter().any(covers)
        || is_filled_in_alike(objects, difference)
        || follows_the_cloud(objects, difference)
        || names_the_same_class(objects, difference)
}

/// The provider writes the cloud's size back (cluster-api util/annotations/helpers.go).
fn follows_the_cloud(objects: BeforeAfter<&Resource>, difference: &Difference) -> bool {
    let is_managed = |pool: &&Resource| {
        pool.whole()["metadata"]["annotations"]["cluster.x-k8s.io/replicas-managed-by"].is_string()
    };
    difference.path == ["spec", "replicas"] && objects.both().all(is_managed)
}

/// A class is looked for in the Cluster's own namespace (cluster-api api/core/v1beta2/cluster_types.go).
fn names_the_same_class(objects: BeforeAfter<&Resource>, difference: &Difference) -> bool {
    let values = difference.values.as_ref().unwrap();
    let is_the_namespace = difference.path == ["spec", "topology", "classRef", "namespace"]
        || difference.path == ["spec", "topology", "classNamespace"];
    is_the_namespace && is_or_unset(values, objects.before.key.namespace.to_string())
}

/// The webhooks write these labels themselves (cluster-api core/webhooks/admission/machineset.go).
fn is_filled_in_alike(objects: BeforeAfter<&Resource>, difference: &Difference) -> bool {
    let is_own_label = difference.path.last().is_some_and(|key| {
        [
            "cluster.x-k8s.io/cluster-name",
            "cluster.x-k8s.io/deployment-name",
        ]
        .contains(&key.as_str())
    });
    let values = difference.values.as_ref().unwrap();
    let kind = objects.after.kind();
    let is_of_no_cluster = kind.is_template() || kinds::is_shared(kind) || kinds::is_add_on(kind);
    is_own_label && (values.after.is_null() || is_of_no_cluster)
}
