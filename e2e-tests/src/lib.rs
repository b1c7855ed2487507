//! A small Kubewarden host, and the real programs that tests put around it.
#![forbid(unsafe_code)]

pub mod cluster;
pub mod daemon;
pub mod fleet;
pub mod host;
pub mod module;
pub mod project;
pub mod request;
pub mod samples;
pub mod store;
pub mod transcript;
