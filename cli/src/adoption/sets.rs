//! The MachineSet of each adopted worker, and each set's size.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use anyhow::Result;
use capi_guard::internal::BeforeAfter;
use capi_guard::internal::contract::kinds::{MACHINE_DEPLOYMENT, MACHINE_SET};
use capi_guard::internal::contract::refs::Purpose;
use capi_guard::internal::contract::selector::MAX_LABEL_LENGTH;
use capi_guard::internal::names::{
    CONTROL_PLANE_LABEL, CONTROL_PLANE_NAME_LABEL, DEPLOYMENT_NAME_LABEL, SET_NAME_LABEL,
};
use serde_json::{Value, json};

use super::edits::{Edits, member, merged};
use super::groups::{AdoptingGroup, count_staying, version_of};
use super::ids;
use super::machines::Source;
use crate::checks::clusters::nodes::STALE_BACKUP;
use crate::checks::problem::{Level, Problem};
use crate::graph::cluster::Cluster;
use crate::graph::workload::Node;
use crate::graph::{Graph, Key, Resource, outdating};
use crate::steps::Stage;
use crate::words::listed;

/// A deployment's controller fails on a set without it. Any value will do that its other sets do
/// not have.
const HASH_LABEL: &str = "machine-template-hash";

/// Gives each newcomer a set, and each set its size. Returns what each newcomer's Machine is made
/// from.
pub fn supply(
    edits: &mut Edits,
    graph: &Graph,
    cluster: &Cluster<'_>,
    group: &AdoptingGroup<'_>,
    newcomers: &[&Node],
    dropped: &HashSet<&Key>,
    problems: &mut Vec<Problem>,
) -> Result<Vec<Source>> {
    if !group.resource().is(MACHINE_DEPLOYMENT) {
        return Ok(newcomers
            .iter()
            .map(|node| source(group.resource(), group.version_for(node)))
            .collect());
    }
    let known_set = |node: &Node| group.set_named(node.set()?);
    let mut strangers: BTreeMap<Option<String>, Vec<&Node>> = BTreeMap::new();
    for node in newcomers.iter().filter(|node| known_set(node).is_none()) {
        strangers
            .entry(group.version_for(node))
            .or_default()
            .push(node);
    }

    // Two sets with one template would make the deployment empty one of them, so each version gets
    // one set.
    let mut homes: BTreeMap<Option<String>, Resource> = BTreeMap::new();
    for (version, nodes) in strangers {
        let mut old_names: BTreeSet<&str> = nodes.iter().filter_map(|node| node.set()).collect();
        old_names.retain(|name| group.could_have_made(name, cluster));
        let is_free = |name: &&&str| {
            graph
                .get(&cluster.key().beside(MACHINE_SET, name))
                .is_none()
                && homes.values().all(|set| set.key.name != **name)
        };
        let name = old_names
            .iter()
            .find(is_free)
            .map(|name| (*name).to_owned());
        let name = name.unwrap_or_else(|| unused_name(graph, group.resource(), homes.len()));
        let wanted = new_set(cluster, group.resource(), &name, &version, nodes.len());
        let new = Resource::from_value(wanted.clone())?;
        let has_its_template =
            |set: &&Resource| outdating::between_templates(BeforeAfter::new(*set, &new)).is_none();
        let existing = group
            .group
            .sets
            .iter()
            .map(|set| set.resource)
            .find(has_its_template);
        problems.extend(doubts(group, &Vec::from_iter(old_names), existing));
        if existing.is_none() {
            edits.create(graph, Stage::NewSets, wanted)?;
        }
        homes.insert(version, existing.cloned().unwrap_or(new));
    }

    let sets: Vec<&Resource> = newcomers
        .iter()
        .filter_map(|node| known_set(node).or_else(|| homes.get(&group.version_for(node))))
        .collect();
    for set in &group.group.sets {
        let joining = sets
            .iter()
            .filter(|home| home.key == set.resource.key)
            .count();
        let count = count_staying(&set.machines, dropped) + joining;
        edits.set(
            Stage::Replicas,
            set.resource,
            json!({"spec": {"replicas": count}}),
        );
    }
    Ok(newcomers
        .iter()
        .zip(sets)
        .map(|(node, set)| source(set, group.version_for(node).or_else(|| version_of(set))))
        .collect())
}

fn doubts(
    group: &AdoptingGroup<'_>,
    old_names: &[&str],
    existing: Option<&Resource>,
) -> Option<Problem> {
    let key = &group.resource().key;
    if old_names.len() > 1 {
        let text = format!(
            "has Nodes of the MachineSets {}, so a rollout was under way; their templates are \
             lost, so all would count as up to date and the rollout would never end",
            listed(old_names)
        );
        return Some(Level::Blocker.problem(ids::MIXED_SETS, key, text));
    }
    let text = format!(
        "has Nodes of the newer MachineSet {}, but still the template of {}, so they would be \
         replaced once Git is synced; sync Git before you adopt",
        old_names.first()?,
        existing?.key.name
    );
    Some(Level::Risk.problem(STALE_BACKUP, key, text))
}

fn unused_name(graph: &Graph, deployment: &Resource, made: usize) -> String {
    let stem: String = deployment
        .key
        .name
        .chars()
        .take(MAX_LABEL_LENGTH - "-adopted00".len())
        .collect();
    let taken = graph
        .beside(MACHINE_SET, &deployment.key.namespace)
        .filter(|set| set.key.name.starts_with(&format!("{stem}-adopted")));
    let numbers = taken.filter_map(|set| {
        set.key
            .name
            .rsplit_once("-adopted")?
            .1
            .parse::<usize>()
            .ok()
    });
    format!(
        "{stem}-adopted{}",
        numbers.max().unwrap_or(0).saturating_add(made + 1)
    )
}

fn new_set(
    cluster: &Cluster<'_>,
    deployment: &Resource,
    name: &str,
    version: &Option<String>,
    size: usize,
) -> Value {
    let suffix = name.rsplit('-').next().unwrap_or_default();
    let value: String = format!("adopted-{suffix}")
        .chars()
        .take(MAX_LABEL_LENGTH)
        .collect();
    let hash = json!({HASH_LABEL: value});
    let template = merged([
        deployment.value(&["spec", "template"]),
        json!({"metadata": {"labels": hash}, "spec": {"version": version}}),
    ]);
    let labels = merged([
        template["metadata"]["labels"].clone(),
        json!({DEPLOYMENT_NAME_LABEL: deployment.key.name}),
    ]);
    let selector = merged([
        deployment.value(&["spec", "selector"]),
        json!({"matchLabels": hash}),
    ]);
    let spec = json!({
        "clusterName": cluster.key().name,
        "replicas": size,
        "selector": selector,
        "template": template,
    });
    member(
        cluster.key(),
        &deployment.api_version(),
        MACHINE_SET.kind,
        name,
        json!({"metadata": {"labels": labels}, "spec": spec}),
    )
}

/// `parent` is a set or the control plane.
fn source(parent: &Resource, version: Option<String>) -> Source {
    let name = Some(&parent.key.name).filter(|name| name.len() <= MAX_LABEL_LENGTH);
    let stamped = if parent.is(MACHINE_SET) {
        json!({SET_NAME_LABEL: name, DEPLOYMENT_NAME_LABEL: parent.label(DEPLOYMENT_NAME_LABEL)})
    } else {
        json!({CONTROL_PLANE_LABEL: "", CONTROL_PLANE_NAME_LABEL: name})
    };
    Source {
        parent: parent.clone(),
        template: parent.link(Purpose::Infrastructure).cloned(),
        labels: merged([json!(parent.group().in_place.metadata.labels), stamped]),
        failure_domain: parent.group().failure_domain.clone(),
        version,
    }
}
