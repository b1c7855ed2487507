//! Holds: pauses that capi-guard sets, keeps in place, and lifts.

pub mod trigger;

use super::finding::{Mistake, Report, Severity};
use super::markers::{self, HELD, HELD_LABEL, Markers, PAUSED_SPEC};
use super::review::Review;
use super::rule::{Kinds, On, Reads, Rule};
use crate::contract::kinds::{CLUSTER, PAUSED, SPEC_PAUSED, pause_annotation};
use crate::kubernetes::{Edit, Object, Type, WrongType};
use crate::text::argument;
use trigger::{RestoreMode, Trigger};

/// Tags a hold's warnings, as a rule's ID tags its findings.
pub const ID: &str = "hold";

/// No setting turns this off, since the API server would refuse such an object anyway.
/// A hold also reads the label of `restore.label`, and each host's own pause annotation.
pub(crate) const READABLE_MARKERS: Rule = Rule {
    id: ID,
    default: Severity::Deny,
    summary: "A marker or a pause that has the wrong type.",
    on: &[On::CreateAndUpdate],
    reads: &[
        Reads(Kinds::Holdable, &[HELD, PAUSED_SPEC, PAUSED]),
        Reads(Kinds::Only(CLUSTER), &[SPEC_PAUSED]),
    ],
    check: check_readable,
};

/// What a write does to an object's hold.
#[derive(Debug, Default)]
pub(crate) struct HoldDecision {
    pub edits: Vec<Edit>,
    pub warnings: Vec<String>,
    pub is_release: bool,
}

impl HoldDecision {
    fn warning(mut self, text: String) -> Self {
        self.warnings.push(format!("{text} [{ID}]"));
        self
    }
}

/// What a CREATE or an UPDATE does to the hold.
pub(crate) fn decide(review: &Review<'_>) -> HoldDecision {
    let object = review.object;
    let old = review.old;
    let settings = &review.settings.restore;
    if !settings.enabled || !object.kind().is_holdable() {
        return HoldDecision::default();
    }
    let trigger = Trigger::find(review);
    let was_held = old.is_some_and(markers::is_held);
    let asks_release = |object: &Object<'_>| object.label(HELD_LABEL).as_deref() == Some("false");
    let asks_release = old.is_some_and(|old| asks_release(object) && !asks_release(old));
    if trigger.is_none() && !was_held && !asks_release {
        return HoldDecision::default();
    }

    let markers = Markers::of(object);
    let owned_spec = was_held && old.is_some_and(|old| Markers::of(old).owns_spec);
    if asks_release && trigger.is_none() {
        return HoldDecision {
            edits: markers.release(owned_spec),
            warnings: Vec::new(),
            is_release: true,
        };
    }

    let decision = HoldDecision {
        edits: markers.hold(owned_spec),
        ..HoldDecision::default()
    };
    let is_labelled = |object| RestoreMode::read(object, &settings.label) != RestoreMode::Off;
    let resume = || resume_command(object);
    match trigger {
        Some(trigger) if asks_release => {
            decision.warning(format!("still held: {}", trigger.obstacle(settings)))
        }
        Some(trigger) if !was_held && !decision.edits.is_empty() => decision.warning(format!(
            "held ({}); when the restore is complete, run: {}",
            trigger.reason(settings),
            resume()
        )),
        _ if !decision.edits.is_empty() => decision.warning(format!(
            "still held: its pause and markers were put back; to release it, run: {}",
            resume()
        )),
        _ if was_held && old.is_some_and(is_labelled) && !is_labelled(object) => {
            decision.warning(format!(
                "still held: taking the label off releases nothing; to release it, run: {}",
                resume()
            ))
        }
        _ => decision,
    }
}

fn resume_command(object: &Object<'_>) -> String {
    let cluster = object.cluster_name();
    let target = cluster
        .as_deref()
        .map_or("--all", |name| argument(name, "CLUSTER"));
    match object.namespace() {
        Some(namespace) => format!(
            "kubectl capi-guard resume {target} -n {}",
            argument(&namespace, "NAMESPACE")
        ),
        None => format!("kubectl capi-guard resume {target}"),
    }
}

fn check_readable(
    Review {
        object, settings, ..
    }: &Review<'_>,
    report: &mut Report,
) -> Result<(), WrongType> {
    if !settings.restore.enabled {
        return Ok(());
    }
    let labels = object.at(&["metadata", "labels"])?;
    let is_text = |key| matches!(labels.view.get(key).type_of(), Type::String | Type::Null);
    if labels.is_set() {
        report.readable(labels.get(HELD_LABEL).and_then(|held| held.text()));
        if !is_text(&settings.restore.label) {
            report.add((), || Mistake {
                path: labels.path.clone(),
                problem: format!("the value of {} is not a string", settings.restore.label),
                consequence: "it cannot be read",
                fix: "put it in quotes".to_owned(),
            });
        }
    }
    if markers::is_held(object) {
        report.readable(
            object
                .at(pause_annotation(object.kind()))
                .and_then(|pause| pause.text()),
        );
        if object.kind() == CLUSTER {
            object.at(SPEC_PAUSED)?.boolean()?;
        }
    }
    Ok(())
}
