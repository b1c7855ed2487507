//! `--since`: paths as they were at a Git revision.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use tempfile::TempDir;

use super::git;
use super::program::output_of;

/// A copy of the whole tree, since a kustomization or a link may lead anywhere in it. The
/// repository is not written to.
pub struct Revision {
    root: PathBuf,
    tree: PathBuf,
    scratch: TempDir,
    /// The submodules that were at another commit then, which is not here.
    pub lost_submodules: Vec<PathBuf>,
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
        let root = output_of(git::command(folder).args(["rev-parse", "--show-toplevel"]))?;
        let root = Path::new(String::from_utf8(root)?.trim_end_matches('\n')).canonicalize()?;
        let scratch = TempDir::new()?;
        let mut copy = Revision {
            root,
            tree: scratch.path().canonicalize()?.join("tree"),
            scratch,
            lost_submodules: Vec::new(),
        };
        copy.add(Path::new(""), revision)?;
        Ok(copy)
    }

    /// Copies the repository or one of its submodules.
    fn add(&mut self, inside: &Path, revision: &str) -> Result<()> {
        let folder = self.root.join(inside);
        let now = submodules(git::command(&folder))?;
        let index = self.scratch.path().join("index");
        let with_own_index = || {
            let mut git = git::command(&folder);
            git.env("GIT_INDEX_FILE", &index);
            git.args(["-c", "core.sparseCheckout=false"]);
            git.args(["-c", "core.splitIndex=false"]);
            git
        };
        output_of(with_own_index().args(["read-tree", "--end-of-options", revision]))?;
        let mut prefix = OsString::from("--prefix=");
        prefix.push(self.tree.join(inside).join(""));
        output_of(
            with_own_index()
                .args(["checkout-index", "--all"])
                .arg(prefix),
        )?;

        let then = submodules(with_own_index())?;
        let paths: BTreeSet<&String> = then.keys().chain(now.keys()).collect();
        for path in paths {
            let inner = inside.join(path);
            let is_here = folder.join(path).join(".git").exists();
            let is_known = match then.get(path) {
                Some(commit) if is_here => self.add(&inner, commit).is_ok(),
                None if is_here => true,
                _ => then.get(path) == now.get(path),
            };
            if !is_known {
                self.lost_submodules.push(inner);
            }
        }
        Ok(())
    }

    pub fn tree(&self) -> &Path {
        &self.tree
    }

    /// The root of the working tree.
    pub fn root(&self) -> &Path {
        &self.root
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

/// The commit of each submodule in an index, by its path.
fn submodules(mut git: Command) -> Result<BTreeMap<String, String>> {
    let entries = git::entries(git.args(["ls-files", "--stage", "-z"]))?;
    let submodule = |entry: &String| {
        let (about, path) = entry.strip_prefix("160000 ")?.split_once('\t')?;
        Some((path.to_owned(), about.split(' ').next()?.to_owned()))
    };
    Ok(entries.iter().filter_map(submodule).collect())
}

/// The path as it would be with no link in it. It need not exist.
pub fn real_path(path: &Path) -> Result<PathBuf> {
    let (existing, rest) = split_at_existing(path)?;
    Ok(existing.components().chain(rest.components()).collect())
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
