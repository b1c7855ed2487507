//! `--settings`: plain settings, or the policy manifests that carry them.

use std::path::Path;

use anyhow::{Context, Result, bail};
use capi_guard::internal::kubernetes::{Json, View};
use capi_guard::settings::Settings;
use serde_json::{Value, json};

use super::input::read_named;
use super::source::Source;
use crate::graph::installation::{LOOKUPS_POLICY, POLICY_NAME};

/// Settings, and the form in which they were written.
pub struct Written {
    pub settings: Settings,
    pub value: Value,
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
    let mut settings = Settings::read(json).with_context(|| source.name.clone())?;
    // The main policy never has this setting.
    settings.protect.lookups |= views
        .iter()
        .any(|view| is_policy_named(*view, LOOKUPS_POLICY));
    let value = json.typed::<Value>().filter(Value::is_object);
    Ok(Written {
        settings,
        value: value.unwrap_or_else(|| json!({})),
    })
}

fn is_policy(document: View<'_>) -> bool {
    let kind = document.get("kind").text();
    kind.is_some_and(|kind| kind.ends_with("AdmissionPolicy"))
}

fn is_policy_named(document: View<'_>, name: &str) -> bool {
    is_policy(document) && document.at(&["metadata", "name"]).text().as_deref() == Some(name)
}

fn settings_among<'a>(documents: &[View<'a>]) -> Result<View<'a>> {
    let policies: Vec<&View<'a>> = documents
        .iter()
        .filter(|document| is_policy(**document))
        .collect();
    let policy = match (&policies[..], documents) {
        ([], []) => return Ok(View::NULL),
        ([], [plain]) => return Ok(*plain),
        ([], _) => bail!("several documents, and none is a Kubewarden policy"),
        ([only], _) => only,
        (several, _) => several
            .iter()
            .find(|policy| is_policy_named(***policy, POLICY_NAME))
            .context("several policies, and none is named capi-guard")?,
    };
    Ok(policy.get("spec").get("settings"))
}
