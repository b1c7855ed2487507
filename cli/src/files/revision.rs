//! `--since`: paths as they were at a Git revision.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use tempfile::TempDir;

use super::program::output_of;

/// A copy of the whole tree, since a kustomization or a link may lead anywhere in it. The
/// repository is not written to.
pub struct Revision {
    root: PathBuf,
    scratch: TempDir,
}

impl Revision {
    /// Copies the revision from the repository that `path` is in.
    pub fn check_out(revision: &str, path: &Path) -> Result<Self> {
        let (existing, _) = split_at_existing(path)?;
        let folder = if existing.is_dir() {
            &existing
        } else {
            existing.parent().unwrap_or(&existing)
        };
        let root = output_of(
            Command::new("git")
                .arg("-C")
                .arg(folder)
                .args(["rev-parse", "--show-toplevel"]),
        )?;
        let root = Path::new(String::from_utf8(root)?.trim_end_matches('\n')).canonicalize()?;
        let copy = Revision {
            root,
            scratch: TempDir::new()?,
        };
        let git = || {
            let mut git = Command::new("git");
            git.env("GIT_INDEX_FILE", copy.scratch.path().join("index"))
                .arg("-C")
                .arg(&copy.root);
            git.args([
                "-c",
                "core.sparseCheckout=false",
                "-c",
                "core.splitIndex=false",
            ]);
            git
        };
        output_of(git().args(["read-tree", "--end-of-options", revision]))?;
        let mut prefix = OsString::from("--prefix=");
        prefix.push(copy.tree().join(""));
        output_of(git().args(["checkout-index", "--all"]).arg(prefix))?;
        Ok(copy)
    }

    pub fn tree(&self) -> PathBuf {
        self.scratch.path().join("tree")
    }

    /// Where a path of the working tree is in the copy. It need not exist in either.
    pub fn locate(&self, path: &Path) -> Result<PathBuf> {
        let (existing, rest) = split_at_existing(path)?;
        let inside = existing
            .strip_prefix(&self.root)
            .with_context(|| format!("{} is not in the same Git repository", path.display()))?;
        Ok(self
            .tree()
            .components()
            .chain(inside.components())
            .chain(rest.components())
            .collect())
    }
}

fn split_at_existing(path: &Path) -> Result<(PathBuf, PathBuf)> {
    let path = std::path::absolute(path)?;
    let existing = path
        .ancestors()
        .find(|ancestor| ancestor.exists())
        .unwrap_or(&path);
    Ok((
        existing.canonicalize()?,
        path.strip_prefix(existing)?.to_owned(),
    ))
}
