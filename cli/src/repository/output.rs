//! The objects of a file or of a renderer's output, as Flux or Argo CD would apply them.

use std::path::Path;

use capi_guard::internal::kubernetes::{DEFINITION, NAMESPACE};
use capi_guard_manifests::{decode, read_values};
use serde_json::{Value, json};

use super::hints;
use super::item::{Item, items_in};
use super::job::Finish;
use super::obstacle::Obstacle;
use super::substitution::{LeftOpen, Variables};
use super::tree::Tree;
use crate::files::passing_over::{self, Reason};
use crate::files::source::Source;
use crate::graph::Resource;

const NO_SUBSTITUTION: &str = "kustomize.toolkit.fluxcd.io/substitute";

/// What a unit gives.
#[derive(Default)]
pub struct Output {
    pub items: Vec<Item>,
    /// The variables that objects of Cluster API use, and whose values are not known.
    pub left_open: LeftOpen,
}

pub fn read(tree: &Tree, file: &Path) -> Result<Output, Obstacle> {
    let text = decode(&tree.read(file)?).map_err(|cause| tree.broken(file, cause))?;
    let source = Source::new(tree.name(file), text);
    match passing_over::reason(file, &source) {
        Some(Reason::Template | Reason::HelmTemplate) => Err(Obstacle::Template),
        Some(Reason::Encrypted) => Err(Obstacle::Encrypted),
        _ => Ok(Output {
            items: whole(source)?,
            left_open: LeftOpen::new(),
        }),
    }
}

fn whole(source: Source) -> Result<Vec<Item>, Obstacle> {
    let mut errors = Vec::new();
    let items = items_in(source, &mut errors);
    errors
        .into_iter()
        .map(Obstacle::Broken)
        .next()
        .map_or(Ok(items), Err)
}

pub fn rendered(
    tree: &Tree,
    yaml: &[u8],
    variables: Option<&Variables>,
) -> Result<Output, Obstacle> {
    let broken =
        |cause: String| tree.broken(Path::new(""), format!("what it gives is broken: {cause}"));
    let text = decode(yaml).map_err(|cause| broken(cause.to_string()))?;
    let mut output = Output::default();
    for document in text.split("\n---\n") {
        let mut left_open = LeftOpen::new();
        let filled = match variables {
            Some(variables) if !is_exempt(document) => variables.fill_in(document, &mut left_open),
            _ => document.to_owned(),
        };
        let items =
            whole(Source::new(String::new(), filled + "\n")).map_err(
                |obstacle| match obstacle {
                    Obstacle::Broken(error) => broken(error.message),
                    other => other,
                },
            )?;
        for Item { resource, .. } in items {
            if hints::points_to_cluster_api(document.as_bytes()) {
                output.left_open.append(&mut left_open);
            }
            output.items.push(Item {
                resource,
                origin: None,
            });
        }
    }
    Ok(output)
}

fn is_exempt(document: &str) -> bool {
    let is_marked = |object: &Value| {
        let sections = ["labels", "annotations"].map(|section| &object["metadata"][section]);
        sections
            .iter()
            .any(|marks| marks[NO_SUBSTITUTION] == "disabled")
    };
    document.contains(NO_SUBSTITUTION)
        && read_values(document.as_bytes()).is_ok_and(|objects| objects.iter().any(is_marked))
}

pub fn finish(finish: &Finish, resource: &mut Resource) {
    let is_cluster_wide = resource.is(NAMESPACE) || resource.is(DEFINITION);
    let namespace = finish
        .namespace
        .as_ref()
        .filter(|_| resource.key.namespace.is_empty() && !is_cluster_wide);
    let mut metadata = serde_json::Map::new();
    metadata.extend(namespace.map(|namespace| ("namespace".to_owned(), json!(namespace))));
    for (section, added) in [
        ("labels", &finish.labels),
        ("annotations", &finish.annotations),
    ] {
        if !added.is_empty() {
            metadata.insert(section.to_owned(), json!(added));
        }
    }
    if metadata.is_empty() {
        return;
    }
    let mut object = resource.whole();
    json_patch::merge(&mut object, &json!({"metadata": metadata}));
    // More metadata cannot make an object invalid.
    if let Ok(finished) = resource.rewritten(object) {
        *resource = finished;
    }
}
