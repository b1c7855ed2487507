//! What `monitor` says of each cluster.

use super::{Subject, long_hold, unprotected};
use crate::graph::Key;
use crate::graph::cluster::Cluster;

/// Whether a cluster is protected, and whether it is held.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ClusterHealth {
    pub key: Key,
    pub is_protected: bool,
    /// 0 if nothing of it is held, and otherwise at least 1.
    pub held_seconds: i64,
}

pub fn of_clusters(subject: &Subject<'_>) -> Vec<ClusterHealth> {
    let health = |cluster: &Cluster<'_>| ClusterHealth {
        key: cluster.key().clone(),
        is_protected: unprotected::gaps(subject, cluster).is_empty(),
        held_seconds: held_seconds(subject, cluster),
    };
    subject.staying_clusters().map(health).collect()
}

fn held_seconds(subject: &Subject<'_>, cluster: &Cluster<'_>) -> i64 {
    let Some(held) = long_hold::witness(cluster) else {
        return 0;
    };
    let since = subject.installation.held_since.get(&held.key);
    let seconds = since.map_or(0, |since| subject.now.duration_since(*since).as_secs());
    // The API server's clock may be ahead of ours.
    seconds.max(1)
}
