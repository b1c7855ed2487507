//! The policy through its public functions. `make wasm-tests` also runs these on wasm32.

mod cloud_provider;
mod deletion;
mod duplicate_refs;
mod fixed_field;
mod flags;
mod groups;
mod held_deletion;
mod holds;
mod ignored_annotation;
mod json;
mod lookups;
mod model;
mod network;
mod payload;
mod properties;
mod provider_id;
mod rollout;
mod scale_down;
mod servers;
mod settings;
mod severity;
mod stalls;
mod support;
mod version_fit;

// Tests are marked `#[crate::test]`, which is the target's own attribute.
#[cfg(not(target_arch = "wasm32"))]
use std::prelude::v1::test;

#[cfg(target_arch = "wasm32")]
use wasm_bindgen_test::wasm_bindgen_test as test;
