//! What would reach a cluster from a repository, as kustomize, Helm, Flux and Argo CD render it.
//!
//! A `Survey` of one `Tree` finds its `Unit`s, each a plain file or one run of a renderer, and opens
//! those that are asked for. A `Change` compares two surveys.

pub mod blame;
pub mod change;
mod deployers;
mod harmless;
pub mod hints;
pub mod holder;
pub mod item;
pub mod job;
mod lookup;
pub mod obstacle;
mod opened;
mod output;
mod parts;
pub mod present;
mod random;
mod recipes;
pub mod renderers;
mod roots;
mod source_filter;
mod substitution;
pub mod survey;
pub mod tree;
pub mod unit;
pub mod unread;
mod written;
