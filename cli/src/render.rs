//! Results as text, JSON and SARIF.

pub mod findings;
pub mod problems;
pub mod report;
pub mod status;
pub mod terminal;
mod tree;
