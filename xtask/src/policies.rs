//! The files that are generated from the rules and `policies/settings.yaml`.

use anyhow::{Context, Result};
use capi_guard::internal::packaging::{self, Account, DEFAULT_POLICY_SERVER, File, Source};
use capi_guard::settings::Settings;
use serde_json::Value;

use crate::{project_path, project_yaml};

const SETTINGS: &str = "policies/settings.yaml";

pub fn generate() -> Result<Vec<File>> {
    generate_from(&project_yaml(SETTINGS)?).context(SETTINGS)
}

pub fn generate_from(written: &Value) -> Result<Vec<File>> {
    let source = Source {
        settings: &Settings::parse(written.to_string().as_bytes())?,
        written,
        // JSON is YAML too.
        to_yaml: |value| serde_saphyr::to_string(value).unwrap_or_else(|_| value.to_string()),
        policy_server: DEFAULT_POLICY_SERVER,
        policy_server_account: &Account::default(),
    };
    let mut files = packaging::files(&source);
    files.extend(packaging::chart_files(&source));
    files.push(values_schema()?);
    Ok(files)
}

fn values_schema() -> Result<File> {
    let mut schema = project_yaml("xtask/values-schema.yaml")?;
    schema["properties"]["settings"] = packaging::settings_schema();
    Ok(File {
        path: "chart/values.schema.json",
        text: format!("{schema:#}\n"),
    })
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
