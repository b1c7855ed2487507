//! The objects that leave a repository and stay in the cluster, and those that stay in the repository
//! and may be deleted all the same.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use capi_guard::internal::BeforeAfter;
use capi_guard::internal::kubernetes::NAMESPACE;

use super::sides::{Placed, Side, Sides, placed};
use super::successors;
use crate::graph::Key;
use crate::repository::deployers::is_deployer;
use crate::repository::holder::{Holder, When};
use crate::repository::recipes::kustomize;
use crate::repository::survey::Survey;
use crate::repository::tree::Tree;
use crate::repository::unit::{Arrival, Unit};

/// Where the cluster does not end up as the repository does.
#[derive(Default)]
pub struct Fates<'a> {
    /// These have left the repository, and are not pruned.
    pub kept: Vec<Placed<'a>>,
    pub dropped: Vec<Dropped<'a>>,
    /// These come from a file that nothing syncs, so the cluster may not have them yet.
    pub adopted: Vec<Placed<'a>>,
    /// The Namespaces and the objects of Flux and Argo CD that are pruned.
    removed: Vec<Placed<'a>>,
}

/// An object that both sides have, and that its old holder may delete on the way.
pub struct Dropped<'a> {
    pub versions: BeforeAfter<Placed<'a>>,
    pub by: &'a Holder,
    /// Whether the holder stays in the repository, and is itself deleted on the way.
    pub goes_with_its_holder: bool,
}

/// The holders of both sides, by their keys without a namespace.
struct Holders<'a>(BeforeAfter<HashMap<Key, Vec<&'a Holder>>>);

pub fn fates<'a>(sides: &Sides<'a>) -> Fates<'a> {
    let holders = Holders(sides.surveys.map(holders_in));
    let remaining = sides.units.after.iter().flat_map(|unit| unit.items());
    let remaining: HashSet<&Key> = remaining.map(|item| &item.resource.key).collect();

    let mut fates = Fates::default();
    let changed = sides.changed(Side::Before).flat_map(placed);
    for found in changed.filter(|it| !remaining.contains(&it.item.resource.key)) {
        let resource = &found.item.resource;
        if holders.prune(found) == When::Never {
            fates.kept.push(found);
        } else if resource.is(NAMESPACE) || is_deployer(&resource.key) {
            fates.removed.push(found);
        }
    }

    let mut staying = successors::pairs(sides);
    let is_adopted = |versions: &&BeforeAfter<Placed<'_>>| {
        let BeforeAfter { before, after } = versions;
        let lay_about = !before.unit.is_synced() && !before.unit.is_a_bare_chart();
        lay_about && after.unit.is_synced() && after.item.resource.kind().is_guarded()
    };
    let adopted = staying.iter().filter(is_adopted);
    fates.adopted = adopted.map(|versions| versions.after).collect();

    // What is dropped may hold more, or be the namespace of a holder.
    loop {
        let count = fates.dropped.len();
        staying.retain(|versions| {
            let dropped = fates.drop_of(sides, *versions, &holders);
            let stays = dropped.is_none();
            fates.dropped.extend(dropped);
            stays
        });
        if fates.dropped.len() == count {
            return fates;
        }
    }
}

impl<'a> Fates<'a> {
    /// Whether the object that asks for a unit of the old side is deleted on the way.
    pub fn ends_the_holder_of(&self, unit: &Unit) -> bool {
        let mut dropped = self.dropped.iter().map(|it| &it.versions.before);
        self.removed.iter().any(|it| is_the_namespace_of(it, unit))
            || dropped.any(|it| asks_for(it, unit) || is_the_namespace_of(it, unit))
    }

    /// Whether its holder is pruned, and only seems to go on since its file is still there.
    fn leaves_a_file_behind(&self, units: BeforeAfter<&Unit>) -> bool {
        units.after.arrival() == Some(Arrival::ByHand)
            && self.removed.iter().any(|it| asks_for(it, units.before))
    }

    fn drop_of(
        &self,
        sides: &Sides<'_>,
        versions: BeforeAfter<Placed<'a>>,
        holders: &Holders<'_>,
    ) -> Option<Dropped<'a>> {
        let BeforeAfter { before, after } = versions;
        let by = before.unit.holder()?;
        let units = versions.map(|it| it.unit);
        let is_still_held =
            after.unit.has_the_holder_of(before.unit) && !moves_to_a_namesake(sides, units);
        let is_let_go = !is_still_held || leaves_a_path_that_stays(sides, units);
        let is_pruned = is_let_go && holders.prune(before) == When::Always;
        let goes_with_its_holder = is_still_held
            && by.on_ending.of(&before.item.resource) == When::Always
            && (self.ends_the_holder_of(before.unit) || self.leaves_a_file_behind(units));
        (is_pruned || goes_with_its_holder).then_some(Dropped {
            versions,
            by,
            goes_with_its_holder,
        })
    }
}

/// Whether the old holder goes on under its own root, so that the new one only has its name.
fn moves_to_a_namesake(sides: &Sides<'_>, units: BeforeAfter<&Unit>) -> bool {
    let root = &units.before.owner.root;
    let goes_on = |unit: &&Unit| unit.owner.root == *root && unit.has_the_holder_of(units.before);
    units.after.owner.root != *root && sides.units.after.iter().any(goes_on)
}

/// Whether a holder gets a new path, and may first sync its old one without this unit in it.
fn leaves_a_path_that_stays(sides: &Sides<'_>, units: BeforeAfter<&Unit>) -> bool {
    let (Some(old), Some(new)) = (units.before.folder(), units.after.folder()) else {
        return false;
    };
    let trees = sides.surveys.map(|survey| survey.tree);
    if trees.before.id(old) == trees.after.id(new) {
        return false;
    }
    let Some(remains) = trees.after.counterpart(trees.before, old) else {
        return false;
    };
    let blame = sides.blame(Side::Before);
    let mut files = units.before.own_files();
    trees.after.is_folder(&remains)
        && files.any(|file| file.starts_with(old) && blame.is_edited(file))
        && !is_taken_in(trees.after, &remains, units.after)
}

/// A folder with no kustomization gives all that is below it.
fn is_taken_in(tree: &Tree, folder: &Path, unit: &Unit) -> bool {
    let is_below = unit.root_file().is_some_and(|it| it.starts_with(folder));
    is_below && kustomize::file_in(tree, folder).is_none()
}

fn asks_for(found: &Placed<'_>, unit: &Unit) -> bool {
    let mut askers = unit.owner.declared.iter();
    askers.any(|it| it.key == found.item.resource.key) && unit.id.starts_with(&found.unit.id)
}

fn is_the_namespace_of(found: &Placed<'_>, unit: &Unit) -> bool {
    let key = &found.item.resource.key;
    let mut askers = unit.owner.declared.iter();
    key.kind() == NAMESPACE
        && found.unit.owner.root == unit.owner.root
        && askers.any(|it| it.key.namespace == key.name)
}

impl Holders<'_> {
    /// Whether an object is deleted once its holder no longer has it.
    fn prune(&self, found: Placed<'_>) -> When {
        let Some(holder) = found.unit.holder() else {
            return When::IfAPersonAsks;
        };
        let [earlier, later] = [&self.0.before, &self.0.after].map(|all| {
            let namesakes = all.get(&holder.key.in_no_namespace()).into_iter().flatten();
            Vec::from_iter(namesakes.filter(|other| other.is(holder)))
        });
        let mut prunings = Vec::new();
        if !later.is_empty() {
            // A holder may see the new files before it gets its own new settings.
            prunings.push(holder.on_leaving);
            prunings.extend(later.iter().map(|it| it.on_leaving));
        }
        // Each environment may have a holder of this name.
        if later.len() < earlier.len() {
            prunings.push(holder.on_ending);
        }
        let answers = prunings.iter().map(|it| it.of(&found.item.resource));
        answers.max().unwrap_or(When::Always)
    }
}

fn holders_in<'a>(survey: &'a Survey<'_>) -> HashMap<Key, Vec<&'a Holder>> {
    let mut by_key: HashMap<Key, Vec<&Holder>> = HashMap::new();
    let holders = survey
        .jobs
        .iter()
        .filter_map(|(_, job)| job.holder.as_ref());
    for holder in holders {
        let key = holder.key.in_no_namespace();
        by_key.entry(key).or_default().push(holder);
    }
    by_key
}
