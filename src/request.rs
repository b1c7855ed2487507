//! Takes Kubewarden's payload apart.

use std::fmt;

use crate::json::{Json, NotJson, Type, View};
use crate::kind::GroupKind;
use crate::object::Object;
use crate::settings::{InvalidSettings, Settings};

#[derive(Debug)]
pub enum Request<'a> {
    /// A CREATE, or with `old` an UPDATE.
    Write {
        object: Object<'a>,
        old: Option<Object<'a>>,
        by_restore_tool: bool,
    },
    Delete {
        object: Object<'a>,
    },
    /// A CONNECT, or a write to a subresource: neither can change metadata or a judged field.
    Other,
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
    pub fn parse(payload: &'a [u8]) -> Result<(Self, Settings), Unreadable> {
        let mut payload = Json::parse(payload).map_err(Unreadable::NotJson)?;
        let settings = Settings::read(payload.take("settings").view()).map_err(Unreadable::Settings)?;
        let mut request = payload.take("request");
        let (new, old) = (request.take("object"), request.take("oldObject"));
        let request = request.view();
        if request.type_of() != Type::Mapping {
            return Err(Unreadable::Missing("request object"));
        }
        if request.get("subResource").text().is_some_and(|name| !name.is_empty()) {
            return Ok((Request::Other, settings));
        }

        let write = |object, old| {
            let users = &settings.restore.users;
            let by_restore_tool = !users.is_empty()
                && request
                    .get("userInfo")
                    .get("username")
                    .text()
                    .is_some_and(|name| users.iter().any(|user| *user == name));
            Request::Write { object, old, by_restore_tool }
        };
        let parsed = match request.get("operation").text().as_deref() {
            Some("CREATE") => write(object(new, request, "request.object")?, None),
            // Without its old object, an UPDATE brings in all that it has.
            Some("UPDATE") => {
                let new = object(new, request, "request.object")?;
                let old = Object::of_kind(new.kind(), old);
                write(new, Some(old))
            }
            Some("DELETE") => Request::Delete { object: object(old, request, "request.oldObject")? },
            Some("CONNECT") => Request::Other,
            _ => return Err(Unreadable::Missing("request.operation of CREATE, UPDATE, DELETE or CONNECT")),
        };
        Ok((parsed, settings))
    }
}

fn object<'a>(json: Json<'a>, request: View<'_>, name: &'static str) -> Result<Object<'a>, Unreadable> {
    if json.view().type_of() != Type::Mapping {
        return Err(Unreadable::Missing(name));
    }
    Object::new(json).or_else(|json| {
        let declared = request.get("kind");
        let kind = declared.get("kind").text().ok_or(Unreadable::Missing("kind for its object"))?;
        let group = declared.get("group").text().unwrap_or_default();
        Ok(Object::of_kind(GroupKind { group: &group, kind: &kind }, json))
    })
}
