//! A small imitation of Kubewarden's host, and the real programs that tests put around it.
#![forbid(unsafe_code)]

pub mod cluster;
pub mod daemon;
pub mod helm;
pub mod host;
pub mod module;
pub mod monitor;
pub mod port;
pub mod registry;
pub mod request;
pub mod store;

pub use capi_guard_fixtures::{changes, fleet, project, samples, schemas, transcript};
