//! The Kubewarden manifests and the metadata, generated from what the rules declare.

mod conditions;
mod files;
mod webhook_rules;

pub use files::{File, files};
