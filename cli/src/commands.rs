//! One file a command: load, decide, apply, show.

pub mod check;
pub mod discard;
mod examine;
pub mod hold;
mod outcome;
pub mod resume;
pub mod status;
mod wait;
mod writing;

pub use outcome::Outcome;
