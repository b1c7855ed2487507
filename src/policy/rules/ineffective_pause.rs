//! The paused annotation where it does not do what it seems to say.

use crate::contract::kinds::{CLUSTER, PAUSED, SPEC_PAUSED};
use crate::kubernetes::WrongType;
use crate::policy::finding::{Mistake, Report, Severity};
use crate::policy::review::Review;
use crate::policy::rule::{Kinds, On, Reads, Rule};

pub const RULE: Rule = Rule {
    id: "ineffective-pause",
    default: Severity::Warn,
    summary: "A paused annotation that does not do what it seems to say.",
    on: &[On::CreateAndUpdate],
    reads: &[
        Reads(Kinds::ClusterApi, &[PAUSED]),
        Reads(Kinds::Only(CLUSTER), &[SPEC_PAUSED]),
    ],
    check,
};

fn check(Review { object, .. }: &Review<'_>, report: &mut Report) -> Result<(), WrongType> {
    if object.peek(PAUSED).is_null() {
        return Ok(());
    }
    let annotation = object.at(PAUSED)?;
    let says_false = annotation
        .text()?
        .is_some_and(|value| value.eq_ignore_ascii_case("false"));
    let mistake = |problem: &str, consequence, fix: &str| Mistake {
        path: annotation.path.clone(),
        problem: problem.to_owned(),
        consequence,
        fix: fix.to_owned(),
    };
    if says_false {
        report.add("false", || {
            mistake(
                "any value pauses, even \"false\"",
                "this object is not reconciled",
                "remove the annotation to unpause it",
            )
        });
    } else if object.kind() == CLUSTER && object.at(SPEC_PAUSED)?.boolean()? != Some(true) {
        report.add("alone", || {
            mistake(
                "pauses the Cluster object alone",
                "its Machines are still created and deleted",
                "set spec.paused: true to pause them too",
            )
        });
    }
    Ok(())
}
