//! Reads users' files.

pub mod documents;
pub mod input;
pub mod kustomize;
pub mod pki;
mod program;
pub mod revision;
pub mod settings;
pub mod source;
