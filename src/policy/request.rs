//! Reads Kubewarden's payload in one pass.
//!
//! The SDK's `ValidationRequest` would copy both objects, and quote the whole payload in its errors.

use std::fmt;

use k8s_openapi::api::authentication::v1::UserInfo;
use kubewarden_policy_sdk::request::GroupVersionKind;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::review::Verb;
use super::settings::{InvalidSettings, Settings};
use crate::kubernetes::json::read::{Opened, Text, unopened};
use crate::kubernetes::{GroupKind, Json, NotJson, Object, Raw, Type, View};
use crate::names::CONTROL_PLANE_GROUP;

/// `O` says how far the objects and the settings are opened.
#[derive(Deserialize)]
struct Payload<'a, O> {
    #[serde(borrow)]
    request: AdmissionRequest<'a, O>,
    settings: Option<O>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct AdmissionRequest<'a, O> {
    #[serde(borrow)]
    operation: Option<Text<'a>>,
    #[serde(borrow)]
    sub_resource: Option<Text<'a>>,
    /// Read only for an object that does not say its own kind.
    #[serde(borrow)]
    kind: Option<&'a RawValue>,
    /// Read only for a Scale, which does not say what it scales.
    #[serde(borrow)]
    resource: Option<&'a RawValue>,
    /// Read only for a DELETE. It is empty for the objects of a `deletecollection`.
    #[serde(borrow)]
    name: Option<&'a RawValue>,
    user_info: Option<UserInfo>,
    object: Option<O>,
    old_object: Option<O>,
}

#[derive(Debug)]
pub struct Request<'a> {
    /// `None` for a CONNECT, and for the subresources that can change no metadata and no judged field.
    pub operation: Option<Operation<'a>>,
    pub user: UserInfo,
    pub settings: Settings,
}

#[derive(Debug)]
pub struct Operation<'a> {
    pub verb: Verb,
    pub object: Object<'a>,
    pub old: Option<Object<'a>>,
}

/// Why a payload cannot be judged. None of these quotes the request.
#[derive(Debug)]
pub enum Unreadable {
    NotJson(NotJson),
    Settings(InvalidSettings),
    Missing(&'static str),
}

impl fmt::Display for Unreadable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Unreadable::NotJson(cause) => write!(f, "the payload is {cause}"),
            Unreadable::Settings(cause) => write!(f, "the policy's settings are invalid: {cause}"),
            Unreadable::Missing(part) => write!(f, "the payload has no {part}"),
        }
    }
}

impl<'a> Request<'a> {
    pub fn parse(payload: &'a [u8]) -> Result<Self, Unreadable> {
        let text = str::from_utf8(payload).map_err(|_| Unreadable::NotJson(NotJson::Encoding))?;
        if let Ok(payload) = serde_json::from_str(text) {
            return Request::of(payload, |Opened(json)| json);
        }
        // A `spec` or `metadata` of the wrong type cannot be opened, but must still be judged.
        unopened(text).map_err(Unreadable::NotJson)?;
        let payload = serde_json::from_str(text).map_err(|_| Unreadable::Missing("request object"))?;
        Request::of(payload, |raw| Json::Raw(Raw(raw)))
    }

    fn of<O>(Payload { request, settings }: Payload<'a, O>, json: fn(O) -> Json<'a>) -> Result<Self, Unreadable> {
        let [settings, new, old] =
            [settings, request.object, request.old_object].map(|part| part.map_or(Json::NULL, json));
        let settings = Settings::read(settings.view()).map_err(Unreadable::Settings)?;
        // policy-server has refused deep requests already.
        [&new, &old].iter().try_for_each(|json| json.check_depth(32 << 10)).map_err(Unreadable::NotJson)?;
        let view = |part: Option<&'a RawValue>| part.map_or(View::NULL, |raw| View::Raw(Raw(raw)));
        let object = |json, name| object(json, view(request.kind), name);
        let update = |verb, new, old| {
            let object = object(new, "request.object")?;
            // Without its old object, an UPDATE brings in all that it has.
            Ok(Some(Operation { verb, old: Some(Object::of_kind(object.kind(), old)), object }))
        };
        let [operation, subresource] =
            [&request.operation, &request.sub_resource].map(|text| text.as_ref().map_or("", |Text(text)| text));
        let operation = match (operation, subresource) {
            ("CREATE", "") => Some(Operation { verb: Verb::Write, object: object(new, "request.object")?, old: None }),
            ("UPDATE", "") => update(Verb::Write, new, old)?,
            ("UPDATE", "scale") if is_control_plane(view(request.resource)) => {
                update(Verb::ScaleControlPlane, new, old)?
            }
            ("DELETE", "") => {
                let has_name = view(request.name).text().is_some_and(|name| !name.is_empty());
                let verb = if has_name { Verb::Delete } else { Verb::DeleteCollection };
                Some(Operation { verb, object: object(old, "request.oldObject")?, old: None })
            }
            _ if operation == "CONNECT" || !subresource.is_empty() => None,
            _ => return Err(Unreadable::Missing("request.operation of CREATE, UPDATE, DELETE or CONNECT")),
        };
        Ok(Request { operation, user: request.user_info.unwrap_or_default(), settings })
    }
}

fn object<'a>(json: Json<'a>, requested_kind: View<'_>, name: &'static str) -> Result<Object<'a>, Unreadable> {
    if json.view().type_of() != Type::Mapping {
        return Err(Unreadable::Missing(name));
    }
    Object::new(json).or_else(|json| {
        let requested = requested_kind.typed::<GroupVersionKind>().filter(|requested| !requested.kind.is_empty());
        let GroupVersionKind { group, kind, .. } = requested.ok_or(Unreadable::Missing("kind for its object"))?;
        Ok(Object::of_kind(GroupKind { group: &group, kind: &kind }, json))
    })
}

fn is_control_plane(resource: View<'_>) -> bool {
    resource.get("group").text().as_deref() == Some(CONTROL_PLANE_GROUP)
}
