//! What `check` finds in manifests: the policy's rules on each object, and the checks that need
//! several. To add a check, add its file and its name in the list.

use capi_guard::finding::{Finding, Mistake, Severity};
use capi_guard::internal::contract::kinds::MACHINE_SET;
use capi_guard::internal::kubernetes::{Keys, Step, View};
use capi_guard::internal::policy::judgement::is_silenced;
use capi_guard::internal::policy::rules;
use capi_guard::settings::Settings;
use capi_guard_manifests::{VARIABLE_STARTS, has_variable};

use crate::graph::{Graph, Resource};

macro_rules! checks {
    ($($name:ident,)*) => {
        $(mod $name;)*
        const CHECKS: &[Check] = &[$($name::CHECK),*];
    };
}

checks! {
    shared_server,
    hetzner_spelling,
    cloud_provider,
    machine_subnet,
    shared_name,
    duplicate_object,
    unresolved_ref,
    stale_owner,
}

struct Check {
    id: &'static str,
    /// `None` turns the check off.
    severity: fn(&Input<'_>) -> Option<Severity>,
    run: for<'a> fn(&Input<'a>) -> Mistakes<'a>,
}

type Mistakes<'a> = Vec<(&'a Resource, Mistake)>;

pub struct Input<'a> {
    pub graph: &'a Graph,
    pub settings: &'a Settings,
    /// The objects are a dump that will be restored.
    pub is_dump: bool,
    /// Says where a field is written, as `file:line`.
    pub place: &'a dyn Fn(&Resource, Keys) -> String,
}

/// A finding, and the object that it is about.
pub struct Found<'a> {
    pub resource: &'a Resource,
    pub finding: Finding,
}

/// In the order of the input.
pub fn findings<'a>(input: &Input<'a>) -> Vec<Found<'a>> {
    let mut found = Vec::new();
    for resource in input.graph.guarded() {
        found.extend(
            capi_guard::preview(resource.object(), input.settings)
                .into_iter()
                .map(|finding| Found { resource, finding }),
        );
    }
    for check in CHECKS {
        let Some(severity) = (check.severity)(input) else { continue };
        let wrap = |(resource, mistake)| Found { resource, finding: Finding { rule: check.id, severity, mistake } };
        found.extend((check.run)(input).into_iter().map(wrap));
    }
    found.retain(|found| !depends_on_a_variable(found) && !is_silenced(&found.finding, found.resource.object()));
    found.sort_by_key(|found| found.resource.number);
    found
}

/// What a `${VARIABLE}` will hold is unknown, so it is not judged.
fn depends_on_a_variable(Found { resource, finding }: &Found<'_>) -> bool {
    let value = finding.mistake.path.steps().iter().fold(resource.object().peek(&[]), |view, step| match step {
        Step::Key(key) => view.get(key),
        Step::Index(index) => view.items().and_then(|mut items| items.nth(*index)).unwrap_or(View::NULL),
    });
    if finding.rule == rules::cloud_provider::RULE.id {
        return value.mentions(&VARIABLE_STARTS);
    }
    let is_about_its_name = finding.rule == rules::runaway::RULE.id
        || (finding.rule == rules::machine_selector::RULE.id && resource.is(MACHINE_SET));
    (is_about_its_name && has_variable(&resource.key.name)) || value.text().is_some_and(|text| has_variable(&text))
}
