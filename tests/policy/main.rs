//! The policy through its public functions. `make test` runs these natively and on wasm32.

mod cloud_provider;
mod duplicate_refs;
mod held_deletion;
mod holds;
mod payload;
mod properties;
mod provider_id;
mod settings;
mod stalls;
mod support;
