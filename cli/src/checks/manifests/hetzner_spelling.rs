//! A Hetzner bare-metal cluster whose provider and cloud controller would spell IDs differently.

use capi_guard::finding::{FieldPath, Mistake, Severity};
use capi_guard::internal::names::INFRASTRUCTURE_GROUP;
use capi_guard::internal::policy::rules::provider_id::RULE;
use capi_guard::internal::providers::hetzner::{self, CLOUD_CONTROLLERS, HetznerForm, USE_HROBOT};
use capi_guard::text::plain;

use super::{Check, Input, Mistakes};
use crate::graph::{Graph, Resource};

/// Only a warning, since the operator may be halfway through changing the form on purpose.
pub const CHECK: Check =
    Check { id: RULE.id, severity: |input| input.settings.severity(RULE.id).and(Some(Severity::Warn)), run };

/// The kinds that can install a cloud controller.
const INSTALLERS: [&str; 8] =
    ["Application", "ConfigMap", "DaemonSet", "Deployment", "HelmChart", "HelmChartProxy", "HelmRelease", "Secret"];

fn run<'a>(input: &Input<'a>) -> Mistakes<'a> {
    let graph = input.graph;
    let metal: Vec<&Resource> =
        graph.guarded().filter(|resource| resource.key.kind.starts_with("HetznerBareMetal")).collect();
    let is_bare_metal_cluster = |resource: &&Resource| {
        resource.kind().is(INFRASTRUCTURE_GROUP, hetzner::CLUSTER)
            && (!resource.object().peek(USE_HROBOT).is_null()
                || metal.iter().any(|part| part.key.may_share_namespace(&resource.key)))
    };
    let clusters: Vec<&Resource> = graph.guarded().filter(is_bare_metal_cluster).collect();
    let installers = if clusters.is_empty() { Vec::new() } else { installers(graph) };
    let mistake = |cluster: &'a Resource| Some((cluster, disagreement(cluster, &installers, input)?));
    clusters.into_iter().filter_map(mistake).collect()
}

fn installers(graph: &Graph) -> Vec<(&Resource, HetznerForm)> {
    let mut found = Vec::new();
    for resource in graph.all().iter().filter(|resource| INSTALLERS.contains(&resource.key.kind.as_str())) {
        let mentions =
            |names| ["spec", "data", "stringData"].iter().any(|part| resource.object().peek(&[part]).mentions(names));
        found.extend(CLOUD_CONTROLLERS.iter().filter(|(names, _)| mentions(names)).map(|(_, form)| (resource, *form)));
    }
    found
}

fn disagreement(cluster: &Resource, installers: &[(&Resource, HetznerForm)], input: &Input<'_>) -> Option<Mistake> {
    let provider = hetzner::written_form(cluster.object());
    let stored = input.settings.provider_id.hetzner_bare_metal.unwrap_or(provider);
    let flip =
        if provider == HetznerForm::Hrobot { "remove this annotation" } else { "set this annotation to \"true\"" };

    // An add-on applies to the clusters of its own namespace; any other installer could be for any.
    let applies =
        |installer: &Resource| !installer.kind().is_guarded() || installer.key.may_share_namespace(&cluster.key);
    let installed: Vec<_> = installers.iter().filter(|(installer, _)| applies(installer)).collect();
    let clash = installed.first().filter(|_| installed.iter().all(|(_, form)| *form != stored));
    let (problem, consequence, fix) = match clash {
        Some((installer, form)) => (
            format!(
                "machines get {}N, but the cloud controller of {} ({}) writes {}N",
                stored.prefix(),
                plain(&installer.key.short()),
                (input.place)(installer, &["metadata", "name"]),
                form.prefix()
            ),
            "bare-metal Machines would never pair with their Nodes",
            if stored == provider { flip } else { "correct providerID.hetznerBareMetal" },
        ),
        None if stored != provider => (
            format!(
                "the provider writes {}N, but providerID.hetznerBareMetal says {}N",
                provider.prefix(),
                stored.prefix()
            ),
            "Machines pair only as long as the policy rewrites each ID",
            flip,
        ),
        None => return None,
    };
    Some(Mistake { path: FieldPath::of(USE_HROBOT), problem, consequence, fix: fix.to_owned() })
}
