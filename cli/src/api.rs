//! The only code that talks to a cluster. Nothing here decides anything.

mod apply;
mod client;
pub mod config;
mod create;
mod credentials;
mod discovery;
pub mod dry_run;
mod facts;
mod installation;
mod load;
pub mod management;
mod messages;
mod probe;
mod proxy;
mod tls;
mod whole;
pub mod workload;

/// Requests in flight to the management cluster.
pub const CONCURRENCY: usize = 16;
