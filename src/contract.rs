//! Cluster API in every version. No other code needs to know how v1beta1 and v1beta2 differ.

pub mod class_slots;
pub mod cluster;
pub mod kinds;
pub mod machines;
pub mod network;
pub mod refs;
pub mod replicas;
pub mod rollout;
pub mod selector;
pub mod server;
pub mod status;
