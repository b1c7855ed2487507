//! A plan against a management cluster.

use std::collections::{BTreeSet, HashMap, HashSet};

use anyhow::Result;
use capi_guard::internal::BeforeAfter;
use capi_guard::internal::contract::kinds::{CLUSTER, CLUSTER_CLASS};
use futures::{StreamExt, TryStreamExt, stream};
use k8s_openapi::jiff::Timestamp;

use super::written::Written;
use crate::api::CONCURRENCY;
use crate::api::dry_run::Tried;
use crate::api::management::Management;
use crate::arguments::{Connection, Plan};
use crate::forecast::Forecaster;
use crate::forecast::effect::{Cause, Effect, Forecast, Note, PAUSED};
use crate::forecast::reason::Reason;
use crate::graph::cluster::Clusters;

use crate::graph::{Graph, Key, Resource};

pub async fn forecast(
    connection: &Connection,
    options: &Plan,
    new: &Written<'_>,
) -> Result<Vec<Forecast>> {
    let management = Management::connect(connection).await?;
    if options.paths.is_empty() {
        let graph = management.load().await?;
        let mut forecasts = Forecaster::for_release(&graph, Timestamp::now())
            .lifting_every_pause()
            .all(&|_| true);
        for forecast in &mut forecasts {
            forecast.notes.retain(|note| note.check != PAUSED);
        }
        forecasts.extend(unseen(&graph, None));
        return Ok(forecasts);
    }
    let manifests: Vec<&Resource> = new
        .graph()
        .in_scope()
        .filter(|manifest| manifest.kind().is_guarded())
        .collect();
    let keys: HashSet<Key> = manifests
        .iter()
        .map(|manifest| management.key_of(&manifest.key))
        .collect();
    let tries = manifests
        .iter()
        .map(|manifest| management.try_applying(manifest, options.field_manager.as_deref()));
    let tried: Vec<Tried> = stream::iter(tries)
        .buffered(CONCURRENCY)
        .try_collect()
        .await?;
    let live = load(management, &keys).await?;

    let before = overlaid(
        &live,
        tried.iter().filter_map(|tried| tried.before.as_ref()),
    );
    let after = overlaid(&live, tried.iter().map(|tried| &tried.after));
    let mut forecasts = Forecaster::for_change(BeforeAfter::new(&before, &after), Timestamp::now())
        .all(&|resource| keys.contains(&resource.key));
    let is_shared = |tried: &&Tried| {
        let is_edited = tried
            .before
            .as_ref()
            .is_some_and(|before| before.value(&["spec"]) != tried.after.value(&["spec"]));
        is_edited && concerns_a_class(&after, &tried.after.key)
    };
    forecasts.extend(unseen(
        &live,
        tried.iter().find(is_shared).map(|tried| &tried.after.key),
    ));
    add_notes(
        &mut forecasts,
        &after,
        tried.into_iter().flat_map(|tried| tried.notes),
    );
    Ok(forecasts)
}

/// A class can be used from any namespace, so all are read if the user may.
async fn load(mut management: Management, keys: &HashSet<Key>) -> Result<Graph> {
    let namespaces: BTreeSet<&str> = keys
        .iter()
        .map(|key| key.namespace.as_str())
        .filter(|name| !name.is_empty())
        .collect();
    let own = if namespaces.len() == 1 {
        namespaces.first().map(ToString::to_string)
    } else {
        None
    };
    if own.is_none()
        || keys
            .iter()
            .any(|key| key.kind() == CLUSTER_CLASS || key.kind().is_template())
    {
        management.scope = None;
        let graph = management.load().await?;
        if own.is_none() || !graph.coverage.may_hide(&Key::new(CLUSTER, "", "")) {
            return Ok(graph);
        }
    }
    management.scope = own;
    management.load().await
}

fn concerns_a_class(graph: &Graph, key: &Key) -> bool {
    graph
        .beside(CLUSTER_CLASS, &key.namespace)
        .any(|class| class.key == *key || class.names(key))
}

/// The live graph, with these objects in place of its own.
fn overlaid<'a>(live: &'a Graph, resources: impl Iterator<Item = &'a Resource>) -> Graph {
    let mut graph = Graph::new(live.coverage.clone());
    for resource in resources.chain(live.guarded()) {
        if graph.first_with_key(&resource.key).is_none() {
            graph.add(resource.clone());
        }
    }
    graph
}

/// What could not be listed may hold machines that the plan has missed.
fn unseen(live: &Graph, edited_class: Option<&Key>) -> Option<Forecast> {
    let unknown = |key: &Key, reason| Effect::unknown(key, Cause::whole_object(key), reason);
    let unread = live
        .coverage
        .forbidden
        .iter()
        .chain(live.coverage.failed.keys());
    let unread = unread.filter(|listing| {
        listing.kind().is_guarded()
            && !(listing.namespace.is_empty() && live.coverage.scope.is_some())
    });
    let mut effects: Vec<Effect> = unread
        .map(|listing| unknown(listing, Reason::KindUnlisted))
        .collect();
    if let Some(class) = edited_class
        && live.coverage.scope.is_some()
    {
        effects.push(unknown(class, Reason::OtherNamespacesUnlisted));
    }
    let no_cluster = effects.first()?.object.beside(CLUSTER, "");
    Some(Forecast {
        effects,
        ..Forecast::new(no_cluster)
    })
}

fn add_notes(forecasts: &mut Vec<Forecast>, graph: &Graph, notes: impl Iterator<Item = Note>) {
    let clusters = Clusters::find(graph);
    let homes: HashMap<&Key, &Key> = clusters
        .all
        .iter()
        .flat_map(|cluster| {
            cluster
                .members
                .iter()
                .map(|member| (&member.key, cluster.key()))
        })
        .collect();
    for note in notes {
        let cluster = homes
            .get(&note.object)
            .map_or_else(|| note.object.beside(CLUSTER, ""), |key| (*key).clone());
        match forecasts
            .iter_mut()
            .find(|forecast| forecast.cluster == cluster)
        {
            Some(forecast) => forecast.notes.push(note),
            None => forecasts.push(Forecast {
                notes: vec![note],
                ..Forecast::new(cluster)
            }),
        }
    }
}
