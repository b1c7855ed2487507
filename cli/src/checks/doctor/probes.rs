//! What the dry runs show: that the policy answers, denies and holds.

use capi_guard::finding::Severity;
use capi_guard::internal::policy::rules::{RULES, provider_id};

use super::{Check, REGENERATE, Subject};
use crate::checks::problem::{Level, Problem};
use crate::graph::installation::{Answer, Objector, Refusal, policy};

/// No kind may have white space in its ID.
pub const BAD_ID: &str = "doctor://not an id";

pub const ANSWERS: &str = "policy-answers";
pub const DENIES: &str = "policy-denies";
const HOLDS: &str = "policy-holds";
pub const CHECK: Check = Check {
    ids: &[ANSWERS, DENIES, HOLDS],
    run,
};

fn run(subject: &Subject<'_>) -> Vec<Problem> {
    let (is_denied, is_noticed) = match &subject.installation.mistake {
        Answer::Refused(refusal) if refusal.by == Objector::Rule(provider_id::RULE.id) => {
            (true, true)
        }
        Answer::Refused(refusal) => return vec![no_answer(refusal)],
        Answer::Accepted { warned_by, .. } => (false, warned_by.contains(&provider_id::RULE.id)),
    };
    let is_held = match &subject.installation.restore {
        Answer::Accepted { is_held, .. } => *is_held,
        Answer::Refused(refusal) => return vec![no_answer(refusal)],
    };
    if !is_noticed && !is_held {
        let text = format!(
            "a dry run with a mistake passed in silence, so nothing is guarded; check that the \
             policy is active and policy-server runs, pass -n if this is Kubewarden's own \
             namespace, or {REGENERATE}"
        );
        return vec![Level::Blocker.problem(ANSWERS, &policy(), text)];
    }

    let mut problems = Vec::new();
    if !is_held {
        let text = format!(
            "a dry run with the label {} was not held, so a restore would build a second fleet; \
             the policy must be mutating, in protect mode, and have restore.enabled",
            subject.settings.restore.label
        );
        problems.push(Level::Blocker.problem(HOLDS, &policy(), text));
    }
    if !is_denied {
        problems.push(not_denied(subject));
    }
    problems
}

fn no_answer(Refusal { by, message }: &Refusal) -> Problem {
    let fix = match by {
        Objector::UnreachablePolicy => "bring policy-server back",
        Objector::Authorization => {
            "ask for the role capi-guard-probe in policies/rbac.yaml, in the namespace of -n or \
             the context"
        }
        Objector::Rule(_) | Objector::Policy | Objector::Other => {
            "mend that, or pass -n for another namespace"
        }
    };
    Level::Blocker.problem(
        ANSWERS,
        &policy(),
        format!("a dry run failed ({message}); {fix}"),
    )
}

fn not_denied(Subject { settings, .. }: &Subject<'_>) -> Problem {
    let denies = |id| settings.severity(id) == Some(Severity::Deny);
    let (level, text) = if denies(provider_id::RULE.id) {
        (
            Level::Blocker,
            "a dry run with a bad providerID was not denied; the policy must be in protect mode \
             and have no maxSeverity, and you must not be one of restore.users",
        )
    } else if RULES.iter().any(|rule| denies(rule.id)) {
        (
            Level::Risk,
            "provider-id is not set to deny, so no dry run can show that the policy denies; set \
             it to deny",
        )
    } else {
        (
            Level::Blocker,
            "its settings let no rule deny; take out maxSeverity, or raise the rules",
        )
    };
    level.problem(DENIES, &policy(), text)
}
