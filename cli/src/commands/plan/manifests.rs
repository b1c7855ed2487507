//! The objects of one side of a plan as a graph, and the way back from each to a line.

use std::borrow::Cow;

use anyhow::Result;

use crate::commands::written;
use crate::forecast::effect::Place;
use crate::graph::{Graph, made_secrets};
use crate::render::plan::Location;
use crate::repository::blame::Blame;
use crate::repository::change::worlds::Placed;
use crate::repository::item::Item;

/// A graph, with the origin of each object under its number.
pub struct Manifests<'a> {
    pub graph: Graph,
    objects: &'a [Placed<'a>],
    blame: Blame<'a>,
    /// A line of what `-k` has rendered is in no file.
    has_lines: bool,
}

impl<'a> Manifests<'a> {
    pub fn new(
        objects: &'a [Placed<'a>],
        namespace: Option<&str>,
        blame: Blame<'a>,
        has_lines: bool,
    ) -> Result<Self> {
        // Only two sides can be compared by what makes their Secrets.
        let has_two_sides = blame.other.is_some();
        let to_compare = |found: &Placed<'a>| {
            if has_two_sides && let Some(resource) = made_secrets::stand_in(&found.item.resource) {
                return Cow::Owned(Item {
                    resource,
                    origin: None,
                });
            }
            Cow::Borrowed(found.item)
        };
        let items: Vec<Cow<'_, Item>> = objects.iter().map(to_compare).collect();
        Ok(Manifests {
            graph: written::graph(items.iter().map(Cow::as_ref), namespace)?,
            objects,
            blame,
            has_lines,
        })
    }

    pub fn locate(&self, Place { object, path }: &Place) -> Option<Location> {
        let resource = self
            .graph
            .first_with_key(object)
            .or_else(|| self.graph.first_with_key(&object.in_no_namespace()))?;
        let Placed { unit, item } = self.objects[resource.number];
        let written = item.origin.as_ref().map(|origin| Location {
            file: origin.source.name.clone(),
            line: self.has_lines.then(|| origin.position(path).line),
        });
        if written.is_some() && unit.entry().is_none_or(|file| self.blame.is_edited(file)) {
            return written;
        }
        let spot = self.blame.find(unit, &item.resource, path);
        let blamed = spot.map(|spot| Location {
            file: spot.file,
            line: spot.line,
        });
        blamed.or(written)
    }
}
