//! The files that one of Flux's sources leaves out, by `.sourceignore` and by its own `ignore`.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::tree::Tree;

pub const IGNORE_FILE: &str = ".sourceignore";
/// Those of Flux's defaults in which a manifest may be. Any other pattern turns the defaults off.
const DEFAULTS: &str = ".github/\n.circleci/";

/// A source, as far as it decides which files are handed on.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Source {
    pub root: PathBuf,
    pub ignore: String,
}

/// The patterns of a source. Unlike Git, Flux lets the last that matches a file or any folder above
/// it win, so each pattern is matched by itself.
pub struct SourceFilter<'a> {
    tree: &'a Tree,
    root: &'a Path,
    own: Vec<Gitignore>,
    in_folders: HashMap<PathBuf, Vec<Gitignore>>,
}

impl<'a> SourceFilter<'a> {
    pub fn new(tree: &'a Tree, source: &'a Source) -> Self {
        let mut own = patterns(&source.root, &source.ignore);
        if own.is_empty() && patterns_in(tree, &source.root).is_empty() {
            own = patterns(&source.root, DEFAULTS);
        }
        SourceFilter {
            tree,
            root: &source.root,
            own,
            in_folders: HashMap::new(),
        }
    }

    pub fn leaves_out(&mut self, file: &Path) -> bool {
        if !file.starts_with(self.root) {
            return false;
        }
        if let Some(is_left_out) = last_word(&self.own, file) {
            return is_left_out;
        }
        let above = file.ancestors().skip(1);
        for folder in above.take_while(|folder| folder.starts_with(self.root)) {
            let known = self.in_folders.entry(folder.to_owned());
            let patterns = known.or_insert_with(|| patterns_in(self.tree, folder));
            if let Some(is_left_out) = last_word(patterns, file) {
                return is_left_out;
            }
        }
        false
    }
}

fn last_word(patterns: &[Gitignore], file: &Path) -> Option<bool> {
    let mut matches = patterns
        .iter()
        .map(|pattern| pattern.matched_path_or_any_parents(file, false));
    let last = matches.rfind(|found| !found.is_none())?;
    Some(last.is_ignore())
}

/// Flux reads the bytes as they are, so a BOM spoils the first pattern.
fn patterns_in(tree: &Tree, folder: &Path) -> Vec<Gitignore> {
    let bytes = tree.read(&folder.join(IGNORE_FILE)).unwrap_or_default();
    patterns(folder, &String::from_utf8_lossy(&bytes))
}

/// A broken pattern matches nothing, as in Flux.
fn patterns(folder: &Path, text: &str) -> Vec<Gitignore> {
    let pattern = |line: &str| {
        let mut builder = GitignoreBuilder::new(folder);
        builder.add_line(None, line).ok()?.build().ok()
    };
    let all = text.lines().filter_map(pattern);
    all.filter(|pattern| !pattern.is_empty()).collect()
}
