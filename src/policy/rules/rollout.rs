//! A small edit can replace every machine of a protected group.

use crate::before_after::BeforeAfter;
use crate::contract::kinds::{CLUSTER, MACHINE_DEPLOYMENT};
use crate::contract::rollout::{Replacement, replacements};
use crate::kubernetes::WrongType;
use crate::policy::finding::{Mistake, Report, Severity};
use crate::policy::protection::HOW_TO_APPROVE;
use crate::policy::review::Review;
use crate::policy::rule::{Kinds, On, Reads, Rule};
use crate::text::plain;

pub const RULE: Rule = Rule {
    id: "rollout",
    default: Severity::Warn,
    summary: "A change that replaces a protected group's machines.",
    on: &[On::UpdateOfProtected],
    reads: &[
        Reads(Kinds::Only(CLUSTER), &[&["spec", "topology"]]),
        Reads(Kinds::Only(MACHINE_DEPLOYMENT), &[&["spec"]]),
        Reads(Kinds::ControlPlanes, &[&["spec"]]),
    ],
    check,
};

fn check(Review { object, old, .. }: &Review<'_>, report: &mut Report) -> Result<(), WrongType> {
    let Some(old) = old else { return Ok(()) };
    for Replacement {
        field,
        part,
        machines,
    } in replacements(BeforeAfter::new(old, object))
    {
        report.add(&field, || {
            let machines = match machines {
                Some(1) => "up to 1 machine".to_owned(),
                Some(count) => format!("up to {count} machines"),
                None => "all its machines".to_owned(),
            };
            Mistake {
                path: field.clone(),
                problem: format!(
                    "changing {} replaces {machines}",
                    part.map_or("it".to_owned(), |part| plain(&part))
                ),
                consequence: "running servers are destroyed",
                fix: HOW_TO_APPROVE.to_owned(),
            }
        });
    }
    Ok(())
}
