//! What `check` finds in manifests: the policy's rules on each object, and the checks that need
//! several. To add a check, add its file, its `mod` line and its entry in
//! `CHECKS`.

mod class_patch;
mod cloud_provider;
mod duplicate_object;
mod hetzner_spelling;
mod machine_subnet;
mod needless;
mod remediation;
mod shared_name;
mod shared_server;
mod stale_owner;
mod unresolved_ref;
pub mod version_fit;

use std::collections::HashSet;

use capi_guard::finding::{Finding, Mistake, Severity};
use capi_guard::internal::contract::kinds::MACHINE_SET;
use capi_guard::internal::kubernetes::{Keys, View};
use capi_guard::internal::policy::judgement::is_silenced;
use capi_guard::internal::policy::rules;
use capi_guard::settings::Settings;
use capi_guard_manifests::{ENCRYPTED, has_variable};

use crate::graph::patched::PatchedFields;
use crate::graph::{Graph, Key, Resource};

const CHECKS: &[Check] = &[
    shared_server::CHECK,
    hetzner_spelling::CHECK,
    cloud_provider::CHECK,
    machine_subnet::CHECK,
    shared_name::CHECK,
    duplicate_object::CHECK,
    unresolved_ref::CHECK,
    stale_owner::CHECK,
    version_fit::CHECK,
    remediation::CHECK,
    class_patch::CHECK,
];

/// How a value starts that is yet to be filled in or decrypted.
const UNKNOWN_STARTS: [&str; 2] = ["$", ENCRYPTED];

/// One check that needs more than one object.
struct Check {
    id: &'static str,
    /// `None` turns the check off.
    severity: fn(&Input<'_>) -> Option<Severity>,
    run: for<'a> fn(&Input<'a>) -> Mistakes<'a>,
}

/// Mistakes, each with the object that has it.
type Mistakes<'a> = Vec<(&'a Resource, Mistake)>;

/// Objects that belong together, and what is known of the files that they came from.
pub struct Input<'a> {
    pub graph: &'a Graph,
    pub settings: &'a Settings,
    /// The objects are a dump that will be restored.
    pub is_dump: bool,
    /// The user has not named these files.
    pub is_searched: bool,
    /// Says where a field is written, as `file:line`.
    pub place: &'a dyn Fn(&Resource, Keys) -> String,
    /// Says whether `clusterctl move` wrote an object.
    pub is_moved: &'a dyn Fn(&Resource) -> bool,
    /// Objects that are not in the graph but may be applied along with it, without their
    /// namespaces.
    pub nearby: &'a HashSet<Key>,
    /// The fields that kustomize would change before these objects are applied.
    pub patched: &'a PatchedFields,
}

/// A finding, and the object that it is about.
pub struct Found<'a> {
    pub resource: &'a Resource,
    pub finding: Finding,
}

#[cfg(test)]
pub fn ids() -> impl Iterator<Item = &'static str> {
    CHECKS.iter().map(|check| check.id)
}

/// Whether any rule or check reads this object.
pub fn can_matter(resource: &Resource) -> bool {
    resource.kind().is_guarded()
        || stale_owner::has_owner(resource)
        || hetzner_spelling::installed_by(resource).next().is_some()
}

fn by_rules<'a>(input: &Input<'a>) -> impl Iterator<Item = Found<'a>> {
    let of_object = |resource: &'a Resource| {
        capi_guard::preview(resource.object(), input.settings)
            .into_iter()
            .map(move |finding| Found { resource, finding })
    };
    input.graph.guarded().flat_map(of_object)
}

/// A patch leaves most of its object out, so only a value that would be denied counts.
pub fn check_patches<'a>(input: &Input<'a>) -> Vec<Found<'a>> {
    let is_about_a_value = |found: &Found<'_>| {
        !value_of(found).is_null() && found.finding.rule != rules::runaway::RULE.id
    };
    by_rules(input)
        .filter(|found| {
            found.finding.severity == Severity::Deny && is_about_a_value(found) && stands(found)
        })
        .collect()
}

/// In the order of the input.
pub fn findings<'a>(input: &Input<'a>) -> Vec<Found<'a>> {
    let mut found: Vec<Found<'a>> = by_rules(input).collect();
    for check in CHECKS {
        let Some(severity) = (check.severity)(input) else {
            continue;
        };
        let wrap = |(resource, mistake)| Found {
            resource,
            finding: Finding {
                rule: check.id,
                severity,
                mistake,
            },
        };
        found.extend((check.run)(input).into_iter().map(wrap));
    }
    found.retain(stands);
    needless::leave_out(&mut found, input);
    found.sort_by_key(|found| found.resource.number);
    found
}

fn stands(found: &Found<'_>) -> bool {
    !depends_on_a_variable(found) && !is_silenced(&found.finding, found.resource.object())
}

fn value_of<'a>(Found { resource, finding }: &Found<'a>) -> View<'a> {
    finding.mistake.path.find(resource.object().peek(&[]))
}

/// What a variable or an encrypted value will hold is unknown, so it is not judged.
fn depends_on_a_variable(found @ Found { resource, finding }: &Found<'_>) -> bool {
    let value = value_of(found);
    if finding.rule == unresolved_ref::CHECK.id {
        return false;
    }
    if finding.rule == rules::cloud_provider::RULE.id {
        return value.mentions(&UNKNOWN_STARTS);
    }
    let is_about_its_name = finding.rule == rules::runaway::RULE.id
        || (finding.rule == rules::machine_selector::RULE.id && resource.is(MACHINE_SET));
    (is_about_its_name && has_variable(&resource.key.name))
        || value.text().is_some_and(|text| has_variable(&text))
}
