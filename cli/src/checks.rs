//! From a graph to what is wrong with it. Nothing here reads or prints anything.

pub mod aftermath;
pub mod backup;
pub mod clusters;
pub mod confirmation;
pub mod coverage;
pub mod discard;
pub mod doctor;
pub mod export;
pub mod held_again;
pub mod import;
pub mod manifests;
pub mod mending;
pub mod moving;
pub mod problem;
pub mod protection;
pub mod rehearsal;
pub mod waivers;
