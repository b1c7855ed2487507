//! A group of Machines: a deployment, a set, a pool or a control plane.

use serde::Deserialize;
use serde_json::json;

use super::fields::{Fields, UnknownFields, Written};
use super::in_place::{InPlace, Metadata};
use super::kinds::MACHINE_POOL;
use super::refs::{self, GROUP_BOOTSTRAP, GROUP_INFRASTRUCTURE};
use super::size::{REPLICAS, Replicas, Scaling};
use super::strategy::{IN_A_GROUP, RolloutSettings};
use crate::kubernetes::{Keys, Object, Reference};

pub const FAILURE_DOMAIN: Keys = &["spec", "template", "spec", "failureDomain"];
pub const FAILURE_DOMAINS: Keys = &["spec", "failureDomains"];
pub const CONTROL_PLANE_VERSION: Keys = &["spec", "version"];
pub const WORKER_VERSION: Keys = &["spec", "template", "spec", "version"];

/// What a group asks of its Machines, read from any API version.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(from = "Fields")]
pub struct MachineGroup {
    pub replicas: Replicas,
    pub scaling: Scaling,
    /// The Kubernetes version.
    pub version: Option<String>,
    /// The template of its infrastructure machines. A hosted or managed control plane has none.
    pub infrastructure: Option<Written<Reference>>,
    /// The template of its bootstrap configs.
    pub bootstrap: Option<Reference>,
    /// A Secret with ready-made bootstrap data.
    pub bootstrap_secret: Option<String>,
    pub failure_domain: Option<String>,
    /// The zones over which a pool spreads.
    pub failure_domains: Option<Vec<String>>,
    pub rollout: RolloutSettings,
    /// A deployment's own `spec.paused`, which stops its rollouts.
    pub is_paused: bool,
    pub in_place: InPlace,
    /// The rest of the spec. A control plane's config is here, since only its provider knows it.
    pub unknown: UnknownFields,
}

/// Where a group of one API version keeps the fields whose path is not the same in all groups.
#[derive(Debug, Clone, Copy)]
pub struct GroupPaths {
    pub version: Keys,
    pub infrastructure: Keys,
    pub rollout_after: Keys,
    pub strategy: Keys,
    /// The mapping that has what its Machines are given.
    pub machine_template: Keys,
}

impl MachineGroup {
    pub fn from_object(group: &Object<'_>) -> Self {
        MachineGroup::from(Fields::new(json!({
            "kind": group.kind().kind,
            "metadata": {"annotations": group.peek(&["metadata", "annotations"]).to_value()},
            "spec": group.peek(&["spec"]).to_value(),
        })))
    }

    /// Whether a deployment keeps its outdated Machines until someone deletes them or lifts its
    /// pause.
    pub fn defers_rollouts(&self) -> bool {
        self.rollout.strategy.is_on_delete() || self.is_paused
    }

    fn control_plane(fields: &mut Fields, kind: &str) -> Self {
        let metadata = Metadata::take(fields, &["spec", "machineTemplate", "metadata"]);
        let parents: &[Keys] = &[
            &["spec", "machineTemplate", "spec"],
            &["spec", "machineTemplate"],
            &["spec"],
        ];
        MachineGroup {
            version: fields.take_text(CONTROL_PLANE_VERSION),
            infrastructure: take_reference(fields, refs::machine_template_spellings(kind)),
            in_place: InPlace::take(fields, metadata, parents),
            ..MachineGroup::default()
        }
    }

    fn workers(fields: &mut Fields, kind: &str) -> Self {
        let annotations = fields.take_texts(&["metadata", "annotations"]);
        let metadata = Metadata::take(fields, &["spec", "template", "metadata"]);
        MachineGroup {
            scaling: Scaling::from_annotations(&annotations, kind == MACHINE_POOL.kind),
            version: fields.take_text(WORKER_VERSION),
            infrastructure: take_reference(fields, &[GROUP_INFRASTRUCTURE]),
            bootstrap: take_reference(fields, &[GROUP_BOOTSTRAP]).map(|written| written.value),
            bootstrap_secret: fields.take_text(&[
                "spec",
                "template",
                "spec",
                "bootstrap",
                "dataSecretName",
            ]),
            failure_domain: fields.take_text(FAILURE_DOMAIN),
            failure_domains: fields.take(FAILURE_DOMAINS),
            is_paused: fields.take(&["spec", "paused"]).unwrap_or(false),
            in_place: InPlace::take(
                fields,
                metadata,
                &[&["spec", "template", "spec"], &["spec"]],
            ),
            ..MachineGroup::default()
        }
    }
}

impl From<Fields> for MachineGroup {
    fn from(mut object: Fields) -> Self {
        let kind = object.take_text(&["kind"]).unwrap_or_default();
        let particular = if kind.ends_with("ControlPlane") {
            MachineGroup::control_plane(&mut object, &kind)
        } else {
            MachineGroup::workers(&mut object, &kind)
        };
        MachineGroup {
            replicas: Replicas::take(&mut object, REPLICAS),
            rollout: RolloutSettings::take(&mut object, &IN_A_GROUP),
            unknown: object.take(&["spec"]).unwrap_or_default(),
            ..particular
        }
    }
}

fn take_reference(fields: &mut Fields, spellings: &[Keys]) -> Option<Written<Reference>> {
    let Written { keys, value } = fields.take_ref(spellings)?;
    Some(Written {
        keys,
        value: value.reference,
    })
}

impl GroupPaths {
    pub fn new(api_version: &str, is_control_plane: bool) -> Self {
        let workers = GroupPaths {
            version: WORKER_VERSION,
            infrastructure: GROUP_INFRASTRUCTURE,
            rollout_after: &["spec", "rollout", "after"],
            strategy: &["spec", "rollout", "strategy"],
            machine_template: &["spec", "template"],
        };
        let control_plane = GroupPaths {
            version: CONTROL_PLANE_VERSION,
            infrastructure: refs::CONTROL_PLANE_TEMPLATE,
            machine_template: &["spec", "machineTemplate"],
            ..workers
        };
        match (refs::is_v1beta1(api_version), is_control_plane) {
            (false, false) => workers,
            (false, true) => control_plane,
            (true, false) => GroupPaths {
                rollout_after: &["spec", "rolloutAfter"],
                strategy: &["spec", "strategy"],
                ..workers
            },
            (true, true) => GroupPaths {
                infrastructure: refs::CONTROL_PLANE_TEMPLATE_IN_V1BETA1,
                rollout_after: &["spec", "rolloutAfter"],
                strategy: &["spec", "rolloutStrategy"],
                ..control_plane
            },
        }
    }
}

/// Whether two Kubernetes versions are the same. Cluster API's webhooks add a missing `v`.
pub fn is_same_version(one: Option<&str>, other: Option<&str>) -> bool {
    let without_prefix = |version: Option<&str>| {
        version
            .unwrap_or_default()
            .trim_start_matches('v')
            .to_owned()
    };
    without_prefix(one) == without_prefix(other)
}
