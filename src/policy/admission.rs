//! Decides one request: change the object, then judge it as it would be stored.

use std::borrow::Cow;

use k8s_openapi::api::authentication::v1::UserInfo;

use super::finding::Finding;
use super::hold::{self, HoldDecision};
use super::judgement::Judgement;
use super::lookups::{self, GetResource};
use super::parts;
use super::protection::Cover;
use super::request::{Operation, Request};
use super::response::{FINDINGS_SHOWN, Response, SettingsResponse, encode};
use super::review::{Mutation, Review, Verb};
use super::rewrite;
use super::settings::Settings;
use crate::before_after::BeforeAfter;
use crate::kubernetes::Object;
use crate::providers;

/// Answers Kubewarden's `validate` call. Any input gets a response. There is no cluster to ask, so
/// under `protect.lookups` every lookup fails.
pub fn validate(payload: &[u8]) -> Vec<u8> {
    validate_with_lookups(payload, &|_| Err("there is no cluster to ask".to_owned()))
}

pub fn validate_with_lookups(payload: &[u8], get_resource: GetResource<'_>) -> Vec<u8> {
    let response = match Request::parse(payload) {
        Ok(request) => decide(request, get_resource),
        Err(cause) => Response::unreadable(&cause),
    };
    encode(&response)
}

/// Answers Kubewarden's `validate_settings` call.
pub fn validate_settings(payload: &[u8]) -> Vec<u8> {
    encode(&SettingsResponse::new(
        Settings::parse(payload)
            .err()
            .map(|invalid| invalid.to_string()),
    ))
}

/// Every finding that creating the object would bring.
pub fn preview(object: &Object<'_>, settings: &Settings) -> Vec<Finding> {
    preview_change(BeforeAfter::new(None, Some(object)), settings)
}

/// Every finding that creating, updating or deleting an object would bring, with no lookup.
pub fn preview_change(
    objects: BeforeAfter<Option<&Object<'_>>>,
    settings: &Settings,
) -> Vec<Finding> {
    let nobody = UserInfo::default();
    let object = match (objects.before, objects.after) {
        (_, Some(new)) => new,
        (Some(old), None) => {
            let review = Review::new(Verb::Delete, old, &nobody, settings);
            return Judgement::judge(&review, usize::MAX).findings;
        }
        (None, None) => return Vec::new(),
    };
    let review = Review {
        old: objects.before,
        ..Review::new(Verb::Write, object, &nobody, settings)
    };
    let edits = hold::decide(&review).edits;
    let mut stored = Cow::Borrowed(object);
    if !edits.is_empty() {
        stored.to_mut().apply(&edits);
    }
    Judgement::judge(
        &Review {
            object: &stored,
            ..review
        },
        usize::MAX,
    )
    .findings
}

fn decide<'a>(
    Request {
        operation,
        user,
        settings,
    }: Request<'a>,
    get_resource: GetResource<'_>,
) -> Response<'a> {
    let Some(Operation { verb, object, old }) = operation else {
        return Response::accept();
    };
    match verb {
        Verb::Write if object.kind().is_guarded() => {
            decide_write(object, old.as_ref(), &user, &settings, get_resource)
        }
        Verb::Write => Response::accept(),
        _ => {
            let review = Review {
                old: old.as_ref(),
                ..Review::new(verb, &object, &user, &settings)
            };
            Response::new(&judge(&review, get_resource), Vec::new(), None)
        }
    }
}

fn decide_write<'a>(
    mut object: Object<'a>,
    old: Option<&Object<'_>>,
    user: &UserInfo,
    settings: &Settings,
    get_resource: GetResource<'_>,
) -> Response<'a> {
    let as_sent = Review {
        old,
        ..Review::new(Verb::Write, &object, user, settings)
    };
    let HoldDecision {
        mut edits,
        mut warnings,
        is_release,
    } = hold::decide(&as_sent);
    if let Some((edit, warning)) = rewrite::hetzner_id(&as_sent) {
        edits.push(edit);
        warnings.push(warning);
    }
    object.apply(&edits);
    // Several rules look into a config, and most of its text is files that none of them needs.
    for list in providers::flag_lists(object.kind()) {
        object.open_towards(list.keys);
    }

    let mutation = match (is_release, edits.is_empty()) {
        (true, _) => Mutation::Released,
        (false, false) => Mutation::Edited,
        (false, true) => Mutation::None,
    };
    let as_stored = Review {
        old,
        mutation,
        ..Review::new(Verb::Write, &object, user, settings)
    };
    let judgement = judge(&as_stored, get_resource);
    Response::new(
        &judgement,
        warnings,
        (!edits.is_empty()).then(|| object.into_json()),
    )
}

/// Makes a lookup only where its answer would change the verdict, so that a failed one never stops
/// a harmless request.
fn judge(review: &Review<'_>, get_resource: GetResource<'_>) -> Judgement {
    let judge_with = |cover: &Cover| Judgement::judge(&Review { cover, ..*review }, FINDINGS_SHOWN);
    if !parts::needs_a_lookup(review) {
        return judge_with(&Cover::None);
    }
    let if_protected = judge_with(&Cover::Own);
    if !if_protected.depends_on_cover() {
        return if_protected;
    }
    judge_with(&lookups::find_cover(review, get_resource))
}
