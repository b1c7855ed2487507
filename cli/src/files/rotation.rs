//! A folder of exports that are named by their time, of which only the newest stay.
//!
//! Those that would not restore are counted apart, so that they never push out one that would.

use std::fs;
use std::num::NonZeroUsize;
use std::path::Path;

use anyhow::{Context, Result};
use k8s_openapi::jiff::Timestamp;
use k8s_openapi::jiff::civil::DateTime;

const START: &str = "capi-guard-%Y%m%dT%H%M%S%.3fZ";
const BLOCKED: &str = "-blocked";

pub fn name(now: Timestamp, would_restore: bool, is_encrypted: bool) -> String {
    let verdict = if would_restore { "" } else { BLOCKED };
    let ending = if is_encrypted { ".age" } else { "" };
    format!("{}{verdict}.tar.gz{ending}", now.strftime(START))
}

pub fn remove_outdated(folder: &Path, written: &str, keep: NonZeroUsize) -> Result<()> {
    let remove = || {
        let mut names = Vec::new();
        for entry in fs::read_dir(folder)? {
            names.extend(entry?.file_name().into_string());
        }
        let old = outdated(names, written, keep);
        old.iter()
            .try_for_each(|name| fs::remove_file(folder.join(name)))
    };
    remove().with_context(|| {
        format!(
            "{written} is written, but old exports cannot be removed from {}",
            folder.display()
        )
    })
}

/// The one that has just been written stays, whatever the clock says.
pub fn outdated(mut names: Vec<String>, written: &str, keep: NonZeroUsize) -> Vec<String> {
    let is_alike = |name: &str| name.contains(BLOCKED) == written.contains(BLOCKED);
    names.retain(|name| is_ours(name) && is_alike(name) && name != written);
    names.sort();
    names.truncate(names.len().saturating_sub(keep.get() - 1));
    names
}

fn is_ours(name: &str) -> bool {
    let Some(stem) = name.trim_end_matches(".age").strip_suffix(".tar.gz") else {
        return false;
    };
    DateTime::strptime(START, stem.trim_end_matches(BLOCKED)).is_ok()
}
