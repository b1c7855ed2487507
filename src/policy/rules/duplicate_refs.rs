//! A ClusterClass must not use one template for two jobs, nor one worker class name twice.

use std::collections::HashMap;

use crate::contract::class_slots::{Role, Slot, template_slots, worker_classes};
use crate::contract::kinds::CLUSTER_CLASS;
use crate::kubernetes::WrongType;
use crate::policy::finding::{Mistake, Report, Severity};
use crate::policy::review::Review;
use crate::policy::rule::{Kinds, On, Reads, Rule};
use crate::text::{plain, quoted};

pub const RULE: Rule = Rule {
    id: "duplicate-refs",
    default: Severity::Deny,
    summary: "A ClusterClass that uses one template for two jobs, or one worker class name twice.",
    on: &[On::CreateAndUpdate],
    reads: &[Reads(
        Kinds::Only(CLUSTER_CLASS),
        &[
            &["spec", "infrastructure"],
            &["spec", "controlPlane"],
            &["spec", "workers"],
        ],
    )],
    check,
};

fn check(
    Review {
        object, settings, ..
    }: &Review<'_>,
    report: &mut Report,
) -> Result<(), WrongType> {
    let spec = object.at(&["spec"])?;
    spec.members()?;
    let mut unreadable = Vec::new();
    let workers = worker_classes(&spec, &mut unreadable);
    let slots = template_slots(&spec, &workers, &mut unreadable);

    let doubled = doubled_control_plane(&slots, report);
    let others = slots
        .iter()
        .filter(|slot| !(doubled && slot.role == Role::ClusterInfrastructure));
    reused_templates(others, settings.strict_duplicate_refs, report);

    let mut first_use = HashMap::new();
    for worker in &workers {
        let Some(name) = &worker.name else { continue };
        let first = *first_use.entry((worker.list, name)).or_insert(worker);
        if !std::ptr::eq(first, worker) {
            report.add((worker.list, name), || Mistake {
                path: worker.name_path.clone(),
                problem: format!("{} is also the name of {}", quoted(name), first.field.path),
                consequence: "a topology could not tell the two apart",
                fix: "give each worker class its own name".to_owned(),
            });
        }
    }
    for wrong in unreadable {
        report.readable::<()>(Err(wrong));
    }
    Ok(())
}

/// Each slot gets its own object, so the names and versions do not matter.
fn doubled_control_plane(slots: &[Slot], report: &mut Report) -> bool {
    let in_role = |role| slots.iter().find(|slot| slot.role == role);
    let Some((control_plane, infrastructure)) =
        in_role(Role::ControlPlane).zip(in_role(Role::ClusterInfrastructure))
    else {
        return false;
    };
    let kind = control_plane.template.group_kind();
    let doubled = kind == infrastructure.template.group_kind();
    if doubled {
        report.add(kind, || Mistake {
            path: infrastructure.path.clone(),
            problem: format!(
                "{} is also the control plane ({})",
                plain(kind.kind),
                control_plane.path
            ),
            consequence: "each cluster would get two",
            fix: "use an infrastructure cluster template here".to_owned(),
        });
    }
    doubled
}

/// Slots come sorted by role, so reordering worker classes never makes a new finding.
fn reused_templates<'s>(slots: impl Iterator<Item = &'s Slot>, strict: bool, report: &mut Report) {
    let mut first_use = HashMap::new();
    for slot in slots.filter(|slot| !slot.template.name.is_empty()) {
        let first = *first_use.entry(&slot.template).or_insert(slot);
        let same_role = first.role == slot.role;
        if std::ptr::eq(first, slot) || (same_role && !strict) {
            continue;
        }
        report.add((&slot.template, slot.role), || {
            let template = format!(
                "{} {}",
                plain(&slot.template.kind),
                quoted(&slot.template.name)
            );
            let (consequence, fix) = if same_role {
                (
                    "duplicateRefs.strict refuses it",
                    "give each use its own template".to_owned(),
                )
            } else {
                (
                    "one of its two roles would get the wrong kind of object",
                    format!("use {} template here", slot.role.template()),
                )
            };
            let problem = format!(
                "{template} is also the {} ({})",
                first.role.name(),
                first.path
            );
            Mistake {
                path: slot.path.clone(),
                problem,
                consequence,
                fix,
            }
        });
    }
}
