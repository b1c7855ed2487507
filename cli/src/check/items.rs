//! All the objects of the input, and the way from a ref to its target.

use std::collections::HashMap;

use anyhow::{Error, anyhow};
use capi_guard::field::{FieldPath, Step};
use capi_guard::json::Json;
use capi_guard::kind::{CORE_GROUP, GroupKind, group_of, is_cluster_api_group, is_kind};
use capi_guard::object::Object;
use capi_guard::text::quoted;
use capi_guard_manifests::{self as manifests, Manifest, has_variable};

use super::source::Source;
use crate::key::Key;
use crate::links::{Link, links};

pub struct Item<'a> {
    /// Its place in the whole input.
    pub number: usize,
    pub key: Key,
    pub object: Object<'a>,
    pub links: Vec<Link>,
    pub source: &'a Source,
    pub manifest: &'a Manifest,
}

impl Item<'_> {
    /// The offset of a field in the source, or of its nearest parent that is there.
    pub fn locate(&self, path: &FieldPath) -> usize {
        let steps = path.steps().iter().map(|step| match *step {
            Step::Key(key) => manifests::Step::Key(key),
            Step::Index(index) => manifests::Step::Index(index),
        });
        self.manifest.locate(&steps.collect::<Vec<_>>())
    }

    /// `file:line` of a field.
    pub fn place(&self, keys: &[&'static str]) -> String {
        self.source.place(self.locate(&FieldPath::of(keys)))
    }
}

pub struct Items<'a> {
    pub all: Vec<Item<'a>>,
    /// The first item with each key.
    by_key: HashMap<Key, usize>,
    /// The same without namespaces.
    by_name: HashMap<Key, usize>,
}

impl<'a> Items<'a> {
    /// Documents that are broken go to `errors`; those that are no Kubernetes object are passed over.
    pub fn of(sources: &'a [Source], errors: &mut Vec<Error>) -> Self {
        let mut items = Items { all: Vec::new(), by_key: HashMap::new(), by_name: HashMap::new() };
        for source in sources {
            for document in &source.documents {
                let added = match document {
                    Ok(manifest) => items.add(source, manifest).map_err(|cause| (manifest.locate(&[]), cause)),
                    Err(error) => Err((error.offset, error.to_string())),
                };
                errors.extend(added.err().map(|(offset, cause)| anyhow!("{}: {cause}", source.place(offset))));
            }
        }
        items
    }

    fn add(&mut self, source: &'a Source, manifest: &'a Manifest) -> Result<(), String> {
        let json = Json::parse(manifest.json().as_bytes()).map_err(|cause| cause.to_string())?;
        let object = match Object::new(json) {
            Ok(object) => object,
            Err(json) if is_meant_for_us(&json) => return Err("not an object with an apiVersion and a kind".to_owned()),
            Err(_) => return Ok(()),
        };
        if object.kind().is_guarded() && is_misspelled(object.kind()) {
            return Err(format!("{} is not a kind that the API server would know", quoted(object.kind().kind)));
        }
        let (number, key) = (self.all.len(), Key::of(&object));
        self.by_key.entry(key.clone()).or_insert(number);
        self.by_name.entry(in_no_namespace(&key)).or_insert(number);
        self.all.push(Item { number, key, links: links(&object), object, source, manifest });
        Ok(())
    }

    pub fn guarded(&self) -> impl Iterator<Item = &Item<'a>> {
        self.all.iter().filter(|item| item.object.kind().is_guarded())
    }

    pub fn first_with_key(&self, key: &Key) -> Option<&Item<'a>> {
        self.all.get(*self.by_key.get(key)?)
    }

    /// A namespace that is yet to be filled in, on either side, matches any.
    pub fn resolve(&self, target: &Key) -> Option<&Item<'a>> {
        let bare = in_no_namespace(target);
        self.first_with_key(target).or_else(|| self.first_with_key(&bare)).or_else(|| {
            let namesake = self.all.get(*self.by_name.get(&bare)?)?;
            may_share_namespace(&namesake.key, target).then_some(namesake)
        })
    }
}

pub fn may_share_namespace(one: &Key, other: &Key) -> bool {
    one.namespace == other.namespace
        || [one, other].iter().any(|key| key.namespace.is_empty() || has_variable(&key.namespace))
}

fn in_no_namespace(key: &Key) -> Key {
    Key::new(key.kind(), "", &key.name)
}

/// No rule would apply to it, so it would pass in silence.
fn is_misspelled(GroupKind { group, kind }: GroupKind<'_>) -> bool {
    const JUDGED: [&str; 6] = ["Cluster", "ClusterClass", "Machine", "MachineDeployment", "MachinePool", "MachineSet"];
    let has_wrong_case =
        group == CORE_GROUP && JUDGED.iter().any(|known| *known != kind && known.eq_ignore_ascii_case(kind));
    has_wrong_case || !(is_kind(kind) || has_variable(kind))
}

/// A Cluster API manifest that has lost its kind, or the spaces after its colons.
fn is_meant_for_us(json: &Json<'_>) -> bool {
    let in_our_group =
        json.view().get("apiVersion").text().is_some_and(|version| is_cluster_api_group(group_of(&version)));
    in_our_group || json.view().text().is_some_and(|text| text.contains("apiVersion"))
}
