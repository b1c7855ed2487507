//! Packages the policy without kwctl, which no package registry carries. The Makefile runs this.
#![forbid(unsafe_code)]

mod artifacthub;
#[cfg(test)]
mod drift;
#[cfg(test)]
mod layers;
mod metadata;
mod policies;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use metadata::Metadata;

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["annotate", from, to] => {
            let module = fs::read(from).with_context(|| format!("cannot read {from}"))?;
            fs::write(
                to,
                Metadata::read()?.annotate(module, &project_file("README.md")?)?,
            )?;
        }
        ["policies"] => policies::write()?,
        ["oci-annotations"] => println!("{}", Metadata::read()?.oci_annotations()),
        ["artifacthub", created_at] => {
            print!("{}", artifacthub::package(&Metadata::read()?, created_at)?)
        }
        _ => bail!(
            "usage: xtask annotate FROM TO | policies | oci-annotations | artifacthub CREATED_AT"
        ),
    }
    Ok(())
}

fn project_path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(name)
}

fn project_file(name: &str) -> Result<String> {
    let path = project_path(name);
    // Git on Windows may have changed the line ends, which must not change the module.
    Ok(fs::read_to_string(path)
        .with_context(|| format!("cannot read {name}"))?
        .replace("\r\n", "\n"))
}

fn project_yaml(name: &str) -> Result<serde_json::Value> {
    let documents = capi_guard_manifests::read_values(project_file(name)?.as_bytes());
    documents
        .map_err(anyhow::Error::msg)
        .context(name.to_owned())?
        .pop()
        .with_context(|| format!("{name} is empty"))
}
