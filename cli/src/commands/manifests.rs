//! `manifests`: the Kubewarden policies for any settings, with the `matchConditions` that suit
//! them.

use anyhow::Result;
use capi_guard::internal::packaging;

use super::outcome::Outcome;
use crate::arguments::Manifests;
use crate::files::settings::{self, Written};
use crate::render::terminal;

pub fn run(options: &Manifests) -> Result<Outcome> {
    let Written { settings, yaml } = options
        .settings
        .as_deref()
        .map_or_else(settings::shipped, settings::read)?;
    terminal::print(packaging::policies(&settings, &yaml, &options.module).trim_end());
    Ok(Outcome::Fine)
}
