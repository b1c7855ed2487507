//! Finds what an object of Flux or Argo CD refers to: ConfigMaps, Secrets, sources and paths.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::tree::Tree;
use crate::graph::Key;

/// An object that another may refer to.
#[derive(Clone)]
pub struct Found {
    pub key: Key,
    pub object: Value,
    pub files: Vec<PathBuf>,
    /// Whether it is applied from the same root as the object that asks for it.
    pub is_near: bool,
}

/// Is given a kind, a namespace and a name.
pub type Find<'a> = &'a dyn Fn(&str, &str, &str) -> Option<Found>;

/// The lookups for one object.
pub struct Lookup<'a> {
    pub tree: &'a Tree,
    find: Find<'a>,
    /// The objects and the files that gave values.
    pub used: Vec<Key>,
    pub files: Vec<PathBuf>,
    /// The names that were not found near it, and that something may yet be rendered for.
    pub wanted: Vec<String>,
    /// The names that were not found at all.
    pub missing: Vec<String>,
}

impl<'a> Lookup<'a> {
    pub fn new(tree: &'a Tree, find: Find<'a>) -> Self {
        Lookup {
            tree,
            find,
            used: Vec::new(),
            files: Vec::new(),
            wanted: Vec::new(),
            missing: Vec::new(),
        }
    }

    /// The object, or `null`.
    pub fn object(&mut self, kind: &str, namespace: &str, name: &str) -> Value {
        let found = (self.find)(kind, namespace, name);
        if !found.as_ref().is_some_and(|found| found.is_near) {
            self.wanted.push(name.to_owned());
        }
        let Some(mut found) = found else {
            self.missing.push(name.to_owned());
            return Value::Null;
        };
        self.used.push(found.key);
        self.files.append(&mut found.files);
        found.object
    }

    /// The object that a ref names, in `namespace` unless the ref has its own.
    pub fn referred_to(&mut self, reference: &Value, namespace: &str) -> Value {
        let [kind, name] = ["kind", "name"].map(|key| reference[key].as_str().unwrap_or_default());
        let namespace = reference["namespace"].as_str().unwrap_or(namespace);
        self.object(kind, namespace, name)
    }

    /// The file at a path from a repository's root. It need not exist.
    pub fn file(&self, path: &str) -> PathBuf {
        let all: Vec<PathBuf> = self.tree.starts().map(|it| within(it, path)).collect();
        let existing = all.iter().find(|file| self.tree.is_file(file));
        existing.or(all.first()).cloned().unwrap_or_default()
    }
}

/// A folder, and the root from which its path was meant.
pub struct Rooted {
    pub root: PathBuf,
    pub folder: PathBuf,
}

/// The folder at a path from a repository's root. No manifest says which repository this is, so a
/// source is taken to be this one if the path is here. Every repository has a root, so for that
/// `may_be_the_root` has to hold too.
pub fn folder_in(
    tree: &Tree,
    path: &str,
    may_be_the_root: impl Fn(&Path) -> bool,
) -> Option<Rooted> {
    tree.starts().find_map(|start| {
        let folder = tree.resolve(&within(start, path)).ok()?;
        let is_meant = folder.is_dir() && (folder != start || may_be_the_root(start));
        is_meant.then(|| Rooted {
            root: start.to_owned(),
            folder,
        })
    })
}

/// Whether an object of the right name is of this kind, and may be in this namespace.
pub fn may_be_meant(key: &Key, kind: &str, namespace: &str) -> bool {
    key.kind == kind && key.may_share_namespace(&Key::new(key.kind(), namespace, &key.name))
}

fn within(root: &Path, path: &str) -> PathBuf {
    root.join(path.trim_start_matches('/'))
}

/// Whether an address ends in the name of a folder, as that of a clone's origin does.
pub fn is_named_like(url: &str, folder: &Path) -> bool {
    let name = url.trim_end_matches('/').trim_end_matches(".git");
    let name = name.rsplit(['/', ':']).next().unwrap_or_default();
    !name.is_empty() && folder.ends_with(name)
}
