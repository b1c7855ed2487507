//! What a topology asks of one group: its patched templates, its fields, and where each is written.

use capi_guard::internal::contract::entry::EntryKind;
use capi_guard::internal::contract::group::{FAILURE_DOMAIN, FAILURE_DOMAINS, GroupPaths};
use capi_guard::internal::contract::kinds::{MACHINE_DEPLOYMENT, MACHINE_POOL};
use capi_guard::internal::contract::size::REPLICAS;
use capi_guard::internal::contract::topology::{TOPOLOGY, TOPOLOGY_VERSION};
use capi_guard::internal::kubernetes::{GroupKind, Keys};
use capi_guard::internal::names::{CONTROL_PLANE_GROUP, INFRASTRUCTURE_GROUP};
use capi_guard::internal::providers::without_template;
use serde_json::{Value, json};

use super::blueprint::ResolvedEntry;
use super::builtins;
use super::rendered::{Rendered, Slot};
use crate::forecast::effect::{Cause, Holder, Place};
use crate::forecast::sides::ClusterChange;
use crate::graph::difference::{Difference, Path, at, path, path_of_field, set};
use crate::graph::{Key, Resource};

/// The group that the topology controller wants for one entry.
pub struct Intent<'a> {
    pub entry: &'a ResolvedEntry<'a>,
    pub templates: Vec<Rendered<'a>>,
}

/// A field of a group that its entry decides. The value is `null` if the entry leaves it unset.
struct DecidedField {
    keys: Keys,
    value: Value,
}

impl<'a> Intent<'a> {
    pub fn new(entry: &'a ResolvedEntry<'a>, existing: Option<&Resource>) -> Self {
        let scope = builtins::scope(entry, existing);
        let slots = [Slot::Own, Slot::Infrastructure, Slot::Bootstrap];
        Intent {
            entry,
            templates: slots
                .into_iter()
                .filter_map(|slot| Rendered::new(entry, slot, &scope))
                .collect(),
        }
    }

    pub fn template(&self, slot: Slot) -> Option<&Rendered<'a>> {
        self.templates.iter().find(|rendered| rendered.slot == slot)
    }

    pub fn kind(&self) -> EntryKind {
        self.entry.written.kind
    }

    /// The key of its group, under a name that stands in for the real one.
    pub fn key(&self) -> Key {
        let own = self.template(Slot::Own).filter(|own| own.is_named());
        let own_kind = own.map(|own| without_template(&own.template.kind));
        let kind = match self.kind() {
            EntryKind::Deployment => MACHINE_DEPLOYMENT,
            EntryKind::Pool => MACHINE_POOL,
            EntryKind::ControlPlane => GroupKind {
                group: CONTROL_PLANE_GROUP,
                kind: own_kind.unwrap_or("ControlPlane"),
            },
            EntryKind::InfrastructureCluster => GroupKind {
                group: INFRASTRUCTURE_GROUP,
                kind: own_kind.unwrap_or("Cluster"),
            },
        };
        self.cluster().beside(kind, &self.entry.stand_in_name())
    }

    /// Where a group like this one keeps its fields, in the API version that it has.
    pub fn paths_in(&self, group: &Value) -> GroupPaths {
        GroupPaths::new(
            group["apiVersion"].as_str().unwrap_or_default(),
            self.kind() == EntryKind::ControlPlane,
        )
    }

    /// The group as it would be made anew.
    pub fn fresh_group(&self, key: &Key) -> Option<Resource> {
        let mut group = json!({
            "apiVersion": format!("{}/v1beta2", key.group),
            "kind": key.kind,
            "metadata": {"namespace": key.namespace, "name": key.name},
            "spec": self.template(Slot::Own).and_then(|own| own.spec.as_ref().ok()),
        });
        if self.is_control_plane_with_machines() {
            let paths = self.paths_in(&group);
            set(
                &mut group,
                paths.infrastructure,
                json!({"kind": "Template", "name": key.name}),
            );
        }
        self.write(&mut group, None, &Value::Null);
        Resource::from_value(group).ok()
    }

    /// Without the class, a control plane that has a size is taken to have Machines.
    fn is_control_plane_with_machines(&self) -> bool {
        let has_size = !self.entry.written.replicas.is_unset();
        self.kind() == EntryKind::ControlPlane
            && self
                .template(Slot::Infrastructure)
                .is_some_and(|machines| machines.is_named() || has_size)
    }

    fn decided_fields(&self, paths: GroupPaths) -> Vec<DecidedField> {
        let entry = self.entry;
        let settings = &self.entry.settings;
        let field = |keys, value| DecidedField { keys, value };
        let mut fields = vec![
            field(paths.version, json!(entry.blueprint.version())),
            field(REPLICAS, entry.written.replicas.to_value()),
            field(
                paths.rollout_after,
                json!(settings.rollout.after.as_ref().map(|after| &after.value)),
            ),
        ];
        if self.kind() != EntryKind::ControlPlane {
            fields.extend([
                field(paths.strategy, settings.rollout.strategy.to_value()),
                field(FAILURE_DOMAIN, json!(settings.failure_domain)),
                field(FAILURE_DOMAINS, json!(settings.failure_domains)),
                field(
                    &["metadata", "annotations"],
                    json!(settings.in_place.metadata)["annotations"].take(),
                ),
            ]);
        }
        fields
    }

    /// Writes the fields that the entry decides. One that it leaves unset is removed only if the
    /// controller had set it: as `old` shows, or as `owned` does, which has the keys of the spec
    /// that the controller owns.
    pub fn write(&self, group: &mut Value, old: Option<&Intent<'_>>, owned: &Value) {
        let paths = self.paths_in(group);
        let earlier = old.map(|old| old.decided_fields(paths)).unwrap_or_default();
        for DecidedField { keys, value } in self.decided_fields(paths) {
            let was_set = earlier
                .iter()
                .any(|field| field.keys == keys && !field.value.is_null());
            // Without the class's part, nobody can tell whether that still sets the field.
            let is_owned = self.entry.part.is_some() && !at(owned, &keys[1..]).is_null();
            if !value.is_null() || was_set || is_owned {
                set(group, keys, value);
            }
        }
    }

    /// Finds the edit behind a difference in what the entry passes on to its Machines.
    pub fn trace_in_entry(&self, change: &ClusterChange<'_>, difference: Difference) -> Cause {
        let place = change
            .first_edited(self.in_entry_or_class(&difference.path))
            .unwrap_or_else(|| self.entry_place());
        Cause {
            difference,
            holder: Holder::Itself(self.key()),
            place,
        }
    }

    /// Finds the edit behind a difference in the group, or in one of its templates.
    pub fn trace(&self, change: &ClusterChange<'_>, slot: Slot, difference: Difference) -> Cause {
        let holder = match self.template(slot) {
            Some(rendered) if slot != Slot::Own && rendered.is_named() => {
                Holder::Other(rendered.template.clone())
            }
            _ => Holder::Itself(self.key()),
        };
        Cause {
            place: self.edited_place(change, slot, &difference.path),
            difference,
            holder,
        }
    }

    fn edited_place(&self, change: &ClusterChange<'_>, slot: Slot, field: &Path) -> Place {
        let in_cluster = |keys: &[&str]| Place {
            object: self.cluster().clone(),
            path: path(keys),
        };
        let keys: Vec<&str> = field.iter().map(String::as_str).collect();
        let mut places = match (slot, &keys[..]) {
            (_, []) => return self.entry_place(),
            (Slot::Own, keys) if keys == self.paths_in(&Value::Null).version => {
                return in_cluster(TOPOLOGY_VERSION);
            }
            (Slot::Own, ["spec", "replicas" | "rollout", ..]) => {
                self.in_entry_or_class(&field[1..])
            }
            (Slot::Own, [.., "failureDomain"]) => self.in_entry_or_class(&path(&["failureDomain"])),
            _ => self
                .template(slot)
                .map(|rendered| rendered.sources(field))
                .unwrap_or_default(),
        };
        // Patches can read any of these through the built-in variables.
        places.extend([
            in_cluster(TOPOLOGY_VERSION),
            self.entry_place(),
            in_cluster(TOPOLOGY),
            in_cluster(&["spec"]),
            in_cluster(&["metadata"]),
        ]);
        change
            .first_edited(places)
            .unwrap_or_else(|| self.entry_place())
    }

    fn cluster(&self) -> &'a Key {
        &self.entry.blueprint.cluster.key
    }

    fn entry_place(&self) -> Place {
        Place {
            object: self.cluster().clone(),
            path: path_of_field(&self.entry.written.path()),
        }
    }

    /// A field of the entry, and the same field of its class's part.
    fn in_entry_or_class(&self, field: &[String]) -> Vec<Place> {
        let mut places = vec![self.entry_place()];
        if let (Some(class), Some(part)) = (self.entry.blueprint.class, self.entry.part) {
            places.push(Place {
                object: class.key.clone(),
                path: path_of_field(&part.path()),
            });
        }
        for place in &mut places {
            place.path.extend_from_slice(field);
        }
        places
    }
}
