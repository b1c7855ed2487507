//! Providers' real manifests and sample provider IDs. They are kept beside the checkout, not in it.

use std::fs;
use std::path::PathBuf;

use anyhow::Result;
use serde::Deserialize;
use serde_json::Value;

use crate::project;

#[derive(Deserialize)]
pub struct Entry {
    /// The file that the object came from.
    pub source: String,
    pub object: Value,
}

/// `None`, with a note that the caller skipped, where the file is absent.
pub fn shared(relative: &str) -> Option<PathBuf> {
    let path = project::path("../shared").join(relative);
    if !path.exists() {
        project::say_skipped(&format!("there is no ../shared/{relative}"));
    }
    path.exists().then_some(path)
}

/// Empty where the corpus is absent.
pub fn entries() -> Result<Vec<Entry>> {
    let Some(folder) = shared("corpus") else { return Ok(Vec::new()) };
    let mut files = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    files.retain(|file| file.extension().is_some_and(|extension| extension == "jsonl"));
    files.sort();
    let mut entries = Vec::new();
    for file in files {
        for line in fs::read_to_string(file)?.lines() {
            entries.push(serde_json::from_str(line)?);
        }
    }
    Ok(entries)
}
