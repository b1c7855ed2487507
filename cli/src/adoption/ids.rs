//! The IDs of the problems that only `adopt` finds.

use crate::checks::clusters::{
    endpoint, failed_infrastructure, half_discarded, marked_for_remediation, missing_secret, nodes,
    other_credentials, unpausable, wrong_certificate,
};
use crate::checks::coverage;

pub const AMBIGUOUS_NODE: &str = "ambiguous-node";
pub const INFRASTRUCTURE_NAME: &str = "infrastructure-name";
pub const INSTANCE_TYPE: &str = "instance-type";
pub const MACHINE_POOL: &str = "machine-pool";
pub const MIXED_SETS: &str = "mixed-sets";
pub const NETWORK_ID: &str = "network-id";
pub const UNKNOWN_GROUP: &str = "unknown-group";
pub const UNKNOWN_PROVIDER: &str = "unknown-provider";
pub const UNPROVEN_SERVER: &str = "unproven-server";
pub const UNSUPPORTED: &str = "unsupported";
pub const VERSION_SKEW: &str = "version-skew";
pub const WRONG_CLUSTER: &str = "wrong-cluster";

/// Those that `--accept` can waive.
pub const ACCEPTABLE: [&str; 17] = [
    MACHINE_POOL,
    MIXED_SETS,
    UNKNOWN_GROUP,
    UNKNOWN_PROVIDER,
    UNPROVEN_SERVER,
    VERSION_SKEW,
    coverage::FORBIDDEN,
    coverage::UNLISTED,
    endpoint::ID,
    failed_infrastructure::ID,
    half_discarded::ID,
    marked_for_remediation::ID,
    missing_secret::ID,
    nodes::NODE_WITHOUT_ID,
    other_credentials::ID,
    unpausable::ID,
    wrong_certificate::ID,
];

#[cfg(test)]
pub const OTHERS: [&str; 6] = [
    AMBIGUOUS_NODE,
    INFRASTRUCTURE_NAME,
    INSTANCE_TYPE,
    NETWORK_ID,
    UNSUPPORTED,
    WRONG_CLUSTER,
];
