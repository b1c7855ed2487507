//! The checks before a release. To add one, add a function and one entry.

mod counts;
mod objects;
pub mod pairing;
mod refs;
pub mod secrets;

pub use objects::FOREIGN_PAUSE;

use super::family::{Family, named_cluster};
use super::inventory::{Inventory, Listing, NAMESPACE, SECRET};
use super::problem::Problem;
use super::record::Record;

pub const FORBIDDEN: &str = "forbidden";

/// One cluster under examination.
pub struct Subject<'a> {
    pub inventory: &'a Inventory,
    pub family: &'a Family<'a>,
    pub restore_label: &'a str,
}

impl Subject<'_> {
    /// What a release would wake: all of a stopped cluster, and the held objects of a running one.
    fn sleepers(&self) -> impl Iterator<Item = &Record> {
        let Family { members, shared, add_ons, .. } = self.family;
        let is_running = self.family.is_running();
        let own = members.iter().chain(shared).filter(move |record| !is_running || record.is_held());
        own.chain(add_ons.iter().filter(|add_on| add_on.is_held())).copied()
    }
}

type Check = fn(&Subject<'_>) -> Vec<Problem>;

const OF_ANY_CLUSTER: [Check; 6] = [
    refs::unreferenced,
    refs::unresolved,
    objects::namespace,
    objects::each,
    objects::label_in_selectors,
    objects::foreign_pauses,
];

/// A cluster that is yet to be built would fail all of these.
const OF_A_BUILT_CLUSTER: [Check; 6] = [
    secrets::certificates,
    secrets::kubeconfig,
    counts::replicas,
    counts::topology,
    refs::leftover_machines,
    objects::bindings,
];

pub fn of_cluster(subject: &Subject<'_>) -> Vec<Problem> {
    let mut problems: Vec<Problem> = OF_ANY_CLUSTER.iter().flat_map(|check| check(subject)).collect();
    match secrets::new_cluster(subject) {
        Some(problem) => problems.push(problem),
        None => problems.extend(OF_A_BUILT_CLUSTER.iter().flat_map(|check| check(subject))),
    }
    problems
}

pub fn of_unattached(inventory: &Inventory, record: &Record) -> Vec<Problem> {
    let mut problems = objects::one(inventory, record);
    problems.extend(objects::terminating_namespace(inventory, &record.key.namespace));
    if let Some(cluster) = named_cluster(record).filter(|cluster| inventory.lacks(cluster)) {
        let text = "missing, though held objects belong to it, and released they would act as if it were gone; \
                    let the restore finish";
        problems.push(Problem::blocker("missing-cluster", &cluster, text));
    }
    problems
}

/// A list that was refused is not an empty one.
pub fn of_listings(inventory: &Inventory) -> Vec<Problem> {
    let problem = |listing: &Listing| {
        let kind = listing.kind();
        if kind.is_guarded() || kind == SECRET || kind == NAMESPACE {
            let text = "you may not list this kind, so nobody can tell what is missing or held; \
                        ask for the role in policies/rbac.yaml";
            Problem::blocker(FORBIDDEN, listing, text)
        } else {
            Problem::warning(FORBIDDEN, listing, "you may not list this kind, so ownerReferences to it go unchecked")
        }
    };
    inventory.forbidden.iter().map(problem).collect()
}
