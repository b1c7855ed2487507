//! Kubernetes goes up one minor version at a time, and never down. `check` adds the versions of
//! workers and of images.

use crate::before_after::BeforeAfter;
use crate::contract::group::CONTROL_PLANE_VERSION;
use crate::kubernetes::{FieldPath, Keys, Object, WrongType};
use crate::policy::finding::{Mistake, Report, Severity};
use crate::policy::review::Review;
use crate::policy::rule::{Kinds, On, Reads, Rule};
use crate::providers;
use crate::providers::flags::minor_of;

/// The lowest version among a control plane's Machines.
const RUNNING_VERSION: Keys = &["status", "version"];

pub const RULE: Rule = Rule {
    id: "version-fit",
    default: Severity::Warn,
    summary: "A control plane that skips a minor version, or goes back one.",
    on: &[On::Update],
    reads: &[Reads(Kinds::ControlPlanes, &[CONTROL_PLANE_VERSION])],
    check,
};

fn check(Review { object, old, .. }: &Review<'_>, report: &mut Report) -> Result<(), WrongType> {
    let Some(old) = old else { return Ok(()) };
    let Some(written) = BeforeAfter::new(*old, *object)
        .map(|control_plane| minor_at(control_plane, CONTROL_PLANE_VERSION))
        .on_both_sides()
        .filter(BeforeAfter::differs)
    else {
        return Ok(());
    };
    // Measured from what runs, so that an upgrade that is stuck can be taken back.
    let from = minor_at(old, RUNNING_VERSION).unwrap_or(written.before);
    let to = written.after;
    let (consequence, fix) = if to < from {
        (
            "its API servers and etcd would meet data that is too new for them",
            format!("stay on 1.{from}, or restore a snapshot of etcd from before the upgrade"),
        )
    } else if to - from > 1 && !is_left_to_its_webhook(object, written) {
        (
            "its old and new members could not work together",
            format!("go to 1.{} first, and wait for that to finish", from + 1),
        )
    } else {
        return Ok(());
    };
    report.add((), || Mistake {
        path: FieldPath::of(CONTROL_PLANE_VERSION),
        problem: format!("goes from Kubernetes 1.{from} to 1.{to}"),
        consequence,
        fix,
    });
    Ok(())
}

fn is_left_to_its_webhook(control_plane: &Object<'_>, written: BeforeAfter<u32>) -> bool {
    written.after.saturating_sub(written.before) > 1
        && providers::control_plane(control_plane.kind().kind)
            .is_some_and(|known| known.refuses_a_skipped_version)
}

fn minor_at(control_plane: &Object<'_>, keys: Keys) -> Option<u32> {
    minor_of(&control_plane.peek(keys).text()?)
}
