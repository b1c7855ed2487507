//! The little that is kept of each listed object.

use std::collections::BTreeMap;

use capi_guard::hold::markers::Markers;
use capi_guard::json::{Type, View};
use capi_guard::kind::{CORE_GROUP, INFRASTRUCTURE_GROUP, group_of};
use capi_guard::object::{CLUSTER_NAME_LABEL, Object};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{LabelSelector, OwnerReference};
use kube::core::{Expression, Selector, SelectorExt};
use serde::de::DeserializeOwned;

use crate::key::Key;
use crate::links::{self, Link, Purpose};

pub type Labels = BTreeMap<String, String>;

/// Where a deployment, set, pool or control plane keeps the labels for its Machines.
const MACHINE_LABELS: [&[&str]; 3] = [
    &["spec", "template", "metadata", "labels"],
    &["spec", "machineTemplate", "metadata", "labels"],
    &["spec", "topology", "controlPlane", "metadata", "labels"],
];

#[derive(Debug, Clone)]
pub struct Record {
    pub key: Key,
    pub api_version: String,
    pub uid: String,
    pub resource_version: String,
    pub labels: Labels,
    pub markers: Markers,
    pub is_being_deleted: bool,
    pub owners: Vec<OwnerReference>,
    /// The Cluster that it says it belongs to.
    pub cluster_name: Option<String>,
    pub links: Vec<Link>,
    /// Other objects that it names, such as an identity or an address pool.
    pub uses: Vec<Key>,
    /// The machine that a host serves, or the claim that an address fills.
    pub consumer: Option<Key>,
    pub replicas: Option<usize>,
    /// Of Machines or sets; an add-on's is of Clusters.
    pub selector: Option<Selector>,
    pub machine_labels: Vec<(&'static [&'static str], Labels)>,
    pub provider_ids: Vec<String>,
    /// A Cluster's topology entries: the kind that each stands for, and its name.
    pub topology: Vec<(&'static str, String)>,
    pub has_endpoint: bool,
    pub has_node: bool,
    /// Also true of a BareMetalHost that has its status in an annotation.
    pub has_status: bool,
    /// The topology controller can use this class.
    pub has_ready_variables: bool,
    pub applies_once: bool,
}

impl Record {
    pub fn of(object: &Object<'_>, api_version: &str) -> Self {
        let (key, metadata, spec, status) =
            (Key::of(object), object.peek(&["metadata"]), object.peek(&["spec"]), object.peek(&["status"]));
        let own_name = text(spec.get("clusterName"));
        let labelled_name = text(metadata.get("labels").get(CLUSTER_NAME_LABEL));
        let pool_ids = spec.get("providerIDList").items().into_iter().flatten().filter_map(text);
        let machine_labels = |path: &'static [&'static str]| Some((path, typed(object.peek(path))?));
        let selector = ["selector", "clusterSelector"].iter().find_map(|key| typed::<LabelSelector>(spec.get(key)));
        let (consumer, uses) = other_refs(&key, spec);
        Record {
            api_version: api_version.to_owned(),
            uid: text(metadata.get("uid")).unwrap_or_default(),
            resource_version: text(metadata.get("resourceVersion")).unwrap_or_default(),
            labels: labels(metadata.get("labels")),
            markers: Markers::of(object),
            is_being_deleted: !metadata.get("deletionTimestamp").is_null(),
            owners: typed(metadata.get("ownerReferences")).unwrap_or_default(),
            // In some providers' kinds `spec.clusterName` is the name at the cloud.
            cluster_name: if key.group == INFRASTRUCTURE_GROUP {
                labelled_name.or(own_name)
            } else {
                own_name.or(labelled_name)
            },
            links: links::links(object),
            uses,
            consumer,
            replicas: typed(spec.get("replicas")),
            selector: selector.and_then(|selector| selector.try_into().ok()),
            machine_labels: MACHINE_LABELS.into_iter().filter_map(machine_labels).collect(),
            provider_ids: if key.kind.ends_with("Pool") {
                pool_ids.collect()
            } else {
                Vec::from_iter(text(spec.get("providerID")))
            },
            topology: topology(spec.get("topology").get("workers")),
            has_endpoint: text(spec.get("controlPlaneEndpoint").get("host")).is_some(),
            has_node: key.kind == "Machine" && !status.get("nodeRef").is_null(),
            has_status: key.kind().is_bare_metal_host() && has_host_status(object),
            has_ready_variables: key.kind == "ClusterClass" && has_ready_variables(metadata, status),
            applies_once: text(spec.get("strategy")).is_none_or(|strategy| strategy == "ApplyOnce"),
            key,
        }
    }

    pub fn is(&self, core_kind: &str) -> bool {
        self.key.kind().is_core(core_kind)
    }

    /// Held, or left with a pause of ours.
    pub fn is_held(&self) -> bool {
        self.key.kind().is_holdable() && self.markers.is_marked()
    }

    pub fn label(&self, key: &str) -> Option<&str> {
        self.labels.get(key).map(String::as_str)
    }

    pub fn link(&self, purpose: Purpose) -> Option<&Key> {
        links::find(&self.links, purpose)
    }

    /// An empty selector selects nothing.
    pub fn selects(&self, other: &Record) -> bool {
        self.selector.as_ref().is_some_and(|selector| !selector.selects_all() && selector.matches(&other.labels))
    }

    /// As `selects`, for the kinds whose empty selector selects everything.
    pub fn watches(&self, other: &Record) -> bool {
        self.selector.as_ref().is_none_or(|selector| selector.matches(&other.labels))
    }

    /// Managed and hosted control planes have no machine template.
    pub fn is_control_plane_with_machines(&self) -> bool {
        self.key.kind().is_control_plane() && self.link(Purpose::Infrastructure).is_some()
    }

    /// Scaled to nothing by a rollout. Its templates are deleted in the normal course.
    pub fn is_retired_set(&self) -> bool {
        self.is("MachineSet") && self.replicas == Some(0)
    }

    pub fn selects_on(&self, label: &str) -> bool {
        let mut expressions = self.selector.clone().into_iter().flatten();
        self.key.group == CORE_GROUP
            && expressions.any(|expression| match expression {
                Expression::Equal(key, _) | Expression::In(key, _) | Expression::Exists(key) => key == label,
                _ => false,
            })
    }

    pub fn owner_key(&self, owner: &OwnerReference) -> Key {
        self.key.beside(group_of(&owner.api_version), &owner.kind, &owner.name)
    }
}

/// `""` counts as unset.
fn text(view: View<'_>) -> Option<String> {
    view.text().filter(|text| !text.is_empty()).map(String::from)
}

fn typed<T: DeserializeOwned>(view: View<'_>) -> Option<T> {
    match view {
        _ if view.is_null() => None,
        View::Raw(raw) => serde_json::from_slice(raw.get()).ok(),
        _ => None,
    }
}

fn labels(view: View<'_>) -> Labels {
    let members = view.members().unwrap_or_default();
    members.into_iter().filter_map(|(key, value)| Some((key.into_owned(), value.text()?.into_owned()))).collect()
}

/// The `…Ref` fields of any provider's kind: the one that points up to a consumer, and the rest.
fn other_refs(own: &Key, spec: View<'_>) -> (Option<Key>, Vec<Key>) {
    let spec = if own.kind().is_template() { spec.get("template").get("spec") } else { spec };
    let (mut consumer, mut uses) = (None, Vec::new());
    for (field, reference) in spec.members().unwrap_or_default() {
        if !field.ends_with("Ref") || reference.type_of() != Type::Mapping {
            continue;
        }
        let part = |key| text(reference.get(key));
        let implied_kind = (field == "claimRef").then(|| "IPAddressClaim".to_owned());
        let Some((kind, name)) = part("kind").or(implied_kind).zip(part("name")) else { continue };
        let group = part("apiGroup").or_else(|| Some(group_of(&part("apiVersion")?).to_owned()));
        // Refs to identities leave their group out.
        let unstated_group = if kind.ends_with("Identity") { INFRASTRUCTURE_GROUP } else { &own.group };
        let mut target = own.beside(group.as_deref().unwrap_or(unstated_group), &kind, &name);
        target.namespace = part("namespace").unwrap_or(target.namespace);
        match &*field {
            "consumerRef" | "claimRef" => consumer = Some(target),
            "infrastructureRef" | "controlPlaneRef" => {}
            _ => uses.push(target),
        }
    }
    (consumer, uses)
}

fn topology(workers: View<'_>) -> Vec<(&'static str, String)> {
    let entries = |(list, kind): (&str, &'static str)| {
        workers.get(list).items().into_iter().flatten().filter_map(move |entry| Some((kind, text(entry.get("name"))?)))
    };
    [("machineDeployments", "MachineDeployment"), ("machinePools", "MachinePool")]
        .into_iter()
        .flat_map(entries)
        .collect()
}

fn has_host_status(host: &Object<'_>) -> bool {
    let has_fields = host.peek(&["status"]).members().is_some_and(|fields| !fields.is_empty());
    has_fields || host.annotation("baremetalhost.metal3.io/status").is_some()
}

fn has_ready_variables(metadata: View<'_>, status: View<'_>) -> bool {
    let is_ready = |condition: View<'_>| {
        // The second is the name up to v1beta1.
        matches!(text(condition.get("type")).as_deref(), Some("VariablesReady" | "VariablesReconciled"))
            && text(condition.get("status")).as_deref() == Some("True")
    };
    typed::<i64>(status.get("observedGeneration")) == typed(metadata.get("generation"))
        && status.get("conditions").items().is_some_and(|mut conditions| conditions.any(is_ready))
}
