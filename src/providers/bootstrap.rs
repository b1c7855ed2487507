//! What can be known of a bootstrap provider, and of how its Nodes get their providerID.

use serde_json::Value;

use super::flags::FlagList;
use crate::kubernetes::{Field, FieldPath, Object, WrongType};

/// A kind of bootstrap config.
pub struct Bootstrap {
    /// The config's kind. Its template's is the same with `Template` added.
    pub kind: &'static str,
    /// The key pairs that the first Machine's config generates in a cluster with no control plane.
    pub secrets: &'static [&'static str],
    pub flags: &'static [FlagList],
    pub cloud_provider_gap: FindGap,
    /// Rewrites a config's spec from an older API version to the newest, if those are known well
    /// enough.
    pub respell: Option<fn(&mut Value)>,
}

impl Bootstrap {
    pub const fn new(kind: &'static str, flags: &'static [FlagList]) -> Self {
        Bootstrap {
            kind,
            secrets: &[],
            flags,
            cloud_provider_gap: |_| Ok(None),
            respell: None,
        }
    }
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
    /// A cloud provider is set there, and this version's kubelet does not have it.
    pub names_an_unusable_one: bool,
}

impl Gap {
    pub fn new(path: FieldPath, fix: &'static str) -> Self {
        Gap {
            path,
            fix,
            names_an_unusable_one: false,
        }
    }
}

/// Scripts, files and patches can configure the kubelet too. Any of these words in them
/// is given the benefit of the doubt.
pub const SIGNS_OF_A_PROVIDER_ID: &[&str] = &[
    "provider-id",
    "providerID",
    "cloud-provider=external",
    "cloud-provider external",
];
