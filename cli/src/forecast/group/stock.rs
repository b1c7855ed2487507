//! The machines that a group has, and how many of them suit its new spec.

use capi_guard::internal::contract::kinds::{MACHINE_DEPLOYMENT, MACHINE_POOL, MACHINE_SET};
use capi_guard::internal::contract::replicas::{self, REPLICAS};
use capi_guard::internal::contract::rollout;
use capi_guard::internal::kubernetes::{Json, View};
use capi_guard::internal::providers;
use k8s_openapi::jiff::Timestamp;
use serde_json::Value;

use crate::forecast::sides::Change;
use crate::graph::cluster::Cluster;
use crate::graph::difference::Difference;
use crate::graph::{Resource, outdating};

#[derive(Default)]
pub struct Stock {
    /// `None` where manifests leave it to others.
    pub size: Option<usize>,
    /// Those that could stay.
    pub current: usize,
    /// Those that are being deleted.
    pub leaving: usize,
    /// Why the others could not stay.
    pub difference: Option<Difference>,
    /// What may replace machines, where only the Machines could tell.
    pub doubts: Vec<(Difference, &'static str)>,
}

impl Stock {
    pub fn size_of(change: &Change<'_>, group: &Resource) -> Option<usize> {
        Stock::of(change, [group; 2]).size
    }

    pub fn of(change: &Change<'_>, objects @ [before, after]: [&Resource; 2]) -> Self {
        match change.built().filter(|_| !before.is(MACHINE_POOL)) {
            Some(cluster) => Stock::counted(change, cluster, objects),
            None if after.kind().is_control_plane() => Stock::assumed_of_control_plane(objects),
            None => Stock::assumed_of_workers(objects),
        }
    }

    fn counted(change: &Change<'_>, cluster: &Cluster<'_>, objects @ [before, after]: [&Resource; 2]) -> Self {
        let now = time_of_rollout(change.now, objects);
        let mut stock = Stock { size: Some(0), ..Stock::default() };
        match before.kind() {
            MACHINE_DEPLOYMENT => {
                let (new_set, old_sets) = outdating::of_sets(after, cluster.children_of(before), now);
                let old_sets = old_sets.into_iter().map(|(set, difference)| (set, Some(difference)));
                for (set, difference) in new_set.map(|set| (set, None)).into_iter().chain(old_sets) {
                    cluster.children_of(set).into_iter().for_each(|machine| stock.add(machine, difference.clone()));
                }
            }
            MACHINE_SET => {
                cluster
                    .children_of(before)
                    .into_iter()
                    .for_each(|machine| stock.add(machine, template_change(objects)));
            }
            _ => {
                for machine in cluster.children_of(before) {
                    stock.add(
                        machine,
                        outdating::of_control_plane_machine(change.sides[0].graph, objects, machine, now),
                    );
                }
            }
        }
        stock
    }

    fn add(&mut self, machine: &Resource, difference: Option<Difference>) {
        self.size = self.size.map(|size| size + 1);
        self.leaving += usize::from(machine.is_being_deleted());
        self.current += usize::from(difference.is_none() && !machine.is_being_deleted());
        self.difference = self.difference.take().or(difference);
    }

    fn assumed(size: Option<usize>, difference: Option<Difference>) -> Self {
        Stock { size, current: size.filter(|_| difference.is_none()).unwrap_or(0), difference, ..Stock::default() }
    }

    fn assumed_of_workers(objects @ [before, after]: [&Resource; 2]) -> Self {
        let mut stock = Stock::assumed(assumed_size(before), template_change(objects).or_else(|| deadline(objects)));
        if stock.difference.is_none() && rollout::is_deferred(before.object()) && !rollout::is_deferred(after.object())
        {
            stock
                .doubts
                .push((Difference::of(&["spec"]), "it no longer waits, so any rollout that was held back starts"));
        }
        stock
    }

    fn assumed_of_control_plane(objects @ [before, after]: [&Resource; 2]) -> Self {
        let size = assumed_size(before);
        let outside_config = rollout::version_or_template_difference(before.object(), after.object());
        let outside_config =
            outside_config.map(|keys| outdating::in_field(keys, before, after)).or_else(|| deadline(objects));
        let mut stock = match (outside_config, by_config(objects)) {
            (Some(difference), _) | (None, [Some(_), Some(difference)]) => {
                return Stock::assumed(size, Some(difference));
            }
            (None, [None, None]) => Stock::assumed(size, None),
            (None, [first, later]) => {
                let reason =
                    "the first Machine has another config than those that joined it, and may or may not still be there";
                let doubts = first.or(later.clone()).map(|difference| (difference, reason)).into_iter().collect();
                let stock = Stock::assumed(size, later);
                Stock { current: stock.current.max(1).min(size.unwrap_or(0)), doubts, ..stock }
            }
        };
        let [old, new] = objects.map(|object| rollout::days_before_expiry(object.object()));
        if let Some((keys, _)) = new.filter(|(_, days)| old.is_none_or(|(_, old)| old < *days)) {
            stock.doubts.push((Difference::of(keys), "it replaces the Machines whose certificates expire that soon"));
        }
        stock
    }
}

fn assumed_size(group: &Resource) -> Option<usize> {
    let has_the_default = group.object().peek(REPLICAS).is_null() && !replicas::is_scaled_by_others(group.object());
    if has_the_default { Some(1) } else { group.replicas() }
}

fn template_change([before, after]: [&Resource; 2]) -> Option<Difference> {
    rollout::template_difference(after.object(), before.object()).map(|keys| outdating::in_field(keys, before, after))
}

fn deadline([before, after]: [&Resource; 2]) -> Option<Difference> {
    rollout::new_deadline(before.object(), after.object()).map(|keys| outdating::in_field(keys, before, after))
}

/// A time that the change sets counts as one that has come.
fn time_of_rollout(now: Timestamp, objects @ [_, after]: [&Resource; 2]) -> Timestamp {
    deadline(objects).and(rollout::rollout_after(after.object())).map_or(now, |(_, time)| time.0.max(now))
}

/// What outdates the first Machine that the old spec made, and the later ones.
fn by_config(objects @ [_, after]: [&Resource; 2]) -> [Option<Difference>; 2] {
    let Some(known) = providers::control_plane(&after.key.kind) else { return [None, None] };
    let [old, new] = objects.map(|object| object.value(&["spec"]));
    let Some(difference) = outdating::in_config(known, &old, &new) else { return [None, None] };
    let of_config = |config: Value| {
        let text = config.to_string();
        let built_from = (known.built_from)(known, &new, View::NULL, Json::parse(text.as_bytes()).ok()?.view())?;
        outdating::in_config(known, &built_from, &new)
    };
    (known.first_and_later_config)(&old)
        .map_or_else(|| [Some(difference.clone()), Some(difference.clone())], |configs| configs.map(of_config))
}
