//! The annotations by which a second run of `move` knows how far the first got. A release takes
//! them off.

use super::Resource;

/// On a Cluster in the source: it was running, and only a move has held it.
pub const LEAVING: &str = "capi-guard/leaving";
/// On a Cluster in the target: it has passed the checks there. The value is the UID of its Namespace
/// in the source, which outlasts the move.
pub const ARRIVING: &str = "capi-guard/arriving-from";

pub fn is_leaving(cluster: &Resource) -> bool {
    cluster.object().annotation(LEAVING).is_some()
}

pub fn arrives_from(cluster: &Resource, namespace_uid: &str) -> bool {
    cluster.object().annotation(ARRIVING).as_deref() == Some(namespace_uid)
}
