//! Refs to objects that the input plainly means to hold, and does not.

use std::collections::{BTreeMap, HashMap, HashSet};

use capi_guard::finding::{FieldPath, Mistake, Severity};
use capi_guard::internal::contract::kinds::{CLUSTER, MACHINE_DEPLOYMENT};
use capi_guard::internal::kubernetes::Keys;
use capi_guard::text::{plain, quoted};
use capi_guard_manifests::{has_variable, variables_in};

use super::{Check, Input, Mistakes};
use crate::graph::by_namespace::ByNamespace;
use crate::graph::{Key, Link, Resource};

pub const CHECK: Check = Check {
    id: "unresolved-ref",
    severity: |_| Some(Severity::Warn),
    run,
};

const CLUSTER_NAME: Keys = &["spec", "clusterName"];
/// How many names on each side, in alphabetical order, are tried as the one that was meant.
const NEIGHBOURS: usize = 8;
const MAX_TYPOS: usize = 2;

/// The objects of one kind, in whatever group, that a ref may have been meant to name.
#[derive(Default)]
struct Candidates<'a> {
    by_name: BTreeMap<&'a str, &'a Key>,
    /// An object of this kind that no ref names.
    unused: Option<&'a Key>,
    has_variable_name: bool,
}

/// A dump must hold every target. Other input is often one part of a whole, so there a
/// ref counts only if something in the input looks like what it was meant to name.
fn run<'a>(
    &Input {
        graph,
        is_dump,
        nearby,
        ..
    }: &Input<'a>,
) -> Mistakes<'a> {
    let links = || {
        graph
            .guarded()
            .flat_map(|resource| resource.links.iter().map(move |link| (resource, link)))
    };
    let is_missing =
        |target: &Key| graph.get(target).is_none() && !nearby.contains(&target.in_no_namespace());
    let clusters = || {
        graph
            .guarded()
            .filter_map(|resource| Some((resource, named_cluster(resource)?)))
    };
    let missing = links()
        .map(|(_, link)| &link.target)
        .chain(clusters().map(|(_, cluster)| cluster))
        .filter(|target| is_missing(target));
    let mut by_kind: HashMap<String, ByNamespace<Candidates<'_>>> = missing
        .map(|target| (target.kind.to_lowercase(), ByNamespace::default()))
        .collect();
    let used: HashSet<&Key> = links()
        .filter_map(|(_, link)| Some(&graph.get(&link.target)?.key))
        .collect();
    for key in graph.guarded().map(|resource| &resource.key) {
        let Some(of_kind) = by_kind.get_mut(&key.kind.to_lowercase()) else {
            continue;
        };
        of_kind.update(key, |candidates| {
            candidates.by_name.insert(&key.name, key);
            candidates.has_variable_name |= has_variable(&key.name);
            if candidates.unused.is_none() && !used.contains(key) {
                candidates.unused = Some(key);
            }
        });
    }
    let near = |target: &Key| -> Vec<&Candidates<'_>> {
        by_kind
            .get(&target.kind.to_lowercase())
            .into_iter()
            .flat_map(|all| all.near(target))
            .collect()
    };
    let almost_named = |target: &Key| {
        near(target)
            .into_iter()
            .find_map(|candidates| candidates.almost_named(target))
    };
    let has_workers = graph
        .guarded()
        .any(|resource| resource.is(MACHINE_DEPLOYMENT));

    let mut mistakes = Vec::new();
    for (resource, Link { path, target, .. }) in
        links().filter(|(_, link)| is_missing(&link.target))
    {
        let is_unknown = has_variable(&target.name)
            || near(target)
                .iter()
                .any(|candidates| candidates.has_variable_name);
        // Beside a control plane alone, an unused machine template is for workers that are kept
        // elsewhere.
        let trusts_unused = !is_unknown && (has_workers || !resource.kind().is_control_plane());
        if has_variable(&target.group) || has_variable(&target.kind) {
            continue;
        }
        let mut meant = almost_named(target);
        if meant.is_none() && trusts_unused {
            meant = near(target)
                .into_iter()
                .find_map(|candidates| candidates.unused);
        }
        let fix = match meant {
            Some(meant) if meant.name == target.name => {
                format!(
                    "correct the ref: the input has {} in {}",
                    plain(&meant.to_string()),
                    plain(&meant.group)
                )
            }
            Some(meant) => format!(
                "add it, or correct the name: the input has {}",
                quoted(&meant.name)
            ),
            None if is_dump && !is_unknown => "add it to the dump".to_owned(),
            None => continue,
        };
        mistakes.push((resource, mistake(path.clone(), target, fix)));
    }
    for (resource, cluster) in clusters().filter(|(_, cluster)| is_missing(cluster)) {
        let fix = |meant: &Key| format!("correct the name: the input has {}", quoted(&meant.name));
        mistakes.extend(almost_named(cluster).map(|meant| {
            (
                resource,
                mistake(FieldPath::of(CLUSTER_NAME), cluster, fix(meant)),
            )
        }));
    }
    mistakes
}

fn named_cluster(resource: &Resource) -> Option<&Key> {
    let has_the_field =
        resource.key.group == CLUSTER.group && !resource.object().peek(CLUSTER_NAME).is_null();
    if has_the_field {
        resource.cluster.as_ref()
    } else {
        None
    }
}

fn mistake(path: FieldPath, target: &Key, fix: String) -> Mistake {
    let problem = format!(
        "{} {} is not in the input",
        plain(&target.kind),
        quoted(&target.name)
    );
    Mistake {
        path,
        problem,
        consequence: "this object would wait for it",
        fix,
    }
}

impl<'a> Candidates<'a> {
    fn almost_named(&self, target: &Key) -> Option<&'a Key> {
        let from = target.name.as_str();
        let before = self.by_name.range(..from).rev().take(NEIGHBOURS);
        let mut neighbours = self
            .by_name
            .range(from..)
            .take(NEIGHBOURS)
            .chain(before)
            .map(|(_, key)| *key);
        neighbours.find(|key| {
            // Longer names are invalid in Kubernetes, and comparing them would take quadratic time.
            from.len().max(key.name.len()) <= 253
                && variables_in(from).eq(variables_in(&key.name))
                && strsim::osa_distance(&key.name, from) <= MAX_TYPOS
        })
    }
}
