//! Pairs each object that is at stake with what it is on the new side.

use std::collections::HashMap;

use capi_guard::internal::BeforeAfter;

use super::sides::{Placed, Side, Sides, placed};
use super::stakes::is_at_stake;

/// The objects of the new side that have no pair yet, by their names.
struct Unpaired<'a>(HashMap<&'a str, Vec<Placed<'a>>>);

/// Is given an old object, and a new one of its name.
type Fits = fn(Placed<'_>, Placed<'_>) -> bool;

/// Each environment may have an object of the same name, so the nearest are paired first.
const NEAREST_FIRST: [Fits; 4] = [
    |old, new| old.unit.id == new.unit.id,
    |old, new| old.unit.has_the_holder_of(new.unit),
    |old, _| old.unit.is_synced(),
    |_, _| true,
];

pub fn pairs<'a>(sides: &Sides<'a>) -> Vec<BeforeAfter<Placed<'a>>> {
    let mut pairs = Vec::new();
    if !sides.all().any(|(_, unit)| unit.is_synced()) {
        return pairs;
    }
    let at_stake = |side: Side| {
        let all = side.of(&sides.units).iter().flat_map(|unit| placed(unit));
        all.filter(|found| is_at_stake(&found.item.resource))
    };
    let mut unpaired = Unpaired(HashMap::new());
    for found in at_stake(Side::After) {
        let name = found.item.resource.key.name.as_str();
        unpaired.0.entry(name).or_default().push(found);
    }
    let mut waiting: Vec<Placed<'a>> = at_stake(Side::Before).collect();
    for fits in NEAREST_FIRST {
        waiting.retain(|old| {
            let new = unpaired.take(*old, fits);
            pairs.extend(new.map(|new| BeforeAfter::new(*old, new)));
            new.is_none()
        });
    }
    pairs
}

impl<'a> Unpaired<'a> {
    fn take(&mut self, old: Placed<'a>, fits: Fits) -> Option<Placed<'a>> {
        let key = &old.item.resource.key;
        let namesakes = self.0.get_mut(key.name.as_str())?;
        let is_it = |new: &Placed<'a>| new.item.resource.key.may_be(key) && fits(old, *new);
        Some(namesakes.swap_remove(namesakes.iter().position(is_it)?))
    }
}
