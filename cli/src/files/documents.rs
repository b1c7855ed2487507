//! The graph of the objects in some files, and the way back from each to its place there.

use capi_guard::internal::contract::kinds::{
    CORE_RESOURCES, INSTALLER_GROUPS, is_cluster_api_group,
};
use capi_guard::internal::kubernetes::{
    Edit, FieldPath, GroupKind, Json, NotAnObject, Step, group_of, is_kind,
};
use capi_guard::text::quoted;
use capi_guard_manifests::{self as manifests, Manifest, ReadError, has_variable};

use super::error::{ErrorKind, InputError};
use super::source::{Position, Source};
use crate::graph::{Coverage, Graph, Key, Resource};

/// A graph of objects that were read from files.
pub struct Documents<'a> {
    pub graph: Graph,
    /// The file and the document of each resource, by its number.
    origins: Vec<(&'a Source, &'a Manifest)>,
}

/// What a kustomization does to the objects of one file.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Naming {
    pub namespace: Option<String>,
    pub prefix: String,
    pub suffix: String,
}

impl Naming {
    pub fn renamed(&self, key: &Key) -> Key {
        let name = format!("{}{}{}", self.prefix, key.name, self.suffix);
        Key::new(
            key.kind(),
            self.namespace.as_ref().unwrap_or(&key.namespace),
            &name,
        )
    }

    fn apply(&self, resource: Resource) -> Result<Resource, NotAnObject> {
        if *self == Naming::default() || resource.key.name.is_empty() {
            return Ok(resource);
        }
        let key = self.renamed(&resource.key);
        resource.edited(&[
            Edit::set_text(&["metadata", "name"], &key.name),
            Edit::set_text(&["metadata", "namespace"], &key.namespace),
        ])
    }
}

impl<'a> Documents<'a> {
    pub fn new() -> Self {
        Documents {
            graph: Graph::new(Coverage::for_files()),
            origins: Vec::new(),
        }
    }

    /// Broken documents go to `errors`. Those that are no Kubernetes object are passed over.
    pub fn add(
        &mut self,
        source: &'a Source,
        naming: &Naming,
        is_wanted: fn(&Resource) -> bool,
        errors: &mut Vec<InputError>,
    ) {
        for (manifest, resource) in
            objects_in(source, errors).filter(|(_, resource)| is_wanted(resource))
        {
            // Renaming cannot make the object invalid.
            let Ok(resource) = naming.apply(resource) else {
                continue;
            };
            self.graph.add(resource);
            self.origins.push((source, manifest));
        }
    }

    /// Its file, and the offset at which it starts there.
    pub fn origin(&self, resource: &Resource) -> (&'a Source, usize) {
        let (source, manifest) = self.origins[resource.number];
        (source, manifest.locate(&[]))
    }

    /// The file, as the user named it.
    pub fn file(&self, resource: &Resource) -> &'a str {
        &self.origins[resource.number].0.name
    }

    /// Where a field is written, or its nearest parent that is there.
    pub fn position(&self, resource: &Resource, path: &FieldPath) -> Position<'a> {
        let steps = path.steps().iter().map(|step| match *step {
            Step::Key(key) => manifests::Step::Key(key),
            Step::Index(index) => manifests::Step::Index(index),
        });
        let (source, manifest) = self.origins[resource.number];
        source.position(manifest.locate(&steps.collect::<Vec<_>>()))
    }
}

pub fn objects_in<'a>(
    source: &'a Source,
    errors: &mut Vec<InputError>,
) -> impl Iterator<Item = (&'a Manifest, Resource)> {
    source.documents.iter().filter_map(|document| {
        let object = object_in(source, document).map_err(|error| errors.push(error));
        Some((document.as_ref().ok()?, object.ok()??))
    })
}

/// `None` for a document that is no Kubernetes object.
pub fn object_in(
    source: &Source,
    document: &Result<Manifest, ReadError>,
) -> Result<Option<Resource>, InputError> {
    match document {
        Ok(manifest) => parse(manifest).map_err(|cause| InputError {
            kind: ErrorKind::NotAnObject,
            ..source.error(manifest.locate(&[]), cause)
        }),
        Err(error) => Err(source.error(error.offset, error)),
    }
}

fn parse(manifest: &Manifest) -> Result<Option<Resource>, String> {
    if is_a_misspelled_list(manifest) {
        return Err("it has items, and its kind does not end in List".to_owned());
    }
    let resource = match Resource::parse(manifest.json()) {
        Err(NotAnObject::NoKind) if !is_meant_for_us(manifest) => return Ok(None),
        parsed => parsed.map_err(|cause| cause.to_string())?,
    };
    if resource.kind().is_guarded() && is_misspelled(resource.kind()) {
        return Err(format!(
            "{} is not a kind that the API server would know",
            quoted(&resource.key.kind)
        ));
    }
    Ok(Some(resource))
}

/// The reader has replaced each real list by its items. This one's would be passed over.
fn is_a_misspelled_list(manifest: &Manifest) -> bool {
    if !manifest.json().contains("\"items\"") {
        return false;
    }
    let json = Json::parse(manifest.json().as_bytes()).unwrap_or(Json::NULL);
    let mut items = json.view().get("items").items().into_iter().flatten();
    json.view().at(&["metadata", "name"]).is_null()
        && items.any(|item| !item.get("apiVersion").is_null() && !item.get("kind").is_null())
}

/// Whether a kind cannot be one that the API server has. No rule would apply to it, so it would
/// pass in silence.
fn is_misspelled(GroupKind { group, kind }: GroupKind<'_>) -> bool {
    let has_wrong_case = |(known, _): &(GroupKind<'_>, &str)| {
        known.group == group && known.kind != kind && known.kind.eq_ignore_ascii_case(kind)
    };
    CORE_RESOURCES.iter().any(has_wrong_case) || !(is_kind(kind) || has_variable(kind))
}

/// A Cluster API manifest that has lost its kind, or the spaces after its colons.
fn is_meant_for_us(manifest: &Manifest) -> bool {
    let json = Json::parse(manifest.json().as_bytes()).unwrap_or(Json::NULL);
    // clusterctl reads a provider's metadata.yaml with no kind.
    let is_ours = |group: &str| is_cluster_api_group(group) && !INSTALLER_GROUPS.contains(&group);
    let in_our_group = json
        .view()
        .get("apiVersion")
        .text()
        .is_some_and(|version| is_ours(group_of(&version)));
    in_our_group
        || json
            .view()
            .text()
            .is_some_and(|text| text.contains("apiVersion"))
}
