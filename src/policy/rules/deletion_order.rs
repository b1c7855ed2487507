//! Cluster API deletes a cluster's parts in an order that works, and makes none of them again.

use crate::contract::kinds::{CLUSTER, is_being_moved};
use crate::kubernetes::{FieldPath, OWNERS, WrongType};
use crate::policy::finding::{Mistake, Report, Severity};
use crate::policy::review::Review;
use crate::policy::rule::{Kinds, On, Reads, Rule};
use crate::text::quoted;

pub const RULE: Rule = Rule {
    id: "deletion-order",
    default: Severity::Warn,
    summary: "Deleting a Cluster's control plane or infrastructure before the Cluster.",
    on: &[On::DeleteOfOwned],
    reads: &[
        Reads(Kinds::ControlPlanes, &[OWNERS]),
        Reads(Kinds::InfrastructureClusters, &[OWNERS]),
    ],
    check,
};

fn check(Review { object, .. }: &Review<'_>, report: &mut Report) -> Result<(), WrongType> {
    if object.is_terminating() || is_being_moved(object) {
        return Ok(());
    }
    if let Some(cluster) = object.owner_name(CLUSTER) {
        report.add((), || Mistake {
            path: FieldPath::of(OWNERS),
            problem: format!("Cluster {} owns this", quoted(&cluster)),
            consequence: if object.kind().is_control_plane() {
                "deleting it first takes etcd and the CA from under its workers"
            } else {
                "deleting it first takes the network from under its servers, which may never be \
                 cleaned up"
            },
            fix: "delete the Cluster alone, which removes its parts in order".to_owned(),
        });
    }
    Ok(())
}
