//! The waPC entry: what the host calls in each fresh instance.
#![allow(unsafe_code, reason = "exporting a symbol counts as unsafe")]

use wapc_guest::register_function;

use crate::policy::admission;

#[unsafe(no_mangle)]
pub extern "C" fn wapc_init() {
    register_function("validate", |payload| Ok(admission::validate(payload)));
    // The SDK's own validate_settings would quote the whole payload in its errors.
    register_function("validate_settings", |payload| {
        Ok(admission::validate_settings(payload))
    });
    register_function(
        "protocol_version",
        kubewarden_policy_sdk::protocol_version_guest,
    );
}
