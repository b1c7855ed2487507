//! A Kubewarden policy that stops Cluster API's silent mistakes at admission.
//!
//! The policy is a pure function of request and settings: [`validate`] is all that the
//! wasm module runs. The CLI uses the same [`rules`] and [`hold`] markers.
// On wasm32 the workspace denies it instead, since `wapc` has to export a symbol.
#![cfg_attr(not(target_arch = "wasm32"), forbid(unsafe_code))]

mod admission;
pub mod class_slots;
pub mod field;
pub mod finding;
pub mod hold;
pub mod json;
pub mod kind;
pub mod object;
mod request;
mod response;
pub mod rules;
pub mod settings;
pub mod text;
#[cfg(target_arch = "wasm32")]
mod wapc;

pub use admission::preview;
use json::Json;
use request::Request;
use response::{Response, SettingsResponse};
use settings::Settings;

/// Answers Kubewarden's `validate` call. Any input gets a response.
pub fn validate(payload: &[u8]) -> Vec<u8> {
    let response = match Request::parse(payload) {
        Ok((request, settings)) => admission::decide(request, &settings),
        Err(cause) => Response::unreadable(&cause),
    };
    response.to_bytes()
}

/// Answers Kubewarden's `validate_settings` call.
pub fn validate_settings(payload: &[u8]) -> Vec<u8> {
    let problem = match Json::parse(payload) {
        Ok(json) => Settings::read(json.view()).err().map(|invalid| invalid.to_string()),
        Err(cause) => Some(format!("the settings are {cause}")),
    };
    response::encode(&SettingsResponse::new(problem))
}
