//! A Hetzner bare-metal cluster whose provider and cloud controller would spell IDs differently.

use capi_guard::finding::{FieldPath, Mistake, Severity};
use capi_guard::internal::names::INFRASTRUCTURE_GROUP;
use capi_guard::internal::policy::rules::provider_id::RULE;
use capi_guard::internal::providers::hetzner::{self, CLOUD_CONTROLLERS, HetznerForm, USE_HROBOT};
use capi_guard::text::plain;

use super::{Check, Input, Mistakes};
use crate::graph::Resource;
use crate::graph::by_namespace::ByNamespace;

/// Only a warning, since the operator may be halfway through changing the form on purpose.
pub const CHECK: Check = Check {
    id: RULE.id,
    severity: |input| input.settings.severity(RULE.id).and(Some(Severity::Warn)),
    run,
};

/// The kinds that can install a cloud controller.
const INSTALLERS: [&str; 8] = [
    "Application",
    "ConfigMap",
    "DaemonSet",
    "Deployment",
    "HelmChart",
    "HelmChartProxy",
    "HelmRelease",
    "Secret",
];

fn run<'a>(input: &Input<'a>) -> Mistakes<'a> {
    let graph = input.graph;
    let mut has_bare_metal = ByNamespace::<bool>::default();
    let mut installers = ByNamespace::<Vec<(&Resource, HetznerForm)>>::default();
    for resource in graph.all() {
        if resource.key.kind.starts_with("HetznerBareMetal") {
            has_bare_metal.update(&resource.key, |has| *has = true);
        }
        // An add-on applies to the clusters of its own namespace; any other installer could be for
        // any.
        let home = if resource.kind().is_guarded() {
            resource.key.clone()
        } else {
            resource.key.in_no_namespace()
        };
        for form in installed_by(resource) {
            // One installer of each form is enough to name.
            installers.update(&home, |found| {
                if found.iter().all(|(_, other)| *other != form) {
                    found.push((resource, form));
                }
            });
        }
    }
    let is_bare_metal_cluster = |resource: &&Resource| {
        resource.kind().is(INFRASTRUCTURE_GROUP, hetzner::CLUSTER)
            && (!resource.object().peek(USE_HROBOT).is_null()
                || has_bare_metal.near(&resource.key).any(|has| *has))
    };
    let mistake = |cluster: &'a Resource| {
        let installed: Vec<_> = installers.near(&cluster.key).flatten().copied().collect();
        Some((cluster, disagreement(cluster, &installed, input)?))
    };
    graph
        .guarded()
        .filter(is_bare_metal_cluster)
        .filter_map(mistake)
        .collect()
}

/// The form of each cloud controller that this object installs.
pub fn installed_by(resource: &Resource) -> impl Iterator<Item = HetznerForm> {
    let mentions = |names| {
        ["spec", "data", "stringData"]
            .iter()
            .any(|part| resource.object().peek(&[part]).mentions(names))
    };
    let can_install = INSTALLERS.contains(&resource.key.kind.as_str());
    CLOUD_CONTROLLERS
        .into_iter()
        .filter(move |(names, _)| can_install && mentions(*names))
        .map(|(_, form)| form)
}

fn disagreement(
    cluster: &Resource,
    installed: &[(&Resource, HetznerForm)],
    input: &Input<'_>,
) -> Option<Mistake> {
    let provider = hetzner::written_form(cluster.object());
    let stored = input
        .settings
        .provider_id
        .hetzner_bare_metal
        .unwrap_or(provider);
    let flip = if provider == HetznerForm::Hrobot {
        "remove this annotation"
    } else {
        "set this annotation to \"true\""
    };

    let one_agrees = installed.iter().any(|(_, form)| *form == stored);
    let clash = if one_agrees { None } else { installed.first() };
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
            if stored == provider {
                flip
            } else {
                "correct providerID.hetznerBareMetal"
            },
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
    Some(Mistake {
        path: FieldPath::of(USE_HROBOT),
        problem,
        consequence,
        fix: fix.to_owned(),
    })
}
