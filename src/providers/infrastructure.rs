//! What a provider reports of the cloud, and what that can be compared with.

use crate::kubernetes::{Keys, View};

/// A kind of infrastructure cluster that becomes ready while all its machines are paused.
pub struct InfrastructureCluster {
    pub kind: &'static str,
    /// The fields of its status that have the addresses of the API server's load balancer.
    pub load_balancer: &'static [Keys],
    /// The field of its status that has the ID of the network that it has found.
    pub reported_network: Option<Keys>,
    pub given_network: Option<GivenNetwork>,
    pub region: Option<Region>,
    /// Given its spec.
    pub workload_copy: fn(View<'_>) -> Option<WorkloadCopy>,
}

impl InfrastructureCluster {
    pub const fn new(kind: &'static str) -> Self {
        InfrastructureCluster {
            kind,
            load_balancer: &[],
            reported_network: None,
            given_network: None,
            region: None,
            workload_copy: |_| None,
        }
    }
}

/// A field of the spec with which the provider looks for one network, and never builds another.
pub struct GivenNetwork {
    pub keys: Keys,
    /// How each such ID starts.
    pub prefix: &'static str,
    /// Where a person can look it up.
    pub seen_in: &'static str,
}

/// The one region in which a cluster has all its servers.
pub struct Region {
    pub keys: Keys,
    /// The zone in a server's ID. Its name starts with that of its region.
    pub zone_in_id: fn(&str) -> Option<&str>,
}

/// A Secret in the workload cluster's `kube-system`, in which the provider has noted what that
/// cluster runs on.
pub struct WorkloadCopy {
    /// The first of these that exists is the one.
    pub names: Vec<String>,
    /// The first of these that it has holds the token.
    pub token_keys: Vec<String>,
    pub network_key: &'static str,
}

/// How the controller of a kind says what it has found at the cloud.
pub struct Reporting {
    pub kind: &'static str,
    /// The names, in each API version, of a condition that it sets anew whenever it has looked.
    /// Nothing is lost if that condition is removed.
    pub proof: &'static [&'static str],
    /// The reasons of that condition which mean that the server is not there.
    pub not_found: &'static [&'static str],
}

/// A state from which a provider's controller never returns by itself.
pub struct DeadEnd {
    pub kind: &'static str,
    /// A field of the status.
    pub field: &'static str,
    pub value: &'static str,
    /// The value with which the controller looks for its server again.
    pub way_out: &'static str,
}
