//! What has to be protected for a cluster to be, and what is.

use capi_guard::internal::contract::kinds::CLUSTER_CLASS;
use capi_guard::internal::policy::protection::{is_exempt, is_protectable, is_protected};

use super::cluster::Cluster;
use super::installation::InstalledPolicy;
use super::{Graph, Resource};

/// Says which objects of a graph are protected.
#[derive(Clone, Copy)]
pub struct Protection<'a> {
    pub graph: &'a Graph,
    /// `protect.all` is in force.
    pub covers_all: bool,
    /// The policy for lookups is installed.
    pub has_lookups: bool,
}

impl<'a> Protection<'a> {
    pub fn under(policy: &InstalledPolicy, graph: &'a Graph) -> Self {
        Protection {
            graph,
            covers_all: policy.protects_all(),
            has_lookups: policy.lookups_webhook().is_some(),
        }
    }

    pub fn covers(self, resource: &Resource) -> bool {
        is_protected(resource.object(), self.covers_all)
    }

    /// Whether it can be neither deleted nor shrunk, be it only through its Cluster.
    pub fn covers_part(self, cluster: &Cluster<'_>, part: &Resource) -> bool {
        let is_inherited =
            self.has_lookups && self.covers(cluster.root) && !is_exempt(part.object());
        is_inherited || self.covers(part)
    }

    /// The Cluster first.
    pub fn own_parts(cluster: &Cluster<'a>) -> impl Iterator<Item = &'a Resource> {
        cluster
            .members
            .iter()
            .copied()
            .filter(|member| is_protectable(member.kind()))
    }

    /// Its class and its Namespace.
    pub fn shared_parts(self, cluster: &Cluster<'a>) -> impl Iterator<Item = &'a Resource> {
        let class = cluster
            .shared
            .iter()
            .copied()
            .filter(|shared| shared.is(CLUSTER_CLASS));
        class.chain(self.graph.namespace(&cluster.key().namespace))
    }
}
