//! Manifests to test with: the project's own, and the corpus that is kept beside the checkout.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use serde::Deserialize;
use serde_json::Value;

use crate::project;

/// A manifest, and the file that it is from.
#[derive(Deserialize)]
pub struct Sample {
    /// The file that the object came from.
    pub source: String,
    pub object: Value,
}

/// The objects of `tests/manifests/`.
pub fn own() -> Result<Vec<Sample>> {
    let mut samples = Vec::new();
    for file in files(&project::path("tests/manifests"), "yaml")? {
        let source = file.file_name().unwrap_or_default().display().to_string();
        samples.extend(
            project::read_objects(&file)?
                .into_iter()
                .map(|object| Sample {
                    source: source.clone(),
                    object,
                }),
        );
    }
    Ok(samples)
}

/// Providers' real manifests.
pub fn corpus() -> Result<Vec<Sample>> {
    let mut samples = Vec::new();
    for file in files(&shared("corpus")?, "jsonl")? {
        for line in fs::read_to_string(file)?.lines() {
            samples.push(serde_json::from_str(line)?);
        }
    }
    Ok(samples)
}

pub fn admission_cases() -> Result<Vec<PathBuf>> {
    files(&shared("cases/admission")?, "yaml")
}

/// A test that calls this must be `#[ignore]`d and have `shared` in its name, which is how
/// the Makefile finds it where the folder exists.
pub fn shared(relative: &str) -> Result<PathBuf> {
    let path = project::path("../shared").join(relative);
    ensure!(path.exists(), "there is no ../shared/{relative}");
    Ok(path)
}

fn files(folder: &Path, extension: &str) -> Result<Vec<PathBuf>> {
    let mut files = fs::read_dir(folder)?
        .map(|entry| Ok(entry?.path()))
        .collect::<Result<Vec<_>>>()?;
    files.retain(|file| file.extension().is_some_and(|found| found == extension));
    files.sort();
    Ok(files)
}
