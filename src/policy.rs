//! The admission policy: a pure function of request and settings, and of what lookups have found.

pub mod admission;
#[cfg(all(test, not(target_arch = "wasm32")))]
mod declarations;
pub mod finding;
pub mod hold;
pub mod judgement;
pub mod lookups;
pub mod markers;
pub mod parts;
pub mod protection;
mod request;
mod response;
pub mod review;
pub(crate) mod rewrite;
pub mod rule;
pub mod rules;
pub mod settings;
