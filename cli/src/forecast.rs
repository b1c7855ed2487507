//! What controllers would create, replace and delete. Nothing here reads or prints anything.

pub mod applying;
pub mod effect;
mod group;
mod in_place;
mod plain;
mod sides;
pub mod topology;

use std::collections::HashMap;

use capi_guard::internal::contract::kinds::{CLUSTER, CLUSTER_CLASS};
use capi_guard::internal::kubernetes::DEFINITION;
use k8s_openapi::jiff::Timestamp;
use rayon::iter::{IntoParallelIterator, ParallelIterator};

use crate::graph::cluster::{Cluster, Clusters};
use crate::graph::difference::Difference;
use crate::graph::installation::is_providers_definition;
use crate::graph::{Graph, Key, Resource};
use effect::{Cause, Effect, Forecast};
use sides::{Change, Side};
use topology::class::Class;

pub struct Forecaster<'a> {
    /// Before the change, and after it.
    graphs: [&'a Graph; 2],
    classes: [HashMap<&'a Key, Class<'a>>; 2],
    now: Timestamp,
    /// A MachineDeployment's own `spec.paused` too, which no release touches.
    lifts_every_pause: bool,
}

impl<'a> Forecaster<'a> {
    pub fn of_change(graphs: [&'a Graph; 2], now: Timestamp) -> Self {
        let classes = graphs.map(|graph| {
            graph
                .guarded()
                .filter(|found| found.is(CLUSTER_CLASS))
                .map(|class| (&class.key, Class::of(class, graph.coverage.is_from_files)))
                .collect()
        });
        Forecaster { graphs, classes, now, lifts_every_pause: false }
    }

    pub fn of_release(graph: &'a Graph, now: Timestamp) -> Self {
        Forecaster::of_change([graph; 2], now)
    }

    pub fn lifting_every_pause(self) -> Self {
        Forecaster { lifts_every_pause: true, ..self }
    }

    /// For a cluster whose objects stay as they are.
    pub fn of_cluster(&self, cluster: &Cluster<'_>) -> Forecast {
        let side = || Side { graph: self.graphs[0], cluster: Some(cluster), members: cluster.members.clone() };
        self.forecast(cluster.key().clone(), [side(), side()])
    }

    /// Of each cluster that has or uses an object that `is_of_interest`, in the order of their keys.
    pub fn all(&self, is_of_interest: &(dyn Fn(&Resource) -> bool + Sync)) -> Vec<Forecast> {
        let clusters = self.graphs.map(Clusters::of);
        let pairs = sides::by_cluster(self.graphs, &clusters).into_par_iter();
        let wanted = pairs.filter(|(_, sides)| {
            sides.iter().flat_map(Side::all).any(is_of_interest) || sides::prunes_the_namespace(sides)
        });
        wanted.map(|(key, sides)| self.forecast(key, sides)).chain(self.of_pruned_definitions()).collect()
    }

    fn of_pruned_definitions(&self) -> Option<Forecast> {
        let [before, after] = self.graphs;
        let pruned = before
            .beside(DEFINITION, "")
            .filter(|found| is_providers_definition(found) && after.get(&found.key).is_none());
        let reason = "it is removed, which deletes every object of its kind in every cluster";
        let effect =
            |Resource { key, .. }: &Resource| Effect::unknown(key, Cause::within(key, Difference::of(&[])), reason);
        let effects: Vec<Effect> = pruned.map(effect).collect();
        Some(Forecast { cluster: effects.first()?.object.beside(CLUSTER, ""), effects, notes: Vec::new() })
    }

    fn forecast(&self, key: Key, sides: [Side<'_>; 2]) -> Forecast {
        let change = Change { sides, now: self.now, lifts_every_pause: self.lifts_every_pause };
        let mut forecast = Forecast { cluster: key, effects: Vec::new(), notes: Vec::new() };
        topology::forecast(&change, &self.classes, &mut forecast);
        plain::forecast(&change, &mut forecast);
        forecast.finished()
    }
}
