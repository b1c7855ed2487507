//! The jobs that an object of Flux or Argo CD asks for.

mod application;
mod application_set;
mod fields;
mod flux_instance;
mod flux_kustomization;
mod helm_release;

use serde_json::Value;

use super::job::Job;
use super::lookup::Lookup;
use crate::graph::Key;

type Reader = fn(&Value, &Key, &mut Lookup<'_>) -> Vec<Job>;

fn reader(key: &Key) -> Option<Reader> {
    match (key.group.as_str(), key.kind.as_str()) {
        ("kustomize.toolkit.fluxcd.io", "Kustomization") => Some(flux_kustomization::jobs),
        ("fluxcd.controlplane.io", "FluxInstance") => Some(flux_instance::jobs),
        ("helm.toolkit.fluxcd.io", "HelmRelease") => Some(helm_release::jobs),
        ("argoproj.io", "Application") => Some(application::jobs),
        ("argoproj.io", "ApplicationSet") => Some(application_set::jobs),
        _ => None,
    }
}

pub fn is_deployer(key: &Key) -> bool {
    reader(key).is_some()
}

pub fn jobs(key: &Key, object: &Value, lookup: &mut Lookup<'_>) -> Vec<Job> {
    reader(key).map_or(Vec::new(), |read| read(object, key, lookup))
}
