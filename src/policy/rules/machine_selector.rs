//! Selectors that claim what belongs to another MachineDeployment or MachineSet.

use crate::contract::kinds::{MACHINE_DEPLOYMENT, MACHINE_SET};
use crate::contract::selector::{MAX_LABEL_LENGTH, SELECTOR};
use crate::kubernetes::{Object, WrongType};
use crate::names::{CLUSTER_NAME_LABEL, DEPLOYMENT_NAME_LABEL, SET_NAME_LABEL};
use crate::policy::finding::{Mistake, Report, Severity};
use crate::policy::review::Review;
use crate::policy::rule::{Kinds, On, Reads, Rule};
use crate::text::quoted;

pub const RULE: Rule = Rule {
    id: "machine-selector",
    default: Severity::Warn,
    summary: "A selector that claims another deployment's or set's objects.",
    on: &[On::CreateAndUpdate],
    reads: &[
        Reads(Kinds::Only(MACHINE_DEPLOYMENT), &[SELECTOR]),
        Reads(Kinds::Only(MACHINE_SET), &[SELECTOR]),
    ],
    check,
};

fn check(Review { object, .. }: &Review<'_>, report: &mut Report) -> Result<(), WrongType> {
    if object.kind() == MACHINE_SET {
        check_set(object, report)
    } else {
        check_deployment(object, report)
    }
}

/// An empty selector is safe: Cluster API adds the deployment's name to that one alone.
fn check_deployment(object: &Object<'_>, report: &mut Report) -> Result<(), WrongType> {
    let labels = object.at(&["spec", "selector", "matchLabels"])?;
    let keys = labels.members()?;
    if keys.is_empty() || keys.iter().any(|(key, _)| key != CLUSTER_NAME_LABEL) {
        return Ok(());
    }
    if object
        .at(&["spec", "selector", "matchExpressions"])?
        .items()?
        .next()
        .is_none()
    {
        report.add((), || Mistake {
            path: labels.path,
            problem: "selects on the cluster name alone".to_owned(),
            consequence: "it would adopt its siblings' ownerless MachineSets and scale them down",
            fix: format!("add {DEPLOYMENT_NAME_LABEL} here and to the template"),
        });
    }
    Ok(())
}

fn check_set(object: &Object<'_>, report: &mut Report) -> Result<(), WrongType> {
    let label = object.at(&["spec", "selector", "matchLabels", SET_NAME_LABEL])?;
    let name = object
        .name()
        .filter(|name| (1..=MAX_LABEL_LENGTH).contains(&name.len()));
    if let Some((selected, name)) = label.text()?.zip(name)
        && selected != name
    {
        report.add(&selected, || Mistake {
            path: label.path.clone(),
            problem: format!("{} is another set's name", quoted(&selected)),
            consequence: "this set would miss its own Machines and keep creating more",
            fix: format!("use {}", quoted(&name)),
        });
    }
    Ok(())
}
