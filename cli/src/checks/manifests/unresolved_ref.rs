//! Refs to objects that the input plainly means to hold, and does not.

use std::collections::{BTreeMap, HashMap, HashSet};

use capi_guard::finding::{Mistake, Severity};
use capi_guard::text::{plain, quoted};
use capi_guard_manifests::has_variable;

use super::{Check, Input, Mistakes};
use crate::graph::{Key, Link};

pub const CHECK: Check = Check { id: "unresolved-ref", severity: |_| Some(Severity::Warn), run };

/// How many names on each side, in alphabetical order, are tried as the one that was meant.
const NEIGHBOURS: usize = 8;
const MAX_TYPOS: usize = 2;

/// The objects of one kind, in whatever group, that a ref may have been meant to name.
#[derive(Default)]
struct Candidates<'a> {
    by_name: BTreeMap<(&'a str, &'a str), &'a Key>,
    /// For each namespace, one that no ref leads to.
    unused: BTreeMap<&'a str, &'a Key>,
    has_variable_name: bool,
}

/// A dump must hold every target. Other input is often one part of a whole, so there a
/// ref counts only if something in the input looks like what it was meant to name.
fn run<'a>(&Input { graph, is_dump, .. }: &Input<'a>) -> Mistakes<'a> {
    let links = || graph.guarded().flat_map(|resource| resource.links.iter().map(move |link| (resource, link)));
    let used: HashSet<&Key> = links().filter_map(|(_, link)| Some(&graph.get(&link.target)?.key)).collect();
    let mut by_kind: HashMap<String, Candidates<'_>> = HashMap::new();
    for key in graph.guarded().map(|resource| &resource.key) {
        let candidates = by_kind.entry(key.kind.to_lowercase()).or_default();
        candidates.by_name.insert((&key.name, &key.namespace), key);
        candidates.has_variable_name |= has_variable(&key.name);
        if !used.contains(key) {
            candidates.unused.entry(&key.namespace).or_insert(key);
        }
    }
    let has_workers = by_kind.contains_key("machinedeployment");

    let mut mistakes = Vec::new();
    for (resource, Link { path, target, .. }) in links().filter(|(_, link)| graph.get(&link.target).is_none()) {
        let candidates = by_kind.get(&target.kind.to_lowercase());
        let is_unknown = [&target.group, &target.kind, &target.name].iter().any(|part| has_variable(part))
            || candidates.is_some_and(|candidates| candidates.has_variable_name);
        // Beside a control plane alone, an unused machine template is for workers that are kept elsewhere.
        let trusts_unused = has_workers || !resource.kind().is_control_plane();
        let unused =
            || candidates?.unused.values().copied().find(|key| trusts_unused && key.may_share_namespace(target));
        let fix = match candidates.and_then(|candidates| candidates.almost_named(target)).or_else(unused) {
            _ if is_unknown => continue,
            Some(meant) if meant.name == target.name => {
                format!("correct the ref: the input has {} in {}", plain(&meant.to_string()), plain(&meant.group))
            }
            Some(meant) => format!("add it, or correct the name: the input has {}", quoted(&meant.name)),
            None if is_dump => "add it to the dump".to_owned(),
            None => continue,
        };
        let problem = format!("{} {} is not in the input", plain(&target.kind), quoted(&target.name));
        mistakes.push((
            resource,
            Mistake { path: path.clone(), problem, consequence: "this object would wait for it", fix },
        ));
    }
    mistakes
}

impl Candidates<'_> {
    fn almost_named(&self, target: &Key) -> Option<&Key> {
        let from = (target.name.as_str(), "");
        let before = self.by_name.range(..from).rev().take(NEIGHBOURS);
        let neighbours = self.by_name.range(from..).take(NEIGHBOURS).chain(before).map(|(_, key)| *key);
        let is_typo = |key: &&Key| {
            // Kubernetes allows 253 characters, and the cost grows with the square.
            target.name.len().max(key.name.len()) <= 253 && strsim::osa_distance(&key.name, &target.name) <= MAX_TYPOS
        };
        neighbours.filter(|key| key.may_share_namespace(target)).find(is_typo)
    }
}
