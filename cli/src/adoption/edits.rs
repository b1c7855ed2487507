//! The objects that an adoption creates, changes and drops.

use std::collections::{BTreeMap, HashSet};

use anyhow::Result;
use capi_guard::internal::names::CLUSTER_NAME_LABEL;
use serde_json::{Value, json};

use crate::graph::{Graph, Key, Resource};
use crate::steps::change::Change;
use crate::steps::{self, Plan, Stage};

/// The writes of an adoption, collected before any is made.
#[derive(Default)]
pub struct Edits {
    created: BTreeMap<Key, (Stage, Resource)>,
    changed: BTreeMap<(Stage, Key), Value>,
    dropped: HashSet<Key>,
}

/// Merges the layers in order, so that a later one wins. Fields that are `null` are left out.
pub fn merged<const N: usize>(layers: [Value; N]) -> Value {
    let mut result = json!({});
    for layer in layers.iter().filter(|layer| layer.is_object()) {
        json_patch::merge(&mut result, layer);
    }
    result
}

/// A new object with the cluster-name label, and with `content` merged in.
pub fn member(cluster: &Key, api_version: &str, kind: &str, name: &str, content: Value) -> Value {
    let metadata = json!({
        "namespace": cluster.namespace,
        "name": name,
        "labels": {CLUSTER_NAME_LABEL: cluster.name},
    });
    merged([
        content,
        json!({"apiVersion": api_version, "kind": kind, "metadata": metadata}),
    ])
}

impl Edits {
    /// The object has its markers from the start, so it is held even where no policy runs. One that
    /// exists stays as it is.
    pub fn create(&mut self, graph: &Graph, stage: Stage, object: Value) -> Result<()> {
        let mut resource = Resource::from_value(object)?;
        if resource.kind().is_holdable() {
            resource = resource.edited(&resource.markers.hold(false))?;
        }
        if graph.first_with_key(&resource.key).is_none() {
            self.created
                .entry(resource.key.clone())
                .or_insert((stage, resource));
        }
        Ok(())
    }

    /// `fields` is a merge patch.
    pub fn set(&mut self, stage: Stage, resource: &Resource, fields: Value) {
        json_patch::merge(
            self.changed
                .entry((stage, resource.key.clone()))
                .or_default(),
            &fields,
        );
    }

    pub fn drop_record(&mut self, resource: &Resource) {
        self.dropped.insert(resource.key.clone());
    }

    pub fn created(&self) -> impl Iterator<Item = &Resource> {
        self.created.values().map(|(_, resource)| resource)
    }

    pub fn plan<'a>(&'a self, graph: &'a Graph) -> Plan<'a> {
        let dropped: Vec<&Resource> = self
            .dropped
            .iter()
            .filter_map(|key| graph.get(key))
            .collect();
        let mut plan = steps::discard::plan(graph, &dropped);
        for (stage, resource) in self.created.values() {
            plan.add(*stage, resource, Change::Create);
        }
        for ((stage, key), fields) in &self.changed {
            if let Some(resource) = graph.get(key) {
                plan.add(*stage, resource, Change::Set(fields.clone()));
            }
        }
        plan
    }

    /// The graph as it would be afterwards.
    pub fn applied_to(&self, graph: &Graph) -> Result<Graph> {
        let mut after = Graph::new(graph.coverage.clone());
        for resource in graph
            .all()
            .iter()
            .filter(|found| !self.dropped.contains(&found.key))
            .chain(self.created())
        {
            let mut changed = resource.clone();
            for (_, fields) in self
                .changed
                .iter()
                .filter(|((_, key), _)| *key == resource.key)
            {
                changed = changed.rewritten(merged([changed.whole(), fields.clone()]))?;
            }
            after.add(changed);
        }
        Ok(after)
    }
}
