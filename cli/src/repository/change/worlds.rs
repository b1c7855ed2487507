//! Keeps apart the roots that define the same objects, as samples and environments do. Each is
//! planned with all that does not clash with it.

use std::collections::{BTreeMap, HashMap, HashSet};

use capi_guard::internal::BeforeAfter;

use super::pruning::Fates;
use super::sides::{BOTH, Side, Sides};
pub use super::sides::{Placed, placed};
use crate::graph::{Key, Resource};
use crate::repository::obstacle::Obstacle;
use crate::repository::unit::{Id, Unit};
use crate::repository::unread::Unread;

/// Objects that may all be in one management cluster.
#[derive(Default)]
pub struct World<'a> {
    pub objects: BeforeAfter<Vec<Placed<'a>>>,
    /// The objects for which it answers, of those that are defined more than once. The first world
    /// also answers for all that no other does.
    pub own: HashSet<Key>,
}

/// What is applied together: one job's objects, or one folder's loose files.
#[derive(Default)]
struct Group<'a> {
    objects: BeforeAfter<Vec<Placed<'a>>>,
    keys: BeforeAfter<HashSet<&'a Key>>,
    is_changed: bool,
}

impl<'a> Group<'a> {
    fn add(&mut self, side: Side, found: Placed<'a>) {
        let (objects, keys) = match side {
            Side::Before => (&mut self.objects.before, &mut self.keys.before),
            Side::After => (&mut self.objects.after, &mut self.keys.after),
        };
        objects.push(found);
        if found.item.resource.kind().is_guarded() {
            keys.insert(&found.item.resource.key);
        }
    }

    fn take_in(&mut self, other: &Group<'a>) {
        for side in BOTH {
            for found in side.of(&other.objects) {
                self.add(side, *found);
            }
        }
        self.is_changed |= other.is_changed;
    }

    fn clashes_with(&self, other: &Group<'_>) -> bool {
        let clashes = |side: &Side| !side.of(&self.keys).is_disjoint(side.of(&other.keys));
        BOTH.iter().any(clashes)
    }
}

pub fn arrange<'a>(
    sides: &Sides<'a>,
    fates: &Fates<'a>,
    unread: &mut Vec<Unread>,
) -> Vec<World<'a>> {
    let groups = groups(sides, fates, unread);
    let mut definitions: HashMap<(Side, &Key), usize> = HashMap::new();
    let keys_of = |group: &Group<'a>| {
        let before = group.keys.before.iter().map(|key| (Side::Before, *key));
        let after = group.keys.after.iter().map(|key| (Side::After, *key));
        Vec::from_iter(before.chain(after))
    };
    for key in groups.iter().flat_map(keys_of) {
        *definitions.entry(key).or_default() += 1;
    }
    let (contested, common): (Vec<&Group<'a>>, Vec<&Group<'a>>) = groups
        .iter()
        .partition(|group| keys_of(group).iter().any(|key| definitions[key] > 1));

    let mut homes = vec![Group::default()];
    for group in &contested {
        let free = homes.iter().position(|home| !home.clashes_with(group));
        let at = free.unwrap_or_else(|| {
            homes.push(Group::default());
            homes.len() - 1
        });
        homes[at].take_in(group);
    }
    let all_may_change = common.iter().any(|group| group.is_changed);
    let mut worlds = Vec::new();
    for mut home in homes {
        let own = home.keys.both().flatten().copied().cloned().collect();
        if !home.is_changed && !all_may_change {
            worlds.push(World {
                own,
                ..World::default()
            });
            continue;
        }
        for group in contested.iter().filter(|group| !group.is_changed) {
            if !home.clashes_with(group) {
                home.take_in(group);
            }
        }
        common.iter().for_each(|group| home.take_in(group));
        worlds.push(World {
            objects: home.objects,
            own,
        });
    }
    worlds
}

fn groups<'a>(sides: &Sides<'a>, fates: &Fates<'a>, unread: &mut Vec<Unread>) -> Vec<Group<'a>> {
    let mut split: HashSet<&Id> = HashSet::new();
    for side in BOTH {
        for (one, other) in defined_twice(side.of(&sides.units)) {
            split.insert(&one.unit.owner.id);
            let edited = [other, one]
                .into_iter()
                .find(|it| is_edited(sides, side, it));
            if let Some(found) = edited.filter(|_| side == Side::After) {
                unread.push(sides.unread(side, found.unit, &Obstacle::DefinedTwice, true));
            }
        }
    }
    let id_of = |unit: &'a Unit| match split.contains(&unit.owner.id) {
        true => &unit.id,
        false => &unit.owner.id,
    };
    let mut groups: BTreeMap<&Id, Group<'a>> = BTreeMap::new();
    let dropped = fates.dropped.iter().map(|it| it.versions.after);
    let dropped: HashSet<(&Id, &Key)> = dropped.map(|it| it.identity()).collect();
    for (side, unit) in sides.all() {
        let group = groups.entry(id_of(unit)).or_default();
        group.is_changed |= sides.is_changed(side, unit);
        for found in placed(unit) {
            if side == Side::After && dropped.contains(&found.identity()) {
                group.is_changed = true;
            } else {
                group.add(side, found);
            }
        }
    }
    for found in &fates.kept {
        let group = groups.entry(id_of(found.unit)).or_default();
        group.add(Side::After, *found);
    }
    groups.into_values().collect()
}

/// The objects that one job or folder defines twice, differently.
fn defined_twice<'a>(units: &[&'a Unit]) -> Vec<(Placed<'a>, Placed<'a>)> {
    let mut first: HashMap<(&Id, &Key), Placed<'a>> = HashMap::new();
    let mut pairs = Vec::new();
    for found in units.iter().copied().flat_map(placed) {
        let resource = &found.item.resource;
        let earlier = *first
            .entry((&found.unit.owner.id, &resource.key))
            .or_insert(found);
        if resource.kind().is_guarded() && !earlier.item.resource.has_the_content_of(resource) {
            pairs.push((earlier, found));
        }
    }
    pairs
}

fn is_edited(sides: &Sides<'_>, side: Side, found: &Placed<'_>) -> bool {
    let resource = &found.item.resource;
    let is_the_same =
        |other: &Resource| other.key == resource.key && other.has_the_content_of(resource);
    let twin = sides.twin(side, found.unit);
    !twin.is_some_and(|twin| twin.items().iter().any(|item| is_the_same(&item.resource)))
}
