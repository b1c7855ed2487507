//! A ClusterClass's spec.

use serde::Deserialize;
use serde_json::Value;

use super::class_patch::Patch;
use super::class_slots::{self, Role};
use super::entry::{EntryKind, GroupSettings, WORKER_LISTS};
use super::fields::{Fields, UnknownFields, VersionedRef, Written};
use super::topology::Entry;
use crate::kubernetes::{FieldPath, Keys, Object};

/// What a class gives to the Clusters that use it, read from any API version.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(from = "Fields")]
pub struct ClusterClass {
    pub parts: Vec<ClassPart>,
    /// A Go template for the name of the infrastructure cluster.
    pub infrastructure_name: Option<String>,
    pub variables: Vec<VariableDefinition>,
    pub patches: Vec<Patch>,
    pub unknown: UnknownFields,
}

/// A class's infrastructure cluster, its control plane, or one of its worker classes.
#[derive(Debug, Clone, PartialEq)]
pub struct ClassPart {
    pub kind: EntryKind,
    /// Its index in its list of workers.
    pub position: usize,
    /// The name of a worker class. Elsewhere it is empty.
    pub name: String,
    /// The template of the control plane or the infrastructure cluster itself.
    pub own_template: Option<Written<VersionedRef>>,
    pub machine_template: Option<Written<VersionedRef>>,
    pub bootstrap_template: Option<Written<VersionedRef>>,
    pub settings: GroupSettings,
    pub unknown: UnknownFields,
}

/// A variable that a class's patches can use.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(from = "Fields")]
pub struct VariableDefinition {
    pub name: String,
    /// Its OpenAPI schema, which has its defaults.
    pub schema: Value,
    pub unknown: UnknownFields,
}

impl ClusterClass {
    pub fn from_object(class: &Object<'_>) -> Self {
        class.peek(&["spec"]).typed().unwrap_or_default()
    }

    /// The part from which this entry's group is made.
    pub fn part_for(&self, entry: &Entry) -> Option<&ClassPart> {
        self.parts
            .iter()
            .find(|part| part.kind == entry.kind && part.name == entry.class)
    }
}

impl From<Fields> for ClusterClass {
    fn from(mut fields: Fields) -> Self {
        const NAMING: &[Keys] = &[
            &["infrastructure", "naming", "template"],
            &["infrastructureNamingStrategy", "template"],
        ];
        let infrastructure_name = fields.take_any(NAMING).map(|written| written.value);
        let mut parts = Vec::new();
        if let Some(part) = fields.take(&["infrastructure"]) {
            parts.push(ClassPart::read(EntryKind::InfrastructureCluster, 0, part));
        }
        if let Some(part) = fields.take(&["controlPlane"]) {
            parts.push(ClassPart::read(EntryKind::ControlPlane, 0, part));
        }
        for list in WORKER_LISTS {
            let classes: Vec<Fields> = fields.take_list(&["workers", list.field]);
            for (position, part) in classes.into_iter().enumerate() {
                parts.push(ClassPart::read(list.entries, position, part));
            }
        }
        ClusterClass {
            parts,
            infrastructure_name,
            variables: fields.take_list(&["variables"]),
            patches: fields.take_list(&["patches"]),
            unknown: fields.into_unknown(),
        }
    }
}

impl ClassPart {
    fn read(kind: EntryKind, position: usize, mut fields: Fields) -> Self {
        let places = match kind {
            EntryKind::InfrastructureCluster => class_slots::IN_INFRASTRUCTURE,
            EntryKind::ControlPlane => class_slots::IN_CONTROL_PLANE,
            EntryKind::Deployment | EntryKind::Pool => class_slots::IN_WORKER_CLASS,
        };
        let mut template =
            |role: Role| fields.take_ref(places.iter().find(|place| place.role == role)?.spellings);
        ClassPart {
            kind,
            position,
            own_template: template(Role::ControlPlane)
                .or_else(|| template(Role::ClusterInfrastructure)),
            machine_template: template(Role::MachineInfrastructure),
            bootstrap_template: template(Role::Bootstrap),
            name: fields.take_text(&["class"]).unwrap_or_default(),
            settings: GroupSettings::take(&mut fields),
            unknown: fields.into_unknown(),
        }
    }

    /// Where it is written in its class.
    pub fn path(&self) -> FieldPath {
        self.kind.path(&["spec"], self.position)
    }
}

impl From<Fields> for VariableDefinition {
    fn from(mut fields: Fields) -> Self {
        VariableDefinition {
            name: fields.take_text(&["name"]).unwrap_or_default(),
            schema: fields
                .take(&["schema", "openAPIV3Schema"])
                .unwrap_or_default(),
            unknown: fields.into_unknown(),
        }
    }
}
