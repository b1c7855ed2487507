//! One file a command: load, decide, apply, show.

pub mod adopt;
pub mod check;
pub mod discard;
pub mod doctor;
mod examine;
pub mod explain;
pub mod export;
mod folders;
pub mod hold;
pub mod import;
pub mod manifests;
pub mod monitor;
pub mod moving;
mod outcome;
pub mod plan;
pub mod protect;
pub mod render;
pub mod resume;
mod snapshot;
pub mod status;
mod wait;
mod writing;
mod written;

pub use outcome::Outcome;
