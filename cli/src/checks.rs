//! From a graph to what is wrong with it. Nothing here reads or prints anything.

pub mod aftermath;
pub mod backup;
pub mod clusters;
pub mod confirmation;
pub mod coverage;
pub mod discard;
pub mod doctor;
pub mod held_again;
pub mod manifests;
pub mod mending;
pub mod problem;
pub mod protection;
pub mod waivers;
