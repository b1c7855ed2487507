//! A set counts the Machines that its selector matches. Those that it misses are built again.

use std::borrow::Cow;
use std::collections::HashSet;

use crate::contract::kinds::{MACHINE_DEPLOYMENT, MACHINE_SET};
use crate::contract::machines::replicas;
use crate::contract::selector::{
    MAX_LABEL_LENGTH, Requirement, SELECTOR, requirements, unusable_expressions,
};
use crate::kubernetes::{FieldPath, Keys, Object, WrongType};
use crate::names::{DEPLOYMENT_NAME_LABEL, SET_NAME_LABEL};
use crate::policy::finding::{Mistake, Report, Severity};
use crate::policy::review::Review;
use crate::policy::rule::{Kinds, On, Reads, Rule};
use crate::text::{plain, quoted};

const DEPLOYMENT_NAME: Keys = &["metadata", "labels", DEPLOYMENT_NAME_LABEL];

pub const RULE: Rule = Rule {
    id: "runaway",
    default: Severity::Warn,
    summary: "A selector that misses the Machines that it makes, or those that it has.",
    on: &[On::CreateAndUpdate],
    reads: &[
        Reads(Kinds::Only(MACHINE_DEPLOYMENT), &[SELECTOR]),
        Reads(Kinds::Only(MACHINE_SET), &[SELECTOR, DEPLOYMENT_NAME]),
    ],
    check,
};

fn check(review: &Review<'_>, report: &mut Report) -> Result<(), WrongType> {
    let object = review.object;
    let wanted = requirements(review.object);
    for requirement in &wanted {
        let Some((label, stamp)) = stamp(object, &requirement.key) else {
            continue;
        };
        if stamp.as_ref() != Some(&requirement.value) {
            report.add((label, &requirement.value), || Mistake {
                path: requirement.path(label),
                problem: format!(
                    "{} is not what Cluster API puts on its Machines",
                    quoted(&requirement.value)
                ),
                consequence: "they would never be counted, and be made without end",
                fix: match stamp {
                    Some(name) => format!("use {}, here and in the template", quoted(&name)),
                    None => "take it out, here and in the template".to_owned(),
                },
            });
        }
    }
    // A deployment's controller copies its selector to its sets, and that was judged on the
    // deployment.
    if let Some(old) = review.old
        && report.is_empty()
        && !review.is_by_controller()
    {
        check_change(old, &wanted, report);
    }
    check_expressions(review, report);
    Ok(())
}

fn check_expressions(review: &Review<'_>, report: &mut Report) {
    let has_machines = review.old.is_some_and(|old| replicas(old) != Some(0));
    for expression in unusable_expressions(review.object) {
        let describe = || Mistake {
            path: expression.path,
            problem: "Cluster API can use only an In with one value".to_owned(),
            consequence: "it would lose sight of its Machines, and never scale or replace one",
            fix: "use matchLabels, with labels that the Machines have".to_owned(),
        };
        // A group with no Machines only stalls. The subject is the same either way, so that an
        // UPDATE may keep the expression.
        if has_machines && !review.is_by_controller() {
            report.add("expression", describe);
        } else {
            report.add_doubt("expression", describe);
        }
    }
}

/// A label that Cluster API sets on the group's Machines whatever the template says, and its value.
/// The value is `None` if it will be the name of a set that does not exist yet.
fn stamp<'a>(group: &'a Object<'_>, key: &str) -> Option<(&'static str, Option<Cow<'a, str>>)> {
    let name = || {
        group
            .name()
            .filter(|name| (1..=MAX_LABEL_LENGTH).contains(&name.len()))
    };
    match (key, group.kind() == MACHINE_SET) {
        (DEPLOYMENT_NAME_LABEL, false) => Some((DEPLOYMENT_NAME_LABEL, Some(name()?))),
        (DEPLOYMENT_NAME_LABEL, true) => Some((
            DEPLOYMENT_NAME_LABEL,
            Some(group.peek(DEPLOYMENT_NAME).text()?),
        )),
        (SET_NAME_LABEL, false) => Some((SET_NAME_LABEL, None)),
        (SET_NAME_LABEL, true) => Some((SET_NAME_LABEL, Some(name()?))),
        _ => None,
    }
}

fn check_change(old: &Object<'_>, wanted: &[Requirement<'_>], report: &mut Report) {
    // Of the labels that Cluster API stamps, a wrong value has been reported already.
    let is_stamped = |key: &str| stamp(old, key).is_some();
    let mut unmet: Vec<_> = wanted
        .iter()
        .filter(|wanted| !is_stamped(&wanted.key))
        .collect();
    if unmet.is_empty() || replicas(old) == Some(0) || old.peek(&["spec"]).is_null() {
        return;
    }
    let mut had: HashSet<_> = requirements(old)
        .into_iter()
        .map(|had| (had.key, had.value))
        .collect();
    old.peek(&["spec", "template", "metadata", "labels"])
        .each_member(|key, value| had.extend(value.text().map(|value| (key, value))));
    unmet.retain(|wanted| !had.contains(&(wanted.key.clone(), wanted.value.clone())));
    if let Some(Requirement { key, value, .. }) = unmet.first() {
        report.add((), || Mistake {
            path: FieldPath::of(SELECTOR),
            problem: format!(
                "its Machines do not have the label {}={}",
                plain(key),
                plain(value)
            ),
            consequence: "they would be abandoned and as many built again",
            fix: "add the label to the template first, and to the selector once they have it"
                .to_owned(),
        });
    }
}
