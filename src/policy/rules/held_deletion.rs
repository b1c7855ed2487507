//! A held object must not be deleted: it would hang, and destroy real servers on release.

use serde_json::Value;

use crate::contract::kinds::{CLUSTER, is_being_moved};
use crate::kubernetes::{FieldPath, Keys, Object, WrongType};
use crate::names::DELETE_FOR_MOVE_ANNOTATION;
use crate::policy::finding::{Mistake, Report, Severity};
use crate::policy::markers::{HELD, HELD_LABEL, is_held};
use crate::policy::review::{Mutation, Review};
use crate::policy::rule::{Kinds, On, Reads, Rule};

const CONTENT: [Keys; 3] = [
    &["spec"],
    &["metadata", "labels"],
    &["metadata", "annotations"],
];
const FINALIZERS: Keys = &["metadata", "finalizers"];

pub const RULE: Rule = Rule {
    id: "held-deletion",
    default: Severity::Deny,
    summary: "Deleting a held object.",
    on: &[On::DeleteOfLabelled(HELD_LABEL), On::UpdateByRestoreTool],
    reads: &[Reads(
        Kinds::Holdable,
        &[FINALIZERS, CONTENT[0], CONTENT[1], CONTENT[2]],
    )],
    check,
};

fn check(review: &Review<'_>, report: &mut Report) -> Result<(), WrongType> {
    let object = review.object;
    if is_being_moved(object) {
        return Ok(());
    }
    if let Some(old) = review.old {
        // A write that lost the markers is an overwrite, though it looks like a prune once they are
        // back.
        if review.mutation == Mutation::None {
            check_finalizers(object, old, report);
        }
        return Ok(());
    }
    // A Cluster whose class is missing can be neither updated nor released. It never got its
    // finalizer, so deleting it tears nothing down. But a restore tool may have taken the finalizer
    // off itself.
    let is_harmless =
        object.kind() == CLUSTER && !has_finalizer(object) && !review.is_by_restore_tool();
    if is_harmless || !review.is_deletion() {
        return Ok(());
    }
    report.add((), || Mistake {
        path: FieldPath::of(HELD),
        problem: "this object is held".to_owned(),
        consequence: "deleting it would hang, then destroy real servers on release",
        fix: format!(
            "to destroy the servers, release it (label capi-guard/held=false) and delete it; to \
             drop the record alone, annotate it {DELETE_FOR_MOVE_ANNOTATION}, delete it and clear \
             its finalizers"
        ),
    });
    Ok(())
}

/// Rancher's prune takes the finalizers off whatever it could not delete, and tries again. A
/// restore that overwrites the object changes more than that, and must pass.
fn check_finalizers(object: &Object<'_>, old: &Object<'_>, report: &mut Report) {
    let content = |of: &Object<'_>| CONTENT.map(|part| of.peek(part).typed::<Value>());
    if is_held(old)
        && has_finalizer(old)
        && !has_finalizer(object)
        && content(object) == content(old)
    {
        report.add((), || Mistake {
            path: FieldPath::of(FINALIZERS),
            problem: "a restore tool is taking them off a held object".to_owned(),
            consequence: "its prune would then drop the record of a running server",
            fix: "restore with prune: false".to_owned(),
        });
    }
}

fn has_finalizer(object: &Object<'_>) -> bool {
    object
        .peek(FINALIZERS)
        .items()
        .is_some_and(|mut all| all.next().is_some())
}
