//! The waPC entry: what the host calls in each fresh instance.
#![allow(unsafe_code, reason = "exporting a symbol counts as unsafe")]

use kubewarden_policy_sdk::error::Error;
use kubewarden_policy_sdk::host_capabilities::kubernetes::{self, GetResourceRequest};
use serde_json::Value;
use wapc_guest::register_function;

use crate::policy::admission;

#[unsafe(no_mangle)]
pub extern "C" fn wapc_init() {
    register_function("validate", |payload| {
        Ok(admission::validate_with_lookups(payload, &get_resource))
    });
    // The SDK's own validate_settings would quote the whole payload in its errors.
    register_function("validate_settings", |payload| {
        Ok(admission::validate_settings(payload))
    });
    register_function(
        "protocol_version",
        kubewarden_policy_sdk::protocol_version_guest,
    );
}

fn get_resource(request: &GetResourceRequest) -> Result<Value, String> {
    kubernetes::get_resource(request).map_err(|error| match error {
        Error::HostCall { source, .. } => source.to_string(),
        other => other.to_string(),
    })
}
