//! `metadata.yml`, in the two places where `kwctl annotate` and `kwctl push` would put it.

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use wasm_encoder::{CustomSection, Section};

const SECTION: &str = "io.kubewarden.metadata";

/// The content of `metadata.yml`.
pub struct Metadata(pub Value);

impl Metadata {
    pub fn read() -> Result<Self> {
        let metadata = crate::project_yaml("metadata.yml")?;
        ensure!(
            metadata["annotations"].is_object(),
            "metadata.yml has no annotations"
        );
        Ok(Metadata(metadata))
    }

    pub fn annotation(&self, key: &str) -> Result<&str> {
        self.0["annotations"][key]
            .as_str()
            .with_context(|| format!("metadata.yml has no annotation {key}"))
    }

    /// The module with the section that policy-server demands.
    pub fn annotate(&self, mut module: Vec<u8>, usage: &str) -> Result<Vec<u8>> {
        ensure!(module.starts_with(b"\0asm"), "not a wasm module");
        let mut section = self.0.clone();
        section["protocolVersion"] = json!("v1");
        section["policyType"] = json!("kubernetes");
        section["annotations"]["io.kubewarden.policy.usage"] = json!(usage);
        CustomSection {
            name: SECTION.into(),
            data: section.to_string().into_bytes().into(),
        }
        .append_to(&mut module);
        Ok(module)
    }

    /// In the form of oras' `--annotation-file`.
    pub fn oci_annotations(&self) -> Value {
        let mut annotations = self.0["annotations"].clone();
        if let Ok(source) = self.annotation("io.kubewarden.policy.source") {
            annotations["org.opencontainers.image.source"] = json!(source);
        }
        // Left unset, oras would write the time of the push, and one module would get many digests.
        annotations["org.opencontainers.image.created"] = json!("1970-01-01T00:00:00Z");
        json!({"$manifest": annotations})
    }
}
