//! What policy-server does around a module: checks settings, and turns its answer into a verdict.

use std::sync::Arc;

use anyhow::{Result, ensure};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use json_patch::Patch;
use serde::Deserialize;
use serde_json::{Value, json};
use wapc::HostCallback;

use crate::module::{DEFAULT_TIMEOUT, Module};

/// Is given the payload of a `get_resource` call. An error is the text that the module gets.
pub type GetResource = Arc<dyn Fn(&[u8]) -> Result<Vec<u8>, String> + Send + Sync>;

/// A module with settings that it has accepted.
#[derive(Clone)]
pub struct Policy {
    module: Module,
    settings: Value,
    mutating: bool,
    /// In seconds.
    pub timeout: u64,
    pub get_resource: Option<GetResource>,
}

/// The answer that the API server would get.
#[derive(Debug, Default, PartialEq)]
pub struct Verdict {
    pub allowed: bool,
    pub code: Option<u16>,
    pub message: String,
    pub warnings: Vec<String>,
    pub patch: Patch,
}

/// The module's own answer.
#[derive(Deserialize)]
struct GuestResponse {
    accepted: bool,
    message: Option<String>,
    code: Option<u16>,
    mutated_object: Option<Value>,
    warnings: Option<Vec<String>>,
}

impl Policy {
    pub fn new(module: Module, settings: Value, mutating: bool) -> Result<Self> {
        let answer: Value = serde_json::from_slice(
            &module.call("validate_settings", settings.to_string().as_bytes())?,
        )?;
        ensure!(
            answer["valid"] == true,
            "invalid settings: {}",
            answer["message"].as_str().unwrap_or_default()
        );
        Ok(Policy {
            module,
            settings,
            mutating,
            timeout: DEFAULT_TIMEOUT,
            get_resource: None,
        })
    }

    fn host(&self) -> Option<Box<HostCallback>> {
        let get_resource = self.get_resource.clone()?;
        Some(Box::new(
            move |_, binding, namespace, operation, payload| {
                if (binding, namespace, operation) != ("kubewarden", "kubernetes", "get_resource") {
                    return Err(format!("this host does not answer {operation}").into());
                }
                Ok(get_resource(payload)?)
            },
        ))
    }

    pub fn review(&self, request: &Value) -> Verdict {
        let payload = payload(request, &self.settings);
        let answer = self
            .module
            .call_with_host("validate", &payload, self.timeout, self.host());
        let response: GuestResponse =
            match answer.and_then(|bytes| Ok(serde_json::from_slice(&bytes)?)) {
                Ok(response) => response,
                Err(error) => {
                    return Verdict::denial(Some(500), format!("internal server error: {error}"));
                }
            };
        let patch = match &response.mutated_object {
            Some(_) if request["object"].is_null() => {
                return Verdict::denial(None, "no object to mutate".to_owned());
            }
            Some(mutated) => json_patch::diff(&request["object"], mutated),
            None => Patch::default(),
        };
        if !patch.is_empty() && !self.mutating {
            return Verdict::denial(
                None,
                "the policy attempted to mutate the request, but may not".to_owned(),
            );
        }
        Verdict {
            allowed: response.accepted,
            code: response.code,
            message: response.message.unwrap_or_default(),
            warnings: response.warnings.unwrap_or_default(),
            patch,
        }
    }
}

/// What the guest's `validate` receives. Keys come out sorted, as from policy-server.
pub fn payload(request: &Value, settings: &Value) -> Vec<u8> {
    format!(r#"{{"request":{request},"settings":{settings}}}"#).into_bytes()
}

impl Verdict {
    pub fn silent() -> Self {
        Verdict {
            allowed: true,
            ..Verdict::default()
        }
    }

    fn denial(code: Option<u16>, message: String) -> Self {
        Verdict {
            code,
            message,
            ..Verdict::default()
        }
    }

    pub fn patched(&self, object: &Value) -> Result<Value> {
        let mut patched = object.clone();
        json_patch::patch(&mut patched, &self.patch)?;
        Ok(patched)
    }

    pub fn to_admission_response(&self, uid: &Value) -> Value {
        let mut response = json!({"uid": uid, "allowed": self.allowed, "warnings": self.warnings});
        if !self.allowed {
            response["status"] = json!({"code": self.code, "message": self.message});
        }
        if !self.patch.is_empty() {
            response["patchType"] = json!("JSONPatch");
            response["patch"] = json!(BASE64_STANDARD.encode(self.patch.to_string()));
        }
        response
    }

    pub fn from_admission_response(response: &Value) -> Result<Self> {
        let patch = response["patch"]
            .as_str()
            .map(|patch| BASE64_STANDARD.decode(patch))
            .transpose()?;
        Ok(Verdict {
            allowed: response["allowed"] == true,
            code: Option::deserialize(&response["status"]["code"])?,
            message: response["status"]["message"]
                .as_str()
                .unwrap_or_default()
                .to_owned(),
            warnings: Option::deserialize(&response["warnings"])?.unwrap_or_default(),
            patch: patch
                .map(|patch| serde_json::from_slice(&patch))
                .transpose()?
                .unwrap_or_default(),
        })
    }
}
