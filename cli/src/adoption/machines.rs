//! The Machine for a running Node, with its infrastructure machine and its config.

use anyhow::Result;
use capi_guard::internal::contract::kinds::MACHINE;
use capi_guard::internal::contract::refs::{ObjectId, Purpose, spelled};
use capi_guard::internal::kubernetes::{GroupKind, SECRET};
use capi_guard::internal::names::{
    BOOTSTRAP_GROUP, CLONED_FROM_KIND_ANNOTATION, CLONED_FROM_NAME_ANNOTATION,
};
use capi_guard::internal::providers::adoption::{Recipe, Running};
use capi_guard::internal::providers::{self, without_template};
use capi_guard::text::plain;
use serde_json::{Value, json};

use super::edits::{Edits, member, merged};
use super::{groups, ids};
use crate::checks::clusters::{missing_ref, second_owner};
use crate::checks::problem::{Level, Problem};
use crate::graph::cluster::Cluster;
use crate::graph::owners::ServerOwners;
use crate::graph::workload::Node;
use crate::graph::{Graph, Key, Resource};
use crate::steps::Stage;

/// What a set or the control plane gives to each of its Machines.
pub struct Source {
    pub parent: Resource,
    pub template: Option<Key>,
    pub labels: Value,
    pub failure_domain: Option<String>,
    pub version: Option<String>,
}

/// The bootstrap config of a control plane's Machine. A worker needs none.
struct Config {
    api_version: String,
    kind: &'static str,
    content: Value,
}

/// Makes the objects for the Nodes of one cluster.
pub struct Maker<'a> {
    pub graph: &'a Graph,
    pub cluster: &'a Cluster<'a>,
    pub owners: ServerOwners<'a>,
}

impl Maker<'_> {
    pub fn make(&self, edits: &mut Edits, node: &Node, source: &Source) -> Result<Vec<Problem>> {
        let graph = self.graph;
        let cluster = self.cluster.key();
        let name = node.machine_name();
        let Some(template) = source.template.as_ref().and_then(|key| graph.get(key)) else {
            let text = format!(
                "missing, so no machine can be made for {}; sync Git",
                source.parent.key.short()
            );
            return Ok(vec![Level::Fatal.problem(
                missing_ref::ID,
                source.template.as_ref().unwrap_or(&source.parent.key),
                text,
            )]);
        };
        let kind = GroupKind {
            kind: without_template(&template.key.kind),
            ..template.kind()
        };
        let api_version = template.api_version();
        let spec = template.value(&["spec", "template", "spec"]);
        let (recipe, mut problems) = self.recipe(
            node,
            kind,
            &api_version,
            &spec,
            source.failure_domain.as_deref(),
        );

        problems.extend(other_instance_type(node, template, &spec));

        // A restore or an earlier run may have left the infrastructure machine.
        let has_the_server = |found: &&Resource| {
            found.is(kind) && found.provider_ids().pop().as_deref() == node.provider_id()
        };
        let left = self.cluster.members.iter().copied().find(has_the_server);
        let server_name = left
            .map(|found| found.key.name.as_str())
            .or(recipe.name.as_deref())
            .unwrap_or(name);
        if left.is_none()
            && let Some(other) = graph.get(&cluster.beside(kind, server_name))
        {
            let text = format!(
                "has the name that Node {} needs, but not its server",
                node.name()
            );
            problems.push(Level::Fatal.problem(ids::AMBIGUOUS_NODE, &other.key, text));
        }
        let origin = json!({
            CLONED_FROM_NAME_ANNOTATION: template.key.name,
            CLONED_FROM_KIND_ANNOTATION: format!("{}.{}", template.key.kind, template.key.group),
        });
        let server = merged([
            json!({"metadata": template.value(&["spec", "template", "metadata"]), "spec": spec}),
            json!({
                "metadata": {"labels": source.labels, "annotations": origin},
                "spec": {"providerID": node.provider_id()},
            }),
        ]);
        edits.create(
            graph,
            Stage::MachineParts,
            member(cluster, &api_version, kind.kind, server_name, server),
        )?;
        self.add_extras(edits, &recipe, &api_version, name)?;

        let core_version = self.cluster.root.api_version();
        let reference = |api_version: &str, kind: &str, name: &str| {
            spelled(
                &core_version,
                ObjectId {
                    api_version,
                    kind,
                    namespace: &cluster.namespace,
                    name,
                },
            )
        };
        let mut bootstrap = json!({"dataSecretName": self.bootstrap_secret()});
        if let Some(Config {
            api_version,
            kind,
            content,
        }) = config(source)
        {
            bootstrap["configRef"] = reference(&api_version, kind, name);
            edits.create(
                graph,
                Stage::MachineParts,
                member(cluster, &api_version, kind, name, content),
            )?;
        }
        // A label that Git has changed since wins over the Node's, or the group's selector could
        // miss the Machine.
        let content = merged([
            node.given_by_its_machine(),
            json!({"metadata": {"labels": source.labels}, "spec": {
                "clusterName": cluster.name,
                "providerID": node.provider_id(),
                "version": source.version,
                "failureDomain": recipe.failure_domain.as_ref().or(source.failure_domain.as_ref()),
                "infrastructureRef": reference(&api_version, kind.kind, server_name),
                "bootstrap": bootstrap,
            }}),
        ]);
        let machine = member(cluster, &core_version, MACHINE.kind, name, content);
        problems.extend(self.rival(node, &Resource::from_value(machine.clone())?));
        edits.create(graph, Stage::NewMachines, machine)?;
        Ok(problems)
    }

    /// Gives its server's ID to a Machine that is there and has none. Without that, its provider
    /// would build its server a second time.
    pub fn finish(
        &self,
        edits: &mut Edits,
        node: &Node,
        machine: &Resource,
    ) -> Result<Vec<Problem>> {
        let named = machine.link(Purpose::Infrastructure);
        let Some(server) = named.and_then(|key| self.graph.get(key)) else {
            let text = format!(
                "missing, though {} names it; restore it, or sync Git",
                machine.key.short()
            );
            return Ok(vec![Level::Fatal.problem(
                missing_ref::ID,
                named.unwrap_or(&machine.key),
                text,
            )]);
        };
        let api_version = server.api_version();
        let domain = machine.value(&["spec", "failureDomain"]);
        let (recipe, mut problems) = self.recipe(
            node,
            server.kind(),
            &api_version,
            &server.value(&["spec"]),
            domain.as_str(),
        );
        self.add_extras(edits, &recipe, &api_version, &machine.key.name)?;
        let id = json!({"spec": {"providerID": node.provider_id()}});
        let secret = machine
            .object()
            .peek(&["spec", "bootstrap", "dataSecretName"])
            .typed()
            .unwrap_or_else(|| self.bootstrap_secret());
        let zone = if domain.is_null() {
            recipe.failure_domain
        } else {
            None
        };
        let fields = merged([
            json!({"spec": {"bootstrap": {"dataSecretName": secret}, "failureDomain": zone}}),
        ]);
        problems.extend(self.rival(
            node,
            &machine.rewritten(merged([machine.whole(), id.clone()]))?,
        ));
        // The providerID is written last, because a second run treats a Machine that has one as
        // finished.
        edits.set(Stage::MachineParts, machine, fields);
        edits.set(Stage::NewMachines, server, id);
        Ok(problems)
    }

    /// A Machine that names a Secret gets no fresh bootstrap data, which could be for
    /// `kubeadm init`.
    fn bootstrap_secret(&self) -> String {
        self.cluster.secret("adopted").name
    }

    fn recipe(
        &self,
        node: &Node,
        kind: GroupKind<'_>,
        api_version: &str,
        spec: &Value,
        failure_domain: Option<&str>,
    ) -> (Recipe, Vec<Problem>) {
        let cluster = self.cluster.key();
        let id = node.provider_id().unwrap_or_default();
        let refusal = |level: Level, check, text: String| {
            (Recipe::default(), vec![level.problem(check, cluster, text)])
        };
        let Some(known) = providers::adoption_of(kind) else {
            let text = format!(
                "nothing is known of how a {} finds its server; if its provider goes by \
                 spec.providerID and needs no status, pass --accept unknown-provider",
                kind.kind
            );
            return refusal(Level::Blocker, ids::UNKNOWN_PROVIDER, text);
        };
        let infrastructure = self
            .cluster
            .root
            .link(Purpose::Infrastructure)
            .and_then(|key| self.graph.get(key));
        let running = Running {
            provider_id: id,
            host_name: node.host_name(),
            node_labels: node.labels(),
            old_machine_name: node.machine(),
            failure_domain,
            api_version,
            spec,
            cluster_spec: &infrastructure.map_or(Value::Null, |found| found.value(&["spec"])),
            namespace: &cluster.namespace,
            bootstrap_secret: &self.bootstrap_secret(),
        };
        let is_its_form = providers::machines(kind)
            .is_none_or(|machines| machines.ids.iter().any(|form| form.matches(id)));
        match (known.adopt)(&running) {
            Err(reason) => refusal(
                Level::Fatal,
                ids::UNSUPPORTED,
                format!("a {} cannot be adopted: {reason}", kind.kind),
            ),
            Ok(_) if !is_its_form => {
                let text = format!(
                    "Node {}: its providerID is not one that a {} has, so its server would not be \
                     found",
                    node.name(),
                    kind.kind
                );
                refusal(Level::Fatal, ids::UNPROVEN_SERVER, text)
            }
            Ok(recipe) => {
                let doubt = |text| {
                    Level::Blocker.problem(
                        ids::UNPROVEN_SERVER,
                        cluster,
                        format!("Node {}: {text}", node.name()),
                    )
                };
                let problems = Vec::from_iter(recipe.doubt.as_ref().map(doubt));
                (recipe, problems)
            }
        }
    }

    fn add_extras(
        &self,
        edits: &mut Edits,
        recipe: &Recipe,
        api_version: &str,
        machine: &str,
    ) -> Result<()> {
        let cluster = self.cluster.key();
        if recipe.needs_bootstrap_secret {
            let content = json!({
                "type": "cluster.x-k8s.io/secret",
                "stringData": {"value": "#cloud-config\n", "format": "cloud-config"},
            });
            edits.create(
                self.graph,
                Stage::Secrets,
                member(
                    cluster,
                    "v1",
                    SECRET.kind,
                    &self.bootstrap_secret(),
                    content,
                ),
            )?;
        }
        match &recipe.companion {
            Some((kind, spec)) => edits.create(
                self.graph,
                Stage::MachineParts,
                member(cluster, api_version, kind, machine, json!({"spec": spec})),
            ),
            None => Ok(()),
        }
    }

    fn rival(&self, node: &Node, machine: &Resource) -> Option<Problem> {
        let text = format!(
            "has the server of Node {}, so two Clusters would own it; hold one of the two, and \
             discard it",
            node.name()
        );
        self.owners
            .rival_of(machine)
            .map(|rival| Level::Fatal.problem(second_owner::ID, &rival.key, text))
    }
}

/// An adoption takes each server for what its template describes, so no rollout would correct it.
fn other_instance_type(node: &Node, template: &Resource, spec: &Value) -> Option<Problem> {
    let field = providers::adoption_of(template.kind())?.instance_type?;
    let written = spec[field].as_str()?;
    let running = node.labels().get("node.kubernetes.io/instance-type")?;
    if running.eq_ignore_ascii_case(written) {
        return None;
    }
    let text = format!(
        "has {field} {}, and Node {} runs on {}; it keeps that until it is replaced for another \
         reason",
        plain(written),
        node.name(),
        plain(running)
    );
    Some(Level::Warning.problem(ids::INSTANCE_TYPE, &template.key, text))
}

fn config(source: &Source) -> Option<Config> {
    let control_plane = &source.parent;
    let adoption = providers::control_plane(&control_plane.key.kind)?
        .adoption
        .as_ref()?;
    let minor = control_plane
        .group()
        .version
        .as_deref()
        .and_then(groups::numbers)
        .map(|version| version.minor);
    let spec = (adoption.joined_config)(&control_plane.value(&["spec"]), minor);
    Some(Config {
        api_version: format!(
            "{BOOTSTRAP_GROUP}/{}",
            control_plane.api_version().rsplit('/').next()?
        ),
        kind: adoption.config_kind,
        content: json!({"metadata": {"labels": source.labels}, "spec": spec}),
    })
}
