//! A Cluster's topology together with its class.

use std::sync::LazyLock;

use capi_guard::internal::contract::class::ClassPart;
use capi_guard::internal::contract::entry::GroupSettings;
use capi_guard::internal::contract::topology::{
    DEFER_UPGRADE, Entry, HOLD_UPGRADE_SEQUENCE, Topology,
};
use serde_json::{Map, Value};

use super::class::Class;
use super::variables::Defaulting;
use crate::go_template::Failure;
use crate::go_template::budget::Budget;
use crate::graph::{Graph, Resource};

static INFRASTRUCTURE_ENTRY: LazyLock<Entry> = LazyLock::new(Entry::for_infrastructure_cluster);

/// All that the topology controller reads in order to build one cluster.
pub struct Blueprint<'a> {
    pub graph: &'a Graph,
    pub cluster: &'a Resource,
    pub topology: &'a Topology,
    pub class: Option<&'a Class<'a>>,
    /// The classes whose defaults its variables have, in the order in which they were given.
    defaulting: Vec<&'a Class<'a>>,
}

/// An entry of a topology, with what its class adds to it.
pub struct ResolvedEntry<'a> {
    pub blueprint: &'a Blueprint<'a>,
    pub written: &'a Entry,
    /// `None` if the class, or this part of it, is missing.
    pub part: Option<&'a ClassPart>,
    /// The entry's settings over those of its class.
    pub settings: GroupSettings,
    /// Its group stays as it is while its version is behind.
    pub defers_upgrade: bool,
}

impl<'a> Blueprint<'a> {
    /// `earlier` is the class whose defaults the Cluster already has. `None` if the Cluster has no
    /// topology.
    pub fn new(
        graph: &'a Graph,
        cluster: &'a Resource,
        class: Option<&'a Class<'a>>,
        earlier: Option<&'a Class<'a>>,
    ) -> Option<Self> {
        let defaulting = earlier.into_iter().chain(class).collect();
        Some(Blueprint {
            graph,
            cluster,
            topology: cluster.topology()?,
            class,
            defaulting,
        })
    }

    /// The Kubernetes version as the controller writes it, with its `v`.
    pub fn version(&self) -> Option<String> {
        Some(format!(
            "v{}",
            self.topology.version.as_ref()?.trim_start_matches('v')
        ))
    }

    pub fn entries(&self) -> Vec<ResolvedEntry<'_>> {
        let mut entries = vec![
            self.resolve(&self.topology.control_plane),
            self.resolve(&INFRASTRUCTURE_ENTRY),
        ];
        // The lists in which an entry so far holds the sequence of upgrades.
        let mut held_lists = Vec::new();
        for written in &self.topology.workers {
            if written.has_annotation(HOLD_UPGRADE_SEQUENCE) && !held_lists.contains(&written.kind)
            {
                held_lists.push(written.kind);
            }
            let defers_upgrade = written.defers_upgrade() || held_lists.contains(&written.kind);
            entries.push(ResolvedEntry {
                defers_upgrade,
                ..self.resolve(written)
            });
        }
        entries
    }

    pub fn resolve<'s>(&'s self, written: &'s Entry) -> ResolvedEntry<'s> {
        let part = self.class.and_then(|class| class.spec.part_for(written));
        let mut settings = written.settings.clone();
        if let Some(part) = part {
            settings = settings.over(&part.settings);
        }
        // These steer the topology controller, which does not pass them on.
        settings
            .in_place
            .metadata
            .annotations
            .retain(|key, _| key != DEFER_UPGRADE && key != HOLD_UPGRADE_SEQUENCE);
        ResolvedEntry {
            blueprint: self,
            written,
            part,
            settings,
            defers_upgrade: false,
        }
    }
}

impl ResolvedEntry<'_> {
    /// The Cluster's variables with this entry's overrides, all with their defaults.
    pub fn variables(&self, budget: &Budget) -> Result<Map<String, Value>, Failure> {
        let defaulting = Defaulting {
            classes: &self.blueprint.defaulting,
            budget,
        };
        let mut all = defaulting.cluster_values(&self.blueprint.topology.variables)?;
        all.extend(defaulting.entry_values(&self.written.overrides)?);
        Ok(all)
    }

    /// A name for its group that never changes. The real one has a random ending.
    pub fn stand_in_name(&self) -> String {
        format!("{}-{}", self.blueprint.cluster.key.name, self.written.name)
            .trim_end_matches('-')
            .to_owned()
    }
}
