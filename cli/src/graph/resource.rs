//! One object of a graph: the whole object, and its edges to others.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use capi_guard::internal::contract::group::MachineGroup;
use capi_guard::internal::contract::kinds::{self, CLUSTER, MACHINE_SET};
use capi_guard::internal::contract::machines;
use capi_guard::internal::contract::refs::{self, Purpose, Target};
use capi_guard::internal::contract::topology::Topology;
use capi_guard::internal::kubernetes::{
    Edit, FieldPath, GroupKind, NotAnObject, Object, Type, View, group_of,
};
use capi_guard::internal::policy::markers::Markers;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{ObjectMeta, OwnerReference};
use kube_core::{Selector, SelectorExt};
use serde_json::Value;

use super::content::Content;
use super::fields::Writer;
use super::key::Key;

/// A ref that has to resolve for its object to work.
#[derive(Debug, Clone)]
pub struct Link {
    pub purpose: Purpose,
    pub path: FieldPath,
    pub target: Key,
}

/// A Kubernetes object, with the refs and markers that the CLI has read from it.
#[derive(Clone)]
pub struct Resource {
    pub key: Key,
    /// Its place in the graph's input.
    pub number: usize,
    pub markers: Markers,
    /// The Cluster that it says it belongs to. What several clusters share belongs to none.
    pub cluster: Option<Key>,
    pub links: Vec<Link>,
    /// Other objects that it names, such as an identity or an address pool.
    pub uses: Vec<Key>,
    /// The machine that a host serves, or the claim that an address fills.
    pub consumer: Option<Key>,
    /// The selector with which it picks its Machines or sets. An add-on picks Clusters.
    pub selector: Option<Selector>,
    /// A mapping with the keys of its spec that the topology controller owns, or `null`.
    pub owned_by_topology: Value,
    pub replicas_writer: Writer,
    /// An import has created it, and has yet to give it its owners and field managers.
    pub is_half_imported: bool,
    /// These three are read when first asked for, since most objects never need them.
    metadata: OnceLock<Box<ObjectMeta>>,
    group: OnceLock<Box<MachineGroup>>,
    topology: OnceLock<Option<Box<Topology>>>,
    content: Content,
}

impl Resource {
    pub fn parse(json: impl Into<Box<str>>) -> Result<Self, NotAnObject> {
        Resource::parse_and_edit(json, &[])
    }

    pub fn parse_and_edit(json: impl Into<Box<str>>, edits: &[Edit]) -> Result<Self, NotAnObject> {
        Content::from_text(json.into(), edits).map(Resource::new)
    }

    pub fn from_value(object: Value) -> Result<Self, NotAnObject> {
        Content::from_value(object).map(Resource::new)
    }

    /// The same object, with some fields set or removed.
    pub fn edited(&self, edits: &[Edit]) -> Result<Self, NotAnObject> {
        Ok(self.with_content(self.content.edited(edits)?))
    }

    /// As `edited`, for thousands of objects that are kept: slower, and smaller.
    pub fn edited_to_keep(&self, edits: &[Edit]) -> anyhow::Result<Self> {
        Ok(self.with_content(self.content.edited(edits)?.compacted()?))
    }

    pub fn to_json(&self) -> serde_json::Result<String> {
        self.content.to_json()
    }

    /// The same object, with all its content replaced.
    pub fn rewritten(&self, object: Value) -> Result<Self, NotAnObject> {
        Ok(self.with_content(Content::from_value(object)?))
    }

    /// Keeps what was learnt from the managed fields, which the content no longer has.
    fn with_content(&self, content: Content) -> Self {
        Resource {
            owned_by_topology: self.owned_by_topology.clone(),
            replicas_writer: self.replicas_writer,
            is_half_imported: self.is_half_imported,
            ..Resource::new(content)
        }
    }

    fn new(content: Content) -> Self {
        let object = content.object();
        let key = Key::from_object(object);
        let provider_refs = refs::provider_refs(object);
        let key_of = |Target {
                          reference,
                          namespace,
                      }: Target| {
            Key::new(
                reference.group_kind(),
                namespace.as_ref().unwrap_or(&key.namespace),
                &reference.name,
            )
        };
        let link = |refs::Ref {
                        purpose,
                        path,
                        target,
                    }| Link {
            purpose,
            path,
            target: key_of(target),
        };
        let is_shared = kinds::is_shared(key.kind()) || kinds::is_add_on(key.kind());
        let cluster_name = if is_shared {
            None
        } else {
            object.cluster_name()
        };
        Resource {
            number: 0,
            markers: Markers::of(object),
            cluster: cluster_name.map(|name| key.beside(CLUSTER, &name)),
            links: refs::required(object).into_iter().map(link).collect(),
            uses: provider_refs.used.into_iter().map(key_of).collect(),
            consumer: provider_refs.consumer.map(key_of),
            selector: machines::selector(object).and_then(|selector| selector.try_into().ok()),
            key,
            owned_by_topology: Value::Null,
            replicas_writer: Writer::Other,
            is_half_imported: false,
            metadata: OnceLock::new(),
            group: OnceLock::new(),
            topology: OnceLock::new(),
            content,
        }
    }

    pub fn object(&self) -> &Object<'_> {
        self.content.object()
    }

    /// What a deployment, a set, a pool or a control plane asks of its Machines.
    pub fn group(&self) -> &MachineGroup {
        self.group
            .get_or_init(|| Box::new(MachineGroup::from_object(self.object())))
    }

    /// The topology of a Cluster that has one.
    pub fn topology(&self) -> Option<&Topology> {
        self.topology
            .get_or_init(|| Topology::from_cluster(self.object()).map(Box::new))
            .as_deref()
    }

    /// Empty if a manifest has a field of the wrong type there.
    pub fn metadata(&self) -> &ObjectMeta {
        self.metadata.get_or_init(|| {
            self.object()
                .peek(&["metadata"])
                .typed()
                .unwrap_or_default()
        })
    }

    /// A copy of one field. Digits stand for an item of a list.
    pub fn value(&self, path: &[impl AsRef<str>]) -> Value {
        let mut field = self.object().peek(&[]);
        for step in path {
            field = match step.as_ref().parse::<usize>() {
                Ok(index) if field.type_of() == Type::List => field
                    .items()
                    .and_then(|mut items| items.nth(index))
                    .unwrap_or(View::NULL),
                _ => field.get(step.as_ref()),
            };
        }
        field.to_value()
    }

    /// A copy of the whole object.
    pub fn whole(&self) -> Value {
        self.object().peek(&[]).to_value()
    }

    pub fn has_the_content_of(&self, other: &Resource) -> bool {
        self.content.is_a_copy_of(&other.content) || self.whole() == other.whole()
    }

    pub fn kind(&self) -> GroupKind<'_> {
        self.key.kind()
    }

    pub fn is(&self, kind: GroupKind<'_>) -> bool {
        self.key.kind() == kind
    }

    pub fn api_version(&self) -> String {
        self.object()
            .peek(&["apiVersion"])
            .typed()
            .unwrap_or_default()
    }

    pub fn uid(&self) -> &str {
        self.metadata().uid.as_deref().unwrap_or_default()
    }

    pub fn label(&self, key: &str) -> Option<&str> {
        self.metadata()
            .labels
            .as_ref()?
            .get(key)
            .map(String::as_str)
    }

    pub fn owners(&self) -> &[OwnerReference] {
        self.metadata()
            .owner_references
            .as_deref()
            .unwrap_or_default()
    }

    pub fn owner_key(&self, owner: &OwnerReference) -> Key {
        self.key.beside(
            GroupKind {
                group: group_of(&owner.api_version),
                kind: &owner.kind,
            },
            &owner.name,
        )
    }

    /// The owner that manages it.
    pub fn controller(&self) -> Option<&OwnerReference> {
        self.owners()
            .iter()
            .find(|owner| owner.controller == Some(true))
    }

    pub fn link(&self, purpose: Purpose) -> Option<&Key> {
        self.links
            .iter()
            .find(|link| link.purpose == purpose)
            .map(|link| &link.target)
    }

    /// Whether one of its links leads to this object.
    pub fn names(&self, target: &Key) -> bool {
        self.links.iter().any(|link| link.target == *target)
    }

    pub fn is_being_deleted(&self) -> bool {
        self.metadata().deletion_timestamp.is_some()
    }

    /// Held, or left with a pause of ours.
    pub fn is_held(&self) -> bool {
        self.markers.is_marked() && self.kind().is_holdable()
    }

    pub fn replicas(&self) -> Option<usize> {
        machines::replicas(self.object())
    }

    pub fn provider_ids(&self) -> Vec<String> {
        machines::provider_ids(self.object())
    }

    pub fn has_empty_selector(&self) -> bool {
        self.selector.as_ref().is_none_or(Selector::selects_all)
    }

    /// An empty selector selects everything here. Callers know the kinds for which it does not.
    pub fn selects(&self, other: &Resource) -> bool {
        let no_labels = BTreeMap::new();
        self.selector.as_ref().is_none_or(|selector| {
            selector.matches(other.metadata().labels.as_ref().unwrap_or(&no_labels))
        })
    }

    /// Whether the selector of a deployment, set or health check needs this label.
    pub fn selects_on(&self, label: &str) -> bool {
        use kube_core::Expression::{Equal, Exists, In};
        let mut expressions = self.selector.clone().into_iter().flatten();
        self.key.group == CLUSTER.group
            && expressions.any(|expression| {
                matches!(
                    expression,
                    Equal(key, _) | In(key, _) | Exists(key) if key == label,
                )
            })
    }

    /// Managed and hosted control planes have no machine template.
    pub fn is_control_plane_with_machines(&self) -> bool {
        self.kind().is_control_plane() && self.link(Purpose::Infrastructure).is_some()
    }

    /// A set that a rollout has scaled to nothing. Its templates are deleted in the normal course.
    pub fn is_retired_set(&self) -> bool {
        self.is(MACHINE_SET) && self.replicas() == Some(0)
    }
}
