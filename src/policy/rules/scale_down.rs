//! One write must not take most of a protected group's machines.

use crate::before_after::BeforeAfter;
use crate::contract::kinds::{CLUSTER, MACHINE_DEPLOYMENT, MACHINE_POOL};
use crate::contract::resize::{self, Cause, Resize};
use crate::contract::size::{REPLICAS, WORKER_SIZE};
use crate::kubernetes::WrongType;
use crate::policy::finding::{Mistake, Report, Severity};
use crate::policy::protection::HOW_TO_APPROVE;
use crate::policy::review::{Review, Verb};
use crate::policy::rule::{Kinds, On, Reads, Rule};
use crate::text::quoted;

pub const RULE: Rule = Rule {
    id: "scale-down",
    default: Severity::Deny,
    summary: "Removing all or most of a protected group's machines in one write.",
    on: &[
        On::UpdateOfProtected,
        On::ScaleOfControlPlane,
        On::UpdateOfCovered,
        On::ScaleOfCovered,
    ],
    reads: &[
        Reads(Kinds::Only(CLUSTER), &[&["spec", "topology"]]),
        Reads(Kinds::Only(MACHINE_DEPLOYMENT), WORKER_SIZE),
        Reads(Kinds::Only(MACHINE_POOL), WORKER_SIZE),
        Reads(Kinds::ControlPlanes, &[REPLICAS]),
    ],
    check,
};

fn check(
    &Review {
        verb,
        object,
        old,
        settings,
        cover,
        ..
    }: &Review<'_>,
    report: &mut Report,
) -> Result<(), WrongType> {
    let Some(old) = old else { return Ok(()) };
    let objects = BeforeAfter::new(old, object);
    let resizes = match verb {
        Verb::Scale(scaled) => vec![resize::by_scale(objects, scaled.is_control_plane())],
        _ => resize::resizes(objects),
    };
    for resize in resizes {
        if let Some(consequence) = harm(
            &resize,
            settings.protect.max_scale_down,
            object.kind() == CLUSTER,
        ) {
            report.add(&resize.field, || {
                cover.explain(describe(&resize, consequence, verb))
            });
        }
    }
    Ok(())
}

fn harm(resize: &Resize, max_percent: u8, is_in_topology: bool) -> Option<&'static str> {
    const ALL: &str = "all its machines would be destroyed";
    if resize.to == 0 && resize.from != Some(0) {
        return Some(ALL);
    }
    let from = resize.from?;
    let removed = from.saturating_sub(resize.to);
    let is_over_the_limit = removed as u128 * 100 > from as u128 * u128::from(max_percent);
    if removed == 0 {
        None
    } else if resize.to == 1 && resize.is_control_plane {
        Some("the control plane would have no spare")
    } else if removed > 1 && is_over_the_limit {
        Some("more machines would be destroyed than protect.maxScaleDown allows")
    } else if is_in_topology && resize.cause == Cause::Dropped {
        // People drop `replicas` to mean "keep the size", and the Cluster does not show them the
        // default that follows.
        Some("machines would be destroyed")
    } else {
        None
    }
}

fn describe(
    Resize {
        field,
        from,
        to,
        cause,
        is_control_plane,
    }: &Resize,
    consequence: &'static str,
    verb: Verb,
) -> Mistake {
    let from = match from {
        Some(least) if *cause == Cause::TakenFromAutoscaler => {
            format!("from the autoscaler's {least} or more ")
        }
        Some(size) => format!("from {size} "),
        None => String::new(),
    };
    let (problem, remedy) = match cause {
        Cause::Set | Cause::TakenFromAutoscaler => (format!("goes {from}to {to}"), ""),
        Cause::Dropped if *is_control_plane => (
            format!("is left out, which takes it {from}to {to}"),
            "put it back; ",
        ),
        Cause::Dropped => (
            format!("is left out, which takes it {from}to {to}"),
            "put it back, or set the autoscaler's min-size and max-size annotations; ",
        ),
        Cause::EntryRemoved(name) => (
            format!("the entry {} is removed or renamed", quoted(name)),
            "put it back; ",
        ),
    };
    let fix = match verb {
        Verb::Scale(_) => format!(
            "a scale cannot be approved, so patch the {} itself, with a new value in the \
             annotation capi-guard/approved",
            if *is_control_plane {
                "control plane"
            } else {
                "group"
            }
        ),
        _ => format!("{remedy}{HOW_TO_APPROVE}"),
    };
    Mistake {
        path: field.clone(),
        problem,
        consequence,
        fix,
    }
}
