//! Which files a kustomization is made of, without rendering it.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use capi_guard_manifests::read_values;
use serde_json::Value;

use super::documents::Naming;
use super::input::{identity, read_text};
use super::patch::{self, Patch};

pub const NAMES: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];
/// Bases that include each other under new prefixes would never end.
const MAX_INCLUSIONS: usize = 10_000;

/// A kustomization that no other includes, with all that it does include. Files are known by their
/// `identity`.
#[derive(Default)]
pub struct Tree {
    pub resources: Vec<(PathBuf, Naming)>,
    pub patch_files: Vec<PathBuf>,
    /// Each patch, with the prefix and suffix that objects have yet to get when it is applied.
    pub patches: Vec<(Patch, Naming)>,
    /// kustomize knows no ref of Cluster API's unless it is told.
    pub may_rewrite_refs: bool,
}

pub fn is_kustomization(file: &Path) -> bool {
    NAMES.iter().any(|name| file.ends_with(name))
}

pub fn trees<'a>(files: impl Iterator<Item = &'a PathBuf>) -> Vec<Tree> {
    let folders: Vec<PathBuf> = files
        .filter_map(|file| Some(identity(file.parent()?)))
        .collect();
    let mut read = Kustomizations::default();
    let included: HashSet<PathBuf> = folders
        .iter()
        .flat_map(|folder| read.entries_of(folder))
        .collect();
    folders
        .iter()
        .filter(|folder| !included.contains(*folder))
        .map(|root| read.tree(root))
        .collect()
}

/// The kustomizations that have been read, by folder. One that cannot be read is `null`.
#[derive(Default)]
struct Kustomizations(HashMap<PathBuf, Value>);

impl Kustomizations {
    fn kustomization_in(&mut self, folder: &Path) -> &Value {
        let read = |name: &&str| documents_in(&folder.join(name)).pop();
        self.0
            .entry(folder.to_owned())
            .or_insert_with(|| NAMES.iter().find_map(read).unwrap_or_default())
    }

    fn entries_of(&mut self, folder: &Path) -> Vec<PathBuf> {
        let listed = items(
            self.kustomization_in(folder),
            &["resources", "bases", "components"],
        );
        listed.filter_map(|entry| local(folder, entry)).collect()
    }

    fn tree(&mut self, root: &Path) -> Tree {
        let mut tree = Tree::default();
        let mut seen = HashSet::new();
        let mut pending = vec![(root.to_owned(), Naming::default())];
        while let Some((path, outer)) = pending.pop()
            && seen.len() < MAX_INCLUSIONS
        {
            if !path.is_dir() {
                tree.resources.push((path, outer));
                continue;
            }
            if !seen.insert((path.clone(), outer.clone())) {
                continue;
            }
            let own = self.kustomization_in(&path);

            tree.may_rewrite_refs |= items(own, &["configurations", "crds", "transformers"])
                .next()
                .is_some();
            let text = |key: &str| own[key].as_str().unwrap_or_default();
            let naming = Naming {
                namespace: outer
                    .namespace
                    .or_else(|| own["namespace"].as_str().map(str::to_owned)),
                prefix: outer.prefix + text("namePrefix"),
                suffix: text("nameSuffix").to_owned() + &outer.suffix,
            };
            let mut read_file = |entry: &Value| {
                let file = local(&path, entry)?;
                let documents = documents_in(&file);
                tree.patch_files.push(file);
                Some(documents)
            };
            let patches = patch::in_kustomization(own, &mut read_file);
            tree.patches
                .extend(patches.into_iter().map(|patch| (patch, naming.clone())));
            pending.extend(
                self.entries_of(&path)
                    .into_iter()
                    .rev()
                    .map(|entry| (entry, naming.clone())),
            );
        }
        tree
    }
}

/// A file that cannot be read gives none here. The search reports it.
fn documents_in(file: &Path) -> Vec<Value> {
    read_text(file)
        .ok()
        .and_then(|text| read_values(text.as_bytes()).ok())
        .unwrap_or_default()
}

fn items<'a>(kustomization: &'a Value, keys: &'a [&str]) -> impl Iterator<Item = &'a Value> {
    keys.iter()
        .filter_map(|key| kustomization[key].as_array())
        .flatten()
}

/// `None` for a URL, and for a file that a build has yet to make.
fn local(folder: &Path, entry: &Value) -> Option<PathBuf> {
    let path = folder.join(entry.as_str()?);
    (path.is_file() || path.is_dir() || (path.is_symlink() && !path.exists()))
        .then(|| identity(&path))
}
