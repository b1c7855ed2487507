//! What belongs to each Cluster. Restored objects have no owners and no status, so this
//! goes by refs, selectors and the cluster's name.

use std::collections::{BTreeSet, HashMap, HashSet};

use capi_guard::internal::contract::cluster::endpoint;
use capi_guard::internal::contract::kinds::{self, *};
use capi_guard::internal::contract::refs::Purpose;
use capi_guard::internal::contract::topology::Entry;
use capi_guard::internal::kubernetes::{GroupKind, SECRET, View};
use capi_guard::internal::names::{CONTROL_PLANE_LABEL, SET_NAME_LABEL};
use capi_guard::internal::providers::{self, Content, ControlPlane, Secret};

use super::group::{self, EntryId, Group};
use super::{Graph, Key, Resource};

/// A Cluster object with all that belongs to it, and all that it uses.
pub struct Cluster<'a> {
    /// The Cluster object.
    pub root: &'a Resource,
    /// What is this cluster's alone, the Cluster object first.
    pub members: Vec<&'a Resource>,
    /// What it uses and others may too: its class, identities, extensions.
    pub shared: Vec<&'a Resource>,
    /// The ClusterResourceSets and HelmChartProxies that select it.
    pub add_ons: Vec<&'a Resource>,
    /// Its groups of Machines, the control plane first.
    pub groups: Vec<Group<'a>>,
}

impl<'a> Cluster<'a> {
    pub fn key(&self) -> &'a Key {
        &self.root.key
    }

    pub fn all(&self) -> impl Iterator<Item = &'a Resource> {
        self.members
            .iter()
            .chain(&self.shared)
            .chain(&self.add_ons)
            .copied()
    }

    pub fn of_kind(&self, kind: GroupKind<'static>) -> impl Iterator<Item = &'a Resource> {
        self.members
            .iter()
            .copied()
            .filter(move |member| member.is(kind))
    }

    pub fn control_plane(&self) -> Option<&'a Resource> {
        Some(self.control_plane_group()?.resource)
    }

    pub fn control_plane_group(&self) -> Option<&Group<'a>> {
        self.groups.first().filter(|group| group.is_control_plane())
    }

    pub fn group(&self, key: &Key) -> Option<&Group<'a>> {
        self.groups.iter().find(|group| group.key() == key)
    }

    /// The workers in its topology for which no deployment or pool is there.
    pub fn entries_without_a_group(&self) -> Vec<&'a Entry> {
        let entries = self
            .root
            .topology()
            .into_iter()
            .flat_map(|topology| topology.named_workers());
        let has_group = |entry: &Entry| {
            self.groups
                .iter()
                .any(|group| group.entry_id == Some(EntryId::from_entry(entry)))
        };
        entries.filter(|entry| !has_group(entry)).collect()
    }

    /// What its provider's file says about its kind of control plane.
    pub fn known_control_plane(&self) -> Option<&'static ControlPlane> {
        providers::control_plane(self.control_plane_kind()?)
    }

    /// The Secret `<cluster>-<purpose>`.
    pub fn secret(&self, purpose: &str) -> Key {
        self.key()
            .beside(SECRET, &format!("{}-{purpose}", self.key().name))
    }

    /// The kind of its control plane, by its ref or, before the topology controller has set that,
    /// by its class.
    pub fn control_plane_kind(&self) -> Option<&'a str> {
        let templates = self
            .shared
            .iter()
            .filter(|shared| shared.is(CLUSTER_CLASS))
            .flat_map(|class| &class.links);
        let mut kinds = templates.map(|link| providers::without_template(&link.target.kind));
        self.root
            .link(Purpose::ControlPlane)
            .map(|key| key.kind.as_str())
            .or_else(|| kinds.find(|kind| kind.ends_with("ControlPlane")))
    }

    /// The Secrets that its control plane needs. A managed one keeps none.
    pub fn control_plane_secrets(&self) -> Vec<Secret> {
        let name = &self.key().name;
        let Some(kind) = self.control_plane_kind() else {
            let bootstrap = self
                .members
                .iter()
                .find_map(|member| providers::bootstrap(&member.key.kind));
            return Secret::generated(name, bootstrap.map_or(&[], |known| known.secrets));
        };
        let control_plane = self
            .control_plane()
            .map_or(View::NULL, |found| found.object().peek(&[]));
        providers::control_plane(kind)
            .map_or_else(Vec::new, |known| (known.secrets)(name, control_plane))
    }

    /// Its control plane's certificate Secrets, as far as they are there.
    pub fn certificate_secrets<'g>(&self, graph: &'g Graph) -> Vec<(&'g Resource, Content)> {
        let mut found = Vec::new();
        for secret in self.control_plane_secrets() {
            if secret.content.has_a_certificate()
                && let Some(stored) = graph.get(&self.key().beside(SECRET, &secret.name))
            {
                found.push((stored, secret.content));
            }
        }
        found
    }

    /// The Secret with the CA that signs the API server's clients.
    pub fn client_authority(&self) -> Key {
        self.secret(
            self.known_control_plane()
                .map_or("ca", |known| known.client_authority),
        )
    }

    /// The Cluster copies its endpoint from its infrastructure or its control plane while its own
    /// is unset.
    pub fn endpoint(&self) -> Option<(String, Option<u16>)> {
        let mut sources = self
            .members
            .iter()
            .filter(|member| member.key == *self.key() || self.root.names(&member.key));
        sources.find_map(|source| endpoint(source.object()))
    }

    /// The control plane's Machines that have no live owner, if a release would start that control
    /// plane.
    pub fn ownerless_control_plane_machines(&self, graph: &Graph) -> Vec<&'a Resource> {
        match self.control_plane_group() {
            Some(group) if self.has_stopped(group.resource) => group
                .machines
                .iter()
                .copied()
                .filter(|machine| !graph.has_live_controller(machine))
                .collect(),
            _ => Vec::new(),
        }
    }

    /// The control plane, if a release would start it and it takes over no Machine by itself.
    pub fn control_plane_that_never_adopts(&self) -> Option<&'a Resource> {
        if self.known_control_plane()?.adopts_machines {
            return None;
        }
        self.control_plane()
            .filter(|control_plane| self.has_stopped(control_plane))
    }

    /// A Machine that is only kept in Git has no ID, and no controller made it.
    pub fn has_built_machines(&self) -> bool {
        let has_a_maker = |machine: &Resource| {
            [SET_NAME_LABEL, CONTROL_PLANE_LABEL]
                .iter()
                .any(|label| machine.label(label).is_some())
        };
        self.of_kind(MACHINE)
            .any(|machine| has_a_maker(machine) || !machine.provider_ids().is_empty())
    }

    /// The Machines of a set or a control plane, or the sets of a deployment.
    pub fn children_of(&self, parent: &Resource) -> Vec<&'a Resource> {
        group::children(self.root, &self.members, parent)
    }

    /// Neither held nor paused, so its controllers are at work.
    pub fn is_running(&self) -> bool {
        !self.root.is_held() && !self.root.markers.spec_paused
    }

    /// Whether no controller acts on this member or shared object now.
    pub fn has_stopped(&self, resource: &Resource) -> bool {
        !self.is_running() || resource.is_held()
    }

    /// Whether a release would start the control plane's controller, or the Cluster's if there is
    /// no control plane.
    pub fn has_stopped_control_plane(&self) -> bool {
        self.has_stopped(self.control_plane().unwrap_or(self.root))
    }

    /// The objects whose controllers a release would start: all of a stopped cluster's, and the
    /// held ones of a running cluster.
    pub fn stopped(&self) -> impl Iterator<Item = &'a Resource> {
        let own = self
            .members
            .iter()
            .chain(&self.shared)
            .filter(|resource| self.has_stopped(resource));
        own.chain(self.add_ons.iter().filter(|add_on| add_on.is_held()))
            .copied()
    }
}

/// A graph's objects, sorted into clusters.
pub struct Clusters<'a> {
    pub all: Vec<Cluster<'a>>,
    /// Objects in scope that no Cluster has or uses.
    pub unattached: Vec<&'a Resource>,
    /// For each shared object and add-on, the positions in `all` of those that use it.
    users: HashMap<&'a Key, Vec<usize>>,
}

impl<'a> Clusters<'a> {
    pub fn find(graph: &'a Graph) -> Self {
        let index = Index::build(graph);
        let all: Vec<Cluster<'_>> = graph
            .in_scope()
            .filter(|root| root.is(CLUSTER))
            .map(|root| index.cluster(root))
            .collect();
        let mut users: HashMap<&Key, Vec<usize>> = HashMap::new();
        for (position, cluster) in all.iter().enumerate() {
            for used in cluster.shared.iter().chain(&cluster.add_ons) {
                users.entry(&used.key).or_default().push(position);
            }
        }
        let attached: HashSet<&Key> = all
            .iter()
            .flat_map(Cluster::all)
            .map(|resource| &resource.key)
            .collect();
        let is_unattached = |resource: &&Resource| {
            resource.kind().is_guarded() && !attached.contains(&resource.key)
        };
        Clusters {
            unattached: graph.in_scope().filter(is_unattached).collect(),
            all,
            users,
        }
    }

    pub fn users_of(&self, shared: &Resource) -> impl Iterator<Item = &Cluster<'a>> {
        self.users
            .get(&shared.key)
            .into_iter()
            .flatten()
            .map(|position| &self.all[*position])
    }
}

/// Lookups that are built once for all the clusters of a graph.
struct Index<'a> {
    graph: &'a Graph,
    /// For each object, those that name it as their cluster, consumer or owner.
    dependents: HashMap<Key, Vec<&'a Resource>>,
    add_ons: Vec<&'a Resource>,
    extensions: Vec<&'a Resource>,
}

impl<'a> Index<'a> {
    fn build(graph: &'a Graph) -> Self {
        let mut index = Index {
            graph,
            dependents: HashMap::new(),
            add_ons: Vec::new(),
            extensions: Vec::new(),
        };
        // A class's template serves all its clusters, whatever its labels say.
        let classes = graph.guarded().filter(|class| class.is(CLUSTER_CLASS));
        let class_templates: HashSet<&Key> = classes
            .flat_map(|class| &class.links)
            .filter_map(|link| Some(&graph.get(&link.target)?.key))
            .collect();
        for resource in graph
            .in_scope()
            .filter(|resource| resource.kind().is_guarded() || resource.is(SECRET))
            .filter(|resource| !class_templates.contains(&resource.key))
        {
            if kinds::is_add_on(resource.kind()) {
                index.add_ons.push(resource);
            } else if resource.is(EXTENSION_CONFIG) {
                index.extensions.push(resource);
            } else if !kinds::is_shared(resource.kind()) && !resource.is(CLUSTER) {
                let owners = resource
                    .owners()
                    .iter()
                    .map(|owner| resource.owner_key(owner));
                let parents: BTreeSet<Key> = match &resource.cluster {
                    Some(cluster) => [cluster.clone()].into(),
                    None => owners.chain(resource.consumer.clone()).collect(),
                };
                for parent in parents {
                    index.dependents.entry(parent).or_default().push(resource);
                }
            }
        }
        index
    }

    /// What a provider's object needs although no ref says so.
    fn needed_by(
        &self,
        user: &'a Resource,
        root: &'a Resource,
    ) -> impl Iterator<Item = &'a Resource> {
        providers::needs_of(user.kind()).flat_map(move |need| {
            let candidates = self
                .graph
                .beside(need.kind, &root.key.namespace)
                .chain(self.graph.beside(need.kind, ""));
            candidates.filter(move |candidate| (need.is_needed)(user.object(), candidate.object()))
        })
    }

    fn cluster(&self, root: &'a Resource) -> Cluster<'a> {
        let mut seen = HashSet::from([&root.key]);
        let mut members = vec![root];
        let mut shared = Vec::new();
        let mut next = 0;
        while let Some(member) = members.get(next).copied() {
            next += 1;
            let linked = member
                .links
                .iter()
                .filter_map(|link| self.graph.get(&link.target));
            let dependents = self
                .dependents
                .get(&member.key)
                .into_iter()
                .flatten()
                .copied();
            for found in linked
                .chain(dependents)
                .filter(|found| seen.insert(&found.key))
            {
                if kinds::is_shared(found.kind()) {
                    shared.push(found)
                } else {
                    members.push(found)
                }
            }
        }

        // In-place updates use extensions in clusters that have no class too.
        let namespace = self.graph.namespace(&root.key.namespace);
        let applies = |extension: &&&Resource| {
            root.link(Purpose::Class).is_some()
                || namespace.is_none_or(|namespace| extension.selects(namespace))
        };
        shared.extend(self.extensions.iter().filter(applies));
        let mut pending: Vec<&Resource> = members.iter().chain(&shared).copied().collect();
        while let Some(user) = pending.pop() {
            let targets = user
                .links
                .iter()
                .map(|link| &link.target)
                .chain(&user.uses)
                .filter_map(|key| self.graph.get(key));
            let belongs_to_none = |used: &&Resource| {
                used.kind().is_guarded() && (used.cluster.is_none() || user.is(CLUSTER_CLASS))
            };
            for used in targets
                .chain(self.needed_by(user, root))
                .filter(belongs_to_none)
                .filter(|used| seen.insert(&used.key))
            {
                shared.push(used);
                pending.push(used);
            }
        }

        // A ClusterResourceSet with an empty selector selects nothing.
        let selects = |add_on: &&Resource| {
            add_on.key.namespace == root.key.namespace
                && add_on.selects(root)
                && !(add_on.is(RESOURCE_SET) && add_on.has_empty_selector())
        };
        let add_ons = self.add_ons.iter().copied().filter(selects).collect();
        Cluster {
            root,
            groups: group::find(root, &members),
            members,
            shared,
            add_ons,
        }
    }
}
