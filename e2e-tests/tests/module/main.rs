//! The built module, under Kubewarden's runtime.

mod agreement;
mod artifact;
mod bad_input;
mod cases;
mod examples;
mod plans;
mod provider_ids;
mod released;
mod working_manifests;

use capi_guard_e2e::host::Policy;
use capi_guard_e2e::module::Module;
use serde_json::Value;

fn policy(settings: Value) -> Policy {
    Policy::new(Module::annotated().unwrap(), settings, true).unwrap()
}
