//! Patches of a class that cannot apply to a Cluster that uses it.

use std::collections::BTreeMap;

use capi_guard::finding::{FieldPath, Mistake, Severity};
use capi_guard::internal::contract::class_patch;
use capi_guard::internal::contract::refs::Purpose;
use capi_guard::text::{plain, quoted};
use rayon::iter::{IntoParallelIterator, ParallelIterator};

use super::{Check, Input, Mistakes};
use crate::forecast::effect::CLASS_PATCH;
use crate::forecast::reason::PatchFailure;
use crate::forecast::topology::rendering::Renderer;
use crate::graph::Resource;

pub const CHECK: Check = Check {
    id: CLASS_PATCH,
    severity: |_| Some(Severity::Warn),
    run,
};

/// A Cluster, and the class that it uses.
struct User<'a> {
    cluster: &'a Resource,
    class: &'a Resource,
}

fn run<'a>(input: &Input<'a>) -> Mistakes<'a> {
    let graph = input.graph;
    let as_user = |cluster: &'a Resource| {
        let class = graph.get(cluster.link(Purpose::Class)?)?;
        Some(User { cluster, class })
    };
    let mut users: Vec<User<'a>> = graph.guarded().filter_map(as_user).collect();
    users.retain(|user| !is_changed_by_kustomize(input, user));
    if users.is_empty() {
        return Vec::new();
    }
    let renderer = Renderer::new(graph);
    let failures: Vec<(User<'a>, Vec<PatchFailure>)> = users
        .into_par_iter()
        .map(|user| {
            let failures = renderer.failing_patches(user.cluster);
            (user, failures)
        })
        .collect();

    // Each patch is reported once, for the first Cluster to which it cannot apply.
    let mut mistakes = BTreeMap::new();
    for (User { cluster, class }, failures) in failures {
        for failure in failures {
            mistakes
                .entry((class.number, failure.index))
                .or_insert_with(|| (class, mistake(cluster, &failure)));
        }
    }
    mistakes.into_values().collect()
}

fn is_changed_by_kustomize(input: &Input<'_>, User { cluster, class }: &User<'_>) -> bool {
    let spec = FieldPath::of(&["spec"]);
    let templates = class.links.iter().map(|link| &link.target);
    let mut keys = templates.chain([&cluster.key, &class.key]);
    keys.any(|key| input.patched.has(key, &spec))
}

fn mistake(cluster: &Resource, failure: &PatchFailure) -> Mistake {
    Mistake {
        path: class_patch::path(failure.index),
        problem: format!(
            "{} cannot apply to {}: {}",
            quoted(&failure.name),
            plain(&cluster.key.short()),
            failure.error
        ),
        consequence: "its topology builds and changes nothing",
        fix: "supply what it needs, or turn it off with enabledIf".to_owned(),
    }
}
