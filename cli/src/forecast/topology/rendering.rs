//! What the topologies of a graph give, each on its own and with no change in mind.

use capi_guard::internal::contract::refs::Purpose;
use capi_guard_manifests::VARIABLE_STARTS;

use super::blueprint::Blueprint;
use super::class::Classes;
use super::desired::{self, Desired};
use super::intent::Intent;
use crate::forecast::reason::{PatchFailure, Reason};
use crate::graph::{Graph, Key, Resource};

/// Renders any number of Clusters, and compiles each class once.
pub struct Renderer<'a> {
    graph: &'a Graph,
    classes: Classes<'a>,
}

/// All that one Cluster's topology gives.
#[derive(Default)]
pub struct Rendering {
    pub objects: Vec<Desired>,
    /// The groups of which a template is missing, each with the reason.
    pub gaps: Vec<(Key, Reason)>,
}

impl<'a> Renderer<'a> {
    pub fn new(graph: &'a Graph) -> Self {
        Renderer {
            graph,
            classes: Classes::compile(graph),
        }
    }

    pub fn render(&self, cluster: &Resource) -> Rendering {
        let mut rendering = Rendering::default();
        self.for_each_intent(cluster, |intent| {
            let reasons = intent
                .templates
                .iter()
                .filter_map(|found| found.spec.as_ref().err());
            let mut reasons = reasons.map(|opaque| &opaque.reason);
            if let Some(reason) = reasons.find(|reason| reason.lacks_input()) {
                return rendering.gaps.push((intent.key(), reason.clone()));
            }
            rendering.objects.extend(desired::objects(intent, ""));
            rendering.objects.extend(desired::health_check(intent));
        });
        rendering
    }

    /// The patches of its class that Cluster API cannot apply to this Cluster.
    pub fn failing_patches(&self, cluster: &Resource) -> Vec<PatchFailure> {
        let mut failures = Vec::new();
        let class = cluster
            .link(Purpose::Class)
            .and(self.classes.used_by(cluster));
        if class.is_some_and(|class| !class.spec.patches.is_empty()) {
            self.for_each_intent(cluster, |intent| {
                failures.extend(certain_failures(intent).cloned());
            });
        }
        failures
    }

    fn for_each_intent(&self, cluster: &Resource, mut visit: impl FnMut(&Intent<'_>)) {
        let class = self.classes.used_by(cluster);
        let Some(blueprint) = Blueprint::new(self.graph, cluster, class, None) else {
            return;
        };
        for entry in blueprint.entries() {
            visit(&Intent::new(&entry, None));
        }
    }
}

/// A value that is yet to be filled in may turn a patch off, so such a Cluster has none.
pub(super) fn certain_failures<'i>(
    intent: &'i Intent<'_>,
) -> impl Iterator<Item = &'i PatchFailure> {
    let cluster = intent.entry.blueprint.cluster.object();
    let is_open = || {
        let variables = cluster.peek(&["spec", "topology", "variables"]);
        variables.mentions(&VARIABLE_STARTS)
    };
    let errors = intent
        .templates
        .iter()
        .filter_map(|found| found.spec.as_ref().err());
    errors.filter_map(move |opaque| match &opaque.reason {
        Reason::PatchFails(failure) if failure.is_certain && !is_open() => Some(failure),
        _ => None,
    })
}
