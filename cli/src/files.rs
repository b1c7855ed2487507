//! Reads users' files.

mod archive;
pub mod backup;
pub mod destination;
pub mod documents;
pub mod encryption;
pub mod error;
pub mod export;
pub mod git;
pub mod input;
pub mod kustomization;
pub mod kustomize;
pub mod passing_over;
mod patch;
pub mod pki;
pub mod program;
pub mod revision;
pub mod rotation;
pub mod search;
pub mod settings;
pub mod source;
pub mod units;
pub mod walk;
