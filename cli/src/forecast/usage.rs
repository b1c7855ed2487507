//! Who names each template and class of a graph.

use std::collections::{HashMap, HashSet};
use std::sync::OnceLock;

use capi_guard::internal::contract::kinds::CLUSTER_CLASS;
use capi_guard::internal::contract::refs::Purpose;
use capi_guard::internal::providers;

use crate::graph::{Graph, Key, Resource};

/// How an object is used.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Use {
    Directly,
    /// A Cluster's topology is rendered from it.
    ByATopology,
    ByAnUnusedClass,
}

/// The uses of a graph's objects. They are found when first asked for.
pub struct Usage<'a> {
    graph: &'a Graph,
    /// Under keys that have no namespace, since a manifest may leave that open.
    by_name: OnceLock<HashMap<Key, Vec<(Key, Use)>>>,
}

impl<'a> Usage<'a> {
    pub fn new(graph: &'a Graph) -> Self {
        Usage {
            graph,
            by_name: OnceLock::new(),
        }
    }

    /// The object need not be in the graph.
    pub fn of(&self, object: &Resource) -> Vec<Use> {
        let by_name = self.by_name.get_or_init(|| find_uses(self.graph));
        let named = by_name
            .get(&object.key.in_no_namespace())
            .into_iter()
            .flatten();
        let mut uses: Vec<Use> = named
            .filter(|(target, _)| target.may_share_namespace(&object.key))
            .map(|(_, how)| *how)
            .collect();
        if uses.is_empty() && self.is_needed(object) {
            uses.push(Use::Directly);
        }
        uses
    }

    /// Whether a provider's object needs it although no ref says so.
    fn is_needed(&self, object: &Resource) -> bool {
        let all = providers::PROVIDERS
            .iter()
            .flat_map(|provider| provider.needs);
        all.filter(|need| need.kind == object.kind()).any(|need| {
            self.graph.guarded().any(|user| {
                need.users.contains(&user.kind().kind)
                    && user.key.may_share_namespace(&object.key)
                    && (need.is_needed)(user.object(), object.object())
            })
        })
    }
}

fn find_uses(graph: &Graph) -> HashMap<Key, Vec<(Key, Use)>> {
    let used_classes: HashSet<&Key> = graph
        .guarded()
        .filter_map(|cluster| Some(&graph.get(cluster.link(Purpose::Class)?)?.key))
        .collect();
    let mut by_name: HashMap<Key, Vec<(Key, Use)>> = HashMap::new();
    for user in graph.guarded().filter(|user| !user.is_retired_set()) {
        let linked = user.links.iter().map(|link| &link.target);
        for target in linked.chain(&user.uses) {
            let is_of_a_class = user.is(CLUSTER_CLASS);
            let how = if is_of_a_class && !used_classes.contains(&user.key) {
                Use::ByAnUnusedClass
            } else if target.kind.ends_with("RemediationTemplate") {
                Use::Directly
            } else if is_of_a_class || target.kind() == CLUSTER_CLASS {
                Use::ByATopology
            } else {
                Use::Directly
            };
            let uses = by_name.entry(target.in_no_namespace()).or_default();
            let found = (target.clone(), how);
            if uses.last() != Some(&found) {
                uses.push(found);
            }
        }
    }
    by_name
}
