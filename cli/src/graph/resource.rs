//! One object of a graph: the whole object, and its edges to others.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use capi_guard::internal::contract::kinds::{self, CLUSTER, MACHINE_SET};
use capi_guard::internal::contract::machines;
use capi_guard::internal::contract::refs::{self, Purpose, Target};
use capi_guard::internal::kubernetes::{FieldPath, GroupKind, NotAnObject, Object, Type, View, group_of};
use capi_guard::internal::policy::markers::Markers;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{ObjectMeta, OwnerReference};
use kube_core::{Selector, SelectorExt};
use serde_json::Value;

use super::fields::Writer;
use super::key::Key;

self_cell::self_cell! {
    /// Text is several times smaller than a parsed tree, which matters with thousands of objects.
    struct OwnedObject {
        owner: Box<str>,
        #[covariant]
        dependent: Object,
    }
}

/// A ref that has to resolve for its object to work.
#[derive(Debug, Clone)]
pub struct Link {
    pub purpose: Purpose,
    pub path: FieldPath,
    pub target: Key,
}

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
    /// Of Machines or sets. An add-on's is of Clusters.
    pub selector: Option<Selector>,
    /// As JSON, the keys of its spec that the topology controller owns.
    pub set_by_topology: Option<Box<str>>,
    pub replicas_writer: Writer,
    /// Parsed when first asked for, since it is large and `check` seldom asks.
    metadata: OnceLock<Box<ObjectMeta>>,
    object: OwnedObject,
}

impl Resource {
    pub fn parse(json: impl Into<Box<str>>) -> Result<Self, NotAnObject> {
        let owned = OwnedObject::try_new(json.into(), |json| Object::parse(json.as_bytes()))?;
        let object = owned.borrow_dependent();
        let (key, provider_refs) = (Key::of(object), refs::of_provider(object));
        let key_of = |Target { reference, namespace }: Target| {
            Key::new(reference.group_kind(), namespace.as_ref().unwrap_or(&key.namespace), &reference.name)
        };
        let link = |refs::Ref { purpose, path, target }| Link { purpose, path, target: key_of(target) };
        let is_shared = kinds::is_shared(key.kind()) || kinds::is_add_on(key.kind());
        Ok(Resource {
            number: 0,
            markers: Markers::of(object),
            cluster: object.cluster_name().filter(|_| !is_shared).map(|name| key.beside(CLUSTER, &name)),
            links: refs::required(object).into_iter().map(link).collect(),
            uses: provider_refs.used.into_iter().map(key_of).collect(),
            consumer: provider_refs.consumer.map(key_of),
            selector: machines::selector(object).and_then(|selector| selector.try_into().ok()),
            key,
            set_by_topology: None,
            replicas_writer: Writer::Other,
            metadata: OnceLock::new(),
            object: owned,
        })
    }

    pub fn copy(&self) -> Result<Self, NotAnObject> {
        self.with(self.json())
    }

    /// The same object with other content.
    pub fn with(&self, json: impl ToString) -> Result<Self, NotAnObject> {
        let (set_by_topology, replicas_writer) = (self.set_by_topology.clone(), self.replicas_writer);
        Ok(Resource { set_by_topology, replicas_writer, ..Resource::parse(json.to_string())? })
    }

    pub fn object(&self) -> &Object<'_> {
        self.object.borrow_dependent()
    }

    /// Empty if a manifest has a field of the wrong type there.
    pub fn metadata(&self) -> &ObjectMeta {
        self.metadata.get_or_init(|| self.object().peek(&["metadata"]).typed().unwrap_or_default())
    }

    pub fn json(&self) -> &str {
        self.object.borrow_owner()
    }

    /// A copy of one field. Digits stand for an item of a list.
    pub fn value(&self, path: &[impl AsRef<str>]) -> Value {
        let step = |view: View<'_>, step: &str| -> Option<usize> {
            step.parse().ok().filter(|_| view.type_of() == Type::List)
        };
        let field = path.iter().map(AsRef::as_ref).fold(self.object().peek(&[]), |view, key| match step(view, key) {
            Some(index) => view.items().and_then(|mut items| items.nth(index)).unwrap_or(View::NULL),
            None => view.get(key),
        });
        field.typed().unwrap_or_default()
    }

    pub fn whole(&self) -> Value {
        serde_json::from_str(self.json()).unwrap_or_default()
    }

    /// The fields of its spec that the topology controller has set.
    pub fn owned_by_topology(&self) -> Value {
        self.set_by_topology.as_deref().and_then(|text| serde_json::from_str(text).ok()).unwrap_or_default()
    }

    pub fn kind(&self) -> GroupKind<'_> {
        self.key.kind()
    }

    pub fn is(&self, kind: GroupKind<'_>) -> bool {
        self.key.kind() == kind
    }

    pub fn api_version(&self) -> String {
        self.object().peek(&["apiVersion"]).typed().unwrap_or_default()
    }

    pub fn uid(&self) -> &str {
        self.metadata().uid.as_deref().unwrap_or_default()
    }

    pub fn label(&self, key: &str) -> Option<&str> {
        self.metadata().labels.as_ref()?.get(key).map(String::as_str)
    }

    pub fn owners(&self) -> &[OwnerReference] {
        self.metadata().owner_references.as_deref().unwrap_or_default()
    }

    pub fn owner_key(&self, owner: &OwnerReference) -> Key {
        self.key.beside(GroupKind { group: group_of(&owner.api_version), kind: &owner.kind }, &owner.name)
    }

    /// The owner that manages it.
    pub fn controller(&self) -> Option<&OwnerReference> {
        self.owners().iter().find(|owner| owner.controller == Some(true))
    }

    pub fn link(&self, purpose: Purpose) -> Option<&Key> {
        self.links.iter().find(|link| link.purpose == purpose).map(|link| &link.target)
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
        self.selector
            .as_ref()
            .is_none_or(|selector| selector.matches(other.metadata().labels.as_ref().unwrap_or(&no_labels)))
    }

    /// Whether the selector of a deployment, set or health check needs this label.
    pub fn selects_on(&self, label: &str) -> bool {
        use kube_core::Expression::{Equal, Exists, In};
        let mut expressions = self.selector.clone().into_iter().flatten();
        self.key.group == CLUSTER.group
            && expressions
                .any(|expression| matches!(expression, Equal(key, _) | In(key, _) | Exists(key) if key == label))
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
