//! What was seen of a workload cluster, and of the keys to it.

use std::collections::BTreeMap;
use std::fmt;

use super::credentials::Access;
use super::key::Key;
pub use super::node::Node;
use super::resource::Resource;
use crate::pki::{Flaw, KeyPair};

/// Why a workload cluster's Nodes could not be listed. None quotes a kubeconfig, which is secret.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Unreachable {
    NoWayIn,
    SecretNotFetched,
    NoKubeconfig,
    NeedsPluginOrFile,
    UnusableCredentials,
    CredentialsRefused,
    AnotherAuthority,
    NoListOfNodes,
    NoAnswer,
}

impl fmt::Display for Unreachable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Unreachable::NoWayIn => {
                "it has no kubeconfig Secret, and no CA and endpoint from which to make one"
            }
            Unreachable::SecretNotFetched => "its kubeconfig Secret could not be fetched",
            Unreachable::NoKubeconfig => {
                "its kubeconfig Secret holds no kubeconfig that can be read"
            }
            Unreachable::NeedsPluginOrFile => {
                "its kubeconfig needs a plugin or a local file, which is never used from a Secret"
            }
            Unreachable::UnusableCredentials => "its kubeconfig's credentials cannot be used",
            Unreachable::CredentialsRefused => "the workload cluster refused the credentials",
            Unreachable::AnotherAuthority => {
                "the workload cluster's certificate is from another CA"
            }
            Unreachable::NoListOfNodes => {
                "the workload cluster did not answer with a list of Nodes"
            }
            Unreachable::NoAnswer => "the workload cluster is unreachable",
        })
    }
}

/// What the checks before a release have seen of a workload cluster.
#[derive(Default)]
pub struct Workload {
    /// `None` if there was no way to try.
    pub nodes: Option<Result<Vec<Node>, Unreachable>>,
    /// The data of each certificate Secret that is there.
    pub key_pairs: BTreeMap<Key, Result<KeyPair, Flaw>>,
    pub access: Access,
    /// The Cluster object of the same name in the workload cluster itself.
    pub own_cluster: Option<Resource>,
    /// For a certificate Secret, the bundle in which the API server says that it has that CA.
    pub trusted: BTreeMap<Key, Vec<u8>>,
    /// The server at the cluster's endpoint has a certificate that the CA in the Secret did not
    /// sign.
    pub has_another_authority: bool,
}

/// What a workload cluster tells `adopt` about itself. Whatever the cluster does not tell is empty.
#[derive(Default)]
pub struct WorkloadFacts {
    pub nodes: Vec<Node>,
    pub endpoint: Option<(String, Option<u16>)>,
    /// The public keys of its CAs.
    pub authorities: Vec<Vec<u8>>,
    pub front_proxy_authorities: Vec<Vec<u8>>,
    /// The IDs of the keys that its service account tokens are checked with.
    pub token_key_ids: Vec<String>,
}
