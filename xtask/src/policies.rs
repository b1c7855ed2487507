//! The files that are generated from the rules and `policies/settings.yaml`.

use anyhow::{Context, Result};
use capi_guard::internal::packaging::{self, File};
use capi_guard::settings::Settings;

use crate::{project_file, project_path, project_yaml};

const SETTINGS: &str = "policies/settings.yaml";

pub fn generate() -> Result<Vec<File>> {
    let settings =
        Settings::parse(project_yaml(SETTINGS)?.to_string().as_bytes()).context(SETTINGS)?;
    // The text goes into the policy with its comments, but a byte order mark or a separator cannot.
    let written = project_file(SETTINGS)?;
    let lines = written
        .trim_start_matches('\u{feff}')
        .lines()
        .filter(|line| !line.starts_with("---"));
    Ok(packaging::files(
        &settings,
        &lines.collect::<Vec<_>>().join("\n"),
    ))
}

pub fn write() -> Result<()> {
    generate()?.iter().try_for_each(|file| {
        let path = project_path(file.path);
        path.parent()
            .map_or(Ok(()), std::fs::create_dir_all)
            .context(file.path)?;
        std::fs::write(path, &file.text).context(file.path)
    })
}
