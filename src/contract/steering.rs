//! The labels and annotations that steer Cluster API and its providers, and what an edit of each
//! does.

use super::size::{AUTOSCALER_MAX, AUTOSCALER_MIN, MANAGED_BY_THE_CLOUD};
use super::topology::{DEFER_UPGRADE, HOLD_UPGRADE_SEQUENCE};
use crate::kubernetes::is_within;
use crate::names::{CORE_GROUP, PAUSED_ANNOTATION, SKIP_REMEDIATION_ANNOTATION};
use crate::providers;
use crate::providers::edits::Meaning::{Harmless, HarmlessToSet};
use crate::providers::edits::{Listed, Meaning};

pub const SKIP_PREFLIGHT_CHECKS: &str = "machineset.cluster.x-k8s.io/skip-preflight-checks";

const REFERENCE: &str = "cluster-api docs/book/src/reference/api/labels-and-annotations.md";

/// Here a field is a whole key, or with no `/` a domain with all its keys and subdomains.
pub const KEYS: &[Listed] = &[
    HarmlessToSet.of(
        &[
            PAUSED_ANNOTATION,
            SKIP_REMEDIATION_ANNOTATION,
            MANAGED_BY_THE_CLOUD,
            DEFER_UPGRADE,
            HOLD_UPGRADE_SEQUENCE,
            "before-upgrade.hook.cluster.cluster.x-k8s.io",
            "delete.hook.machine.cluster.x-k8s.io",
        ],
        REFERENCE,
    ),
    // These only order and pace what happens for other reasons, or are copied to Nodes.
    Harmless.of(
        &[
            "cluster.x-k8s.io/conversion-data",
            "cluster.x-k8s.io/delete-machine",
            "cluster.x-k8s.io/interruptible",
            "cluster.x-k8s.io/provider",
            "clusterctl.cluster.x-k8s.io/block-move",
            "clusterctl.cluster.x-k8s.io/move",
            "clusterctl.cluster.x-k8s.io/move-hierarchy",
            "controlplane.cluster.x-k8s.io/skip-coredns",
            "controlplane.cluster.x-k8s.io/skip-kube-proxy",
            "machine.cluster.x-k8s.io/exclude-node-draining",
            "machine.cluster.x-k8s.io/exclude-wait-for-node-volume-detach",
            "node.cluster.x-k8s.io",
            "topology.cluster.x-k8s.io/upgrade-concurrency",
            "unsafe.topology.cluster.x-k8s.io",
            SKIP_PREFLIGHT_CHECKS,
        ],
        REFERENCE,
    ),
    // Bounds that leave out a group's size are reported by themselves.
    Harmless.of(
        &[AUTOSCALER_MIN, AUTOSCALER_MAX],
        "cluster-api core/webhooks/admission/machinedeployment.go",
    ),
];

/// Whether Cluster API or a provider may obey a label or an annotation with this key.
pub fn may_steer(key: &str) -> bool {
    let domain = domain_of(key);
    is_within(domain, CORE_GROUP)
        || providers::STEERING_DOMAINS
            .iter()
            .any(|known| is_within(domain, known))
}

pub fn listed(key: &str) -> Option<&'static Listed> {
    let covers = |known: &&str| *known == key || is_within(domain_of(key), known);
    KEYS.iter().find(|entry| entry.fields.iter().any(covers))
}

pub fn meaning_of(key: &str) -> Meaning {
    if !may_steer(key) {
        return Harmless;
    }
    listed(key).map_or(Meaning::Unknown, |entry| entry.meaning)
}

fn domain_of(key: &str) -> &str {
    key.split_once('/').map_or(key, |(domain, _)| domain)
}
