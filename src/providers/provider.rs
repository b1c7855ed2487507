//! What can be known of a provider. Each provider's file fills in the parts that apply to it.

use serde_json::{Map, Value};

use super::adoption::Adoption;
use super::flags::FlagList;
use super::id_form::Form;
use crate::kubernetes::{Field, FieldPath, GroupKind, Keys, Object, View, WrongType};

pub struct Provider {
    /// Its API groups, other than those that Cluster API sets up for all providers.
    pub groups: &'static [&'static str],
    /// Groups that it installs with Cluster API's labels, and whose objects no Cluster names.
    pub companion_groups: &'static [&'static str],
    pub machines: &'static [Machines],
    /// ID forms that bind no kind: those that only Nodes have, and those of machines that can carry any ID.
    pub other_ids: &'static [Form],
    /// Whether a kind is one of its machines that can carry any ID.
    pub takes_any_id: fn(GroupKind<'_>) -> bool,
    /// What an ID stands for, where that is not simply one server. `None` for any other ID.
    pub identify: fn(&str) -> Option<Identity>,
    pub host: Option<Host>,
    pub control_planes: &'static [ControlPlane],
    pub bootstrap: Option<Bootstrap>,
    /// Kinds whose metadata is copied to other objects, so that a hold's markers would spread.
    pub never_held: &'static [&'static str],
    /// Kinds whose `spec.clusterName` is the cluster's name at the cloud, and not a Cluster's.
    pub named_at_the_cloud: &'static [&'static str],
    /// Kinds whose controller can act while they are paused, and how.
    pub ignore_pauses: &'static [(&'static str, &'static str)],
    /// Objects that no ref names, but without which a cluster stalls.
    pub needs: &'static [Need],
    /// The Secret in which one of its objects, other than a control plane's certificates, keeps its state.
    pub state_secret: fn(&Object<'_>) -> Option<Secret>,
    /// What one of its objects has lost, if it came back without its status.
    pub lost_status: for<'a> fn(&Object<'_>, Neighbours<'a>) -> Option<LostStatus>,
    /// The fields in which one of its infrastructure clusters has the ranges of its machines' subnets.
    /// It names none where Pods may share a subnet with the machines.
    pub subnets: for<'a> fn(&'a Object<'a>) -> Vec<Field<'a>>,
    /// What one of its infrastructure clusters or control planes takes for its own at the cloud, given the Cluster's name.
    pub claim: fn(&Object<'_>, &str) -> Option<Claim>,
    /// How each of its machine kinds finds a server that runs already.
    pub adoptions: &'static [Adoption],
}

impl Provider {
    pub const DEFAULT: Provider = Provider {
        groups: &[],
        companion_groups: &[],
        machines: &[],
        other_ids: &[],
        takes_any_id: |_| false,
        identify: |_| None,
        host: None,
        control_planes: &[],
        bootstrap: None,
        never_held: &[],
        named_at_the_cloud: &[],
        ignore_pauses: &[],
        needs: &[],
        state_secret: |_| None,
        lost_status: |_, _| None,
        subnets: |_| Vec::new(),
        claim: |_, _| None,
        adoptions: &[],
    };
}

/// Machine or pool kinds that write the same ID forms.
pub struct Machines {
    pub kinds: &'static [&'static str],
    /// A machine's ID, or an entry in a pool's list.
    pub ids: &'static [Form],
    /// A pool's own `spec.providerID`.
    pub pool_ids: &'static [Form],
    /// The provider does not put the ID on the Node itself.
    pub needs_cloud_controller: bool,
}

impl Machines {
    pub const fn new(kinds: &'static [&'static str], ids: &'static [Form]) -> Self {
        Machines { kinds, ids, pool_ids: &[], needs_cloud_controller: false }
    }

    pub const fn with_pool_ids(self, pool_ids: &'static [Form]) -> Self {
        Machines { pool_ids, ..self }
    }

    pub const fn needing_a_cloud_controller(self) -> Self {
        Machines { needs_cloud_controller: true, ..self }
    }
}

/// Cloud resources that a provider finds by name, so that two clusters with equal claims share them.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Claim {
    /// Such as "the tagged network".
    pub resources: &'static str,
    pub name: String,
    /// The account, region or project, as far as the manifest says.
    pub scope: Vec<String>,
    /// The field that has the name. `None` where that is the Cluster's own.
    pub field: Option<Keys>,
}

/// The texts at these places, empty where they are unset.
pub fn texts(object: &Object<'_>, places: &[Keys]) -> Vec<String> {
    places.iter().map(|keys| object.peek(keys).text().unwrap_or_default().into_owned()).collect()
}

/// One field of each entry of a list.
pub fn in_each<'a>(object: &'a Object<'_>, list: Keys, key: &'static str) -> Vec<Field<'a>> {
    object
        .at(list)
        .and_then(|list| list.items())
        .into_iter()
        .flatten()
        .filter_map(|entry| entry.get(key).ok())
        .collect()
}

pub enum Identity {
    /// Another spelling of this ID.
    SameAs(String),
    /// A name or a private address, which another cluster may use too.
    WithinItsCluster,
    /// A value that a template gives every machine until its server exists.
    Placeholder,
}

/// A kind that stands for a physical server, in a group that is not Cluster API's.
pub struct Host {
    pub kind: GroupKind<'static>,
    pub resource: &'static str,
    /// Its controller ignores Cluster API's annotation, and obeys this one.
    pub pause: Keys,
    /// An annotation that can stand in for its status.
    pub status_annotation: &'static str,
}

pub struct Need {
    /// The kinds that need it.
    pub users: &'static [&'static str],
    pub kind: GroupKind<'static>,
    /// Given the user, and a candidate from its namespace or from none.
    pub is_needed: fn(&Object<'_>, &Object<'_>) -> bool,
}

impl Need {
    /// Any host that no machine has may be taken for the next one.
    pub const fn of_free_hosts(users: &'static [&'static str], kind: GroupKind<'static>) -> Self {
        Need { users, kind, is_needed: |_, host| host.peek(&["spec", "consumerRef"]).is_null() }
    }
}

/// A Secret that a restore has to bring back.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Secret {
    pub name: String,
    pub content: Content,
    /// Completes "missing, so …".
    pub if_missing: &'static str,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Content {
    /// `tls.crt` and `tls.key`.
    KeyPair,
    Other,
    /// As `Other`, and a name over 63 characters is cut and ends in a hash.
    OtherWithShortenedName,
}

impl Secret {
    /// Key pairs, `<cluster>-<purpose>`, that a control plane generates if they are missing.
    pub fn generated(cluster: &str, purposes: &[&str]) -> Vec<Secret> {
        let if_missing = "the control plane would generate a new one that no running server trusts";
        purposes
            .iter()
            .map(|purpose| Secret { name: format!("{cluster}-{purpose}"), content: Content::KeyPair, if_missing })
            .collect()
    }

    pub fn other(name: String, if_missing: &'static str) -> Self {
        Secret { name, content: Content::Other, if_missing }
    }
}

/// The objects of a kind in the same namespace.
pub type Neighbours<'a> = &'a dyn Fn(GroupKind<'_>) -> Vec<&'a Object<'a>>;

pub struct LostStatus {
    /// What is missing, and what the controller would do.
    pub harm: &'static str,
    pub remedy: Remedy,
}

pub enum Remedy {
    /// Only the saved status will do.
    RestoreIt,
    /// No server is touched.
    NoneNeeded,
    /// This status is certainly right for this object in the same namespace.
    Write { kind: GroupKind<'static>, name: String, status: Value },
}

pub struct ControlPlane {
    pub kind: &'static str,
    /// Given the cluster's name, and the control plane or `null`.
    pub secrets: fn(&str, View<'_>) -> Vec<Secret>,
    /// The purpose of the Secret that signs the API server's clients.
    pub client_authority: &'static str,
    /// It takes over Machines that have its labels and no owner.
    pub adopts_machines: bool,
    /// Whether a new version replaces its Machines, given its spec.
    pub version_replaces: fn(View<'_>) -> bool,
    /// The fields from which its Machines' configs are made, so that a change replaces them.
    pub config: &'static [Keys],
    /// What it does not compare within those fields, as JSON pointers. With a value, only that default.
    pub uncompared: &'static [(&'static str, Option<&'static str>)],
    /// Rewrites one of those fields from an older API version to the newest.
    pub respell: fn(&mut Value),
    pub built_from: BuiltFrom,
    /// Given its spec, the configs of its first Machine and of later ones, where those differ.
    pub first_and_later_config: fn(&Value) -> Option<[Value; 2]>,
    /// A Machine's version may lack the suffix of its distribution, such as `+rke2r1`.
    pub has_version_suffix: bool,
    /// It replaces a Machine whose infrastructure does not say which template it came from.
    pub replaces_machines_of_no_template: bool,
    /// What it changes on running machines.
    pub in_place: &'static [Keys],
    pub flags: &'static [FlagList],
    pub cloud_provider_gap: FindGap,
}

/// Is given a control plane's spec, a Machine of its own, and that Machine's bootstrap config or `null`.
/// Returns the spec as it was when it built the Machine, as far as the controller compares. `None` if that cannot be told.
pub type BuiltFrom = fn(&ControlPlane, &Value, View<'_>, View<'_>) -> Option<Value>;

impl ControlPlane {
    pub const fn new(kind: &'static str, secrets: fn(&str, View<'_>) -> Vec<Secret>) -> Self {
        ControlPlane {
            kind,
            secrets,
            client_authority: "ca",
            adopts_machines: true,
            version_replaces: |_| true,
            config: &[],
            uncompared: &[],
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

    /// Whether a control plane with this spec replaces a Machine of this version.
    pub fn outdates_version(&self, spec: View<'_>, version: View<'_>) -> bool {
        let Some((wanted, found)) = spec.get("version").text().zip(version.text()) else { return false };
        let [wanted, found] = [&wanted, &found].map(|version| version.trim_start_matches('v'));
        let lacks_suffix = |short: &str, long: &str| long.split('+').next() == Some(short) && self.has_version_suffix;
        wanted != found && !lacks_suffix(found, wanted) && !lacks_suffix(wanted, found) && (self.version_replaces)(spec)
    }

    /// The first field of `config` in which two specs differ, with its two values as they are compared.
    pub fn config_difference(&self, old: &Value, new: &Value) -> Option<(Keys, [Value; 2])> {
        self.config.iter().find_map(|keys| {
            let field = keys.last()?;
            let values = [old, new].map(|spec| self.as_compared(spec[field].clone()));
            (values[0] != values[1]).then_some((*keys, values))
        })
    }

    /// One of the fields of `config`, without what makes no difference to the controller.
    pub fn as_compared(&self, mut value: Value) -> Value {
        (self.respell)(&mut value);
        for (pointer, default) in self.uncompared {
            if let Some(part) = value.pointer_mut(pointer).filter(|part| {
                default.is_none_or(|default| {
                    **part == default || default.parse::<u64>().is_ok_and(|number| **part == number)
                })
            }) {
                part.take();
            }
        }
        drop_empty_parts(&mut value);
        value
    }
}

/// An empty list or mapping is the same as none. But no `taints` means the default ones.
pub fn drop_empty_parts(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(drop_empty_parts),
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

pub struct Bootstrap {
    /// The config's kind. Its template's is the same with `Template` added.
    pub kind: &'static str,
    /// The key pairs that the first Machine's config generates in a cluster with no control plane.
    pub secrets: &'static [&'static str],
    pub flags: &'static [FlagList],
    pub cloud_provider_gap: FindGap,
}

/// Looks for the setting without which a Node gets no providerID.
pub type FindGap = fn(&NodeConfig<'_>) -> Result<Option<Gap>, WrongType>;

/// What decides how a Node's kubelet starts.
pub struct NodeConfig<'a> {
    /// The spec of a control plane or of a bootstrap config.
    pub spec: Field<'a>,
    /// A worker's control plane, where that is known.
    pub control_plane: Option<&'a Object<'a>>,
    /// Only a control plane or a single Machine can be the one that starts a cluster.
    pub may_start_the_cluster: bool,
    /// Of Kubernetes.
    pub version: Option<String>,
    /// How a value starts that is yet to be filled in.
    pub variable_starts: &'a [&'a str],
}

/// Where a setting is missing, and what to put there.
pub struct Gap {
    pub path: FieldPath,
    pub fix: &'static str,
}

/// Scripts, files and patches can configure the kubelet too. Any of these words in them
/// is given the benefit of the doubt.
pub const SIGNS_OF_A_PROVIDER_ID: &[&str] =
    &["provider-id", "providerID", "cloud-provider=external", "cloud-provider external"];

/// What a controller has noted on a Machine as JSON. Go leaves out what is false or empty, so `like` supplies that.
pub fn noted_on(machine: View<'_>, annotation: &str, like: &Value) -> Option<Value> {
    fn add_zeros(noted: &mut Value, like: &Value) {
        for (key, value) in like.as_object().into_iter().flatten() {
            let Some(members) = noted.as_object_mut() else { return };
            if *value == false || *value == "" || value.is_object() {
                let zero = if value.is_object() { Value::Object(Map::new()) } else { value.clone() };
                add_zeros(members.entry(key).or_insert(zero), value);
            }
        }
    }
    let text = machine.get("metadata").get("annotations").get(annotation).text()?;
    // One that cannot be read matches nothing.
    let mut noted = serde_json::from_str(&text).unwrap_or(Value::Bool(false));
    add_zeros(&mut noted, like);
    Some(noted)
}
