//! `--settings`: plain settings, or the policy manifests that carry them.

use std::path::Path;

use anyhow::{Context, Result, bail};
use capi_guard::internal::kubernetes::{Json, View};
use capi_guard::settings::Settings;
use capi_guard::text::is_unprintable;
use serde_json::{Value, json};

use super::input::read_named;
use super::source::Source;
use crate::words::printable_json;

/// Settings, and the YAML that says them in a policy.
pub struct Written {
    pub settings: Settings,
    pub yaml: String,
}

pub fn read(file: &Path) -> Result<Written> {
    let (name, text) = read_named(file)?;
    parse(name, text)
}

/// Those with which `policies/` was generated.
pub fn shipped() -> Result<Written> {
    parse(
        "policies/settings.yaml".to_owned(),
        include_str!("../../../policies/settings.yaml").to_owned(),
    )
}

fn parse(name: String, text: String) -> Result<Written> {
    let source = Source::keeping(name, text, |_| true);
    let mut documents = Vec::new();
    for document in &source.documents {
        match document {
            Ok(manifest) => documents.push(Json::parse(manifest.json().as_bytes())?),
            Err(error) => bail!(source.error(error.offset, error)),
        }
    }
    let views: Vec<View<'_>> = documents.iter().map(Json::view).collect();
    let json = settings_among(&views).with_context(|| source.name.clone())?;
    let settings = Settings::read(json).with_context(|| source.name.clone())?;
    let value = json.typed::<Value>().unwrap_or_else(|| json!({}));
    let yaml = serde_saphyr::to_string(&value)?;
    // JSON is YAML too, and can escape every character.
    let is_printable = yaml.lines().all(|line| !line.contains(is_unprintable));
    Ok(Written {
        settings,
        yaml: if is_printable {
            yaml
        } else {
            printable_json(&value)
        },
    })
}

fn settings_among<'a>(documents: &[View<'a>]) -> Result<View<'a>> {
    let is_policy = |document: &&View<'_>| {
        document
            .get("kind")
            .text()
            .is_some_and(|kind| kind.ends_with("AdmissionPolicy"))
    };
    let is_main = |policy: &&&View<'_>| {
        policy.get("metadata").get("name").text().as_deref() == Some("capi-guard")
    };
    let policies: Vec<&View<'a>> = documents.iter().filter(is_policy).collect();
    let policy = match (&policies[..], documents) {
        ([], []) => return Ok(View::NULL),
        ([], [plain]) => return Ok(*plain),
        ([], _) => bail!("several documents, and none is a Kubewarden policy"),
        ([only], _) => only,
        (several, _) => several
            .iter()
            .find(is_main)
            .context("several policies, and none is named capi-guard")?,
    };
    Ok(policy.get("spec").get("settings"))
}
