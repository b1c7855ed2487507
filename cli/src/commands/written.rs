//! Manifests that are read whole or not at all, since a part of a change can look harmless.

use std::collections::HashMap;
use std::path::PathBuf;

use anyhow::{Result, bail};
use capi_guard::internal::kubernetes::Edit;

use crate::files::error::InputError;
use crate::files::source::Source;
use crate::files::walk::Walk;
use crate::files::{input, kustomize};
use crate::graph::{Coverage, Graph, Key};
use crate::render::terminal;
use crate::repository::item::{Item, items_in};
use crate::words::counted;

/// The files as they are, or with `renders` each folder as `kubectl kustomize` gives it.
pub fn sources(paths: &[PathBuf], renders: bool, walk: &Walk) -> Result<Vec<Source>> {
    if renders {
        return paths.iter().map(|it| kustomize::render(it)).collect();
    }
    let (sources, errors) = input::read(paths, walk);
    stop_at(errors).map(|()| sources)
}

pub fn read(paths: &[PathBuf], renders: bool, walk: &Walk) -> Result<Vec<Item>> {
    objects_in(sources(paths, renders, walk)?)
}

pub fn objects_in(sources: Vec<Source>) -> Result<Vec<Item>> {
    let mut errors = Vec::new();
    let mut items = Vec::new();
    for source in sources {
        items.extend(items_in(source, &mut errors));
    }
    let place = |item: &Item| match &item.origin {
        Some(origin) => format!("{}:{}", origin.source.name, origin.position(&[]).line),
        None => String::new(),
    };
    errors.extend(defined_twice(items.iter().map(|it| (it, it)), |it| {
        place(it)
    }));
    stop_at(errors).map(|()| items)
}

/// An error for each object that has another content than an earlier one of its name.
pub fn defined_twice<'a, T: Copy>(
    items: impl Iterator<Item = (&'a Item, T)>,
    place: impl Fn(T) -> String,
) -> Vec<InputError> {
    let mut first: HashMap<&Key, (&Item, T)> = HashMap::new();
    let mut errors = Vec::new();
    for (item, at) in items.filter(|(item, _)| item.resource.kind().is_guarded()) {
        let key = &item.resource.key;
        let (earlier, earlier_at) = *first.entry(key).or_insert((item, at));
        if !earlier.resource.has_the_content_of(&item.resource) {
            let text = format!(
                "{key} is also defined at {}; name only one of them",
                place(earlier_at)
            );
            errors.push(InputError::in_file(place(at), text));
        }
    }
    errors
}

pub fn stop_at(errors: Vec<InputError>) -> Result<()> {
    for error in errors.iter() {
        terminal::report_problem(error);
    }
    if !errors.is_empty() {
        bail!(
            "stopped, because of {} in the input",
            counted(errors.len(), "error")
        );
    }
    Ok(())
}

/// Each object has its place in the list as its number. `namespace` is for those that have none.
pub fn graph<'a>(
    items: impl IntoIterator<Item = &'a Item>,
    namespace: Option<&str>,
) -> Result<Graph> {
    let mut graph = Graph::new(Coverage::for_files());
    for Item { resource, .. } in items {
        let lacks_one = resource.key.namespace.is_empty() && resource.kind().is_guarded();
        match namespace.filter(|_| lacks_one) {
            Some(namespace) => graph
                .add(resource.edited(&[Edit::set_text(&["metadata", "namespace"], namespace)])?),
            None => graph.add(resource.clone()),
        }
    }
    Ok(graph)
}
