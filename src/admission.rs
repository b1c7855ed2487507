//! Decides one request: change the object, then judge it as it would be stored.

use std::borrow::Cow;

use crate::finding::{Finding, Severity};
use crate::hold::{self, Outcome};
use crate::object::Object;
use crate::request::Request;
use crate::response::{FINDINGS_SHOWN, Response};
use crate::rules::provider_id::hetzner;
use crate::rules::{self, ineffective_pause};
use crate::settings::Settings;

pub fn decide<'a>(request: Request<'a>, settings: &Settings) -> Response<'a> {
    match request {
        Request::Write { object, old, by_restore_tool } if object.kind().is_guarded() => {
            decide_write(object, old.as_ref(), by_restore_tool, settings)
        }
        Request::Delete { object } => Response::new(&rules::judge_deletion(&object, settings), Vec::new(), None),
        Request::Write { .. } | Request::Other => Response::accept(),
    }
}

/// Every finding that creating the object would bring, for a check of files.
pub fn preview(object: &Object<'_>, settings: &Settings) -> Vec<Finding> {
    let edits = hold::decide(object, None, false, &settings.restore).edits;
    let mut stored = Cow::Borrowed(object);
    if !edits.is_empty() {
        stored.to_mut().apply(&edits);
    }
    rules::judge(&stored, None, settings, usize::MAX).findings
}

fn decide_write<'a>(
    mut object: Object<'a>,
    old: Option<&Object<'_>>,
    by_restore_tool: bool,
    settings: &Settings,
) -> Response<'a> {
    let Outcome { mut edits, mut warnings, is_release } =
        hold::decide(&object, old, by_restore_tool, &settings.restore);
    // A restore tool brings back the ID that the Node already has.
    if !by_restore_tool && let Some((edit, warning)) = old.and_then(|old| hetzner::rewrite(&object, old, settings)) {
        edits.push(edit);
        warnings.push(warning);
    }
    object.apply(&edits);

    let mut judgement = rules::judge(&object, old, settings, FINDINGS_SHOWN);
    for finding in &mut judgement.findings {
        // A refused restore leaves a hole that controllers fill with new machines. And a
        // release must pass even where it lays bare someone else's ineffective pause.
        if by_restore_tool || (is_release && finding.rule == ineffective_pause::ID) {
            finding.severity = Severity::Warn;
        }
    }
    Response::new(&judgement, warnings, (!edits.is_empty()).then(|| object.into_json()))
}
