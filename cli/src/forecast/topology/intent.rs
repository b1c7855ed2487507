//! What a topology asks of one group: its patched templates, its fields, and where each is written.

use capi_guard::internal::contract::kinds::{MACHINE_DEPLOYMENT, MACHINE_POOL};
use capi_guard::internal::kubernetes::{GroupKind, Keys};
use capi_guard::internal::names::{CONTROL_PLANE_GROUP, INFRASTRUCTURE_GROUP};
use capi_guard::internal::providers::without_template;
use serde_json::{Value, json};

use super::blueprint::{Blueprint, Entry, Role};
use super::rendered::{Rendered, Slot};
use crate::forecast::effect::{Cause, Place};
use crate::forecast::in_place;
use crate::forecast::sides::Change;
use crate::graph::difference::{Difference, at, path, set};
use crate::graph::{Key, Resource};

pub const SLOTS: [Slot; 3] = [Slot::Own, Slot::Infrastructure, Slot::Bootstrap];

pub struct Intent<'a> {
    pub blueprint: &'a Blueprint<'a>,
    pub entry: &'a Entry,
    templates: [Option<Rendered<'a>>; 3],
}

impl<'a> Intent<'a> {
    pub fn of(blueprint: &'a Blueprint<'a>, entry: &'a Entry, existing: Option<&Resource>) -> Self {
        let scope = blueprint.scope(entry, existing);
        Intent { blueprint, entry, templates: SLOTS.map(|slot| Rendered::of(blueprint, entry, slot, &scope)) }
    }

    pub fn template(&self, slot: Slot) -> Option<&Rendered<'a>> {
        self.templates[slot as usize].as_ref()
    }

    pub fn key(&self) -> Key {
        let own =
            self.template(Slot::Own).map(|own| without_template(&own.template.kind)).filter(|kind| !kind.is_empty());
        let kind = match self.entry.role {
            Role::Deployment => MACHINE_DEPLOYMENT,
            Role::Pool => MACHINE_POOL,
            Role::ControlPlane => GroupKind { group: CONTROL_PLANE_GROUP, kind: own.unwrap_or("ControlPlane") },
            Role::InfrastructureCluster => GroupKind { group: INFRASTRUCTURE_GROUP, kind: own.unwrap_or("Cluster") },
        };
        self.blueprint.cluster.key.beside(kind, &self.blueprint.stand_in(self.entry))
    }

    pub fn version_keys(&self) -> Keys {
        if self.entry.role == Role::ControlPlane {
            &["spec", "version"]
        } else {
            &["spec", "template", "spec", "version"]
        }
    }

    /// The group as it would be made anew.
    pub fn fresh(&self, key: &Key) -> Option<Resource> {
        let spec = self.template(Slot::Own).and_then(|own| own.spec.as_ref().ok());
        let metadata = json!({"namespace": key.namespace, "name": key.name});
        let mut object = json!({"apiVersion": format!("{}/v1beta2", key.group), "kind": key.kind, "metadata": metadata, "spec": spec});
        // Without the class, a control plane that has a size is taken to have Machines.
        let has_machines =
            |machines: &Rendered<'_>| !machines.template.kind.is_empty() || !self.entry.written["replicas"].is_null();
        if self.entry.role == Role::ControlPlane && self.template(Slot::Infrastructure).is_some_and(has_machines) {
            set(
                &mut object,
                &["spec", "machineTemplate"],
                json!({"infrastructureRef": {"kind": "Template", "name": key.name}}),
            );
        }
        self.write(&mut object, None, &Value::Null);
        Resource::parse(object.to_string()).ok()
    }

    /// The fields that the entry decides.
    fn fields(&self) -> Vec<(Keys, Value)> {
        let entry = self.entry;
        let mut fields: Vec<(Keys, Value)> = vec![
            (self.version_keys(), self.blueprint.version()),
            (&["spec", "replicas"], entry.written["replicas"].clone()),
            (&["spec", "rollout", "after"], entry.written["rollout"]["after"].clone()),
        ];
        if entry.role != Role::ControlPlane {
            // An entry's `rollout` replaces its class's as a whole.
            let strategy = [&entry.either("rollout")["strategy"], entry.either("strategy")]
                .into_iter()
                .find(|found| !found.is_null());
            fields.push((
                &["spec", "rollout", "strategy"],
                strategy.cloned().unwrap_or_else(|| json!({"type": "RollingUpdate"})),
            ));
            fields.push((&["spec", "template", "spec", "failureDomain"], entry.either("failureDomain").clone()));
            fields.push((&["spec", "failureDomains"], entry.either("failureDomains").clone()));
            fields.push((&["metadata", "annotations"], entry.metadata()["annotations"].take()));
        }
        fields
    }

    /// A field that is unset is removed only if the controller had set it. `owned` is of the spec.
    pub fn write(&self, object: &mut Value, old: Option<&Intent<'_>>, owned: &Value) {
        let previous = old.map(Intent::fields).unwrap_or_default();
        for (index, (keys, value)) in self.fields().into_iter().enumerate() {
            let is_owned = !self.entry.of_class.is_null() && !at(owned, &keys[1..]).is_null();
            if !value.is_null() || is_owned || previous.get(index).is_some_and(|(_, old)| !old.is_null()) {
                set(object, keys, value);
            }
        }
    }

    pub fn in_place(&self) -> Value {
        in_place::of_specs(&self.entry.metadata(), &[&self.entry.written, &self.entry.of_class])
    }

    fn entry_place(&self) -> Place {
        Place { object: self.blueprint.cluster.key.clone(), path: self.entry.path.clone() }
    }

    fn in_entry(&self, field: &[String]) -> Vec<Place> {
        let of_class = self.blueprint.class.map(|class| (class.key, &self.entry.class_path));
        let entries = [(&self.blueprint.cluster.key, &self.entry.path)].into_iter().chain(of_class);
        entries.map(|(object, path)| Place { object: object.clone(), path: [path, field].concat() }).collect()
    }

    pub fn trace_in_entry(&self, change: &Change<'_>, difference: Difference) -> Cause {
        Cause { place: change.edited_among(self.in_entry(&difference.path), self.entry_place()), difference }
    }

    /// Finds the edit behind a difference in the group, or in one of its templates.
    pub fn trace(&self, change: &Change<'_>, slot: Slot, mut difference: Difference) -> Cause {
        let in_cluster = |keys: &[&str]| Place { object: self.blueprint.cluster.key.clone(), path: path(keys) };
        let version = in_cluster(&["spec", "topology", "version"]);
        let steps: Vec<&str> = difference.path.iter().map(String::as_str).collect();
        let mut places = match (slot, &steps[..]) {
            (_, []) => return Cause { place: self.entry_place(), difference },
            (Slot::Own, keys) if keys == self.version_keys() => return Cause { place: version, difference },
            (Slot::Own, ["spec", "replicas" | "rollout", ..]) => self.in_entry(&difference.path[1..]),
            (Slot::Own, [.., "failureDomain"]) => self.in_entry(&path(&["failureDomain"])),
            _ => self
                .template(slot)
                .map(|found| found.sources(self.blueprint, self.entry, &difference.path))
                .unwrap_or_default(),
        };
        places.extend([version, self.entry_place()]);
        places.extend([&["spec", "topology"][..], &["spec"], &["metadata"]].map(in_cluster));
        if let Some(template) = self.template(slot).filter(|found| slot != Slot::Own && !found.template.kind.is_empty())
        {
            difference.path.insert(0, template.template.kind.clone());
        }
        Cause { place: change.edited_among(places, self.entry_place()), difference }
    }
}
