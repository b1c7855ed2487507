//! The notes that a plan takes from the policy and from `check`.

use std::collections::HashMap;

use capi_guard::finding::{Finding, Severity};
use capi_guard::internal::BeforeAfter;
use capi_guard::internal::contract::kinds::CLUSTER;
use capi_guard::internal::policy::admission::preview_change;
use capi_guard::internal::policy::judgement::is_silenced;
use capi_guard::internal::policy::rules::version_fit::RULE as VERSION_FIT;
use capi_guard::settings::Settings;
use capi_guard_manifests::has_variable;
use rayon::iter::{IntoParallelRefIterator, ParallelIterator};

use crate::checks::manifests::version_fit;
use crate::forecast::effect::{Action, DENIED, Forecast, Note};
use crate::forecast::topology::rendering::Renderer;
use crate::graph::cluster::Clusters;
use crate::graph::{Coverage, Graph, Key, Resource};

/// What the policy would deny, where there is no cluster to try it in.
pub fn by_the_policy(
    graphs: BeforeAfter<&Graph>,
    changed: &[&Key],
    settings: &Settings,
) -> Vec<Note> {
    let for_object = |key: &&Key| {
        let objects = graphs.map(|graph| graph.first_with_key(key).map(Resource::object));
        let mut notes = Vec::new();
        for finding in preview_change(objects, settings) {
            let value = objects
                .after
                .map(|new| finding.mistake.path.find(new.peek(&[])));
            let is_open = has_variable(&key.name)
                || value
                    .and_then(|value| value.text())
                    .is_some_and(|text| has_variable(&text));
            let (check, text) = match finding.severity {
                _ if is_open => continue,
                Severity::Deny => (DENIED, format!("the policy would deny this: {finding}")),
                _ if finding.rule == VERSION_FIT.id => (VERSION_FIT.id, finding.to_string()),
                _ => continue,
            };
            notes.push(Note {
                check,
                object: (*key).clone(),
                text,
            });
        }
        notes
    };
    let guarded = changed.par_iter().filter(|key| key.kind().is_guarded());
    guarded.flat_map_iter(for_object).collect()
}

/// The groups that would build machines whose version does not fit.
pub fn on_versions(graphs: BeforeAfter<&Graph>, forecasts: &[Forecast]) -> Vec<Note> {
    let renderer = Renderer::new(graphs.after);
    let for_cluster = |forecast: &Forecast| {
        let effects = forecast.effects.iter();
        let building =
            effects.filter(|effect| [Action::Create, Action::Replace].contains(&effect.action));
        let mut groups: Vec<&Key> = building.map(|effect| &effect.object).collect();
        groups.dedup();
        let versions = graphs.map(|graph| {
            let topology = graph.get(&forecast.cluster)?.topology()?;
            topology.version.as_ref()
        });
        match graphs.after.get(&forecast.cluster) {
            Some(cluster) if versions.after.is_some() && versions.differs() => {
                let rendered = as_graph(&renderer, cluster);
                let groups: Vec<&Key> = rendered.guarded().map(|found| &found.key).collect();
                let mut notes = misfits(&rendered, &groups);
                for note in &mut notes {
                    note.text = format!("in {}, {}", note.object.short(), note.text);
                    note.object = cluster.key.clone();
                }
                notes
            }
            _ => misfits(graphs.after, &groups),
        }
    };
    forecasts.par_iter().flat_map_iter(for_cluster).collect()
}

fn as_graph(renderer: &Renderer<'_>, cluster: &Resource) -> Graph {
    let mut graph = Graph::new(Coverage::for_files());
    let certain = renderer
        .render(cluster)
        .objects
        .into_iter()
        .filter(|found| found.doubt.is_none());
    for resource in certain.filter_map(|found| Resource::from_value(found.object).ok()) {
        graph.add(resource);
    }
    graph
}

fn misfits(graph: &Graph, groups: &[&Key]) -> Vec<Note> {
    let for_group = |key: &&Key| {
        let group = graph.get(key)?;
        let finding = Finding {
            rule: VERSION_FIT.id,
            severity: Severity::Warn,
            mistake: version_fit::mistake_in(graph, group)?,
        };
        if is_silenced(&finding, group.object()) {
            return None;
        }
        Some(Note {
            check: VERSION_FIT.id,
            object: group.key.clone(),
            text: finding.to_string(),
        })
    };
    groups.iter().filter_map(for_group).collect()
}

/// Puts each note below the cluster of its object.
pub fn attach(forecasts: &mut Vec<Forecast>, graphs: BeforeAfter<&Graph>, notes: Vec<Note>) {
    if notes.is_empty() {
        return;
    }
    let clusters = graphs.map(Clusters::find);
    let mut homes: HashMap<&Key, &Key> = HashMap::new();
    for cluster in clusters.both().flat_map(|clusters| &clusters.all) {
        homes.extend(
            cluster
                .members
                .iter()
                .map(|member| (&member.key, cluster.key())),
        );
    }
    let mut positions: HashMap<Key, usize> = HashMap::new();
    for (position, forecast) in forecasts.iter().enumerate().rev() {
        positions.insert(forecast.cluster.clone(), position);
    }
    for note in notes {
        let named = graphs
            .after
            .get(&note.object)
            .and_then(|found| found.cluster.as_ref());
        let cluster = match homes.get(&note.object).copied().or(named) {
            Some(cluster) => cluster.clone(),
            None => note.object.beside(CLUSTER, ""),
        };
        let position = *positions.entry(cluster.clone()).or_insert_with(|| {
            forecasts.push(Forecast::new(cluster));
            forecasts.len() - 1
        });
        forecasts[position].notes.push(note);
    }
}
