//! What can be known of a kind of control plane: what it needs, and which changes replace its
//! Machines.

use serde_json::{Map, Value};

use super::adoption::ControlPlaneAdoption;
use super::bootstrap::FindGap;
use super::flags::FlagList;
use super::secret::Secret;
use crate::before_after::BeforeAfter;
use crate::kubernetes::{Keys, View};
use crate::names::CONTRACT_VERSIONS;

/// A kind of control plane.
pub struct ControlPlane {
    pub kind: &'static str,
    /// The API versions in which it can be looked up, the newest first.
    pub versions: &'static [&'static str],
    /// The user as which its controller runs, as `protect.controllers` spells it.
    pub controller_user: Option<&'static str>,
    /// Lists the Secrets that it needs, given the cluster's name and the control plane or `null`.
    pub secrets: fn(&str, View<'_>) -> Vec<Secret>,
    /// The purposes of the Secrets that only some specs need, and that nothing could make again.
    pub optional_secrets: &'static [&'static str],
    /// The purpose of the Secret that signs the API server's clients.
    pub client_authority: &'static str,
    /// It takes over Machines that have its labels and no owner.
    pub adopts_machines: bool,
    /// As it takes over a Machine, it also takes each Secret of its config that the config's status
    /// does not name.
    pub takes_bootstrap_secrets: bool,
    /// How its running Nodes get their Machines back. `None` if only a backup can do that.
    pub adoption: Option<ControlPlaneAdoption>,
    /// It runs as Pods in the management cluster, so a change touches no machine.
    pub runs_as_pods: bool,
    /// With no `replicas`, it has one.
    pub defaults_to_one_replica: bool,
    /// The names that its controller has as a Deployment, as a provider or as an image. They are
    /// listed only if its routine work would be denied under another user.
    pub controller_names: &'static [&'static str],
    /// Its API versions differ in nothing that counts, once `respell` has rewritten the config.
    pub versions_compare_alike: bool,
    /// Its own webhook refuses a spec that goes up by more than one minor version.
    pub refuses_a_skipped_version: bool,
    /// Whether a new version replaces its Machines, given its spec.
    pub version_replaces: fn(View<'_>) -> bool,
    /// The condition without which it replaces them even so.
    pub upgrades_in_place_while: Option<&'static str>,
    /// The fields from which its Machines' configs are made, so that a change replaces them.
    pub config: &'static [Keys],
    /// What it does not compare within those fields, as JSON pointers.
    pub uncompared: &'static [&'static str],
    /// JSON pointers into those fields, each with the default that means the same as no value.
    pub defaults: &'static [(&'static str, &'static str)],
    /// JSON pointers to the keys of those fields at which an empty mapping differs from none.
    pub counts_when_empty: &'static [&'static str],
    /// Rewrites one of those fields from an older API version to the newest.
    pub respell: fn(&mut Value),
    pub built_from: BuiltFrom,
    /// Given its spec, the configs of its first Machine and of later ones, where those differ.
    pub first_and_later_config: fn(&Value) -> Option<MachineConfigs<Value>>,
    /// A Machine's version may lack the suffix of its distribution, such as `+rke2r1`.
    pub has_version_suffix: bool,
    /// It replaces a Machine whose infrastructure does not say which template it came from.
    pub replaces_machines_of_no_template: bool,
    /// What it changes on running machines.
    pub in_place: &'static [Keys],
    pub flags: &'static [FlagList],
    pub cloud_provider_gap: FindGap,
}

/// Is given a control plane's spec, a Machine of its own, and that Machine's bootstrap config or
/// `null`. Returns the spec as it was when it built the Machine, as far as the controller compares.
/// `None` if that cannot be told.
pub type BuiltFrom = fn(&ControlPlane, &Value, View<'_>, View<'_>) -> Option<Value>;

/// Something that differs between the Machine that started a control plane and those that joined
/// it.
pub struct MachineConfigs<T> {
    pub first: T,
    pub later: T,
}

/// A field of a control plane's config that a change has edited, with its values as they are
/// compared.
pub struct ConfigDifference {
    pub keys: Keys,
    pub values: BeforeAfter<Value>,
}

impl ConfigDifference {
    /// The first key within the field whose value differs.
    pub fn first_key(&self) -> Option<String> {
        let mut keys = self
            .values
            .both()
            .filter_map(Value::as_object)
            .flat_map(Map::keys);
        keys.find(|key| self.values.before[key] != self.values.after[key])
            .cloned()
    }
}

impl ControlPlane {
    pub const fn new(kind: &'static str, secrets: fn(&str, View<'_>) -> Vec<Secret>) -> Self {
        ControlPlane {
            kind,
            versions: &CONTRACT_VERSIONS,
            controller_user: None,
            secrets,
            optional_secrets: &[],
            client_authority: "ca",
            adopts_machines: true,
            takes_bootstrap_secrets: false,
            adoption: None,
            runs_as_pods: false,
            defaults_to_one_replica: true,
            controller_names: &[],
            versions_compare_alike: false,
            refuses_a_skipped_version: false,
            version_replaces: |_| true,
            upgrades_in_place_while: None,
            config: &[],
            uncompared: &[],
            defaults: &[],
            counts_when_empty: &[],
            respell: |_| {},
            built_from: |_, _, _, _| None,
            first_and_later_config: |_| None,
            has_version_suffix: true,
            replaces_machines_of_no_template: false,
            in_place: &[],
            flags: &[],
            cloud_provider_gap: |_| Ok(None),
        }
    }

    /// What follows the Cluster's name in the name of each Secret that it may need.
    pub fn secret_endings(&self) -> Vec<String> {
        let always = (self.secrets)("", View::NULL);
        let optional = self.optional_secrets.iter();
        always
            .into_iter()
            .map(|secret| secret.name)
            .chain(optional.map(|purpose| format!("-{purpose}")))
            .collect()
    }

    /// Whether a Machine of this version lacks the one in this spec.
    pub fn is_other_version(&self, spec: View<'_>, version: View<'_>) -> bool {
        let Some((wanted, found)) = spec.get("version").text().zip(version.text()) else {
            return false;
        };
        let wanted = wanted.trim_start_matches('v');
        let found = found.trim_start_matches('v');
        let lacks_suffix = |short: &str, long: &str| {
            long.split('+').next() == Some(short) && self.has_version_suffix
        };
        wanted != found && !lacks_suffix(found, wanted) && !lacks_suffix(wanted, found)
    }

    /// The fields of `config` in which two specs differ.
    pub fn config_differences(
        &self,
        specs: BeforeAfter<&Value>,
    ) -> impl Iterator<Item = ConfigDifference> {
        self.config.iter().filter_map(move |&keys| {
            let field = keys.last()?;
            let values = specs.map(|spec| self.as_compared(spec[field].clone()));
            values
                .differs()
                .then_some(ConfigDifference { keys, values })
        })
    }

    /// One of the fields of `config`, without what makes no difference to the controller.
    pub fn as_compared(&self, mut value: Value) -> Value {
        (self.respell)(&mut value);
        for pointer in self.uncompared {
            if let Some(part) = value.pointer_mut(pointer) {
                *part = Value::Null;
            }
        }
        for (pointer, default) in self.defaults {
            if let Some(part) = value.pointer_mut(pointer)
                && (part == default || default.parse::<u64>().is_ok_and(|number| *part == number))
            {
                *part = Value::Null;
            }
        }
        let mut kept = self.counts_when_empty.to_vec();
        kept.retain(|pointer| value.pointer(pointer).is_some_and(Value::is_object));
        drop_empty_parts(&mut value);
        for pointer in kept {
            let part = &mut value[pointer.trim_start_matches('/')];
            if part.is_null() {
                *part = Value::Object(Map::new());
            }
        }
        value
    }
}

/// An empty list or mapping is the same as none. But no `taints` means the default ones.
pub fn drop_empty_parts(value: &mut Value) {
    match value {
        Value::Array(items) => {
            for item in items.iter_mut() {
                drop_empty_parts(item);
            }
        }
        Value::Object(members) => members.retain(|key, member| {
            if key != "taints" {
                drop_empty_parts(member);
            }
            !member.is_null()
        }),
        _ => {}
    }
    if value.as_array().is_some_and(Vec::is_empty) || value.as_object().is_some_and(Map::is_empty) {
        value.take();
    }
}

/// What a controller has noted on a Machine as JSON. Go leaves out what is false or empty, so
/// `like` supplies that.
pub fn noted_on(machine: View<'_>, annotation: &str, like: &Value) -> Option<Value> {
    fn add_zeros(noted: &mut Value, like: &Value) {
        for (key, value) in like.as_object().into_iter().flatten() {
            let Some(members) = noted.as_object_mut() else {
                return;
            };
            if *value == false || *value == "" || value.is_object() {
                let zero = if value.is_object() {
                    Value::Object(Map::new())
                } else {
                    value.clone()
                };
                add_zeros(members.entry(key).or_insert(zero), value);
            }
        }
    }
    let text = machine
        .get("metadata")
        .get("annotations")
        .get(annotation)
        .text()?;
    // One that cannot be read matches nothing.
    let mut noted = serde_json::from_str(&text).unwrap_or(Value::Bool(false));
    add_zeros(&mut noted, like);
    Some(noted)
}
