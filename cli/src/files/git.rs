//! What Git knows of a working tree.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use super::program::output_of;

/// The root of the repository that a path is in. The path has no links.
pub fn root_of(path: &Path) -> Option<&Path> {
    path.ancestors().find(|above| above.join(".git").exists())
}

/// What `.gitignore` matches and Git does not track, with a folder standing for all that is in it.
pub fn ignored_in(root: &Path) -> Option<Vec<PathBuf>> {
    let flags = ["--others", "--ignored", "--exclude-standard", "--directory"];
    let listed = entries(command(root).args(["ls-files", "-z"]).args(flags)).ok()?;
    Some(listed.iter().map(|path| root.join(path)).collect())
}

/// What `.gitignore` matches although Git tracks it, from a folder down.
pub fn tracked_though_ignored(folder: &Path) -> Vec<PathBuf> {
    let flags = ["--cached", "--ignored", "--exclude-standard"];
    let listed = entries(command(folder).args(["ls-files", "-z"]).args(flags));
    let listed = listed.unwrap_or_default();
    listed.iter().map(|path| folder.join(path)).collect()
}

pub(super) fn command(folder: &Path) -> Command {
    let mut git = Command::new("git");
    // A repository can name any server for its large files.
    git.env("GIT_LFS_SKIP_SMUDGE", "1");
    git.arg("-C").arg(folder);
    git
}

/// The output of a command that was given `-z`.
pub(super) fn entries(git: &mut Command) -> Result<Vec<String>> {
    let output = output_of(git)?;
    let text = String::from_utf8_lossy(&output);
    Ok(text.split_terminator('\0').map(str::to_owned).collect())
}
