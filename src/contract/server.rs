//! When two providerIDs name one server.

use std::collections::HashMap;
use std::hash::Hash;

use crate::providers::id_form::is_uuid;
use crate::providers::{Identity, PROVIDERS};

/// An ID without what providers and cloud controllers disagree on: letter case, quotes and the
/// number of slashes.
#[derive(Debug, Clone)]
pub struct Server {
    name: String,
    /// The region or zone before a name that is unique without it. Some spellings leave it out.
    location: String,
    /// Another cluster may have another server of this name.
    pub is_unique_within_its_cluster_only: bool,
}

impl Server {
    /// `None` for an ID that names no server yet.
    pub fn from_id(id: &str) -> Option<Self> {
        match PROVIDERS
            .iter()
            .find_map(|provider| (provider.identify)(id))
        {
            Some(Identity::Placeholder) => None,
            Some(Identity::SameAs(other)) => Server::spelled(&other),
            Some(Identity::WithinItsCluster) => Some(Server {
                is_unique_within_its_cluster_only: true,
                ..Server::spelled(id)?
            }),
            None => Server::spelled(id),
        }
    }

    fn spelled(id: &str) -> Option<Self> {
        let id = id.to_lowercase().replace(['"', '\''], "");
        let parts: Vec<&str> = id.split('/').filter(|part| !part.is_empty()).collect();
        let (last, before) = parts.split_last()?;
        let (name, location) = if is_unique_alone(last) {
            (
                (*last).to_owned(),
                before.get(1..).unwrap_or_default().join("/"),
            )
        } else {
            (parts.join("/"), String::new())
        };
        Some(Server {
            name,
            location,
            is_unique_within_its_cluster_only: false,
        })
    }
}

/// An instance ID, an OCID or a UUID names its server whatever scheme is before it.
fn is_unique_alone(part: &str) -> bool {
    let is_hex =
        |digits: &str| !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_hexdigit());
    part.strip_prefix("i-").is_some_and(is_hex)
        || part.starts_with("ocid1.")
        || is_uuid(part.as_bytes())
}

/// Values that are found by any spelling of their server's ID, each within a group `G`.
pub struct ServerMap<G, T>(HashMap<(G, String), Vec<(String, T)>>);

impl<G, T> Default for ServerMap<G, T> {
    fn default() -> Self {
        ServerMap(HashMap::new())
    }
}

impl<G: Hash + Eq, T> ServerMap<G, T> {
    pub fn insert(&mut self, group: G, server: Server, value: T) {
        self.0
            .entry((group, server.name))
            .or_default()
            .push((server.location, value));
    }

    /// In the order in which they were inserted.
    pub fn get<'a>(&'a self, group: G, server: &'a Server) -> impl Iterator<Item = &'a T> {
        let is_there = |location: &str| {
            location.is_empty() || server.location.is_empty() || location == server.location
        };
        let namesakes = self
            .0
            .get(&(group, server.name.clone()))
            .into_iter()
            .flatten();
        namesakes
            .filter(move |(location, _)| is_there(location))
            .map(|(_, value)| value)
    }
}
