//! A held object must not be deleted: it would hang, and destroy real servers on release.

use crate::contract::kinds::CLUSTER;
use crate::kubernetes::{FieldPath, Keys, WrongType};
use crate::names::DELETE_FOR_MOVE_ANNOTATION;
use crate::policy::markers::{HELD, HELD_LABEL};
use crate::policy::finding::{Mistake, Report, Severity};
use crate::policy::rule::{Kinds, On, Reads, Review, Rule};

const DELETE_FOR_MOVE: Keys = &["metadata", "annotations", DELETE_FOR_MOVE_ANNOTATION];
const FINALIZERS: Keys = &["metadata", "finalizers"];

pub const RULE: Rule = Rule {
    id: "held-deletion",
    default: Severity::Deny,
    summary: "Deleting a held object.",
    on: On::DeleteOfLabelled(HELD_LABEL),
    reads: &[Reads(Kinds::Holdable, &[HELD, DELETE_FOR_MOVE, FINALIZERS])],
    check,
};

fn check(Review { object, .. }: &Review<'_>, report: &mut Report) -> Result<(), WrongType> {
    if object.peek(DELETE_FOR_MOVE).text().is_some() {
        return Ok(());
    }
    // A Cluster whose class is missing can be neither updated nor released. It never got
    // its finalizer, so deleting it tears nothing down.
    let has_finalizer = object.peek(FINALIZERS).items().is_some_and(|mut all| all.next().is_some());
    if object.kind() == CLUSTER && !has_finalizer {
        return Ok(());
    }
    report.add((), || Mistake {
        path: FieldPath::of(HELD),
        problem: "this object is held".to_owned(),
        consequence: "deleting it would hang, then destroy real servers on release",
        fix: format!(
            "to destroy the servers, release it (label capi-guard/held=false) and delete it; \
             to drop the record alone, annotate it {DELETE_FOR_MOVE_ANNOTATION}, delete it and clear its finalizers"
        ),
    });
    Ok(())
}
