//! What the benchmark compares capi-guard with. None of these has a rule.
#![cfg(target_arch = "wasm32")]

use kubewarden_policy_sdk as sdk;
use wapc_guest::{CallResult, register_function};

#[allow(unsafe_code, reason = "exporting a symbol counts as unsafe")]
#[unsafe(no_mangle)]
pub extern "C" fn wapc_init() {
    register_function("validate", validate);
    register_function("validate_settings", |_| Ok(br#"{"valid":true}"#.to_vec()));
    register_function("protocol_version", sdk::protocol_version_guest);
}

fn validate(payload: &[u8]) -> CallResult {
    if !cfg!(feature = "usual") {
        return sdk::accept_request();
    }
    let request = sdk::request::ValidationRequest::<serde_json::Value>::new(payload)?.request;
    if cfg!(feature = "mutate") {
        return sdk::mutate_request(request.object);
    }
    std::hint::black_box(&request);
    sdk::accept_request()
}
