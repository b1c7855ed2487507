//! All that one run of a renderer needs, copied out of the repository. A renderer sees nothing else,
//! and equal recipes give equal objects.

pub mod helm;
pub mod kustomize;
pub mod recipe;
