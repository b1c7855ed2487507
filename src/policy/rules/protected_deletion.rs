//! A protected object is deleted only after a write of its own has lifted the protection.

use crate::contract::kinds::{
    CLUSTER, CLUSTER_CLASS, MACHINE, MACHINE_DEPLOYMENT, MACHINE_POOL, is_being_moved,
};
use crate::kubernetes::{DEFINITION, FieldPath, NAMESPACE, Object, SECRET, WrongType};
use crate::policy::finding::{Mistake, Report, Severity};
use crate::policy::parts::Part;
use crate::policy::protection::{
    Cover, HOW_TO_MEND_LOOKUPS, LOOKUP_FAILED, PROTECT, PROTECT_LABEL, is_container,
};
use crate::policy::review::{Review, Verb};
use crate::policy::rule::{Kinds, On, Reads, Rule};
use crate::policy::settings::{CONTROLLER_MANAGER, NAMESPACE_CONTROLLER};
use crate::text::{argument, plain, quoted};

pub const RULE: Rule = Rule {
    id: "protected-deletion",
    default: Severity::Deny,
    summary: "Deleting a protected object.",
    on: &[On::DeleteOfProtected, On::DeleteOfCovered],
    reads: &[Reads(Kinds::Protectable, &[PROTECT])],
    check,
};

fn check(review: &Review<'_>, report: &mut Report) -> Result<(), WrongType> {
    let object = review.object;
    // A deletion cannot be undone, so refusing the rest of one would only leave it stuck.
    if object.is_terminating() || is_being_moved(object) || carries_out_a_permitted_change(review) {
        return Ok(());
    }
    report.add((), || Mistake {
        path: FieldPath::of(PROTECT),
        problem: problem(review),
        consequence: loss(object),
        fix: fix(review),
    });
    Ok(())
}

fn problem(Review { object, cover, .. }: &Review<'_>) -> String {
    let kind = plain(object.kind().kind);
    match cover {
        Cover::Cluster(name) => format!(
            "this {kind} belongs to the protected Cluster {}",
            quoted(name)
        ),
        Cover::Unknown(error) => format!("{LOOKUP_FAILED} ({error})"),
        _ if object.label(PROTECT_LABEL).as_deref() == Some("true") => {
            format!("this {kind} is protected")
        }
        _ => format!("this {kind} is protected by protect.all"),
    }
}

fn fix(Review { object, cover, .. }: &Review<'_>) -> String {
    let exempt = format!("if that is meant, first label it {PROTECT_LABEL}=false");
    if let Cover::Unknown(_) = cover {
        return format!("{HOW_TO_MEND_LOOKUPS}; {exempt}");
    }
    if Part::from_object(object) == Some(Part::Server) {
        return format!("delete its Machine or MachinePool, which drains first; {exempt}");
    }
    if let (CLUSTER, Some(name), Some(namespace)) =
        (object.kind(), object.name(), object.namespace())
    {
        let name = argument(&name, "CLUSTER");
        let namespace = argument(&namespace, "NAMESPACE");
        return format!("{exempt}, or run: kubectl capi-guard unprotect {name} -n {namespace}");
    }
    exempt
}

/// Controllers delete a cluster's parts once the Cluster, or a topology's entry, was allowed to go.
/// Emptying a Namespace is not that: it would take the parts from under a Cluster that stays.
fn carries_out_a_permitted_change(review: &Review<'_>) -> bool {
    let empties_a_namespace = match review.user_name() {
        NAMESPACE_CONTROLLER => true,
        CONTROLLER_MANAGER => review.verb == Verb::DeleteCollection,
        _ => false,
    };
    let kind = review.object.kind();
    review.is_by_controller() && kind != CLUSTER && !is_container(kind) && !empties_a_namespace
}

fn loss(object: &Object<'_>) -> &'static str {
    let kind = object.kind();
    match kind {
        MACHINE => "it cannot be deleted: that would destroy a server of the control plane",
        SECRET => "it cannot be deleted: no running server would trust a new one",
        _ if kind.stands_for_servers() => {
            "it cannot be deleted: that would destroy running servers"
        }
        CLUSTER => "it cannot be deleted: that would destroy all its servers",
        CLUSTER_CLASS => {
            "it cannot be deleted: its clusters could no longer be changed or restored"
        }
        MACHINE_DEPLOYMENT | MACHINE_POOL => {
            "it cannot be deleted: that would destroy all its workers"
        }
        NAMESPACE => "it cannot be deleted: that would erase the clusters in it, and their CAs",
        DEFINITION => {
            "it cannot be deleted: that would delete every object of its kind, and destroy their \
             servers"
        }
        _ if kind.is_control_plane() => {
            "it cannot be deleted: that would destroy the control plane, etcd and the CA"
        }
        _ => "it cannot be deleted: that would destroy the cluster's network and load balancer",
    }
}
