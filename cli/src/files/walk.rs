//! Finds the files in a folder that may be manifests.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use ignore::WalkBuilder;
use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::error::InputError;
use super::git;

const EXTENSIONS: [&str; 5] = ["yaml", "yml", "json", "jsonl", "ndjson"];

/// What a search leaves out.
#[derive(Clone)]
pub struct Walk {
    honours_gitignore: bool,
    skips_hidden_files: bool,
    excluded: Gitignore,
}

impl Walk {
    /// Rendered manifests and backups are often ignored by Git, and a part of either can look
    /// harmless.
    pub fn ignoring_nothing() -> Self {
        Walk {
            honours_gitignore: false,
            skips_hidden_files: true,
            excluded: Gitignore::empty(),
        }
    }

    pub fn excluding(globs: &[String], honours_gitignore: bool) -> Result<Self> {
        let mut excluded = GitignoreBuilder::new("");
        for glob in globs {
            excluded
                .add_line(None, glob.trim_start_matches("./"))
                .context("--exclude")?;
        }
        Ok(Walk {
            honours_gitignore,
            skips_hidden_files: true,
            excluded: excluded.build()?,
        })
    }

    pub fn with_hidden_files(self) -> Self {
        Walk {
            skips_hidden_files: false,
            ..self
        }
    }

    /// `path` is relative.
    pub fn excludes(&self, path: &Path) -> bool {
        path.is_relative()
            && self
                .excluded
                .matched_path_or_any_parents(path, false)
                .is_ignore()
    }

    /// A link that leads nowhere is among them if it is named like a manifest.
    pub fn files_in(&self, folder: &Path) -> Vec<Result<PathBuf, InputError>> {
        let mut walk = WalkBuilder::new(folder);
        walk.standard_filters(false)
            .hidden(self.skips_hidden_files)
            .follow_links(true)
            .sort_by_file_name(Ord::cmp);
        walk.git_ignore(self.honours_gitignore)
            .parents(self.honours_gitignore)
            .require_git(is_in_a_repository(folder));
        let excluded = self.excluded.clone();
        let root = folder.to_owned();
        walk.filter_entry(move |entry| {
            let is_folder = entry.file_type().is_some_and(|found| found.is_dir());
            let spellings = [
                entry.path(),
                entry.path().strip_prefix(&root).unwrap_or(entry.path()),
            ];
            !spellings
                .iter()
                .any(|path| excluded.matched(path, is_folder).is_ignore())
        });
        let files = walk.build().filter_map(|entry| match entry {
            Ok(entry) => {
                (entry.path().is_file() && is_manifest(entry.path())).then(|| Ok(entry.into_path()))
            }
            Err(error) => match link_of(&error) {
                Some(link) => is_manifest(link).then(|| Ok(link.to_owned())),
                None => error.is_io().then(|| Err(InputError::general(error))),
            },
        });
        let mut files: Vec<_> = files.collect();
        if self.honours_gitignore {
            files.extend(self.tracked_though_ignored(folder).into_iter().map(Ok));
        }
        files
    }

    /// `.gitignore` has no say over what Git tracks.
    fn tracked_though_ignored(&self, folder: &Path) -> Vec<PathBuf> {
        let mut files = git::tracked_though_ignored(folder);
        files.retain(|file| {
            let rest = file.strip_prefix(folder).unwrap_or(file);
            let is_excluded = self.excludes(rest) || self.excludes(file);
            is_manifest(file) && file.is_file() && !is_hidden(rest) && !is_excluded
        });
        files
    }
}

/// Inside a repository, the `ignore` crate reads no `.gitignore` above the repository's root.
fn is_in_a_repository(folder: &Path) -> bool {
    folder
        .canonicalize()
        .is_ok_and(|folder| git::root_of(&folder).is_some())
}

/// Whether any name in a relative path starts with a dot.
pub fn is_hidden(path: &Path) -> bool {
    path.iter()
        .any(|name| name.as_encoded_bytes().starts_with(b"."))
}

fn link_of(error: &ignore::Error) -> Option<&Path> {
    match error {
        ignore::Error::WithDepth { err, .. } => link_of(err),
        ignore::Error::WithPath { path, .. } => {
            Some(path.as_path()).filter(|path| path.is_symlink() && !path.exists())
        }
        _ => None,
    }
}

pub fn is_manifest(path: &Path) -> bool {
    path.ends_with("Kustomization")
        || path.extension().is_some_and(|found| {
            EXTENSIONS
                .iter()
                .any(|known| found.eq_ignore_ascii_case(known))
        })
}
