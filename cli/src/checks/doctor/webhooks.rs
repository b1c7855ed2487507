//! Requests that the API server keeps from the policy, although the module would judge them.

use capi_guard::internal::kubernetes::{DEFINITION, NAMESPACE};
use capi_guard::internal::packaging::match_conditions;
use k8s_openapi::api::admissionregistration::v1::ValidatingWebhook;
use kube_core::{Selector, SelectorExt};

use super::{Check, REGENERATE, Subject};
use crate::checks::problem::{Level, Problem};
use crate::graph::installation::{matches, policy};

const STALE: &str = "stale-manifests";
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
    let fails_open = (main.failure_policy.as_deref() == Some("Ignore")).then(|| {
        let text = "has failurePolicy: Ignore, so nothing is guarded while policy-server is down; \
            set it to Fail";
        Level::Risk.problem(FAILS_OPEN, &policy(), text)
    });
    [
        other_conditions(subject, main),
        unseen_containers(subject),
        fails_open,
    ]
    .into_iter()
    .flatten()
    .chain(excluded(subject, main))
    .collect()
}

fn other_conditions(subject: &Subject<'_>, main: &ValidatingWebhook) -> Option<Problem> {
    // Without the settings, nobody can say what the conditions should be.
    let wanted = match_conditions(subject.installation.policy.settings.as_ref().ok()?);
    let is_wanted = |found: &str| {
        wanted
            .iter()
            .any(|(_, cel)| cel.split_whitespace().eq(found.split_whitespace()))
    };
    main.match_conditions
        .iter()
        .flatten()
        .find(|found| !is_wanted(&found.expression))?;
    let text = format!(
        "its matchConditions are not those for its settings, so protection, holds or rules may \
         miss requests; {REGENERATE}"
    );
    Some(Level::Blocker.problem(STALE, &policy(), text))
}

fn unseen_containers(subject: &Subject<'_>) -> Option<Problem> {
    let webhooks = || subject.installation.policy.webhooks.iter().flatten();
    let unseen = [NAMESPACE, DEFINITION]
        .into_iter()
        .find(|kind| !webhooks().any(|webhook| matches(webhook, kind.group, "DELETE")))?;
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
        change the selector";
    namespaces
        .filter(|namespace| {
            !selector.matches(&namespace.metadata().labels.clone().unwrap_or_default())
        })
        .map(|namespace| Level::Blocker.problem(EXCLUDED, &namespace.key, text))
        .collect()
}
