//! With `managed-by`, an infrastructure cluster's provider builds nothing and says nothing.

use crate::kubernetes::{Keys, Object, WrongType};
use crate::names::MANAGED_BY_ANNOTATION;
use crate::policy::finding::{Mistake, Report, Severity};
use crate::policy::review::Review;
use crate::policy::rule::{Kinds, On, Reads, Rule};
use crate::providers::{self, k0smotron, kamaji};

const MANAGED_BY: Keys = &["metadata", "annotations", MANAGED_BY_ANNOTATION];

pub const RULE: Rule = Rule {
    id: "externally-managed",
    default: Severity::Warn,
    summary: "An infrastructure cluster that gains the managed-by annotation.",
    on: &[On::CreateAndUpdate],
    reads: &[Reads(Kinds::InfrastructureClusters, &[MANAGED_BY])],
    check,
};

fn check(Review { object, .. }: &Review<'_>, report: &mut Report) -> Result<(), WrongType> {
    let annotation = object.at(MANAGED_BY)?;
    let Some(manager) = annotation.text()? else {
        return Ok(());
    };
    let is_taken_care_of = kamaji::manages(&manager, object.kind().kind)
        || (manager == k0smotron::AS_MANAGER && names_its_network(object));
    if is_taken_care_of {
        return Ok(());
    }
    // Any value has the same effect, so changing it brings in nothing new.
    report.add((), || {
        let (consequence, fix) = if manager == k0smotron::AS_MANAGER {
            (
                "Machines get no network (recent k0smotron sets readiness itself, nothing more)",
                "remove it unless the network exists",
            )
        } else {
            (
                "Machines wait until another party marks it ready",
                "remove it unless something else manages this infrastructure",
            )
        };
        Mistake {
            path: annotation.path,
            problem: "the provider will build nothing".to_owned(),
            consequence,
            fix: fix.to_owned(),
        }
    });
    Ok(())
}

fn names_its_network(infrastructure: &Object<'_>) -> bool {
    providers::infrastructure_cluster(infrastructure.kind())
        .and_then(|known| known.given_network.as_ref())
        .and_then(|network| infrastructure.peek(network.keys).text())
        .is_some_and(|id| !id.is_empty())
}
