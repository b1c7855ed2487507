//! What the commands print. Each report is a type that serializes to its JSON, with one renderer
//! for each other format.

mod adoption;
pub mod doctor;
pub mod findings;

pub mod metrics;
pub mod objects;
pub mod plan;
pub mod problems;
pub mod report;
pub mod status;
pub mod terminal;
mod tree;
