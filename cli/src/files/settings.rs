//! `--settings`: plain settings, or the policy manifests that carry them.

use std::path::Path;

use anyhow::{Context, Result, bail};
use capi_guard::internal::kubernetes::{Json, View};
use capi_guard::settings::Settings;

use super::input::read_file;

pub fn read(file: &Path) -> Result<Settings> {
    let source = read_file(file)?;
    let mut documents = Vec::new();
    for document in &source.documents {
        match document {
            Ok(manifest) => documents.push(Json::parse(manifest.json().as_bytes())?),
            Err(error) => bail!("{}: {error}", source.place(error.offset)),
        }
    }
    let views: Vec<View<'_>> = documents.iter().map(Json::view).collect();
    settings_among(&views).and_then(|settings| Ok(Settings::read(settings)?)).with_context(|| source.name.clone())
}

fn settings_among<'a>(documents: &[View<'a>]) -> Result<View<'a>> {
    let is_policy =
        |document: &&View<'_>| document.get("kind").text().is_some_and(|kind| kind.ends_with("AdmissionPolicy"));
    let is_main = |policy: &&&View<'_>| policy.get("metadata").get("name").text().as_deref() == Some("capi-guard");
    let policies: Vec<&View<'a>> = documents.iter().filter(is_policy).collect();
    let policy = match (&policies[..], documents) {
        ([], []) => return Ok(View::NULL),
        ([], [plain]) => return Ok(*plain),
        ([], _) => bail!("several documents, and none is a Kubewarden policy"),
        ([only], _) => only,
        (several, _) => several.iter().find(is_main).context("several policies, and none is named capi-guard")?,
    };
    Ok(policy.get("spec").get("settings"))
}
