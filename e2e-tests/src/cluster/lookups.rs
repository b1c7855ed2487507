//! Answers a policy's `get_resource` from the API server. The errors are worded as those of
//! policy-server 1.36, since the module goes by the wording.

use std::sync::Arc;

use serde::Deserialize;
use serde_json::{Value, json};

use super::api::{Api, Reply};
use crate::host::GetResource;
use crate::request::text;

pub const POLICY_SERVER: &str = "system:serviceaccount:kubewarden:policy-server";

/// The payload of the call.
#[derive(Deserialize)]
struct Request {
    api_version: String,
    kind: String,
    name: String,
    namespace: Option<String>,
    disable_cache: bool,
    field_masks: Option<Vec<String>>,
}

/// `allowed` is the policy's `contextAwareResources`.
pub fn answer_from(api: &Api, allowed: Vec<Value>) -> GetResource {
    let api = api.limited_to(POLICY_SERVER);
    Arc::new(move |payload| {
        let request: Request =
            serde_json::from_slice(payload).map_err(|error| error.to_string())?;
        let Request {
            api_version, kind, ..
        } = &request;
        if !allowed.contains(&json!({"apiVersion": api_version, "kind": kind})) {
            return Err(format!(
                "Policy has not been granted access to Kubernetes {api_version}/{kind} resources. \
                 The violation has been reported."
            ));
        }
        if !request.disable_cache {
            return Err("this host has no cache".to_owned());
        }
        match get(&api, &request) {
            Ok(object) => Ok(masked(object, request.field_masks).to_string().into_bytes()),
            Err(error) => Err(format!("Callback evaluation failure: {error}")),
        }
    })
}

fn get(api: &Api, request: &Request) -> Result<Value, String> {
    let Request {
        api_version,
        kind,
        name,
        namespace,
        ..
    } = request;
    let read = |path: String| {
        api.send("GET", &path, None)
            .map_err(|error| error.to_string())
    };
    let discovery = read(format!("/apis/{api_version}"))?;
    if discovery.status != 200 {
        let cause = api_error(&discovery);
        return Err(format!(
            "error finding resource {api_version} / {kind}: {cause}"
        ));
    }
    let mut served = discovery.body["resources"].as_array().into_iter().flatten();
    let resource = served
        .find(|resource| resource["kind"] == *kind)
        .ok_or_else(|| format!("Cannot find resource {api_version}/{kind}"))?;
    let reply = read(format!(
        "/apis/{api_version}/namespaces/{}/{}/{name}",
        namespace.as_deref().unwrap_or_default(),
        text(resource, "/name")
    ))?;
    match reply.status {
        200 => Ok(reply.body),
        404 => Err(format!(
            "Cannot find {api_version}/{kind} named '{name}' inside of namespace '{namespace:?}'"
        )),
        _ => Err(api_error(&reply)),
    }
}

fn api_error(reply: &Reply) -> String {
    let [message, reason] = ["/message", "/reason"].map(|at| text(&reply.body, at));
    format!("ApiError: {message}: {reason}")
}

/// The module's masks lead through no list.
fn masked(object: Value, masks: Option<Vec<String>>) -> Value {
    let Some(masks) = masks else { return object };
    let mut kept = json!({});
    for mask in masks {
        if let Some(value) = object.pointer(&format!("/{}", mask.replace('.', "/"))) {
            *mask
                .split('.')
                .fold(&mut kept, |parent, key| &mut parent[key]) = value.clone();
        }
    }
    kept
}
