//! The Flux operator's FluxInstance, which makes the Kustomization that `flux bootstrap` would.

use capi_guard::object::GroupKind;
use serde_json::{Value, json};

use super::fields::{items, only, text};
use super::flux_kustomization;
use crate::graph::Key;
use crate::repository::holder::When;
use crate::repository::job::Job;
use crate::repository::lookup::Lookup;

const KUSTOMIZATION: GroupKind<'_> = GroupKind {
    group: "kustomize.toolkit.fluxcd.io",
    kind: "Kustomization",
};
const KINDS_THAT_SYNC: [&str; 4] = ["Bucket", "GitRepository", "Kustomization", "OCIRepository"];

pub fn jobs(object: &Value, key: &Key, lookup: &mut Lookup<'_>) -> Vec<Job> {
    let sync = &object["spec"]["sync"];
    if sync.is_null() {
        return Vec::new();
    }
    let name = sync["name"].as_str().unwrap_or(&key.namespace);
    let kustomization = json!({
        "metadata": {"name": name},
        "spec": {"path": sync["path"], "prune": true, "sourceRef": {"kind": sync["kind"], "name": name}},
    });
    let patches_the_sync = |patch: &&Value| {
        let kind = text(&patch["target"]["kind"]);
        kind.is_empty() || KINDS_THAT_SYNC.iter().any(|it| kind.contains(it))
    };
    let patches = items(&object["spec"]["kustomize"]["patches"]).filter(patches_the_sync);
    let unfollowed = json!([only(sync, &["kind", "ref", "url"]), Vec::from_iter(patches)]);

    let made = key.beside(KUSTOMIZATION, name);
    let mut jobs = flux_kustomization::jobs(&kustomization, &made, lookup);
    for job in &mut jobs {
        job.unfollowed = json!([job.unfollowed, unfollowed]);
        // The operator takes the finalizers off as it uninstalls Flux.
        if let Some(holder) = &mut job.holder {
            holder.on_ending.when = When::IfAPersonAsks;
        }
    }
    jobs
}
