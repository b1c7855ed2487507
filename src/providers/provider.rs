//! What can be known of a provider. Each provider's file fills in the parts that apply to it.

use super::id_form::Form;
use crate::kubernetes::{Field, FieldPath, GroupKind, Keys, Object, WrongType};

pub struct Provider {
    /// Its API groups, other than those that Cluster API sets up for all providers.
    pub groups: &'static [&'static str],
    pub machines: &'static [Machines],
    /// ID forms that bind no kind: those that only Nodes have, and those of machines that can carry any ID.
    pub other_ids: &'static [Form],
    /// What an ID stands for, where that is not simply one server. `None` for any other ID.
    pub identify: fn(&str) -> Option<Identity>,
    pub host: Option<Host>,
    pub control_planes: &'static [ControlPlane],
    pub bootstrap: Option<Bootstrap>,
    /// Kinds whose metadata is copied to other objects, so that a hold's markers would spread.
    pub never_held: &'static [&'static str],
    /// Kinds whose `spec.clusterName` is the cluster's name at the cloud, and not a Cluster's.
    pub named_at_the_cloud: &'static [&'static str],
}

impl Provider {
    pub const DEFAULT: Provider = Provider {
        groups: &[],
        machines: &[],
        other_ids: &[],
        identify: |_| None,
        host: None,
        control_planes: &[],
        bootstrap: None,
        never_held: &[],
        named_at_the_cloud: &[],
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

pub struct ControlPlane {
    pub kind: &'static str,
    /// The Secrets, `<cluster>-<purpose>`, that it generates anew if they are missing.
    pub secrets: &'static [&'static str],
    pub rebuilds_kubeconfig: bool,
    pub cloud_provider_gap: FindGap,
}

impl ControlPlane {
    pub const fn new(kind: &'static str, secrets: &'static [&'static str]) -> Self {
        ControlPlane { kind, secrets, rebuilds_kubeconfig: false, cloud_provider_gap: |_| Ok(None) }
    }
}

pub struct Bootstrap {
    /// The config's kind. Its template's is the same with `Template` added.
    pub kind: &'static str,
    /// The Secrets that the first Machine's config generates in a cluster with no control plane.
    pub secrets: &'static [&'static str],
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
