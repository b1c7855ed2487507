//! The settings that controllers change on the Machines that exist, without replacing them.

use std::collections::BTreeMap;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::fields::Fields;
use crate::kubernetes::{Keys, seconds};

/// What a group passes on to its Machines in place. It serializes as v1beta2 spells it.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct InPlace {
    pub metadata: Metadata,
    pub min_ready_seconds: Option<u64>,
    pub readiness_gates: Option<Vec<Value>>,
    pub taints: Option<Vec<Value>>,
    pub deletion: DeletionTimeouts,
}

/// Labels and annotations.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct Metadata {
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub labels: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub annotations: BTreeMap<String, String>,
}

/// How long each step of deleting a Machine may take.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct DeletionTimeouts {
    pub node_drain_timeout_seconds: Option<u64>,
    pub node_volume_detach_timeout_seconds: Option<u64>,
    pub node_deletion_timeout_seconds: Option<u64>,
}

impl InPlace {
    /// `parents` are the mappings in which some API version has these fields. The first that has a
    /// field counts.
    pub(super) fn take(fields: &mut Fields, metadata: Metadata, parents: &[Keys]) -> Self {
        InPlace {
            metadata,
            min_ready_seconds: take_below(fields, parents, &["minReadySeconds"]),
            readiness_gates: take_below(fields, parents, &["readinessGates"]),
            taints: take_below(fields, parents, &["taints"]),
            deletion: DeletionTimeouts {
                node_drain_timeout_seconds: take_timeout(fields, parents, "nodeDrainTimeout"),
                node_volume_detach_timeout_seconds: take_timeout(
                    fields,
                    parents,
                    "nodeVolumeDetachTimeout",
                ),
                node_deletion_timeout_seconds: take_timeout(fields, parents, "nodeDeletionTimeout"),
            },
        }
    }

    /// An entry's settings, with its class's for each that it leaves unset.
    pub(super) fn over(self, class: &InPlace) -> Self {
        let own = self.deletion;
        let inherited = &class.deletion;
        InPlace {
            metadata: self.metadata.over(&class.metadata),
            min_ready_seconds: self.min_ready_seconds.or(class.min_ready_seconds),
            readiness_gates: self
                .readiness_gates
                .or_else(|| class.readiness_gates.clone()),
            taints: self.taints.or_else(|| class.taints.clone()),
            deletion: DeletionTimeouts {
                node_drain_timeout_seconds: own
                    .node_drain_timeout_seconds
                    .or(inherited.node_drain_timeout_seconds),
                node_volume_detach_timeout_seconds: own
                    .node_volume_detach_timeout_seconds
                    .or(inherited.node_volume_detach_timeout_seconds),
                node_deletion_timeout_seconds: own
                    .node_deletion_timeout_seconds
                    .or(inherited.node_deletion_timeout_seconds),
            },
        }
    }

    /// The settings but for the metadata, as part of a group's spec. What is unset is `null`.
    pub fn as_spec(&self, is_v1beta1: bool, is_control_plane: bool) -> Value {
        let mut machine = json!({"readinessGates": self.readiness_gates, "taints": self.taints});
        let mut spec = json!({});
        if is_v1beta1 {
            let timeouts = &self.deletion;
            for (name, seconds) in [
                ("nodeDrainTimeout", timeouts.node_drain_timeout_seconds),
                (
                    "nodeVolumeDetachTimeout",
                    timeouts.node_volume_detach_timeout_seconds,
                ),
                (
                    "nodeDeletionTimeout",
                    timeouts.node_deletion_timeout_seconds,
                ),
            ] {
                machine[name] = json!(seconds.map(|seconds| format!("{seconds}s")));
            }
            spec["minReadySeconds"] = json!(self.min_ready_seconds);
        } else {
            machine["deletion"] = json!(self.deletion);
            machine["minReadySeconds"] = json!(self.min_ready_seconds);
        }
        match (is_control_plane, is_v1beta1) {
            (true, true) => spec["machineTemplate"] = machine,
            (true, false) => spec["machineTemplate"] = json!({"spec": machine}),
            (false, _) => spec["template"] = json!({"spec": machine}),
        }
        spec
    }

    /// The settings in a form that can be compared. A zero or an empty list means the same as none.
    pub fn to_value(&self) -> Value {
        let compared = InPlace {
            min_ready_seconds: self.min_ready_seconds.filter(|seconds| *seconds > 0),
            readiness_gates: self
                .readiness_gates
                .clone()
                .filter(|gates| !gates.is_empty()),
            taints: self.taints.clone().filter(|taints| !taints.is_empty()),
            ..self.clone()
        };
        serde_json::to_value(compared).unwrap_or_default()
    }
}

impl Metadata {
    /// `keys` lead to the mapping that has the labels and annotations.
    pub(super) fn take(fields: &mut Fields, keys: Keys) -> Self {
        Metadata {
            labels: fields.take_texts(&[keys, &["labels"]].concat()),
            annotations: fields.take_texts(&[keys, &["annotations"]].concat()),
        }
    }

    /// Both together. Where both have a key, this one's value wins.
    pub(super) fn over(self, other: &Metadata) -> Self {
        let mut merged = other.clone();
        merged.labels.extend(self.labels);
        merged.annotations.extend(self.annotations);
        merged
    }
}

fn take_below<T: DeserializeOwned>(
    fields: &mut Fields,
    parents: &[Keys],
    keys: &[&str],
) -> Option<T> {
    parents
        .iter()
        .find_map(|parent| fields.take(&[parent, keys].concat()))
}

/// v1beta1 has a duration where v1beta2 has `deletion.<name>Seconds`.
fn take_timeout(fields: &mut Fields, parents: &[Keys], name: &str) -> Option<u64> {
    let as_duration = |parent: &Keys| {
        fields.take_with(&[parent, &[name][..]].concat(), |text| {
            seconds(text.as_str()?)
        })
    };
    let in_v1beta1 = parents.iter().find_map(as_duration);
    in_v1beta1.or_else(|| take_below(fields, parents, &["deletion", &format!("{name}Seconds")]))
}
