//! The Kubewarden manifests and the metadata, generated from what the rules declare.

mod cel;
mod conditions;
mod files;
mod lookups;
mod watched;
mod webhook_rules;

pub use conditions::match_conditions;
pub use files::{Account, File, Source, files, policies};
pub use lookups::match_conditions as lookup_conditions;
pub use webhook_rules::{Resources, guarded};
