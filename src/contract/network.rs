//! A Cluster's address ranges.

use ipnet::IpNet;

use crate::kubernetes::{Field, FieldPath, Keys, Object};

pub const PODS: Keys = &["spec", "clusterNetwork", "pods", "cidrBlocks"];
pub const SERVICES: Keys = &["spec", "clusterNetwork", "services", "cidrBlocks"];

/// An address range, and the field that has it.
pub struct Range {
    pub field: FieldPath,
    pub addresses: IpNet,
}

impl Range {
    /// `None` for what is no range, which Cluster API's webhook refuses.
    pub fn read(field: Field<'_>) -> Option<Self> {
        Some(Range {
            addresses: field.view.text()?.parse::<IpNet>().ok()?.trunc(),
            field: field.path,
        })
    }
}

/// Kubernetes takes one range of each family, and Cluster API's webhook refuses more than two.
pub fn ranges(cluster: &Object<'_>, list: Keys) -> Vec<Range> {
    let items = cluster
        .at(list)
        .and_then(|list| list.items())
        .into_iter()
        .flatten();
    items.take(2).filter_map(Range::read).collect()
}
