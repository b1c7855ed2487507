//! ownerReferences in a dump. The garbage collector ignores pauses, so only a check before the
//! restore is early enough.

use capi_guard::finding::{FieldPath, Mistake, Severity};
use capi_guard::internal::kubernetes::Keys;

use super::{Check, Input, Mistakes};
use crate::graph::Resource;

pub const CHECK: Check = Check {
    id: "stale-owner",
    severity: |input| input.is_dump.then_some(Severity::Deny),
    run,
};

const OWNERS: Keys = &["metadata", "ownerReferences"];

pub fn has_owner(resource: &Resource) -> bool {
    resource
        .object()
        .peek(OWNERS)
        .items()
        .is_some_and(|mut all| all.next().is_some())
}

/// Every kind is checked, since certificate Secrets have owners too. Files from `clusterctl move`
/// are exempt, because it needs the references and rewrites them.
fn run<'a>(input: &Input<'a>) -> Mistakes<'a> {
    let mistake = || Mistake {
        path: FieldPath::of(OWNERS),
        problem: "a restored owner gets a new UID".to_owned(),
        consequence: "the garbage collector would delete this object",
        fix: "remove the field; controllers set it again".to_owned(),
    };
    input
        .graph
        .all()
        .iter()
        .filter(|resource| has_owner(resource) && !(input.is_moved)(resource))
        .map(|resource| (resource, mistake()))
        .collect()
}
