//! A plan against a management cluster.

use std::collections::{BTreeSet, HashSet};

use anyhow::Result;
use capi_guard::internal::BeforeAfter;
use capi_guard::internal::contract::kinds::{CLUSTER, CLUSTER_CLASS};
use capi_guard::internal::kubernetes::SECRET;
use capi_guard_manifests::ENCRYPTED;
use futures::{StreamExt, TryStreamExt, stream};
use k8s_openapi::jiff::Timestamp;

use super::notes;
use crate::api::CONCURRENCY;
use crate::api::dry_run::Tried;
use crate::api::management::Management;
use crate::arguments::{Connection, Plan};
use crate::forecast::effect::{Cause, Effect, Forecast, NOT_TRIED, Note, PAUSED};
use crate::forecast::reason::Reason;
use crate::forecast::{self, Forecaster};
use crate::graph::{Graph, Key, Resource};

pub async fn forecast(
    connection: &Connection,
    options: &Plan,
    new: &Graph,
) -> Result<Vec<Forecast>> {
    let mut management = Management::connect(connection).await?;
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
        .in_scope()
        .filter(|manifest| manifest.kind().is_guarded())
        .collect();
    let keys: HashSet<Key> = manifests
        .iter()
        .map(|manifest| management.key_of(&manifest.key))
        .collect();
    let mut tried = try_all(&management, &manifests, options).await?;
    let live = load(&mut management, &keys).await?;
    let mut notes: Vec<Note> = Vec::new();
    tried.extend(try_secrets(&management, &live, new, options, &mut notes).await?);

    let before = overlaid(
        &live,
        tried.iter().filter_map(|tried| tried.before.as_ref()),
    );
    let after = overlaid(&live, tried.iter().map(|tried| &tried.after));
    let graphs = BeforeAfter::new(&before, &after);
    let mut forecasts = Forecaster::for_change(graphs, Timestamp::now())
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
    notes.extend(tried.into_iter().flat_map(|tried| tried.notes));
    notes.extend(notes::on_versions(graphs, &forecasts));
    notes::attach(&mut forecasts, graphs, notes);
    Ok(forecasts)
}

async fn try_all(
    management: &Management,
    manifests: &[&Resource],
    options: &Plan,
) -> Result<Vec<Tried>> {
    let tries = manifests
        .iter()
        .map(|manifest| management.try_applying(manifest, options.field_manager.as_deref()));
    stream::iter(tries)
        .buffered(CONCURRENCY)
        .try_collect()
        .await
}

/// Tries the Secrets that a cluster needs. One that cannot be compared gets a note instead.
async fn try_secrets(
    management: &Management,
    live: &Graph,
    new: &Graph,
    options: &Plan,
    notes: &mut Vec<Note>,
) -> Result<Vec<Tried>> {
    let mut secrets: Vec<&Resource> = new.in_scope().filter(|found| found.is(SECRET)).collect();
    if secrets.is_empty() {
        return Ok(Vec::new());
    }
    let needed = forecast::needed_secrets(live);
    secrets.retain(|secret| needed.contains(&management.key_of(&secret.key)));
    let (encrypted, plain): (Vec<&Resource>, Vec<&Resource>) = secrets
        .into_iter()
        .partition(|secret| secret.object().peek(&[]).mentions(&[ENCRYPTED]));
    let (untried, tried): (Vec<Tried>, Vec<Tried>) = try_all(management, &plain, options)
        .await?
        .into_iter()
        .partition(|tried| tried.notes.iter().any(|note| note.check == NOT_TRIED));

    let not_compared = |key: &Key, why: &str| Note {
        check: NOT_TRIED,
        object: management.key_of(key),
        text: format!("its cluster needs it, and it is not compared, since {why}"),
    };
    notes.extend(
        encrypted
            .iter()
            .map(|secret| not_compared(&secret.key, "it is encrypted")),
    );
    notes.extend(
        untried
            .iter()
            .map(|tried| not_compared(&tried.after.key, "you may not try it")),
    );
    Ok(tried)
}

/// A class can be used from any namespace, so all are read if the user may.
async fn load(management: &mut Management, keys: &HashSet<Key>) -> Result<Graph> {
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
