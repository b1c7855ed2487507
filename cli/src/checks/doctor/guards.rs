//! Which accidents are refused: as a dry run has shown, or else as the settings say.

use capi_guard::finding::Severity;
use capi_guard::internal::policy::protection::{LOOKUP_FAILED, is_protected};
use capi_guard::internal::policy::rules::{RULES, fixed_field};

use super::accidents::{Accident, Judge, Trial};
use super::{Check, REGENERATE, Subject, UNREAD, probes, webhooks};
use crate::checks::problem::{Level, Problem};
use crate::graph::Key;
use crate::graph::installation::{
    CONTAINERS_POLICY, LOOKUPS_POLICY, Objector, PolicySpec, policy, policy_named,
};

const WEAK_RULE: &str = "weak-rule";
const NO_LOOKUPS: &str = "no-lookups";
const LOOKUPS_FAIL: &str = "lookups-fail";
const UNGUARDED: &str = "unguarded-write";
pub const CHECK: Check = Check {
    ids: &[WEAK_RULE, NO_LOOKUPS, LOOKUPS_FAIL, UNGUARDED],
    run,
};

/// With one of these, the settings do not tell what the policy does.
const CAST_DOUBT: [&str; 4] = [probes::ANSWERS, probes::DENIES, webhooks::STALE, UNREAD];

/// What is known of an accident.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Standing {
    RefusedInADryRun,
    RefusedBySettings,
    /// It would pass, or nothing shows that it would not.
    NotGuarded,
}

/// What keeps an accident from being guarded against.
enum Gap {
    Reported(Box<Problem>),
    /// Another check reports it, or the user has chosen it.
    Quiet,
}

impl Gap {
    fn reported(problem: Problem) -> Self {
        Gap::Reported(Box::new(problem))
    }
}

fn run(subject: &Subject<'_>) -> Vec<Problem> {
    // That the policy is away, or denies nothing, is said once.
    let is_out_of_order = (probes::CHECK.run)(subject).iter().any(|problem| {
        problem.level == Level::Blocker
            && [probes::ANSWERS, probes::DENIES].contains(&problem.check)
    });
    if is_out_of_order {
        return Vec::new();
    }
    let problem = |accident| match examine(subject, accident) {
        Err(Gap::Reported(problem)) => Some(*problem),
        Err(Gap::Quiet) | Ok(_) => None,
    };
    Accident::ALL.into_iter().filter_map(problem).collect()
}

/// `problems` are all that `doctor` has found.
pub fn standings(subject: &Subject<'_>, problems: &[Problem]) -> Vec<(Accident, Standing)> {
    let is_in_doubt = problems
        .iter()
        .any(|found| CAST_DOUBT.contains(&found.check));
    let standing = |accident| match examine(subject, accident) {
        Ok(Standing::RefusedBySettings) if is_in_doubt => Standing::NotGuarded,
        Ok(standing) => standing,
        Err(_) => Standing::NotGuarded,
    };
    Accident::ALL
        .into_iter()
        .map(|accident| (accident, standing(accident)))
        .collect()
}

fn examine(subject: &Subject<'_>, accident: Accident) -> Result<Standing, Gap> {
    // One labelled CRD says nothing of the others.
    if accident == Accident::DeleteDefinition && !has_labelled_definitions(subject) {
        return Err(Gap::Quiet);
    }
    let mut trials = subject.trials.iter();
    let trial = trials.find(|trial| trial.attempt.accident == accident);
    if let Some(Trial {
        refusal: Some(refusal),
        ..
    }) = trial
    {
        let has_failed =
            refusal.by == Objector::UnreachablePolicy || refusal.message.contains(LOOKUP_FAILED);
        if has_failed && accident.judge() == Judge::Lookups {
            return Err(failing_lookups(subject));
        }
        if refusal.by == Objector::Rule(accident.rule()) {
            return Ok(Standing::RefusedInADryRun);
        }
    }
    read_setup(subject, accident)?;
    match trial {
        Some(Trial {
            attempt,
            refusal: None,
        }) => {
            let text = format!(
                "{} passed in a dry run, although the settings refuse it; {REGENERATE}",
                accident.in_words()
            );
            Err(Gap::reported(Level::Blocker.problem(
                UNGUARDED,
                &attempt.object,
                text,
            )))
        }
        _ => Ok(Standing::RefusedBySettings),
    }
}

fn has_labelled_definitions(subject: &Subject<'_>) -> bool {
    let definitions = subject.installation.definitions.as_ref();
    definitions.is_ok_and(|all| all.iter().all(|found| is_protected(found.object(), false)))
}

/// Quotes the first failure only, since all have one cause.
fn failing_lookups(subject: &Subject<'_>) -> Gap {
    let mut refusals = subject
        .trials
        .iter()
        .filter(|trial| trial.attempt.accident.judge() == Judge::Lookups)
        .filter_map(|trial| trial.refusal.as_ref());
    let first = refusals.find(|refusal| refusal.by != Objector::Authorization);
    let text = format!(
        "cannot tell what is protected, so it refuses such writes on every cluster ({})",
        first.map_or("", |refusal| &refusal.message)
    );
    Gap::reported(Level::Blocker.problem(LOOKUPS_FAIL, &policy_named(LOOKUPS_POLICY), text))
}

fn read_setup(subject: &Subject<'_>, accident: Accident) -> Result<(), Gap> {
    let (key, spec) = spec_of(subject, accident.judge())?;
    let id = accident.rule();
    // All the policies are made from one set of settings, so that is said once.
    if accident.judge() != Judge::Main && subject.settings.severity(id) != Some(Severity::Deny) {
        return Err(Gap::Quiet);
    }
    let denies = |id| spec.settings.severity(id) == Some(Severity::Deny);
    let text = if !spec.is_enforced || !RULES.iter().any(|rule| denies(rule.id)) {
        "denies nothing; put it in protect mode, and take out maxSeverity".to_owned()
    } else if !denies(id) {
        format!(
            "has {id} below deny, so protection does not refuse what that rule finds; set it to deny, and {REGENERATE}"
        )
    } else {
        return Ok(());
    };
    // It only warns by default, and what it finds destroys no server at once.
    let level = if id == fixed_field::RULE.id {
        Level::Risk
    } else {
        Level::Blocker
    };
    Err(Gap::reported(level.problem(WEAK_RULE, &key, text)))
}

fn spec_of(subject: &Subject<'_>, judge: Judge) -> Result<(Key, PolicySpec), Gap> {
    let installation = subject.installation;
    let no_lookups = || {
        let text = format!(
            "makes no lookups, so a protected cluster's Machines, servers and CA can be deleted, \
             and kubectl scale passes; set protect.lookups, and {REGENERATE}"
        );
        Gap::reported(Level::Risk.problem(NO_LOOKUPS, &policy(), text))
    };
    // Another check reports webhooks that could not be listed, or that are missing.
    let (name, spec) = match judge {
        Judge::Main => {
            let spec = PolicySpec {
                settings: subject.settings.clone(),
                // A dry run with a mistake has shown that.
                is_enforced: true,
            };
            return Ok((policy(), spec));
        }
        _ if installation.policy.webhooks.is_err() => return Err(Gap::Quiet),
        Judge::Containers if webhooks::unseen_containers(subject).is_some() => {
            return Err(Gap::Quiet);
        }
        Judge::Containers => (CONTAINERS_POLICY, &installation.containers_policy),
        Judge::Lookups if installation.policy.lookups_webhook().is_none() => {
            return Err(no_lookups());
        }
        Judge::Lookups => (LOOKUPS_POLICY, &installation.lookups_policy),
    };
    let key = policy_named(name);
    match spec {
        Ok(spec) if judge == Judge::Lookups && !spec.settings.protect.lookups => Err(no_lookups()),
        Ok(spec) => Ok((key, spec.clone())),
        // It has been said of the main policy.
        Err(_) if installation.policy.settings.is_err() => Err(Gap::Quiet),
        Err(cause) => {
            let text = format!(
                "its settings could not be read ({cause}); apply policies/rbac.yaml again, or pass \
                 --settings"
            );
            Err(Gap::reported(Level::Risk.problem(UNREAD, &key, text)))
        }
    }
}
