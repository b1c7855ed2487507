//! What was seen of a workload cluster, and of the keys to it.

use std::collections::BTreeMap;

use super::key::Key;
pub use super::node::Node;
use crate::pki::KeyPair;

/// Completes "Nodes were not compared: …".
pub type Unreachable = &'static str;

#[derive(Default)]
pub struct Workload {
    /// `None` if there was no way to try.
    pub nodes: Option<Result<Vec<Node>, Unreachable>>,
    /// The data of each certificate Secret that is there, or `None` if it could not be fetched.
    pub key_pairs: BTreeMap<Key, Option<KeyPair>>,
    /// For a certificate Secret, the bundle in which the API server says that it has that CA.
    pub trusted: BTreeMap<Key, Vec<u8>>,
    /// The server at the cluster's endpoint has a certificate that the CA in the Secret did not sign.
    pub has_another_authority: bool,
}

/// What `adopt` needs. Whatever the cluster does not tell is empty.
#[derive(Default)]
pub struct Sight {
    pub nodes: Vec<Node>,
    pub endpoint: Option<(String, Option<u16>)>,
    /// The public keys of its CAs.
    pub authorities: Vec<Vec<u8>>,
    pub front_proxy_authorities: Vec<Vec<u8>>,
    /// Of the keys that its service account tokens are checked with.
    pub token_key_ids: Vec<String>,
}
