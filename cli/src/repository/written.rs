//! Flux's and Argo CD's objects as the files have them, before anything is rendered.

use std::collections::HashMap;
use std::path::PathBuf;

use rayon::iter::{IntoParallelRefIterator, ParallelIterator};

use super::lookup::{Found, may_be_meant};
use super::tree::Tree;
use super::{deployers, hints};
use crate::files::walk::is_manifest;
use crate::graph::Resource;

/// The objects that sync a path, and those that may give values, by their names.
pub struct Written(HashMap<String, Vec<Found>>);

impl Written {
    pub fn scan(tree: &Tree, files: &[PathBuf]) -> Self {
        let in_file = |file: &PathBuf| {
            let may_have_one = |text: &[u8]| {
                hints::SYNCS_A_PATH.is_match(text) || hints::GIVES_VALUES.is_match(text)
            };
            let is_wanted = is_manifest(file) && tree.read(file).is_ok_and(|it| may_have_one(&it));
            let documents = is_wanted.then(|| tree.documents(file).ok()).flatten();
            let found = documents.into_iter().flatten().filter_map(|object| {
                let key = Resource::from_value(object.clone()).ok()?.key;
                (!key.kind().is_guarded()).then(|| Found {
                    key,
                    object,
                    files: vec![file.clone()],
                    is_near: false,
                })
            });
            found.collect::<Vec<_>>()
        };
        let all: Vec<Found> = files.par_iter().flat_map_iter(in_file).collect();
        let mut by_name: HashMap<String, Vec<Found>> = HashMap::new();
        for found in all {
            by_name
                .entry(found.key.name.clone())
                .or_default()
                .push(found);
        }
        Written(by_name)
    }

    /// In the order of their files.
    pub fn deployers(&self) -> Vec<&Found> {
        let all = self.0.values().flatten();
        let mut found: Vec<&Found> = all.filter(|it| deployers::is_deployer(&it.key)).collect();
        found.sort_by_key(|found| (&found.files, &found.key));
        found
    }

    /// Of several, the one whose file is nearest to one of the asker's.
    pub fn nearest(
        &self,
        asker: &[PathBuf],
        kind: &str,
        namespace: &str,
        name: &str,
    ) -> Option<Found> {
        let is_wanted = |found: &&Found| may_be_meant(&found.key, kind, namespace);
        let nearness = |found: &&Found| {
            let shared = |file: &PathBuf| {
                let steps = file.iter().zip(&found.files[0]);
                steps.take_while(|(own, other)| own == other).count()
            };
            asker.iter().map(shared).max()
        };
        let candidates = self.0.get(name)?.iter().filter(is_wanted);
        candidates.max_by_key(nearness).cloned()
    }
}
