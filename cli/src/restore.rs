//! `hold`, `status` and `resume`.
//!
//! `api` lists a management cluster into an `inventory` of `record`s. From there on all is
//! pure: `family` says what belongs to each Cluster, `checks` what is wrong with it, and `plan`
//! what to `change` in which order. `execute` carries a plan out.

mod api;
mod change;
mod checks;
mod execute;
mod family;
pub mod hold;
mod inventory;
mod plan;
mod problem;
mod record;
mod report;
pub mod resume;
pub mod status;
mod survey;
mod tree;
