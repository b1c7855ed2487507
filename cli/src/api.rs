//! The only code that talks to a cluster. Nothing here decides anything.

mod apply;
mod client;
mod config;
mod discovery;
mod installation;
mod load;
pub mod management;
mod probe;
mod proxy;
mod tls;
pub mod workload;

/// Requests in flight to the management cluster.
const CONCURRENCY: usize = 16;
