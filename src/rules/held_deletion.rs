//! A held object must not be deleted: it would hang, and destroy real servers on release.

use crate::field::{FieldPath, WrongType};
use crate::finding::{Mistake, Report};
use crate::hold::markers::{HELD, is_held};
use crate::object::Object;
use crate::settings::Settings;

pub const ID: &str = "held-deletion";

const DELETE_FOR_MOVE: &str = "clusterctl.cluster.x-k8s.io/delete-for-move";

pub(super) fn check(object: &Object<'_>, _: &Settings, report: &mut Report) -> Result<(), WrongType> {
    if !is_held(object) || object.annotation(DELETE_FOR_MOVE).is_some() {
        return Ok(());
    }
    // A Cluster whose class is missing can be neither updated nor released. It never got
    // its finalizer, so deleting it tears nothing down.
    let has_finalizer = object.peek(&["metadata", "finalizers"]).items().is_some_and(|mut all| all.next().is_some());
    if object.kind().is_core("Cluster") && !has_finalizer {
        return Ok(());
    }
    report.add((), || Mistake {
        path: FieldPath::of(HELD),
        problem: "this object is held".to_owned(),
        consequence: "deleting it would hang, then destroy real servers on release",
        fix: format!(
            "to destroy the servers, release it (label capi-guard/held=false) and delete it; \
             to drop the record alone, annotate it {DELETE_FOR_MOVE}, delete it and clear its finalizers"
        ),
    });
    Ok(())
}
