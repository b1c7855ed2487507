//! `-k`: a folder as kustomize renders it.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use capi_guard_manifests::decode;

use super::program::output_of;
use super::source::Source;

pub fn render(folder: &Path) -> Result<Source> {
    let name = folder.display().to_string();
    // kubectl would take anything else for the address of a repository.
    ensure!(folder.is_dir(), "{name}: -k needs a folder");
    let yaml = output_of(
        Command::new("kubectl")
            .args(["kustomize", "--"])
            .arg(folder),
    )
    .with_context(|| name.clone())?;
    Ok(Source::new(name.clone(), decode(&yaml).context(name)?))
}
