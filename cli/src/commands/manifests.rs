//! `manifests`: the Kubewarden policies for any settings, with the `matchConditions` that suit
//! them.

use anyhow::Result;
use capi_guard::internal::packaging::{self, Source};

use super::outcome::Outcome;
use crate::arguments::Manifests;
use crate::files::settings::{self, Written};
use crate::render::terminal;
use crate::words;

pub fn run(options: &Manifests) -> Result<Outcome> {
    let Written { settings, value } = options
        .settings
        .as_deref()
        .map_or_else(settings::shipped, settings::read)?;
    let source = Source {
        settings: &settings,
        written: &value,
        to_yaml: words::printable_yaml,
        policy_server: &options.policy_server,
        policy_server_account: &options.policy_server_account,
    };
    terminal::print(packaging::policies(&source, &options.module).trim_end());
    Ok(Outcome::Fine)
}
