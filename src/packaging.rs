//! The Kubewarden manifests and the metadata, generated from what the rules declare.

mod cel;
mod conditions;
mod files;
mod watched;
mod webhook_rules;

pub use conditions::match_conditions;
pub use files::{File, files, policies};
pub use webhook_rules::{Resources, guarded};
