//! Reads Kubewarden's payload in one pass.
//!
//! The SDK's `ValidationRequest` does not fit: it would copy both objects, and quote the whole
//! payload in its errors.

use std::fmt;

use k8s_openapi::api::authentication::v1::UserInfo;
use kubewarden_policy_sdk::request::GroupVersionKind;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::review::{Scaled, Verb};
use super::settings::{InvalidSettings, Settings};
use crate::contract::served::{self, Served};
use crate::kubernetes::json::read::{Opened, Text, unopened};
use crate::kubernetes::{GroupKind, Json, NotJson, Object, Raw, Type, View};
use crate::names::CONTROL_PLANE_GROUP;
use crate::providers;

/// What policy-server passes to `validate`. `O` is the type in which an object is read.
#[derive(Deserialize)]
struct Payload<'a, O> {
    #[serde(borrow)]
    request: AdmissionRequest<'a, O>,
    #[serde(borrow)]
    settings: Option<&'a RawValue>,
}

/// The parts of Kubernetes' AdmissionRequest that the policy reads.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct AdmissionRequest<'a, O> {
    #[serde(borrow)]
    operation: Option<Text<'a>>,
    #[serde(borrow)]
    sub_resource: Option<Text<'a>>,
    /// Stands in for the kind of an object that does not say its own.
    kind: Option<GroupVersionKind>,
    /// Tells what a Scale scales.
    resource: Option<Resource>,
    /// Empty for the objects of a `deletecollection`.
    #[serde(borrow)]
    name: Option<Text<'a>>,
    user_info: Option<UserInfo>,
    object: Option<O>,
    old_object: Option<O>,
}

/// The SDK's `GroupVersionResource` has a kind where Kubernetes sends the resource.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Resource {
    group: String,
    resource: String,
}

/// A request that can be judged.
#[derive(Debug)]
pub struct Request<'a> {
    /// `None` for a CONNECT, and for the subresources that can change no metadata and no judged
    /// field.
    pub operation: Option<Operation<'a>>,
    pub user: UserInfo,
    pub settings: Settings,
}

/// What a request does, and to which object.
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
            return Request::from_payload(payload, |Opened(json)| json);
        }
        // A `spec` or `metadata` of the wrong type cannot be opened, but must still be judged.
        unopened(text).map_err(Unreadable::NotJson)?;
        let payload =
            serde_json::from_str(text).map_err(|_| Unreadable::Missing("request object"))?;
        Request::from_payload(payload, |raw| Json::Raw(Raw::from_text(raw)))
    }

    fn from_payload<O>(
        payload: Payload<'a, O>,
        to_json: fn(O) -> Json<'a>,
    ) -> Result<Self, Unreadable> {
        let Payload {
            mut request,
            settings,
        } = payload;
        let settings = settings.map_or(View::NULL, |raw| View::Raw(Raw::from_text(raw)));
        let settings = Settings::read(settings).map_err(Unreadable::Settings)?;
        let new = request.object.take().map_or(Json::NULL, to_json);
        let old = request.old_object.take().map_or(Json::NULL, to_json);
        new.check_depth().map_err(Unreadable::NotJson)?;
        old.check_depth().map_err(Unreadable::NotJson)?;
        let operation = request.operation_on(new, old)?;
        Ok(Request {
            operation,
            user: request.user_info.unwrap_or_default(),
            settings,
        })
    }
}

impl<'a, O> AdmissionRequest<'a, O> {
    fn operation_on(
        &self,
        new: Json<'a>,
        old: Json<'a>,
    ) -> Result<Option<Operation<'a>>, Unreadable> {
        let operation = match (or_empty(&self.operation), or_empty(&self.sub_resource)) {
            ("CREATE", "") => Operation {
                verb: Verb::Write,
                object: self.read(new, "request.object")?,
                old: None,
            },
            ("UPDATE", "") => self.update(Verb::Write, new, old)?,
            ("UPDATE", "scale") => match self.scaled() {
                Some(scaled) => self.update(Verb::Scale(scaled), new, old)?,
                None => return Ok(None),
            },
            ("DELETE", "") => {
                let verb = if or_empty(&self.name).is_empty() {
                    Verb::DeleteCollection
                } else {
                    Verb::Delete
                };
                Operation {
                    verb,
                    object: self.read(old, "request.oldObject")?,
                    old: None,
                }
            }
            ("CONNECT", _) => return Ok(None),
            (_, "") => {
                return Err(Unreadable::Missing(
                    "request.operation of CREATE, UPDATE, DELETE or CONNECT",
                ));
            }
            _ => return Ok(None),
        };
        Ok(Some(operation))
    }

    /// If the old object is missing, every field of the new one counts as changed.
    fn update(
        &self,
        verb: Verb,
        new: Json<'a>,
        old: Json<'a>,
    ) -> Result<Operation<'a>, Unreadable> {
        let object = self.read(new, "request.object")?;
        Ok(Operation {
            verb,
            old: Some(Object::of_kind(object.kind(), old)),
            object,
        })
    }

    fn read(&self, json: Json<'a>, field: &'static str) -> Result<Object<'a>, Unreadable> {
        if json.view().type_of() != Type::Mapping {
            return Err(Unreadable::Missing(field));
        }
        Object::new(json).or_else(|json| match &self.kind {
            Some(GroupVersionKind { group, kind, .. }) if !kind.is_empty() => {
                Ok(Object::of_kind(GroupKind { group, kind }, json))
            }
            _ => Err(Unreadable::Missing("kind for its object")),
        })
    }

    /// `None` unless the request is for a group whose replicas may be Machines.
    fn scaled(&self) -> Option<Scaled> {
        let Resource { group, resource } = self.resource.as_ref()?;
        let is_it = |known: &Served| known.kind.group == group && known.resource() == *resource;
        match served::groups().find(is_it) {
            Some(known) if providers::runs_as_pods(known.kind.kind) => None,
            Some(known) => Some(Scaled::Known(known)),
            None if group == CONTROL_PLANE_GROUP => Some(Scaled::UnknownControlPlane),
            None => None,
        }
    }
}

fn or_empty<'t>(text: &'t Option<Text<'_>>) -> &'t str {
    text.as_ref().map_or("", |Text(text)| text)
}
