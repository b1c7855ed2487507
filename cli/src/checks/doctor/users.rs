//! Restore tools and controllers that run here under a name that the settings do not have.

use capi_guard::internal::providers;
use capi_guard::object::GroupKind;
use k8s_openapi::api::apps::v1::Deployment;

use super::{Check, REGENERATE, Subject};
use crate::checks::problem::{Level, Problem};
use crate::graph::Key;

const RESTORE_USER: &str = "restore-user";
const CONTROLLER_USER: &str = "controller-user";
pub const CHECK: Check = Check {
    ids: &[RESTORE_USER, CONTROLLER_USER],
    run,
};

/// The names that each has as a Deployment, as an application, as a provider or as an image.
const RESTORE_TOOLS: [&str; 3] = ["velero", "rancher-backup", "backup-restore-operator"];
const CORE_CONTROLLER: [&str; 3] = [
    "capi-controller-manager",
    "cluster-api",
    "cluster-api-controller",
];

fn run(
    Subject {
        installation,
        settings,
        ..
    }: &Subject<'_>,
) -> Vec<Problem> {
    let problem = |deployment: &Deployment| {
        let names = names(deployment);
        let metadata = &deployment.metadata;
        let is_one_of = |known: &[&str]| names.iter().any(|name| known.contains(name));
        let namespace = metadata.namespace.as_deref()?;
        let pod = deployment.spec.as_ref()?.template.spec.as_ref()?;
        let user = format!(
            "system:serviceaccount:{namespace}:{}",
            pod.service_account_name.as_deref().unwrap_or("default")
        );
        let is_a_controller = is_one_of(&CORE_CONTROLLER)
            || providers::control_planes().any(|known| is_one_of(known.controller_names));
        let (check, harm, setting) =
            if is_one_of(&RESTORE_TOOLS) && !settings.restore.users.contains(&user) {
                (
                    RESTORE_USER,
                    "what it restores is not held",
                    "restore.users",
                )
            } else if is_a_controller && !settings.protect.is_controller(&user) {
                (
                    CONTROLLER_USER,
                    "its work on protected clusters can be denied",
                    "protect.controllers",
                )
            } else {
                return None;
            };
        let key = Key::new(
            GroupKind {
                group: "apps",
                kind: "Deployment",
            },
            namespace,
            metadata.name.as_deref()?,
        );
        Some(Level::Blocker.problem(
            check,
            &key,
            format!("runs as {user}, so {harm}; add that to {setting}, and {REGENERATE}"),
        ))
    };
    installation
        .deployments
        .iter()
        .flatten()
        .filter_map(problem)
        .collect()
}

fn names(Deployment { metadata, spec, .. }: &Deployment) -> Vec<&str> {
    let labels = ["app.kubernetes.io/name", "cluster.x-k8s.io/provider"]
        .into_iter()
        .filter_map(|key| metadata.labels.as_ref()?.get(key));
    let containers = spec
        .iter()
        .flat_map(|spec| &spec.template.spec)
        .flat_map(|pod| &pod.containers);
    let images = containers.filter_map(|container| {
        container
            .image
            .as_ref()?
            .rsplit('/')
            .next()?
            .split([':', '@'])
            .next()
    });
    metadata
        .name
        .iter()
        .chain(labels)
        .map(String::as_str)
        .chain(images)
        .collect()
}
