//! The objects that leave a repository and stay in the cluster, and those that stay in the repository
//! and may be deleted all the same.

use std::collections::{HashMap, HashSet};

use capi_guard::internal::BeforeAfter;
use capi_guard::internal::kubernetes::NAMESPACE;

use super::sides::{Placed, Side, Sides, placed};
use super::stakes::is_at_stake;
use crate::graph::Key;
use crate::repository::holder::{Holder, When};
use crate::repository::survey::Survey;
use crate::repository::unit::Unit;

/// Where the cluster does not end up as the repository does.
#[derive(Default)]
pub struct Fates<'a> {
    /// These have left the repository, and are not pruned.
    pub kept: Vec<Placed<'a>>,
    pub dropped: Vec<Dropped<'a>>,
    removed_namespaces: Vec<&'a str>,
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
        } else if resource.is(NAMESPACE) {
            fates.removed_namespaces.push(&resource.key.name);
        }
    }

    // What is dropped may hold more, or be the namespace of a holder.
    let mut staying = with_successors(sides);
    loop {
        let count = fates.dropped.len();
        staying.retain(|versions| {
            let dropped = fates.drop_of(*versions, &holders);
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
        let Some(declared) = &unit.owner.declared else {
            return false;
        };
        let namespace = declared.key.namespace.as_str();
        let takes_it = |dropped: &Dropped<'_>| {
            let Placed { unit: parent, item } = dropped.versions.before;
            let key = &item.resource.key;
            (*key == declared.key && unit.id.starts_with(&parent.id))
                || (key.kind() == NAMESPACE && key.name == namespace)
        };
        self.removed_namespaces.contains(&namespace) || self.dropped.iter().any(takes_it)
    }

    fn drop_of(
        &self,
        versions: BeforeAfter<Placed<'a>>,
        holders: &Holders<'_>,
    ) -> Option<Dropped<'a>> {
        let BeforeAfter { before, after } = versions;
        let by = before.unit.holder()?;
        let is_still_held = after.unit.holder().is_some_and(|next| next.is(by));
        let is_pruned = !is_still_held && holders.prune(before) == When::Always;
        let goes_with_its_holder = is_still_held
            && by.on_ending.of(&before.item.resource) == When::Always
            && self.ends_the_holder_of(before.unit);
        (is_pruned || goes_with_its_holder).then_some(Dropped {
            versions,
            by,
            goes_with_its_holder,
        })
    }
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

/// Each synced object that matters, with what it is on the new side. That is in its unit's
/// counterpart if it can be, and else with the same holder, and else wherever it is new.
fn with_successors<'a>(sides: &Sides<'a>) -> Vec<BeforeAfter<Placed<'a>>> {
    let in_the_twin = |side: Side, found: &Placed<'a>| {
        let mut others = sides.twin(side, found.unit).into_iter().flat_map(placed);
        others.find(|other| other.item.resource.key.may_be(&found.item.resource.key))
    };
    let mut arrivals: HashMap<Key, Vec<Placed<'a>>> = HashMap::new();
    for found in sides.changed(Side::After).flat_map(placed) {
        if is_at_stake(&found.item.resource) && in_the_twin(Side::After, &found).is_none() {
            let key = found.item.resource.key.in_no_namespace();
            arrivals.entry(key).or_default().push(found);
        }
    }
    let mut take_arrival = |found: &Placed<'a>, fits: &dyn Fn(&Placed<'a>) -> bool| {
        let key = &found.item.resource.key;
        let namesakes = arrivals.get_mut(&key.in_no_namespace())?;
        let is_it = |other: &Placed<'a>| other.item.resource.key.may_be(key) && fits(other);
        Some(namesakes.swap_remove(namesakes.iter().position(is_it)?))
    };

    let mut pairs = Vec::new();
    let mut strays = Vec::new();
    let synced = sides.units.before.iter().filter(|unit| unit.is_synced());
    for found in synced.flat_map(|unit| placed(unit)) {
        if !is_at_stake(&found.item.resource) {
            continue;
        }
        let has_its_holder = |other: &Placed<'a>| other.unit.has_the_holder_of(found.unit);
        match in_the_twin(Side::Before, &found).or_else(|| take_arrival(&found, &has_its_holder)) {
            Some(successor) => pairs.push(BeforeAfter::new(found, successor)),
            None => strays.push(found),
        }
    }
    for found in strays {
        let successor = take_arrival(&found, &|_| true);
        pairs.extend(successor.map(|successor| BeforeAfter::new(found, successor)));
    }
    pairs
}
