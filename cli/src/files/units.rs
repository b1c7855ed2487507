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
use crate::graph::patched::{FieldPattern, PatchedFields};

/// Files whose objects are checked against each other.
#[derive(Default)]
pub struct Unit<'a> {
    pub files: Vec<(&'a Source, Naming)>,
    /// Objects that may be applied along with these, without their namespaces.
    pub nearby: Rc<HashSet<Key>>,
    pub patched: PatchedFields,
    /// Its documents are patches, and so only parts of objects.
    pub is_of_patches: bool,
    /// The user has named its files.
    pub is_named: bool,
}

pub fn group(search: &Search) -> Vec<Unit<'_>> {
    let mut units: Vec<Unit<'_>> = search
        .trees
        .iter()
        .flat_map(|tree| units_in_kustomization(search, tree))
        .collect();
    let resources: HashSet<&PathBuf> = search
        .trees
        .iter()
        .flat_map(|tree| &tree.resources)
        .map(|(file, _)| file)
        .collect();
    let patches: HashSet<&PathBuf> = search
        .trees
        .iter()
        .flat_map(|tree| &tree.patch_files)
        .collect();
    let mut named = Vec::new();
    let mut of_patches = Vec::new();
    let mut folders = BTreeMap::<_, Vec<_>>::new();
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
    units.extend([
        Unit {
            is_named: true,
            ..plain(named)
        },
        Unit {
            is_of_patches: true,
            ..plain(of_patches)
        },
    ]);
    units.extend(folders.into_values().flat_map(units_in_folder));
    units
}

fn plain(sources: Vec<&Source>) -> Unit<'_> {
    Unit {
        files: sources
            .into_iter()
            .map(|source| (source, Naming::default()))
            .collect(),
        ..Unit::default()
    }
}

fn objects_in(source: &Source) -> impl Iterator<Item = Object<'_>> {
    source
        .documents
        .iter()
        .flatten()
        .filter_map(|manifest| Object::parse(manifest.json().as_bytes()).ok())
}

fn keys_in(source: &Source) -> impl Iterator<Item = Key> {
    objects_in(source)
        .map(|object| Key::from_object(&object))
        .filter(|key| key.kind().is_guarded())
}

/// The keys of each file's objects. An open namespace is taken to be the first that the file names,
/// or else the first that any file names.
fn settled_keys(sources: &[&Source]) -> Vec<BTreeSet<Key>> {
    fn first_named(keys: &[Key]) -> Option<&str> {
        keys.iter()
            .find(|key| !key.has_open_namespace())
            .map(|key| key.namespace.as_str())
    }
    let files: Vec<Vec<Key>> = sources
        .iter()
        .map(|source| keys_in(source).collect())
        .collect();
    let folder_namespace = files
        .iter()
        .find_map(|keys| first_named(keys))
        .unwrap_or_default();
    let settle = |keys: &Vec<Key>| {
        let assumed = first_named(keys).unwrap_or(folder_namespace);
        let settled = |key: &Key| {
            Key::new(
                key.kind(),
                if key.has_open_namespace() {
                    assumed
                } else {
                    &key.namespace
                },
                &key.name,
            )
        };
        keys.iter().map(settled).collect()
    };
    files.iter().map(settle).collect()
}

/// Whether a file is a patch that a script or a Flux Kustomization applies. No whole deployment
/// leaves out its cluster.
fn is_a_loose_patch(source: &Source) -> bool {
    let is_partial = |object: Object<'_>| {
        object.kind() == MACHINE_DEPLOYMENT && object.peek(&["spec", "clusterName"]).is_null()
    };
    source.text().contains(MACHINE_DEPLOYMENT.kind) && objects_in(source).any(is_partial)
}

/// Files that each define the same Cluster, or the same several objects, are alternatives.
/// Each is checked alone, and the other files together.
fn units_in_folder(sources: Vec<&Source>) -> Vec<Unit<'_>> {
    if sources.len() == 1 {
        return vec![plain(sources)];
    }
    let keys = settled_keys(&sources);
    let mut definitions: HashMap<&Key, usize> = HashMap::new();
    // A provider's objects with nothing of Cluster API's own beside them are samples, and
    // alternatives too.
    let are_samples = keys.iter().flatten().all(|key| key.group != CLUSTER.group);
    let marks_an_alternative =
        |key: &&Key| key.kind() == CLUSTER || (are_samples && !key.kind().is_template());
    for key in keys.iter().flatten().filter(marks_an_alternative) {
        *definitions.entry(key).or_default() += 1;
    }
    let mut variants: HashMap<&BTreeSet<Key>, usize> = HashMap::new();
    for keys in keys.iter().filter(|keys| keys.len() > 1) {
        *variants.entry(keys).or_default() += 1;
    }
    let is_alternative = |(_, keys): &(&Source, &BTreeSet<Key>)| {
        let is_repeated = |count: Option<&usize>| count.is_some_and(|count| *count > 1);
        is_repeated(variants.get(keys)) || keys.iter().any(|key| is_repeated(definitions.get(key)))
    };
    let (alternatives, others): (Vec<_>, Vec<_>) =
        sources.into_iter().zip(&keys).partition(is_alternative);
    let keys_in = |files: &[(&Source, &BTreeSet<Key>)]| {
        Rc::new(
            files
                .iter()
                .flat_map(|(_, keys)| *keys)
                .map(Key::in_no_namespace)
                .collect::<HashSet<_>>(),
        )
    };
    let in_alternatives = keys_in(&alternatives);
    let in_others = keys_in(&others);
    let alone = alternatives.iter().map(|(source, _)| Unit {
        nearby: in_others.clone(),
        ..plain(vec![source])
    });
    alone
        .chain([Unit {
            nearby: in_alternatives,
            ..plain(others.iter().map(|(source, _)| *source).collect())
        }])
        .collect()
}

fn units_in_kustomization<'a>(search: &'a Search, tree: &Tree) -> Vec<Unit<'a>> {
    // Where kustomize may rewrite refs, those can have an object's name from before or after its
    // prefix. The objects then keep their names, and each prefix is checked by itself.
    let mut units: BTreeMap<(&str, &str), Unit<'a>> = BTreeMap::new();
    let mut nearby = HashSet::new();
    for (file, naming) in &tree.resources {
        let Some(source) = search.get(file) else {
            continue;
        };
        let (affixes, applied) = if tree.may_rewrite_refs {
            let only_namespace = Naming {
                namespace: naming.namespace.clone(),
                ..Naming::default()
            };
            (
                (naming.prefix.as_str(), naming.suffix.as_str()),
                only_namespace,
            )
        } else {
            (("", ""), naming.clone())
        };
        let unit = units.entry(affixes).or_default();
        for key in keys_in(source) {
            let renamed = naming.renamed(&key);
            for fields in fields_patched(tree, &key, &renamed.name) {
                unit.patched.add(&applied.renamed(&key), fields);
            }
            if tree.may_rewrite_refs {
                nearby.extend([renamed.in_no_namespace(), key.in_no_namespace()]);
            }
        }
        unit.files.push((source, applied));
    }
    let nearby = Rc::new(nearby);
    units
        .into_values()
        .map(|unit| Unit {
            nearby: nearby.clone(),
            ..unit
        })
        .collect()
}

/// The fields of each patch that is for an object, given its key as written and its final name.
fn fields_patched<'t>(tree: &'t Tree, key: &Key, final_name: &str) -> Vec<&'t [FieldPattern]> {
    let mut found = Vec::new();
    for (patch, yet_to_come) in &tree.patches {
        let name_by_then = final_name
            .strip_prefix(&yet_to_come.prefix)
            .and_then(|name| name.strip_suffix(&yet_to_come.suffix));
        if patch
            .target
            .matches(key, &[&key.name, name_by_then.unwrap_or(final_name)])
        {
            found.push(&patch.fields[..]);
        }
    }
    found
}
