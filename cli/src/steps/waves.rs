//! Which clusters go first, so that wrong credentials cost one cluster and not all that have them.

use std::collections::BTreeMap;

use crate::graph::cluster::Cluster;
use crate::graph::credentials::Account;

/// Given each cluster that will run with its account, returns the positions of those that go
/// first. Of each account that is the smallest cluster which has a server to find.
pub fn first_of_each_account<'a>(
    clusters: impl Iterator<Item = (usize, &'a Cluster<'a>, &'a Account)>,
) -> Vec<usize> {
    let mut smallest: BTreeMap<&Account, (usize, usize)> = BTreeMap::new();
    for (position, cluster, account) in clusters {
        let servers = cluster.servers_at_stake();
        let size = servers.iter().filter(|server| server.is_built()).count();
        let is_smaller = smallest.get(account).is_none_or(|(other, _)| size < *other);
        if size > 0 && is_smaller {
            smallest.insert(account, (size, position));
        }
    }
    smallest
        .into_values()
        .map(|(_, position)| position)
        .collect()
}
