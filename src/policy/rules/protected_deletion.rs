//! A protected object is deleted only after a write of its own has lifted the protection.

use crate::contract::kinds::{
    CLUSTER, CLUSTER_CLASS, MACHINE_DEPLOYMENT, MACHINE_POOL, is_being_moved,
};
use crate::kubernetes::{DEFINITION, FieldPath, GroupKind, NAMESPACE, WrongType};
use crate::policy::finding::{Mistake, Report, Severity};
use crate::policy::protection::{PROTECT, PROTECT_LABEL, is_container};
use crate::policy::review::{Review, Verb};
use crate::policy::rule::{Kinds, On, Reads, Rule};
use crate::policy::settings::{CONTROLLER_MANAGER, NAMESPACE_CONTROLLER};
use crate::text::{argument, plain};

pub const RULE: Rule = Rule {
    id: "protected-deletion",
    default: Severity::Deny,
    summary: "Deleting a protected object.",
    on: &[On::DeleteOfProtected],
    reads: &[Reads(Kinds::Protectable, &[PROTECT])],
    check,
};

fn check(review: &Review<'_>, report: &mut Report) -> Result<(), WrongType> {
    let object = review.object;
    let kind = review.object.kind();
    // A deletion cannot be undone, so refusing the rest of one would only leave it stuck.
    if object.is_terminating() || is_being_moved(object) || carries_out_a_permitted_change(review) {
        return Ok(());
    }
    report.add((), || {
        let is_labelled = object.label(PROTECT_LABEL).as_deref() == Some("true");
        let mut fix = format!("if that is meant, first label it {PROTECT_LABEL}=false");
        if let (CLUSTER, Some(name), Some(namespace)) = (kind, object.name(), object.namespace()) {
            let name = argument(&name, "CLUSTER");
            let namespace = argument(&namespace, "NAMESPACE");
            fix += &format!(", or run: kubectl capi-guard unprotect {name} -n {namespace}");
        }
        Mistake {
            path: FieldPath::of(PROTECT),
            problem: format!(
                "this {} is protected{}",
                plain(kind.kind),
                if is_labelled { "" } else { " by protect.all" }
            ),
            consequence: loss(kind),
            fix,
        }
    });
    Ok(())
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

fn loss(kind: GroupKind<'_>) -> &'static str {
    match kind {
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
