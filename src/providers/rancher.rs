//! Rancher's provisioning. Its machines copy whatever ID their Node has.

use super::provider::{Content, LostStatus, Provider, Remedy, Secret};
use crate::kubernetes::{Object, View};

const GROUP: &str = "rke.cattle.io";
/// Each node driver has a machine kind here.
const MACHINE_GROUP: &str = "rke-machine.cattle.io";

pub const PROVIDER: Provider = Provider {
    groups: &[GROUP, MACHINE_GROUP],
    takes_any_id: |kind| has_group(kind.group),
    state_secret,
    lost_status: |object, _| lost_status(object),
    ..Provider::DEFAULT
};

pub(super) fn has_group(group: &str) -> bool {
    matches!(group, GROUP | MACHINE_GROUP)
}

fn is_built_by_a_driver(object: &Object<'_>) -> bool {
    object.kind().group == MACHINE_GROUP
        && object
            .peek(&["spec", "providerID"])
            .text()
            .is_some_and(|id| !id.is_empty())
}

fn state_secret(object: &Object<'_>) -> Option<Secret> {
    let (suffix, if_missing) = match (object.kind().group, object.kind().kind) {
        (GROUP, "RKEControlPlane")
            if object.peek(&["spec", "unmanagedConfig"]).boolean() != Some(true) =>
        {
            (
                "rke-state",
                "planning would fail, or would generate tokens that no running server accepts",
            )
        }
        (GROUP, "RKEBootstrap") => (
            "machine-plan",
            "it would be made again empty, and the cluster could wait for an etcd restore",
        ),
        _ if is_built_by_a_driver(object) => (
            "machine-state",
            "it would be made again without the driver's record of the server",
        ),
        _ => return None,
    };
    Some(Secret {
        name: format!("{}-{suffix}", object.name()?),
        content: Content::OtherWithShortenedName,
        if_missing,
    })
}

fn lost_status(object: &Object<'_>) -> Option<LostStatus> {
    let harm = if object.kind().is(GROUP, "RKEControlPlane") {
        repeated_operation(object.peek(&["spec"]), object.peek(&["status"]))?
    } else if is_built_by_a_driver(object) && object.condition("Ready").is_null() {
        "has a server and no Ready condition, so its creation would run again, and its Machine be \
         deleted if that fails"
    } else {
        return None;
    };
    Some(LostStatus {
        harm,
        remedy: Remedy::RestoreIt,
    })
}

/// The spec keeps asking for an operation, and only the status says that it was done.
fn repeated_operation(spec: View<'_>, status: View<'_>) -> Option<&'static str> {
    let asks_for_restore = spec
        .get("etcdSnapshotRestore")
        .get("name")
        .text()
        .is_some_and(|name| !name.is_empty());
    let asks_for_rotation = spec
        .get("rotateCertificates")
        .get("generation")
        .typed::<i64>()
        .is_some_and(|generation| generation > 0);
    if asks_for_restore && status.get("etcdSnapshotRestore").is_null() {
        Some(
            "has spec.etcdSnapshotRestore and no status of it, so that old snapshot would be \
             restored over the live etcd",
        )
    } else if asks_for_rotation && status.get("certificateRotationGeneration").is_null() {
        Some(
            "has spec.rotateCertificates and no status of it, so the certificates would be \
             rotated again",
        )
    } else {
        None
    }
}
