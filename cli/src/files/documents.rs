//! The graph of the objects in some files, and the way back from each to its place there.

use anyhow::{Error, anyhow};
use capi_guard::internal::contract::kinds::{CORE_RESOURCES, is_cluster_api_group};
use capi_guard::internal::kubernetes::{FieldPath, GroupKind, Json, NotAnObject, Step, group_of, is_kind};
use capi_guard::text::quoted;
use capi_guard_manifests::{self as manifests, Manifest, has_variable};

use super::source::{Position, Source};
use crate::graph::{Coverage, Graph, Resource};

pub struct Documents<'a> {
    pub graph: Graph,
    /// By each resource's number.
    origins: Vec<(&'a Source, &'a Manifest)>,
}

impl<'a> Documents<'a> {
    /// Broken documents go to `errors`. Those that are no Kubernetes object are passed over.
    pub fn of(sources: &'a [Source], errors: &mut Vec<Error>) -> Self {
        let mut documents = Documents { graph: Graph::new(Coverage::of_files()), origins: Vec::new() };
        for source in sources {
            for document in &source.documents {
                let added = match document {
                    Ok(manifest) => documents.add(source, manifest).map_err(|cause| (manifest.locate(&[]), cause)),
                    Err(error) => Err((error.offset, error.to_string())),
                };
                errors.extend(added.err().map(|(offset, cause)| anyhow!("{}: {cause}", source.place(offset))));
            }
        }
        documents
    }

    fn add(&mut self, source: &'a Source, manifest: &'a Manifest) -> Result<(), String> {
        let resource = match Resource::parse(manifest.json()) {
            Err(NotAnObject::NoKind) if !is_meant_for_us(manifest) => return Ok(()),
            parsed => parsed.map_err(|cause| cause.to_string())?,
        };
        if resource.kind().is_guarded() && is_misspelled(resource.kind()) {
            return Err(format!("{} is not a kind that the API server would know", quoted(&resource.key.kind)));
        }
        self.graph.add(resource);
        self.origins.push((source, manifest));
        Ok(())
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
        self.locate(resource, steps)
    }

    pub fn line(&self, resource: &Resource, path: &[String]) -> usize {
        self.locate(
            resource,
            path.iter().map(|step| step.parse().map_or(manifests::Step::Key(step), manifests::Step::Index)),
        )
        .line
    }

    fn locate<'s>(&self, resource: &Resource, steps: impl Iterator<Item = manifests::Step<'s>>) -> Position<'a> {
        let (source, manifest) = self.origins[resource.number];
        source.position(manifest.locate(&steps.collect::<Vec<_>>()))
    }
}

/// No rule would apply to it, so it would pass in silence.
fn is_misspelled(GroupKind { group, kind }: GroupKind<'_>) -> bool {
    let has_wrong_case = |(known, _): &(GroupKind<'_>, &str)| {
        known.group == group && known.kind != kind && known.kind.eq_ignore_ascii_case(kind)
    };
    CORE_RESOURCES.iter().any(has_wrong_case) || !(is_kind(kind) || has_variable(kind))
}

/// A Cluster API manifest that has lost its kind, or the spaces after its colons.
fn is_meant_for_us(manifest: &Manifest) -> bool {
    let json = Json::parse(manifest.json().as_bytes()).unwrap_or(Json::NULL);
    let in_our_group =
        json.view().get("apiVersion").text().is_some_and(|version| is_cluster_api_group(group_of(&version)));
    in_our_group || json.view().text().is_some_and(|text| text.contains("apiVersion"))
}
