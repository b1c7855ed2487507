//! Decides one request: change the object, then judge it as it would be stored.

use std::borrow::Cow;

use k8s_openapi::api::authentication::v1::UserInfo;

use super::finding::{Finding, Severity};
use super::hold::{self, Outcome};
use super::judgement::Judgement;
use super::request::{Operation, Request};
use super::response::{FINDINGS_SHOWN, Response, SettingsResponse, encode};
use super::rewrite;
use super::rule::Review;
use super::rules::{held_deletion, ineffective_pause};
use super::settings::Settings;
use crate::kubernetes::Object;

/// Answers Kubewarden's `validate` call. Any input gets a response.
pub fn validate(payload: &[u8]) -> Vec<u8> {
    encode(&Request::parse(payload).map_or_else(|cause| Response::unreadable(&cause), decide))
}

/// Answers Kubewarden's `validate_settings` call.
pub fn validate_settings(payload: &[u8]) -> Vec<u8> {
    encode(&SettingsResponse::new(Settings::parse(payload).err().map(|invalid| invalid.to_string())))
}

/// Every finding that creating the object would bring.
pub fn preview(object: &Object<'_>, settings: &Settings) -> Vec<Finding> {
    let review =
        Review { is_deletion: false, is_mutated: false, object, old: None, user: &UserInfo::default(), settings };
    let edits = hold::decide(&review).edits;
    let mut stored = Cow::Borrowed(object);
    if !edits.is_empty() {
        stored.to_mut().apply(&edits);
    }
    Judgement::of(&Review { object: &stored, is_mutated: !edits.is_empty(), ..review }, usize::MAX).findings
}

fn decide(Request { operation, user, settings }: Request<'_>) -> Response<'_> {
    match operation {
        Operation::Write { object, old } if object.kind().is_guarded() => {
            decide_write(object, old.as_ref(), &user, &settings)
        }
        Operation::Delete { object } => {
            let review = Review {
                is_deletion: true,
                is_mutated: false,
                object: &object,
                old: None,
                user: &user,
                settings: &settings,
            };
            Response::new(&Judgement::of(&review, FINDINGS_SHOWN), Vec::new(), None)
        }
        Operation::Write { .. } | Operation::Other => Response::accept(),
    }
}

fn decide_write<'a>(
    mut object: Object<'a>,
    old: Option<&Object<'_>>,
    user: &UserInfo,
    settings: &Settings,
) -> Response<'a> {
    let as_sent = Review { is_deletion: false, is_mutated: false, object: &object, old, user, settings };
    let Outcome { mut edits, mut warnings, is_release } = hold::decide(&as_sent);
    if let Some((edit, warning)) = rewrite::hetzner_id(&as_sent) {
        edits.push(edit);
        warnings.push(warning);
    }
    object.apply(&edits);

    let as_stored = Review { is_deletion: false, is_mutated: !edits.is_empty(), object: &object, old, user, settings };
    let mut judgement = Judgement::of(&as_stored, FINDINGS_SHOWN);
    for finding in &mut judgement.findings {
        // A refused restore leaves a hole that controllers fill with new machines. And a
        // release must pass even where it lays bare someone else's ineffective pause.
        let is_restoring = as_stored.is_by_restore_tool() && finding.rule != held_deletion::RULE.id;
        if is_restoring || (is_release && finding.rule == ineffective_pause::RULE.id) {
            finding.severity = Severity::Warn;
        }
    }
    Response::new(&judgement, warnings, (!edits.is_empty()).then(|| object.into_json()))
}
