//! Manifests that are read whole or not at all, since a part of a change can look harmless.

use std::path::PathBuf;

use anyhow::{Result, bail};
use capi_guard::internal::kubernetes::Edit;

use crate::files::documents::{Documents, Naming};
use crate::files::error::InputError;
use crate::files::source::Source;
use crate::files::{input, kustomize};
use crate::forecast::effect::Place;
use crate::graph::{Coverage, Graph, Resource};
use crate::render::terminal;
use crate::words::counted;

/// The objects of one side of a plan, as their files have them.
pub struct Written<'a> {
    documents: Documents<'a>,
    /// The same objects with the namespace of `-n` filled in, if that was given.
    in_namespace: Option<Graph>,
}

pub fn read(paths: &[PathBuf], renders: bool) -> Result<Vec<Source>> {
    if renders {
        return paths
            .iter()
            .map(|folder| kustomize::render(folder))
            .collect();
    }
    let (sources, errors) = input::read(paths);
    stop_at(errors).map(|()| sources)
}

fn stop_at(errors: Vec<InputError>) -> Result<()> {
    for error in errors.iter() {
        terminal::report_problem(error);
    }
    if !errors.is_empty() {
        bail!(
            "no plan was made, because of {} in the input",
            counted(errors.len(), "error")
        );
    }
    Ok(())
}

impl<'a> Written<'a> {
    pub fn new(sources: &'a [Source], namespace: Option<&str>) -> Result<Self> {
        let mut errors = Vec::new();
        let mut documents = Documents::new();
        for source in sources {
            documents.add(source, &Naming::default(), |_| true, &mut errors);
        }
        for resource in documents.graph.guarded() {
            let first = documents
                .graph
                .first_with_key(&resource.key)
                .unwrap_or(resource);
            if first.number != resource.number && first.whole() != resource.whole() {
                let place = |found: &Resource| {
                    format!("{}:{}", documents.file(found), documents.line(found, &[]))
                };
                let text = format!(
                    "{} is also defined at {}; for a kustomization, pass -k",
                    resource.key,
                    place(first)
                );
                errors.push(InputError::in_file(place(resource), text));
            }
        }
        stop_at(errors)?;
        let in_namespace = namespace
            .map(|namespace| filled(&documents.graph, namespace))
            .transpose()?;
        Ok(Written {
            documents,
            in_namespace,
        })
    }

    pub fn graph(&self) -> &Graph {
        self.in_namespace.as_ref().unwrap_or(&self.documents.graph)
    }

    /// The file and the line at which a field is written.
    pub fn locate(&self, Place { object, path }: &Place) -> Option<(String, usize)> {
        let graph = &self.documents.graph;
        let resource = graph
            .first_with_key(object)
            .or_else(|| graph.first_with_key(&object.in_no_namespace()))?;
        Some((
            self.documents.file(resource).to_owned(),
            self.documents.line(resource, path),
        ))
    }
}

fn filled(graph: &Graph, namespace: &str) -> Result<Graph> {
    let mut filled = Graph::new(Coverage::for_files());
    for resource in graph.all() {
        if resource.key.namespace.is_empty() && resource.kind().is_guarded() {
            filled.add(resource.edited(&[Edit::set_text(&["metadata", "namespace"], namespace)])?);
        } else {
            filled.add(resource.clone());
        }
    }
    Ok(filled)
}
