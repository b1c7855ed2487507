//! A recipe, and what is noted while it is put together.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use crate::repository::job::{RemoteChart, Setting};
use crate::repository::obstacle::Obstacle;
use crate::repository::tree::{Bytes, Tree};

/// One run of a renderer, in a folder of its own. Paths are relative to that.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Recipe {
    pub files: BTreeMap<PathBuf, File>,
    pub run: Run,
}

/// What a file of a recipe holds.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum File {
    Copied(Bytes),
    Downloaded(RemoteChart),
    Rendered(Recipe),
}

/// The program and its arguments.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Run {
    Kustomize {
        folder: String,
    },
    Helm {
        release: String,
        namespace: Option<String>,
        chart: &'static str,
        values: Vec<String>,
        settings: Vec<Setting>,
    },
}

/// Reads a recipe's files. It goes on after an error, so that all of them are known.
pub struct Gathering<'a> {
    pub tree: &'a Tree,
    pub may_fetch: bool,
    pub inputs: BTreeSet<PathBuf>,
    /// What is left out of the recipe.
    pub gaps: Vec<Obstacle>,
    pub error: Option<Obstacle>,
}

impl<'a> Gathering<'a> {
    pub fn new(tree: &'a Tree, may_fetch: bool) -> Self {
        Gathering {
            tree,
            may_fetch,
            inputs: BTreeSet::new(),
            gaps: Vec::new(),
            error: None,
        }
    }

    pub fn fail(&mut self, obstacle: Obstacle) {
        self.error.get_or_insert(obstacle);
    }

    pub fn or_fail<T>(&mut self, result: Result<T, Obstacle>) -> Option<T> {
        result.map_err(|obstacle| self.fail(obstacle)).ok()
    }

    pub fn read(&mut self, path: &Path) -> Option<Bytes> {
        let real = self.or_fail(self.tree.resolve(path))?;
        let bytes = self.tree.read(&real);
        self.inputs.insert(real);
        self.or_fail(bytes)
    }
}

impl File {
    pub fn of_text(text: impl ToString) -> Self {
        File::Copied(text.to_string().into_bytes().into())
    }
}

impl Recipe {
    /// Whether any of its files passes a test. What is packed or remote is taken to.
    pub fn may_have(&self, test: &dyn Fn(&[u8]) -> bool) -> bool {
        self.files.iter().any(|(name, file)| match file {
            File::Copied(bytes) => name.extension().is_some_and(|end| end == "tgz") || test(bytes),
            File::Downloaded(_) => true,
            File::Rendered(inner) => inner.may_have(test),
        })
    }
}
