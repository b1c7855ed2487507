//! Reads users' files.

pub mod documents;
pub mod input;
pub mod kustomize;
mod program;
pub mod revision;
pub mod settings;
pub mod source;
