//! Results as text, JSON and SARIF.

mod adoption;
pub mod findings;
mod markdown;
pub mod plan;
pub mod problems;
pub mod report;
pub mod status;
pub mod terminal;
mod tree;
