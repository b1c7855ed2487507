//! The patches with which a ClusterClass fits its templates to each Cluster.

use serde::Deserialize;
use serde_json::Value;

use super::entry::EntryKind;
use super::fields::{Fields, UnknownFields};
use super::topology::Entry;
use crate::kubernetes::{FieldPath, Keys, Step};

/// One entry of a class's `patches`.
#[derive(Debug, Clone, PartialEq, Hash, Deserialize)]
#[serde(from = "Fields")]
pub struct Patch {
    pub name: String,
    /// A Go template. The patch applies only where that gives `true`.
    pub enabled_if: Option<String>,
    /// The runtime extension that works out an external patch.
    pub extension: Option<String>,
    pub definitions: Vec<Definition>,
    pub unknown: UnknownFields,
}

/// Some JSON patches, and the templates that they are for.
#[derive(Debug, Clone, PartialEq, Hash, Deserialize)]
#[serde(from = "Fields")]
pub struct Definition {
    pub selector: Selector,
    pub operations: Vec<Operation>,
    pub unknown: UnknownFields,
}

/// The templates that a definition is for.
#[derive(Debug, Clone, PartialEq, Hash)]
pub struct Selector {
    api_version: String,
    kind: String,
    control_plane: bool,
    infrastructure_cluster: bool,
    /// Names of worker classes, each of which may start or end with `*`.
    deployment_classes: Vec<String>,
    pool_classes: Vec<String>,
}

/// One JSON patch.
#[derive(Debug, Clone, PartialEq, Hash, Deserialize)]
#[serde(from = "Fields")]
pub struct Operation {
    /// `add`, `replace` or `remove`.
    pub op: String,
    /// A JSON pointer into the template.
    pub pointer: String,
    pub value: PatchValue,
    pub unknown: UnknownFields,
}

/// Where a JSON patch gets its value.
#[derive(Debug, Clone, PartialEq, Hash)]
pub enum PatchValue {
    Literal(Value),
    /// A variable, or a path within one.
    Variable(String),
    GoTemplate(String),
}

/// Where a class has the patch of this index.
pub fn path(index: usize) -> FieldPath {
    FieldPath::of(&["spec", "patches"]).join(Step::Index(index))
}

impl Selector {
    /// Whether it selects a template of this API version and kind, where that is used for this
    /// entry.
    pub fn selects(&self, api_version: &str, kind: &str, entry: &Entry) -> bool {
        let names_its_class = |patterns: &[String]| {
            patterns
                .iter()
                .any(|pattern| matches(pattern, &entry.class))
        };
        let selects_the_entry = match entry.kind {
            EntryKind::ControlPlane => self.control_plane,
            EntryKind::InfrastructureCluster => self.infrastructure_cluster,
            EntryKind::Deployment => names_its_class(&self.deployment_classes),
            EntryKind::Pool => names_its_class(&self.pool_classes),
        };
        selects_the_entry && self.api_version == api_version && self.kind == kind
    }
}

fn matches(pattern: &str, class: &str) -> bool {
    pattern == class
        || pattern
            .strip_prefix('*')
            .is_some_and(|end| class.ends_with(end))
        || pattern
            .strip_suffix('*')
            .is_some_and(|start| class.starts_with(start))
}

impl From<Fields> for Patch {
    fn from(mut fields: Fields) -> Self {
        const EXTENSION: &[Keys] = &[
            &["external", "generatePatchesExtension"],
            &["external", "generateExtension"],
        ];
        Patch {
            name: fields.take_text(&["name"]).unwrap_or_default(),
            enabled_if: fields.take_text(&["enabledIf"]),
            extension: fields.take_any(EXTENSION).map(|written| written.value),
            definitions: fields.take_list(&["definitions"]),
            unknown: fields.into_unknown(),
        }
    }
}

impl From<Fields> for Definition {
    fn from(mut fields: Fields) -> Self {
        let selector = Selector {
            api_version: fields
                .take_text(&["selector", "apiVersion"])
                .unwrap_or_default(),
            kind: fields.take_text(&["selector", "kind"]).unwrap_or_default(),
            control_plane: fields
                .take(&["selector", "matchResources", "controlPlane"])
                .unwrap_or(false),
            infrastructure_cluster: fields
                .take(&["selector", "matchResources", "infrastructureCluster"])
                .unwrap_or(false),
            deployment_classes: fields.take_list(&[
                "selector",
                "matchResources",
                "machineDeploymentClass",
                "names",
            ]),
            pool_classes: fields.take_list(&[
                "selector",
                "matchResources",
                "machinePoolClass",
                "names",
            ]),
        };
        Definition {
            selector,
            operations: fields.take_list(&["jsonPatches"]),
            unknown: fields.into_unknown(),
        }
    }
}

impl From<Fields> for Operation {
    fn from(mut fields: Fields) -> Self {
        let value = if let Some(template) = fields.take_text(&["valueFrom", "template"]) {
            PatchValue::GoTemplate(template)
        } else if let Some(variable) = fields.take(&["valueFrom", "variable"]) {
            PatchValue::Variable(variable)
        } else {
            PatchValue::Literal(fields.take(&["value"]).unwrap_or_default())
        };
        Operation {
            op: fields.take_text(&["op"]).unwrap_or_default(),
            pointer: fields.take_text(&["path"]).unwrap_or_default(),
            value,
            unknown: fields.into_unknown(),
        }
    }
}
