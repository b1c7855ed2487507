//! Cluster API in every version. No other code needs to know how v1beta1 and v1beta2 differ.
//!
//! [`topology::Topology`], [`class::ClusterClass`] and [`group::MachineGroup`] are the typed model.

pub mod class;
pub mod class_patch;
pub mod class_slots;
pub mod cluster;
pub mod conditions;
pub mod edits;
pub mod entry;
pub mod fields;
pub mod group;
pub mod health_check;
pub mod in_place;
pub mod kinds;
pub mod machines;
pub mod network;
pub mod provider_status;
pub mod refs;
pub mod resize;
pub mod rollout;
pub mod selector;
pub mod served;
pub mod server;
pub mod size;
pub mod status;
pub mod steering;
pub mod strategy;
pub mod topology;
