//! Writes `artifacthub-pkg.yml`, with the fields that `kwctl scaffold artifacthub` gives it.

use anyhow::{Context, Result};
use serde_json::json;

use crate::metadata::Metadata;
use crate::project_file;

pub fn package(metadata: &Metadata, created_at: &str) -> Result<String> {
    let policy = |name: &str| metadata.annotation(&format!("io.kubewarden.policy.{name}"));
    let name = policy("title")?;
    let version = policy("version")?;
    let license = policy("license")?;
    let description = json!(policy("description")?);
    let image = format!("{}:v{version}", policy("ociUrl")?);
    let display_name = metadata.annotation("io.artifacthub.displayName")?;
    let keywords = metadata.annotation("io.artifacthub.keywords")?;
    let resources = metadata.annotation("io.artifacthub.resources")?;
    let mutating = &metadata.0["mutating"];
    let source = project_file("metadata.yml")?;
    let rules = source
        .split_once("\nrules:\n")
        .context("metadata.yml has no rules")?
        .1;
    let rules = indented(rules.lines().map_while(|line| line.strip_prefix("  ")));
    let questions = indented(
        project_file("questions-ui.yml")?
            .lines()
            .filter(|line| !line.starts_with('#')),
    );
    Ok(format!(
        "# Written by `make policies` from metadata.yml and questions-ui.yml.
version: {version}
name: {name}
displayName: {display_name}
createdAt: \"{created_at}\"
description: {description}
license: {license}
containersImages:
  - name: policy
    image: {image}
keywords: [{keywords}]
install: |
  Apply the manifests in the project's `policies/` folder, or try the module first:
  ```console
  kwctl pull registry://{image}
  ```
provider:
  name: {name}
recommendations:
  - url: https://artifacthub.io/packages/helm/kubewarden/kubewarden-controller
annotations:
  kubewarden/mutation: \"{mutating}\"
  kubewarden/resources: {resources}
  kubewarden/rules: |
{rules}  kubewarden/questions-ui: |
{questions}"
    ))
}

fn indented<'a>(lines: impl Iterator<Item = &'a str>) -> String {
    lines.flat_map(|line| ["    ", line, "\n"]).collect()
}
