//! The objects of open units, to which Flux's may refer.

use std::collections::HashMap;

use super::lookup::{Found, may_be_meant};
use super::unit::{Id, Unit};
use crate::graph::Key;

/// The places of objects, by their names.
#[derive(Default)]
pub struct Opened(HashMap<String, Vec<Place>>);

/// The numbers of a unit and of an item in it.
struct Place {
    unit: usize,
    item: usize,
}

impl Opened {
    pub fn add(&mut self, key: &Key, unit: usize, item: usize) {
        let places = self.0.entry(key.name.clone()).or_default();
        places.push(Place { unit, item });
    }

    /// Of several, the one that is applied most nearly along with the asker.
    pub fn nearest(
        &self,
        units: &[Unit],
        asker: &Id,
        kind: &str,
        namespace: &str,
        name: &str,
    ) -> Option<Found> {
        let shared_way = |unit: &Unit| {
            let steps = unit.id.iter().zip(asker);
            steps.take_while(|(own, other)| own == other).count()
        };
        let places = self.0.get(name)?.iter();
        let (unit, resource) = places
            .map(|place| {
                (
                    &units[place.unit],
                    &units[place.unit].items()[place.item].resource,
                )
            })
            .filter(|(_, resource)| may_be_meant(&resource.key, kind, namespace))
            .max_by_key(|(unit, _)| shared_way(unit))?;
        Some(Found {
            key: resource.key.clone(),
            object: resource.whole(),
            files: unit.own_files().cloned().collect(),
            is_near: shared_way(unit) > 0,
        })
    }
}
