//! Forecasts as tables. Each case bends one or both sides of a change.

mod accounts;
mod completeness;
mod harmless;
mod live;
mod plain;
mod topology;

use capi_guard::internal::BeforeAfter;
use serde_json::{Value, json};

use super::support::Backup;
use crate::forecast::Forecaster;
use crate::forecast::effect::Forecast;
use crate::graph::{Coverage, Graph, Resource};

const PLAIN: &str = include_str!("../../../e2e-tests/tests/drill/plain.yaml");
const PATCHED: &str = include_str!("../../../e2e-tests/tests/drill/patched.yaml");

/// A Cluster `shop` with one control plane machine and two workers, as Git holds it.
fn manifests(yaml: &str) -> Backup {
    Backup {
        objects: capi_guard_manifests::read_values(yaml.as_bytes()).unwrap(),
        ..Backup::default()
    }
}

fn from_files(manifests: &Backup) -> Graph {
    let mut graph = Graph::new(Coverage::for_files());
    for object in &manifests.objects {
        graph.add(Resource::from_value(object.clone()).unwrap());
    }
    graph
}

/// "Action machines Kind name field" for each effect, and "check Kind name" for each note.
fn lines(before: &Graph, after: &Graph) -> Vec<String> {
    let forecasts = Forecaster::for_change(
        BeforeAfter::new(before, after),
        "2026-06-01T00:00:00Z".parse().unwrap(),
    )
    .all(&|_| true);
    let of_cluster = |Forecast { effects, notes, .. }: Forecast| {
        let effects = effects.into_iter().map(|effect| {
            let machines = effect
                .machines
                .map_or("?".to_owned(), |count| count.to_string());
            format!(
                "{:?} {machines} {} {}",
                effect.action,
                effect.object.short(),
                effect.cause.field()
            )
        });
        let notes = notes
            .into_iter()
            .filter(|note| note.check != "control-plane");
        effects.chain(notes.map(|note| format!("{} {}", note.check, note.object.short())))
    };
    forecasts
        .into_iter()
        .flat_map(of_cluster)
        .map(|line| line.trim_end().to_owned())
        .collect()
}

/// `both` prepares the base, and `change` edits a copy of it.
fn offline(yaml: &str, both: impl Fn(&mut Backup), change: impl Fn(&mut Backup)) -> Vec<String> {
    let mut old = manifests(yaml);
    both(&mut old);
    let mut new = old.clone();
    change(&mut new);
    lines(&from_files(&old), &from_files(&new))
}

fn autoscaled(min: usize, max: usize) -> Value {
    let key = |end| format!("cluster.x-k8s.io/cluster-api-autoscaler-node-group-{end}-size");
    json!({key("min"): min.to_string(), key("max"): max.to_string()})
}
