//! Which files belong together, so that their objects are checked against each other.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::PathBuf;
use std::rc::Rc;

use capi_guard::internal::contract::kinds::{CLUSTER, MACHINE_DEPLOYMENT};
use capi_guard::internal::kubernetes::Object;

use super::documents::Naming;
use super::kustomization::Tree;
use super::search::Search;
use super::source::Source;
use crate::graph::Key;

#[derive(Default)]
pub struct Unit<'a> {
    pub files: Vec<(&'a Source, Naming)>,
    /// Objects that may be applied along with these, without their namespaces.
    pub nearby: Rc<HashSet<Key>>,
    /// The text of every patch that is applied to these.
    pub patches: Rc<str>,
    /// Its documents are patches, and so only parts of objects.
    pub is_of_patches: bool,
    /// The user has named its files.
    pub is_named: bool,
}

pub fn of(search: &Search) -> Vec<Unit<'_>> {
    let mut units: Vec<Unit<'_>> = search.trees.iter().flat_map(|tree| of_tree(search, tree)).collect();
    let resources: HashSet<&PathBuf> =
        search.trees.iter().flat_map(|tree| &tree.resources).map(|(file, _)| file).collect();
    let patches: HashSet<&PathBuf> = search.trees.iter().flat_map(|tree| &tree.patch_files).collect();
    let (mut named, mut of_patches, mut folders) = (Vec::new(), Vec::new(), BTreeMap::<_, Vec<_>>::new());
    for file in &search.files {
        match &file.folder {
            None => named.push(&file.source),
            Some(_) if resources.contains(&file.identity) => {}
            Some(_) if patches.contains(&file.identity) || is_a_loose_patch(&file.source) => {
                of_patches.push(&file.source)
            }
            Some(folder) => folders.entry(folder).or_default().push(&file.source),
        }
    }
    units.extend([Unit { is_named: true, ..plain(named) }, Unit { is_of_patches: true, ..plain(of_patches) }]);
    units.extend(folders.into_values().flat_map(of_folder));
    units
}

fn plain(sources: Vec<&Source>) -> Unit<'_> {
    Unit { files: sources.into_iter().map(|source| (source, Naming::default())).collect(), ..Unit::default() }
}

fn objects_in(source: &Source) -> impl Iterator<Item = Object<'_>> {
    source.documents.iter().flatten().filter_map(|manifest| Object::parse(manifest.json().as_bytes()).ok())
}

fn keys_in(source: &Source) -> impl Iterator<Item = Key> {
    objects_in(source).map(|object| Key::of(&object)).filter(|key| key.kind().is_guarded())
}

/// By file. A namespace that is left open is taken to be the first that the file names, or else the folder.
fn settled_keys(sources: &[&Source]) -> Vec<BTreeSet<Key>> {
    fn first_named(keys: &[Key]) -> Option<&str> {
        keys.iter().find(|key| !key.has_open_namespace()).map(|key| key.namespace.as_str())
    }
    let files: Vec<Vec<Key>> = sources.iter().map(|source| keys_in(source).collect()).collect();
    let of_folder = files.iter().find_map(|keys| first_named(keys)).unwrap_or_default();
    let settle = |keys: &Vec<Key>| {
        let assumed = first_named(keys).unwrap_or(of_folder);
        let settled = |key: &Key| {
            Key::new(key.kind(), if key.has_open_namespace() { assumed } else { &key.namespace }, &key.name)
        };
        keys.iter().map(settled).collect()
    };
    files.iter().map(settle).collect()
}

/// One that a script or a Flux Kustomization applies. No whole deployment leaves out its cluster.
fn is_a_loose_patch(source: &Source) -> bool {
    let is_partial =
        |object: Object<'_>| object.kind() == MACHINE_DEPLOYMENT && object.peek(&["spec", "clusterName"]).is_null();
    source.text().contains(MACHINE_DEPLOYMENT.kind) && objects_in(source).any(is_partial)
}

/// Files that each define the same Cluster, or the same several objects, are alternatives.
/// Each is checked alone, and the other files together.
fn of_folder(sources: Vec<&Source>) -> Vec<Unit<'_>> {
    if sources.len() == 1 {
        return vec![plain(sources)];
    }
    let keys = settled_keys(&sources);
    let mut definitions: HashMap<&Key, usize> = HashMap::new();
    // A provider's objects with nothing of Cluster API's own beside them are samples, and alternatives too.
    let are_samples = keys.iter().flatten().all(|key| key.group != CLUSTER.group);
    let tells = |key: &&Key| key.kind() == CLUSTER || (are_samples && !key.kind().is_template());
    keys.iter().flatten().filter(tells).for_each(|key| *definitions.entry(key).or_default() += 1);
    let mut variants: HashMap<&BTreeSet<Key>, usize> = HashMap::new();
    keys.iter().filter(|keys| keys.len() > 1).for_each(|keys| *variants.entry(keys).or_default() += 1);
    let is_alternative = |(_, keys): &(&Source, &BTreeSet<Key>)| {
        let is_repeated = |count: Option<&usize>| count.is_some_and(|count| *count > 1);
        is_repeated(variants.get(keys)) || keys.iter().any(|key| is_repeated(definitions.get(key)))
    };
    let (alternatives, others): (Vec<_>, Vec<_>) = sources.into_iter().zip(&keys).partition(is_alternative);
    let [in_alternatives, in_others] = [&alternatives, &others].map(|files| {
        Rc::new(files.iter().flat_map(|(_, keys)| *keys).map(Key::in_no_namespace).collect::<HashSet<_>>())
    });
    let alone = alternatives.iter().map(|(source, _)| Unit { nearby: in_others.clone(), ..plain(vec![source]) });
    alone
        .chain([Unit { nearby: in_alternatives, ..plain(others.iter().map(|(source, _)| *source).collect()) }])
        .collect()
}

fn of_tree<'a>(search: &'a Search, tree: &Tree) -> Vec<Unit<'a>> {
    let texts = tree.patch_files.iter().filter_map(|file| search.get(file)).map(Source::text);
    let patches: Rc<str> = texts.chain([tree.inline_patches.as_str()]).collect::<String>().into();
    let files = tree.resources.iter().filter_map(|(file, naming)| Some((search.get(file)?, naming.clone())));
    if !tree.may_rewrite_refs {
        return vec![Unit { files: files.collect(), patches, ..Unit::default() }];
    }
    // Refs may be written with either name then, so the objects keep theirs, and each prefix is checked by itself.
    let (mut nearby, mut by_affixes) = (HashSet::new(), BTreeMap::<_, Vec<_>>::new());
    for (source, naming) in files {
        nearby.extend(keys_in(source).flat_map(|key| [naming.of(&key).in_no_namespace(), key.in_no_namespace()]));
        let Naming { namespace, prefix, suffix } = naming;
        by_affixes.entry((prefix, suffix)).or_default().push((source, Naming { namespace, ..Naming::default() }));
    }
    let nearby = Rc::new(nearby);
    by_affixes
        .into_values()
        .map(|files| Unit { files, nearby: nearby.clone(), patches: patches.clone(), ..Unit::default() })
        .collect()
}
