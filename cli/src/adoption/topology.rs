//! What a class cluster needs before its controller may render it, and a preview of what that will
//! make.

use anyhow::Result;

use capi_guard::internal::contract::kinds::MACHINE;
use capi_guard::internal::contract::refs::{ObjectId, Purpose, spelled};
use capi_guard::internal::contract::status;
use capi_guard::internal::kubernetes::GroupKind;
use capi_guard::internal::names::{CLUSTER_NAME_LABEL, TOPOLOGY_OWNED_LABEL};
use capi_guard::internal::providers::{self, without_template};
use capi_guard::text::argument;
use k8s_openapi::jiff::Timestamp;
use serde_json::{Value, json};

use super::edits::{Edits, member, merged};
use super::groups::{self, numbers, version_of};
use super::ids;
use crate::checks::clusters::{foreign_pause, missing_ref, topology, unreferenced};
use crate::checks::problem::{Level, Problem};
use crate::forecast::Forecaster;
use crate::forecast::topology::preview::Preview;
use crate::graph::cluster::{Cluster, Clusters};
use crate::graph::pairing::Pairing;
use crate::graph::workload::Node;
use crate::graph::{Graph, Key, Resource};
use crate::steps::Stage;

/// Cluster API refuses a new version while the control plane has no status, unless the Cluster has
/// this annotation.
pub const SKIP_VERSION_CHECK: &str =
    "unsafe.topology.cluster.x-k8s.io/disable-update-version-check";
/// The annotation's value when `adopt` is to remove it at the end.
pub const FOR_ADOPTION: &str = "capi-guard";

/// How a class cluster gets its groups before Machines can be made for them.
#[derive(Default)]
pub struct Rendering {
    pub is_needed: bool,
    /// The writes that have to be made before the topology may render.
    pub preparation: Edits,
    /// What the controller is expected to make. It is never written.
    pub stand_ins: Edits,
    pub problems: Vec<Problem>,
}

impl Rendering {
    pub fn work_out(
        graph: &Graph,
        cluster: &Cluster<'_>,
        nodes: &[Node],
        given_name: Option<&str>,
        now: Timestamp,
    ) -> Result<Self> {
        let mut rendering = Rendering::default();
        let root = cluster.root;
        if let (Some(named), Some(given)) = (root.link(Purpose::Infrastructure), given_name)
            && named.name != given
        {
            let text = format!(
                "names {}, and --infrastructure-name says {given}; only a class cluster that \
                 names none needs that flag",
                named.short()
            );
            rendering.refuse(ids::INFRASTRUCTURE_NAME, &root.key, text);
        }
        let Some(class) = root.link(Purpose::Class) else {
            return Ok(rendering);
        };
        rendering.check_version(root, nodes);
        // A topology that is ahead of its groups may describe the Nodes that came since the backup.
        let is_ahead = || {
            !Pairing::work_out(graph, cluster, nodes)
                .without_machine
                .is_empty()
                && !Forecaster::for_release(graph, now)
                    .cluster(cluster)
                    .effects
                    .is_empty()
        };
        let lacks_infrastructure = root
            .link(Purpose::Infrastructure)
            .is_some_and(|key| graph.lacks(key));
        rendering.is_needed = !has_its_groups(cluster) || lacks_infrastructure || is_ahead();
        if !rendering.is_needed {
            return Ok(rendering);
        }
        let used = graph
            .get(class)
            .into_iter()
            .flat_map(|class| &class.links)
            .map(|link| &link.target);
        for missing in used.chain([class]).filter(|key| graph.get(key).is_none()) {
            rendering.refuse(
                missing_ref::ID,
                missing,
                "missing, so the topology cannot be rendered; sync Git",
            );
        }
        rendering.check_release(cluster);
        if let Some(preview) = Preview::new(graph, root)
            && rendering.problems.is_empty()
        {
            rendering.name_infrastructure(graph, cluster, &preview, nodes, given_name)?;
            rendering.name_groups(graph, cluster, &preview)?;
            rendering.catch_up_versions(cluster, nodes);
        }
        Ok(rendering)
    }

    /// The graph as it should be once the topology has been rendered.
    pub fn preview(&self, graph: &Graph) -> Result<Graph> {
        self.stand_ins
            .applied_to(&self.preparation.applied_to(graph)?)
    }

    fn refuse(&mut self, id: &'static str, subject: &Key, text: impl Into<String>) {
        self.problems.push(Level::Fatal.problem(id, subject, text));
    }

    /// The topology would take the control plane back to its own version.
    fn check_version(&mut self, root: &Resource, nodes: &[Node]) {
        let written = root
            .topology()
            .and_then(|topology| topology.version.clone())
            .unwrap_or_default();
        let is_newer = |running: &&str| {
            numbers(running)
                .zip(numbers(&written))
                .is_some_and(|(running, written)| running > written)
        };
        let Some(running) = nodes
            .iter()
            .filter(|node| node.is_control_plane())
            .filter_map(Node::version)
            .find(is_newer)
        else {
            return;
        };
        let name = argument(&root.key.name, "CLUSTER");
        let namespace = argument(&root.key.namespace, "NAMESPACE");
        let text = format!(
            "its topology has {written} and its control plane runs {running}, so it is older than \
             the cluster; sync Git. To let Cluster API take the new version, first run: kubectl \
             annotate cluster {name} -n {namespace} --field-manager capi-guard \
             {SKIP_VERSION_CHECK}={FOR_ADOPTION}"
        );
        self.refuse(ids::VERSION_SKEW, &root.key, text);
    }

    fn check_release(&mut self, cluster: &Cluster<'_>) {
        let class = cluster
            .shared
            .iter()
            .filter(|shared| Some(&shared.key) == cluster.root.link(Purpose::Class));
        for paused in class
            .chain([&cluster.root])
            .filter(|found| found.markers.has_foreign_pause())
        {
            self.refuse(
                foreign_pause::ID,
                &paused.key,
                "has a pause that is not capi-guard's, so the topology cannot be rendered; lift \
                 that pause, since the hold is enough",
            );
        }
        for unlisted in cluster
            .groups
            .iter()
            .filter(|group| group.has_lost_its_entry())
        {
            self.refuse(
                topology::ID,
                unlisted.key(),
                "is not in the Cluster's topology, so rendering would delete it; add its entry, \
                 with no replicas if it has no Nodes",
            );
        }
    }

    /// The controller keeps the name of an infrastructure cluster that it finds. While that one is
    /// held it never becomes ready, so the groups wait, whatever else is released.
    fn name_infrastructure(
        &mut self,
        graph: &Graph,
        cluster: &Cluster<'_>,
        preview: &Preview,
        nodes: &[Node],
        given: Option<&str>,
    ) -> Result<()> {
        let root = cluster.root;
        let part = &preview.infrastructure_cluster;
        let kind = GroupKind {
            kind: without_template(&part.template.kind),
            ..part.template.kind()
        };
        let found: Vec<&Resource> = cluster
            .members
            .iter()
            .copied()
            .filter(|member| member.is(kind))
            .collect();
        let only = if let [only] = found[..] {
            Some(only.key.name.clone())
        } else {
            None
        };
        let known = preview
            .machine_templates
            .iter()
            .find_map(|template| providers::adoption_of(template.kind()));
        let prefix = known.and_then(|known| known.cluster_name.as_ref()?.prefix);
        if let Some(text) = given.and_then(|given| why_it_is_no_name(given, prefix, &root.key.name))
        {
            self.refuse(ids::INFRASTRUCTURE_NAME, &root.key, text);
            return Ok(());
        }
        let inferred = || match &known?.cluster_name {
            None => Some(root.key.name.clone()),
            Some(by) => nodes
                .iter()
                .find_map(|node| (by.infer)(&part.spec, node.provider_id()?)),
        };
        let written = root
            .link(Purpose::Infrastructure)
            .map(|key| key.name.as_str())
            .or(given)
            .map(str::to_owned);
        let Some(name) = written
            .or(only)
            .or_else(|| preview.fixed_infrastructure_name.clone())
            .or_else(inferred)
        else {
            let place = known
                .and_then(|known| known.cluster_name.as_ref())
                .map_or("at the provider", |by| by.seen_in);
            let text = format!(
                "its {} had a random name, and under a new one its provider may build another \
                 network and load balancer; look the old one up {place}, and pass \
                 --infrastructure-name",
                kind.kind
            );
            self.refuse(ids::INFRASTRUCTURE_NAME, &root.key, text);
            return Ok(());
        };

        let key = root.key.beside(kind, &name);
        let owned = json!({
            "metadata": {"labels": {TOPOLOGY_OWNED_LABEL: "", CLUSTER_NAME_LABEL: root.key.name}},
        });
        if let Some(other) = found.iter().find(|other| other.key != key) {
            self.refuse(
                ids::INFRASTRUCTURE_NAME,
                &other.key,
                format!(
                    "belongs to this cluster, whose {} is to be {name}; delete the wrong one",
                    kind.kind
                ),
            );
        }
        match (graph.get(&key), &part.doubt) {
            (Some(existing), _)
                if existing
                    .cluster
                    .as_ref()
                    .is_some_and(|its| *its != root.key) =>
            {
                self.refuse(ids::INFRASTRUCTURE_NAME, &key, "belongs to another Cluster")
            }
            (Some(existing), _) => {
                self.preparation
                    .set(Stage::InfrastructureCluster, existing, owned)
            }
            (None, Some(doubt)) => {
                let text = format!(
                    "cannot be made, since {doubt}; create it yourself as the class would, with \
                     the label capi-guard/held=true"
                );
                self.refuse(ids::UNSUPPORTED, &key, text)
            }
            (None, None) => {
                let object = member(
                    &root.key,
                    &part.api_version,
                    kind.kind,
                    &name,
                    merged([json!({"spec": part.spec}), owned]),
                );
                self.preparation
                    .create(graph, Stage::InfrastructureCluster, object)?
            }
        }
        if root.link(Purpose::Infrastructure).is_none() {
            self.preparation.set(
                Stage::TopologyInputs,
                root,
                reference(root, "infrastructureRef", &part.api_version, &key),
            );
        }
        Ok(())
    }

    fn name_groups(
        &mut self,
        graph: &Graph,
        cluster: &Cluster<'_>,
        preview: &Preview,
    ) -> Result<()> {
        let root = cluster.root;
        let restored: Vec<&Resource> = cluster
            .members
            .iter()
            .copied()
            .filter(|member| member.kind().is_control_plane())
            .collect();
        match (root.link(Purpose::ControlPlane), &restored[..]) {
            (Some(_), _) => {}
            // Git created the Cluster, so the restore skipped it.
            (None, [only]) => self.preparation.set(
                Stage::TopologyInputs,
                root,
                reference(root, "controlPlaneRef", &only.api_version(), &only.key),
            ),
            (None, [_, other, ..]) => self.refuse(
                unreferenced::ID,
                &other.key,
                "is one of several control planes, and the Cluster names none; set its \
                 spec.controlPlaneRef",
            ),
            (None, []) => {
                for object in &preview.control_plane {
                    let parsed = Resource::from_value(object.clone())?;
                    if parsed.kind().is_control_plane() {
                        self.stand_ins.set(
                            Stage::TopologyInputs,
                            root,
                            reference(root, "controlPlaneRef", &parsed.api_version(), &parsed.key),
                        );
                    }
                    self.stand_ins
                        .create(graph, Stage::TopologyInputs, object.clone())?;
                }
            }
        }
        let is_built = |label, entry: &str| {
            cluster
                .members
                .iter()
                .any(|member| !member.is(MACHINE) && member.label(label) == Some(entry))
        };
        for workers in preview
            .workers
            .iter()
            .filter(|workers| !is_built(workers.label, &workers.entry))
        {
            for object in &workers.objects {
                self.stand_ins
                    .create(graph, Stage::TopologyInputs, object.clone())?;
            }
        }
        Ok(())
    }

    /// The controller would start an upgrade only once the control plane runs, and then replace
    /// Nodes that have had it.
    fn catch_up_versions(&mut self, cluster: &Cluster<'_>, nodes: &[Node]) {
        for group in groups::adoptable(cluster) {
            let wanted = group.version.as_deref().and_then(numbers);
            if version_of(group.resource()).as_deref().and_then(numbers) == wanted {
                continue;
            }
            let is_its_own = |node: &&Node| match node.set() {
                Some(set) => group.could_have_made(set, cluster),
                None => group.is_control_plane() && node.is_control_plane(),
            };
            let upgraded = nodes
                .iter()
                .filter(is_its_own)
                .find(|node| node.version().and_then(numbers) == wanted);
            if let Some(node) = upgraded {
                let version = json!({"version": group.version_for(node)});
                let spec = if group.is_control_plane() {
                    version
                } else {
                    json!({"template": {"spec": version}})
                };
                self.preparation.set(
                    Stage::TopologyInputs,
                    group.resource(),
                    json!({"spec": spec}),
                );
            }
        }
    }
}

/// People look the name up in a label, and easily copy all of that.
fn why_it_is_no_name(given: &str, prefix: Option<&str>, cluster: &str) -> Option<String> {
    const HARM: &str = "under which the provider would build another network and load balancer";
    if let Some(name) = prefix.and_then(|prefix| given.strip_prefix(prefix))
        && (name.starts_with(cluster) || !given.starts_with(cluster))
    {
        let name = name.split('=').next().unwrap_or(name);
        return Some(format!(
            "--infrastructure-name is a label's whole key, {HARM}; pass {}",
            argument(name, "the name alone")
        ));
    }
    given.contains(['/', '=']).then(|| {
        format!("--infrastructure-name is a label and not a name, {HARM}; pass the name alone")
    })
}

fn reference(root: &Resource, field: &str, api_version: &str, target: &Key) -> Value {
    let target = ObjectId {
        api_version,
        kind: &target.kind,
        namespace: &target.namespace,
        name: &target.name,
    };
    json!({"spec": {field: spelled(&root.api_version(), target)}})
}

fn has_its_groups(cluster: &Cluster<'_>) -> bool {
    let is_there = |purpose| cluster.root.link(purpose).is_some();
    is_there(Purpose::ControlPlane)
        && is_there(Purpose::Infrastructure)
        && cluster.entries_without_a_group().is_empty()
}

/// Whether the topology controller has done its work on the Cluster as it is now.
pub fn is_rendered(graph: &Graph, key: &Key) -> bool {
    let is_done = |cluster: &Cluster<'_>| {
        has_its_groups(cluster) && status::has_applied_topology(cluster.root.object())
    };
    Clusters::find(graph)
        .all
        .iter()
        .any(|cluster| cluster.key() == key && is_done(cluster))
}
