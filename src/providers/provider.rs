//! What can be known of a provider. Each provider's file fills in the parts that apply to it.

use serde_json::Value;

use super::adoption::Adoption;
pub use super::bootstrap::{Bootstrap, FindGap, Gap, NodeConfig, SIGNS_OF_A_PROVIDER_ID};
pub use super::control_plane::{
    ConfigDifference, ControlPlane, MachineConfigs, drop_empty_parts, noted_on,
};
pub use super::credentials::{Credential, CredentialField, Place};
use super::id_form::Form;
pub use super::infrastructure::{
    DeadEnd, GivenNetwork, InfrastructureCluster, Region, Reporting, WorkloadCopy,
};
pub use super::secret::{Content, Secret};
use crate::kubernetes::{Field, GroupKind, Keys, Object, View};

/// All that capi-guard knows of one provider.
pub struct Provider {
    /// Its API groups, other than those that Cluster API sets up for all providers.
    pub groups: &'static [&'static str],
    /// Groups that it installs with Cluster API's labels, and whose objects no Cluster names.
    pub companion_groups: &'static [&'static str],
    pub machines: &'static [Machines],
    /// Its machine kinds, each with a field of the spec that may have the name of an image.
    pub images: &'static [(&'static str, Keys)],
    /// Its kinds that stand for a server, and whose name does not end in `Machine`.
    pub other_servers: &'static [&'static str],
    /// ID forms that bind no kind: those that only Nodes have, and those of machines that can carry
    /// any ID.
    pub other_ids: &'static [Form],
    /// Whether a kind is one of its machines that can carry any ID.
    pub takes_any_id: fn(GroupKind<'_>) -> bool,
    /// What an ID stands for, where that is not simply one server. `None` for any other ID.
    pub identify: fn(&str) -> Option<Identity>,
    pub host: Option<Host>,
    pub control_planes: &'static [ControlPlane],
    pub bootstrap: Option<Bootstrap>,
    /// It puts the providerID on the Nodes of its own control planes and configs, in recent
    /// versions.
    pub sets_node_ids: bool,
    /// Given the spec of one of its control planes or configs. Most distributions fetch their own
    /// kubelet.
    pub relies_on_the_image: fn(View<'_>) -> bool,
    /// Its infrastructure clusters for which it builds no network.
    pub clusters_without_a_network: &'static [&'static str],
    /// Kinds whose metadata is copied to other objects, so that a hold's markers would spread.
    pub never_held: &'static [&'static str],
    /// Kinds whose `spec.clusterName` is the cluster's name at the cloud, and not a Cluster's.
    pub named_at_the_cloud: &'static [&'static str],
    /// Kinds whose controller can act while they are paused, and how.
    pub ignore_pauses: &'static [(&'static str, &'static str)],
    /// Objects that no ref names, but without which a cluster stalls.
    pub needs: &'static [Need],
    /// The Secret in which one of its objects, other than a control plane's certificates, keeps its
    /// state.
    pub state_secret: fn(&Object<'_>) -> Option<Secret>,
    /// What one of its objects has lost, if it came back without its status.
    pub lost_status: for<'a> fn(&Object<'_>, Neighbours<'a>) -> Option<LostStatus>,
    /// The fields in which one of its infrastructure clusters has the ranges of its machines'
    /// subnets. It names none where Pods may share a subnet with the machines.
    pub subnets: for<'a> fn(&'a Object<'a>) -> Vec<Field<'a>>,
    /// What one of its infrastructure clusters or control planes takes for its own at the cloud,
    /// given the Cluster's name.
    pub claim: fn(&Object<'_>, &str) -> Option<Claim>,
    /// How each of its machine kinds finds a server that runs already.
    pub adoptions: &'static [Adoption],
    /// Its infrastructure kinds and managed control planes whose source was read for what they need
    /// after a restore. Any other is a risk.
    pub understood: &'static [&'static str],
    pub credentials: &'static [CredentialField],
    pub clusters: &'static [InfrastructureCluster],
    pub reporting: &'static [Reporting],
    pub dead_ends: &'static [DeadEnd],
    pub labelled_host: Option<LabelledHost>,
}

impl Provider {
    pub const DEFAULT: Provider = Provider {
        groups: &[],
        companion_groups: &[],
        machines: &[],
        images: &[],
        other_servers: &[],
        other_ids: &[],
        takes_any_id: |_| false,
        identify: |_| None,
        host: None,
        control_planes: &[],
        bootstrap: None,
        sets_node_ids: false,
        relies_on_the_image: |_| false,
        clusters_without_a_network: &[],
        never_held: &[],
        named_at_the_cloud: &[],
        ignore_pauses: &[],
        needs: &[],
        state_secret: |_| None,
        lost_status: |_, _| None,
        subnets: |_| Vec::new(),
        claim: |_, _| None,
        adoptions: &[],
        understood: &[],
        credentials: &[],
        clusters: &[],
        reporting: &[],
        dead_ends: &[],
        labelled_host: None,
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
        Machines {
            kinds,
            ids,
            pool_ids: &[],
            needs_cloud_controller: false,
        }
    }

    pub const fn with_pool_ids(self, pool_ids: &'static [Form]) -> Self {
        Machines { pool_ids, ..self }
    }

    pub const fn needing_a_cloud_controller(self) -> Self {
        Machines {
            needs_cloud_controller: true,
            ..self
        }
    }
}

/// Cloud resources that a provider finds by name, so that two clusters with equal claims share
/// them.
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
    places
        .iter()
        .map(|keys| object.peek(keys).text().unwrap_or_default().into_owned())
        .collect()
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

/// What a provider knows about the server behind an ID, beyond its spelling.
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

/// A kind of host that a machine finds by a label, and in whose place it takes any free one.
pub struct LabelledHost {
    pub machine_kind: &'static str,
    pub kind: GroupKind<'static>,
    /// Its value is `<namespace>.<name>` of the machine.
    pub label: &'static str,
}

/// A kind that some of a provider's objects need although no ref names it.
pub struct Need {
    /// The kinds that need it.
    pub users: &'static [&'static str],
    pub kind: GroupKind<'static>,
    /// Given the user, and a candidate from its namespace or from none.
    pub is_needed: fn(&Object<'_>, &Object<'_>) -> bool,
}

impl Need {
    /// Any host that no machine has may be taken for the next one.
    pub const fn free_hosts(users: &'static [&'static str], kind: GroupKind<'static>) -> Self {
        Need {
            users,
            kind,
            is_needed: |_, host| host.peek(&["spec", "consumerRef"]).is_null(),
        }
    }
}

/// The objects of a kind in the same namespace.
pub type Neighbours<'a> = &'a dyn Fn(GroupKind<'_>) -> Vec<&'a Object<'a>>;

/// What an object has lost along with its status.
pub struct LostStatus {
    /// What is missing, and what the controller would do.
    pub harm: &'static str,
    pub remedy: Remedy,
}

/// How a lost status can be made good.
pub enum Remedy {
    /// Only the saved status will do.
    RestoreIt,
    /// No server is touched.
    NoneNeeded,
    /// This status is certainly right for this object in the same namespace.
    Write {
        kind: GroupKind<'static>,
        name: String,
        status: Value,
    },
}
