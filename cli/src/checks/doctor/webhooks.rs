//! Requests that the API server keeps from the policy, although the module would judge them.

use capi_guard::internal::kubernetes::{DEFINITION, NAMESPACE};
use capi_guard::internal::packaging::{lookup_conditions, match_conditions};
use k8s_openapi::api::admissionregistration::v1::ValidatingWebhook;
use kube_core::{Selector, SelectorExt};

use super::{Check, REGENERATE, Subject};
use crate::checks::problem::{Level, Problem};
use crate::graph::Key;
use crate::graph::installation::{LOOKUPS_POLICY, policy, policy_named};

pub const STALE: &str = "stale-manifests";
const FAILS_OPEN: &str = "fails-open";
const EXCLUDED: &str = "excluded-namespace";
pub const CHECK: Check = Check {
    ids: &[STALE, FAILS_OPEN, EXCLUDED],
    run,
};

fn run(subject: &Subject<'_>) -> Vec<Problem> {
    let Some(main) = subject.installation.policy.main_webhook() else {
        return Vec::new();
    };
    let installed = &subject.installation.policy;
    // Without the settings, nobody can say what the conditions should be.
    let wanted = installed.settings.as_ref().ok().map(match_conditions);
    let mut problems = examine(&policy(), main, wanted);
    if let Some(lookups) = installed.lookups_webhook() {
        let spec = subject.installation.lookups_policy.as_ref().ok();
        let wanted = spec.map(|spec| lookup_conditions(&spec.settings));
        problems.extend(examine(&policy_named(LOOKUPS_POLICY), lookups, wanted));
    }
    problems.extend(unseen_containers(subject));
    problems.extend(excluded(subject, main));
    problems
}

fn examine(
    policy: &Key,
    webhook: &ValidatingWebhook,
    wanted: Option<[(&str, String); 3]>,
) -> Vec<Problem> {
    let mut problems = Vec::new();
    if webhook.failure_policy.as_deref() == Some("Ignore") {
        let text = "has failurePolicy: Ignore, so nothing is guarded while policy-server is down; \
            set it to Fail";
        problems.push(Level::Risk.problem(FAILS_OPEN, policy, text));
    }
    let Some(wanted) = wanted else {
        return problems;
    };
    let is_wanted = |found: &str| {
        wanted
            .iter()
            .any(|(_, cel)| cel.split_whitespace().eq(found.split_whitespace()))
    };
    let mut conditions = webhook.match_conditions.iter().flatten();
    if conditions.any(|found| !is_wanted(&found.expression)) {
        let text = format!(
            "its matchConditions are not those for its settings, so protection, holds or rules may \
             miss requests; {REGENERATE}"
        );
        problems.push(Level::Blocker.problem(STALE, policy, text));
    }
    problems
}

pub fn unseen_containers(subject: &Subject<'_>) -> Option<Problem> {
    let unseen = [NAMESPACE, DEFINITION]
        .into_iter()
        .find(|kind| !subject.installation.policy.sees_deletion_of(*kind))?;
    let text = format!(
        "no policy sees the DELETE of a {}, so its protect label does nothing; {REGENERATE}",
        unseen.kind
    );
    Some(Level::Blocker.problem(STALE, &policy(), text))
}

/// Kubewarden leaves out its own namespace.
fn excluded(subject: &Subject<'_>, main: &ValidatingWebhook) -> Vec<Problem> {
    let Some(Ok(selector)) = main.namespace_selector.clone().map(Selector::try_from) else {
        return Vec::new();
    };
    let namespaces = subject
        .selection
        .clusters
        .iter()
        .filter_map(|cluster| subject.graph.namespace(&cluster.key().namespace));
    let text = "has Clusters, and the policy's namespaceSelector leaves it out; move them, or \
        change the selector; for Kubewarden's own namespace, set \
        allowInsideAdmissionControllerNamespace on each policy";
    namespaces
        .filter(|namespace| {
            !selector.matches(&namespace.metadata().labels.clone().unwrap_or_default())
        })
        .map(|namespace| Level::Blocker.problem(EXCLUDED, &namespace.key, text))
        .collect()
}
