//! Leaves out the units that would make a comparison wrong.

use std::collections::HashSet;
use std::path::Path;

use super::sides::{Side, Sides, placed};
use crate::graph::Key;
use crate::repository::obstacle::Obstacle;
use crate::repository::unit::Unit;
use crate::repository::unread::Unread;

pub fn comparable<'a>(all: &Sides<'a>, unread: &mut Vec<Unread>) -> Sides<'a> {
    let whole = without_failures(all);
    let applied = without_leftovers(&whole, unread);
    applied.keeping(|_, unit| unit.output.is_some())
}

/// What has failed on one side is not compared on either, or it would seem to come or go.
fn without_failures<'a>(all: &Sides<'a>) -> Sides<'a> {
    let mut failed: HashSet<&[String]> = HashSet::new();
    for (side, unit) in all.all().filter(|(_, unit)| unit.failure().is_some()) {
        // The other side may render as a whole what this one has in parts.
        let mut others = side.other().of(&all.units).iter();
        let whole = others.find(|other| {
            unit.id.starts_with(&other.id) && all.twin(side.other(), other).is_none()
        });
        failed.insert(&whole.unwrap_or(&unit).id);
    }
    let is_lost = |unit: &Unit| (1..=unit.id.len()).any(|end| failed.contains(&unit.id[..end]));
    let id_of = |side: Side, file: &Path| side.of(&all.surveys).tree.id(file);
    let lost = all.all().filter(|(_, unit)| is_lost(unit));
    let lost_files: HashSet<String> = lost
        .flat_map(|(side, unit)| unit.own_files().map(move |file| id_of(side, file)))
        .collect();
    all.keeping(|side, unit| {
        // With nothing to sync it, a file looks as if it were applied by hand.
        let stands_in = !unit.is_synced()
            && all.twin(side, unit).is_none()
            && unit
                .entry()
                .is_some_and(|file| lost_files.contains(&id_of(side, file)));
        !is_lost(unit) && !stands_in
    })
}

/// What one side syncs or includes, and the other only has lying about, is not applied there.
fn without_leftovers<'a>(sides: &Sides<'a>, unread: &mut Vec<Unread>) -> Sides<'a> {
    let mut leftovers = HashSet::new();
    for side in [Side::Before, Side::After] {
        let taken = Taken::on(sides, side.other());
        let units = side.of(&sides.units).iter();
        for unit in units.filter(|unit| !unit.is_synced() && sides.twin(side, unit).is_none()) {
            let tree = side.of(&sides.surveys).tree;
            let is_a_root_there = unit.is_kustomized()
                && side
                    .other()
                    .of(&sides.surveys)
                    .root_ids
                    .contains(&unit.owner.id);
            let is_taken = |file: &Path| taken.files.contains(&tree.id(file));
            let is_in_place = !is_a_root_there && unit.root_file().is_some_and(is_taken);
            if !is_in_place && !taken.has_the_objects_of(unit) {
                continue;
            }
            let blame = sides.blame(side);
            let is_edited = is_in_place && unit.own_files().any(|file| blame.is_edited(file));
            if side == Side::Before
                && is_edited
                && unit.may_give_cluster_api()
                && !unit.is_a_bare_chart()
            {
                unread.push(sides.unread(side, unit, &Obstacle::NotSyncedBefore, true));
            }
            leftovers.insert((side, &unit.id));
        }
    }
    sides.keeping(|side, unit| !leftovers.contains(&(side, &unit.id)))
}

/// What one side's changed units have, where they are synced or of a root that both sides have.
struct Taken {
    files: HashSet<String>,
    /// Those that only this side syncs, without their namespaces.
    objects: HashSet<Key>,
}

impl Taken {
    fn on(sides: &Sides<'_>, side: Side) -> Self {
        let lasting_roots = &side.other().of(&sides.surveys).root_ids;
        let mut taken = Taken {
            files: HashSet::new(),
            objects: HashSet::new(),
        };
        let others = side.other().of(&sides.units).iter();
        let synced_there = others.filter(|it| it.is_synced()).flat_map(|it| it.items());
        let synced_there: HashSet<&Key> = synced_there.map(|it| &it.resource.key).collect();
        let tree = side.of(&sides.surveys).tree;
        for unit in sides.changed(side) {
            if unit.is_synced() {
                let keys = placed(unit).map(|found| &found.item.resource.key);
                let new = keys.filter(|key| !synced_there.contains(key));
                taken.objects.extend(new.map(Key::in_no_namespace));
            }
            let has_its_root = lasting_roots.contains(&unit.owner.id);
            if unit.is_synced() || (unit.is_kustomized() && has_its_root) {
                taken
                    .files
                    .extend(unit.own_files().map(|file| tree.id(file)));
            }
        }
        taken
    }

    fn has_the_objects_of(&self, unit: &Unit) -> bool {
        let all = placed(unit).map(|found| &found.item.resource.key);
        let keys: Vec<&Key> = all.filter(|key| key.kind().is_guarded()).collect();
        !keys.is_empty()
            && keys
                .iter()
                .all(|key| self.objects.contains(&key.in_no_namespace()))
    }
}
