//! The Secrets that a cluster needs, where a change adds, edits or removes one.

use std::collections::BTreeMap;

use capi_guard::internal::BeforeAfter;
use capi_guard::internal::kubernetes::{Keys, SECRET};

use super::account::differences;
use super::effect::{Action, Cause, Forecast};
use super::reason::Reason;
use super::sides::{ClusterChange, Side};
use crate::graph::difference::Difference;
use crate::graph::{Graph, Key, Resource, credentials};

/// What a cluster needs a Secret for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Need {
    /// It has the cluster's keys or its provider's credentials.
    ToRun,
    /// It goes into the bootstrap data of each new machine.
    ToBuild,
}

const CONTENT: [&str; 3] = ["data", "stringData", "type"];
const FILE_LISTS: [Keys; 4] = [
    &["files"],
    &["kubeadmConfigSpec", "files"],
    &["kthreesConfigSpec", "files"],
    &["k0sConfigSpec", "files"],
];

/// Whether any Secret differs between two graphs.
pub fn any_differs(graphs: BeforeAfter<&Graph>) -> bool {
    let all = graphs.both().flat_map(|graph| graph.all());
    all.filter(|secret| secret.is(SECRET))
        .any(|secret| !changes_in(graphs, &secret.key).is_empty())
}

pub fn needed_by(side: &Side<'_>) -> BTreeMap<Key, Need> {
    let mut needed = BTreeMap::new();
    for resource in side.all() {
        let names = in_bootstrap_data(resource);
        let keys = names.iter().map(|name| resource.key.beside(SECRET, name));
        needed.extend(keys.map(|key| (key, Need::ToBuild)));
    }
    let mut to_run: Vec<Key> = side.all().filter_map(credentials::named_by).collect();
    if let Some(cluster) = side.cluster {
        let own = cluster.control_plane_secrets();
        to_run.extend(
            own.iter()
                .map(|secret| cluster.key().beside(SECRET, &secret.name)),
        );
        to_run.push(cluster.secret("kubeconfig"));
    }
    to_run.retain(|key| key.kind() == SECRET);
    needed.extend(to_run.into_iter().map(|key| (key, Need::ToRun)));
    // A Secret that has the cluster's label is there for something, though no field says what.
    for secret in side.members.iter().filter(|member| member.is(SECRET)) {
        needed.entry(secret.key.clone()).or_insert(Need::ToRun);
    }
    needed
}

fn in_bootstrap_data(resource: &Resource) -> Vec<String> {
    let object = resource.object();
    let spec = object.peek(object.spec_keys());
    let files = FILE_LISTS.iter().filter_map(|keys| spec.at(keys).items());
    let in_files = files.flatten().flat_map(|file| {
        let source = file.get("contentFrom");
        [
            source.at(&["secret", "name"]),
            source.at(&["secretRef", "name"]),
        ]
    });
    let whole = [spec, spec.at(&["template", "spec"])]
        .map(|machine| machine.at(&["bootstrap", "dataSecretName"]));
    in_files
        .chain(whole)
        .filter_map(|name| name.typed())
        .collect()
}

/// Whether the change touches a Secret that the cluster needs.
pub fn are_touched(sides: &BeforeAfter<Side<'_>>) -> bool {
    let graphs = sides.as_ref().map(|side| side.graph);
    let mut needed = needed_by(&sides.after).into_keys();
    needed.any(|key| !changes_in(graphs, &key).is_empty())
}

pub fn forecast(change: &ClusterChange<'_>, forecast: &mut Forecast) {
    if change.deletes_the_cluster() || change.sides.before.members.is_empty() {
        return;
    }
    let graphs = change.sides.as_ref().map(|side| side.graph);
    let mut needed = needed_by(&change.sides.after);
    // One that only its label ties to the cluster is no member once it is gone.
    for secret in change
        .sides
        .before
        .members
        .iter()
        .filter(|member| member.is(SECRET))
    {
        needed.entry(secret.key.clone()).or_insert(Need::ToRun);
    }
    for (key, need) in needed {
        let causes = changes_in(graphs, &key);
        if need == Need::ToRun || graphs.after.get(&key).is_none() {
            forecast.add_all(Action::Unknown, &key, None, causes, Reason::SecretChanges);
        } else if graphs.before.get(&key).is_some() {
            forecast.note_no_machine(&key, &causes, ", since only new ones get it");
        }
    }
}

fn changes_in(graphs: BeforeAfter<&Graph>, key: &Key) -> Vec<Cause> {
    let versions = graphs.map(|graph| graph.get(key));
    match (versions.before, versions.after) {
        (Some(before), Some(after)) => {
            let in_field = |field: &str| -> Vec<Difference> {
                let values = BeforeAfter::new(before, after).map(|secret| secret.value(&[field]));
                differences(&[field], values.as_ref())
            };
            let all = CONTENT.into_iter().flat_map(in_field);
            all.map(|found| Cause::within(&after.key, found)).collect()
        }
        (Some(only), None) | (None, Some(only)) => vec![Cause::whole_object(&only.key)],
        (None, None) => Vec::new(),
    }
}
