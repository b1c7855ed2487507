//! A managed topology: works out the groups that its controller would write, and compares each with what is there.

mod blueprint;
pub mod class;
pub mod go_template;
mod intent;
mod managed;
pub mod preview;
mod rendered;
mod sprig;
mod variables;
mod writing;

use std::collections::{BTreeMap, HashMap};

use capi_guard::internal::contract::cluster::WORKER_LISTS;
use capi_guard::internal::contract::refs::Purpose;

use super::effect::{Cause, Effect, Forecast};
use super::group::Group;
use super::sides::{Change, Side};
use crate::graph::difference::Difference;
use crate::graph::{Key, Resource};
use blueprint::{Blueprint, Entry, Role};
use class::Class;
use managed::Managed;

pub(super) fn forecast(change: &Change<'_>, classes: &[HashMap<&Key, Class<'_>>; 2], forecast: &mut Forecast) {
    let [before, after] = &change.sides;
    if let (Some(_), Some(root)) = (before.root(), after.root())
        && before.has_topology() != after.has_topology()
    {
        let cause = Cause::within(&root.key, Difference::of(&["spec", "topology"]));
        return forecast.effects.push(Effect::unknown(&root.key, cause, "the cluster gains or loses its topology"));
    }
    let class = |index: usize| {
        let side = &change.sides[index];
        classes[index].get(&side.graph.get(side.root()?.link(Purpose::Class)?)?.key)
    };
    let blueprint = |index: usize, earlier| {
        let side: &Side<'_> = &change.sides[index];
        side.root().filter(|_| side.has_topology()).map(|root| Blueprint::new(side.graph, root, class(index), earlier))
    };
    let (old, new) = (blueprint(0, None), blueprint(1, class(0)).filter(|_| !change.deletes_the_cluster()));
    // A default is written into the Cluster once, so a new one reaches it only if its variables are written again.
    let redefaulted = blueprint(1, None).filter(|_| class(0).map(Class::variables) != class(1).map(Class::variables));

    let mut entries: BTreeMap<(Role, String), [Option<Entry>; 2]> = BTreeMap::new();
    for (index, blueprint) in [&old, &new].into_iter().enumerate() {
        for entry in blueprint.iter().flat_map(Blueprint::entries) {
            let pair = entries.entry((entry.role, entry.name.clone())).or_default();
            pair[index] = Some(entry);
        }
    }
    let mut existing = if old.is_some() { existing(change) } else { BTreeMap::new() };
    for (id, [old_entry, new_entry]) in &entries {
        let managed = Managed {
            change,
            old: old.as_ref().zip(old_entry.as_ref()),
            new: new.as_ref().zip(new_entry.as_ref()),
            redefaulted: redefaulted.as_ref(),
            existing: existing.remove(id),
        };
        managed.forecast(forecast);
    }
    for group in existing.into_values() {
        let trace = |difference| Cause::within(&group.key, difference);
        Group { change, key: &group.key, trace: &trace }.forecast([Some(group), None], None, forecast);
    }
}

/// What the topology controller has made, by entry.
fn existing<'a>(change: &Change<'a>) -> BTreeMap<(Role, String), &'a Resource> {
    let Some(cluster) = change.built() else { return BTreeMap::new() };
    let workers = WORKER_LISTS.iter().zip([Role::Deployment, Role::Pool]).flat_map(|(list, role)| {
        cluster.of_kind(list.kind).filter_map(move |group| Some(((role, group.label(list.label)?.to_owned()), group)))
    });
    workers.chain(cluster.control_plane().map(|found| ((Role::ControlPlane, String::new()), found))).collect()
}
