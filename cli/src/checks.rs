//! From a graph to what is wrong with it. Nothing here reads or prints anything.

pub mod clusters;
pub mod manifests;
pub mod problem;
