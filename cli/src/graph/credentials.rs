//! The Secrets and identities through which a cluster's provider gets into its cloud.

use std::collections::{BTreeMap, HashSet};

use capi_guard::internal::contract::kinds::is_identity;
use capi_guard::internal::kubernetes::{GroupKind, SECRET};
use capi_guard::internal::providers::{self, Credential, Place, WorkloadCopy};

use super::cluster::Cluster;
use super::{Graph, Key, Resource};
use crate::secret_data::SecretData;

/// A Secret or an identity that a cluster needs.
pub struct Needed<'a> {
    pub key: Key,
    /// The object that names it.
    pub named_by: &'a Resource,
    /// The cluster's own object, at which the chain of refs starts.
    pub user: &'a Resource,
    /// The key that a Secret has to have, where that is known.
    pub data_key: Option<String>,
    /// It has to be where the provider runs, and `key` has only the usual namespace of that.
    pub is_with_the_controller: bool,
}

/// What was seen of a cluster's credentials.
#[derive(Default)]
pub struct Access {
    /// Each needed Secret.
    pub secrets: BTreeMap<Key, Lookup>,
    /// The workload cluster's own record of what it runs on.
    pub workload_copy: Option<SecretData>,
}

/// The outcome of looking for one Secret.
pub enum Lookup {
    Found(SecretData),
    /// A Secret that belongs with the controller is in this namespace, and not in the usual one.
    Elsewhere(String),
    Missing,
    Unreadable,
}

/// Clusters with equal accounts are right or wrong together.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Account {
    /// Each provider has credentials of its own, for clusters that name none.
    provider: String,
    /// The Secrets that could not be read, and the identities that stand for no Secret.
    objects: Vec<Key>,
    /// Templates give each cluster a copy of one Secret, so only its content counts.
    secrets: Vec<Vec<u8>>,
}

/// Follows the refs from each of the cluster's objects, through identities, to Secrets.
pub fn needed<'a>(graph: &'a Graph, cluster: &Cluster<'a>) -> Vec<Needed<'a>> {
    let mut seen = HashSet::new();
    let mut all = Vec::new();
    for user in cluster.members.iter().copied() {
        let mut pending = vec![user];
        while let Some(named_by) = pending.pop() {
            for found in named_in(named_by, user) {
                if seen.insert(found.key.clone()) {
                    pending.extend(graph.get(&found.key).filter(|next| !next.is(SECRET)));
                    all.push(found);
                }
            }
        }
    }
    all
}

pub fn named_in<'a>(named_by: &'a Resource, user: &'a Resource) -> Vec<Needed<'a>> {
    // A patch may replace whatever a template names.
    if !named_by.kind().is_guarded() || named_by.kind().is_template() {
        return Vec::new();
    }
    let plain = |key: Key| Needed {
        key,
        named_by,
        user,
        data_key: None,
        is_with_the_controller: false,
    };
    let Some(field) = providers::credential_field(named_by.kind()) else {
        let identities = named_by.uses.iter().filter(|used| is_identity(used.kind()));
        return identities.cloned().map(plain).collect();
    };
    let Some(credential) = (field.read)(named_by.object().peek(&["spec"])) else {
        return Vec::new();
    };
    vec![Needed {
        is_with_the_controller: matches!(credential.place, Place::WithTheController(_)),
        data_key: credential.key.clone(),
        ..plain(key_of(&credential, named_by))
    }]
}

/// The Secret or the identity that an object names, or that a template would if no patch changed
/// it.
pub fn named_by(resource: &Resource) -> Option<Key> {
    let kind = GroupKind {
        kind: providers::without_template(&resource.key.kind),
        ..resource.kind()
    };
    let object = resource.object();
    let credential = (providers::credential_field(kind)?.read)(object.peek(object.spec_keys()))?;
    Some(key_of(&credential, resource))
}

fn key_of(
    Credential {
        reference, place, ..
    }: &Credential,
    named_by: &Resource,
) -> Key {
    let namespace = match place {
        Place::Beside => &named_by.key.namespace,
        Place::Namespace(namespace) => namespace,
        Place::ClusterWide => "",
        Place::WithTheController(usual) => *usual,
    };
    Key::new(reference.group_kind(), namespace, &reference.name)
}

/// Where the cluster's provider keeps a record in the workload cluster, if it does.
pub fn workload_copy(cluster: &Cluster<'_>) -> Option<WorkloadCopy> {
    let infrastructure = cluster.infrastructure()?;
    let known = providers::infrastructure_cluster(infrastructure.kind())?;
    (known.workload_copy)(infrastructure.object().peek(&["spec"]))
}

impl Access {
    /// For a graph that has each Secret with its data, as a backup's does.
    pub fn in_graph(graph: &Graph, cluster: &Cluster<'_>) -> Self {
        let mut access = Access::default();
        for needed in needed(graph, cluster) {
            if needed.key.kind() == SECRET {
                let lookup = Lookup::in_graph(graph, &needed);
                access.secrets.insert(needed.key, lookup);
            }
        }
        access
    }

    /// The ID of the network that the workload cluster says it runs on.
    pub fn network_in_use(&self, cluster: &Cluster<'_>) -> Option<String> {
        let key = workload_copy(cluster)?.network_key;
        let id = self.workload_copy.as_ref()?.get(key).ok()?;
        String::from_utf8(id.trim_ascii().to_vec()).ok()
    }

    pub fn account(&self, graph: &Graph, cluster: &Cluster<'_>) -> Account {
        let mut account = Account::default();
        if let Some(infrastructure) = cluster.infrastructure() {
            account.provider = infrastructure.key.kind.clone();
        }
        // A single machine's credentials, such as those of its host, say nothing of the others.
        let mut all = needed(graph, cluster);
        all.retain(|needed| cluster.root.names(&needed.user.key));
        let names_a_secret = |identity: &Key| {
            all.iter().any(|other| {
                other.named_by.key.name == identity.name
                    && other.named_by.is(identity.kind())
                    && other.key.kind() == SECRET
            })
        };
        for needed in all.iter().filter(|needed| !names_a_secret(&needed.key)) {
            match self.secrets.get(&needed.key) {
                Some(Lookup::Found(data)) => account.secrets.push(data.digest()),
                _ => account.objects.push(needed.key.clone()),
            }
        }
        account
    }
}

impl Lookup {
    fn in_graph(graph: &Graph, needed: &Needed<'_>) -> Self {
        if let Some(secret) = graph.get(&needed.key) {
            return Lookup::Found(SecretData::from_manifest(secret.object().peek(&[])));
        }
        if !needed.is_with_the_controller {
            return Lookup::Missing;
        }
        match graph.first_in_any_namespace(&needed.key.in_no_namespace()) {
            Some(namesake) => Lookup::Elsewhere(namesake.key.namespace.clone()),
            None => Lookup::Missing,
        }
    }
}
