//! What controllers would create, replace and delete. Nothing here reads or prints anything.

pub mod account;
pub mod applying;
pub mod effect;
mod group;
mod plain;
pub mod reason;
mod secrets;
mod sides;
pub mod topology;
mod usage;

use std::collections::HashSet;

use capi_guard::internal::BeforeAfter;
use capi_guard::internal::contract::kinds::CLUSTER;
use capi_guard::internal::kubernetes::DEFINITION;
use k8s_openapi::jiff::Timestamp;
use rayon::iter::{IntoParallelIterator, ParallelIterator};

use crate::graph::cluster::{Cluster, Clusters};
use crate::graph::installation::is_providers_definition;
use crate::graph::{Graph, Key, Resource};
use effect::{Cause, Effect, Forecast, PAUSED};
use reason::Reason;
use sides::{ClusterChange, Side};
use topology::class::Classes;
use usage::Usage;

/// Forecasts the clusters of a graph that changes, or of one that is released as it is.
pub struct Forecaster<'a> {
    graphs: BeforeAfter<&'a Graph>,
    classes: BeforeAfter<Classes<'a>>,
    usage: BeforeAfter<Usage<'a>>,
    touches_a_secret: bool,
    now: Timestamp,
    /// Whether a MachineDeployment's own `spec.paused` is taken to be lifted too. No release does
    /// that.
    lifts_every_pause: bool,
}

impl<'a> Forecaster<'a> {
    pub fn for_change(graphs: BeforeAfter<&'a Graph>, now: Timestamp) -> Self {
        Forecaster {
            graphs,
            classes: graphs.map(Classes::compile),
            usage: graphs.map(Usage::new),
            touches_a_secret: !std::ptr::eq(graphs.before, graphs.after)
                && secrets::any_differs(graphs),
            now,
            lifts_every_pause: false,
        }
    }

    pub fn for_release(graph: &'a Graph, now: Timestamp) -> Self {
        Forecaster::for_change(BeforeAfter::unchanged(graph), now)
    }

    pub fn lifting_every_pause(self) -> Self {
        Forecaster {
            lifts_every_pause: true,
            ..self
        }
    }

    /// The forecast for a cluster whose objects stay as they are.
    pub fn cluster(&self, cluster: &Cluster<'_>) -> Forecast {
        let side = Side::whole(self.graphs.before, cluster);
        self.forecast(cluster.key().clone(), BeforeAfter::unchanged(side))
    }

    /// The forecast for each cluster that has or uses an object of interest, in the order of their
    /// keys.
    pub fn all(&self, is_of_interest: &(dyn Fn(&Resource) -> bool + Sync)) -> Vec<Forecast> {
        let clusters = self.graphs.map(Clusters::find);
        let pairs = sides::by_cluster(self.graphs, &clusters).into_par_iter();
        let wanted = pairs.filter(|(_, sides)| {
            sides.both().flat_map(Side::all).any(is_of_interest)
                || sides::prunes_the_namespace(sides)
                || (self.touches_a_secret && secrets::are_touched(sides))
        });
        wanted
            .map(|(key, sides)| self.forecast(key, sides))
            .chain(self.pruned_definitions())
            .collect()
    }

    fn pruned_definitions(&self) -> Option<Forecast> {
        let mut effects = Vec::new();
        for definition in self.graphs.before.beside(DEFINITION, "") {
            let key = &definition.key;
            if is_providers_definition(definition) && self.graphs.after.get(key).is_none() {
                effects.push(Effect::unknown(
                    key,
                    Cause::whole_object(key),
                    Reason::DefinitionRemoved,
                ));
            }
        }
        let no_cluster = effects.first()?.object.beside(CLUSTER, "");
        Some(Forecast {
            effects,
            ..Forecast::new(no_cluster)
        })
    }

    fn forecast(&self, cluster: Key, sides: BeforeAfter<Side<'_>>) -> Forecast {
        let change = ClusterChange {
            cluster: &cluster,
            usage: self.usage.as_ref(),
            sides,
            now: self.now,
            lifts_every_pause: self.lifts_every_pause,
        };
        let mut forecast = Forecast::new(cluster.clone());
        topology::forecast(&change, self.classes.as_ref(), &mut forecast);
        plain::forecast(&change, &mut forecast);
        if self.touches_a_secret {
            secrets::forecast(&change, &mut forecast);
        }
        let after = change.sides.after.cluster;
        if after.is_some_and(|cluster| !cluster.is_running()) && !forecast.effects.is_empty() {
            let text = "is held or paused, so this happens once it is released";
            forecast.note(PAUSED, &cluster, text);
        }
        forecast.note_a_touched_control_plane();
        forecast
    }
}

/// The Secrets that any cluster of a graph needs.
pub fn needed_secrets(graph: &Graph) -> HashSet<Key> {
    let clusters = Clusters::find(graph);
    let sides = clusters
        .all
        .iter()
        .map(|cluster| Side::whole(graph, cluster));
    sides
        .flat_map(|side| secrets::needed_by(&side).into_keys())
        .collect()
}
