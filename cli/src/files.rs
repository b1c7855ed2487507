//! Reads users' files.

pub mod documents;
pub mod input;
pub mod settings;
pub mod source;
