//! The admission policy: a pure function of request and settings.

pub mod admission;
#[cfg(all(test, not(target_arch = "wasm32")))]
mod declarations;
pub mod finding;
pub mod hold;
pub mod judgement;
pub mod markers;
pub mod protection;
mod request;
mod response;
pub mod review;
pub(crate) mod rewrite;
pub mod rule;
pub mod rules;
pub mod settings;
