//! The units of both trees, each with its counterpart.

use std::collections::{BTreeMap, HashMap};

use capi_guard::internal::BeforeAfter;

use crate::graph::Key;
use crate::repository::blame::Blame;
use crate::repository::item::Item;
use crate::repository::obstacle::Obstacle;
use crate::repository::survey::Survey;
use crate::repository::unit::{Id, Unit};
use crate::repository::unread::Unread;

/// One of the two trees.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Side {
    Before,
    After,
}

pub const BOTH: [Side; 2] = [Side::After, Side::Before];

/// Some units of each side.
pub struct Sides<'a> {
    pub surveys: BeforeAfter<&'a Survey<'a>>,
    pub units: BeforeAfter<Vec<&'a Unit>>,
    by_id: BeforeAfter<HashMap<&'a Id, &'a Unit>>,
}

/// An object, with the unit that gives it.
#[derive(Clone, Copy)]
pub struct Placed<'a> {
    pub unit: &'a Unit,
    pub item: &'a Item,
}

impl<'a> Placed<'a> {
    /// Tells it from all else on its side.
    pub fn identity(&self) -> (&'a Id, &'a Key) {
        (&self.unit.id, &self.item.resource.key)
    }
}

impl Side {
    pub fn other(self) -> Side {
        match self {
            Side::Before => Side::After,
            Side::After => Side::Before,
        }
    }

    pub fn of<T>(self, pair: &BeforeAfter<T>) -> &T {
        match self {
            Side::Before => &pair.before,
            Side::After => &pair.after,
        }
    }
}

pub fn placed(unit: &Unit) -> impl Iterator<Item = Placed<'_>> {
    unit.items().iter().map(move |item| Placed { unit, item })
}

impl<'a> Sides<'a> {
    pub fn new(surveys: BeforeAfter<&'a Survey<'a>>) -> Self {
        Sides::of_units(surveys, surveys.map(Survey::applied))
    }

    fn of_units(surveys: BeforeAfter<&'a Survey<'a>>, units: BeforeAfter<Vec<&'a Unit>>) -> Self {
        let index = |units: &Vec<&'a Unit>| units.iter().map(|unit| (&unit.id, *unit)).collect();
        Sides {
            surveys,
            by_id: units.as_ref().map(index),
            units,
        }
    }

    pub fn keeping(&self, is_kept: impl Fn(Side, &Unit) -> bool) -> Self {
        let kept = |side: Side| {
            let units = side.of(&self.units).iter().copied();
            units.filter(|unit| is_kept(side, unit)).collect()
        };
        Sides::of_units(
            self.surveys,
            BeforeAfter::new(kept(Side::Before), kept(Side::After)),
        )
    }

    pub fn all(&self) -> impl Iterator<Item = (Side, &'a Unit)> {
        let on = |side: Side| side.of(&self.units).iter().map(move |unit| (side, *unit));
        BOTH.into_iter().flat_map(on)
    }

    pub fn twin(&self, side: Side, unit: &Unit) -> Option<&'a Unit> {
        side.other().of(&self.by_id).get(&unit.id).copied()
    }

    pub fn is_changed(&self, side: Side, unit: &Unit) -> bool {
        let twin = self.twin(side, unit);
        twin.is_none_or(|twin| !unit.is_made_like(twin))
    }

    pub fn changed(&self, side: Side) -> impl Iterator<Item = &'a Unit> {
        let units = side.of(&self.units).iter().copied();
        units.filter(move |unit| self.is_changed(side, unit))
    }

    /// The objects of changed units that the other side's changed units do not have just so.
    pub fn differing(&self) -> Vec<(Side, Placed<'a>)> {
        let mut by_key: BTreeMap<&Key, Vec<(Side, Placed<'a>)>> = BTreeMap::new();
        for (side, unit) in self
            .all()
            .filter(|(side, unit)| self.is_changed(*side, unit))
        {
            for found in placed(unit) {
                let versions = by_key.entry(&found.item.resource.key).or_default();
                versions.push((side, found));
            }
        }
        let is_the_same = |versions: &Vec<(Side, Placed<'_>)>| match versions[..] {
            [(one_side, one), (other_side, other)] => {
                one_side != other_side && one.item.resource.has_the_content_of(&other.item.resource)
            }
            _ => false,
        };
        let differing = by_key.into_values().filter(|it| !is_the_same(it));
        differing.flatten().collect()
    }

    pub fn blame(&self, side: Side) -> Blame<'a> {
        Blame {
            tree: side.of(&self.surveys).tree,
            other: Some(side.other().of(&self.surveys).tree),
        }
    }

    /// Names the unit's file that was edited, or else its main one.
    pub fn unread(&self, side: Side, unit: &Unit, reason: &Obstacle, is_unknown: bool) -> Unread {
        let blame = self.blame(side);
        let main = unit.main_file();
        let files = main
            .into_iter()
            .chain(unit.files().map(|file| file.as_path()));
        let edited = files.into_iter().find(|file| blame.is_edited(file));
        let file = edited.or(main);
        // A file that is still there goes by its present name.
        let now = self.surveys.after.tree;
        let present = file.and_then(|file| now.counterpart(blame.tree, file));
        let name = match present.filter(|file| side == Side::Before && now.is_file(file)) {
            Some(present) => Some(now.name(&present)),
            None => file.map(|file| blame.tree.name(file)),
        };
        Unread {
            file: name.unwrap_or_default(),
            reason: reason.clone(),
            is_unknown,
        }
    }
}
