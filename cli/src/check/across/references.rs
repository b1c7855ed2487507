//! Refs to objects that the input plainly means to hold, and does not.

use std::collections::{BTreeMap, HashMap, HashSet};

use capi_guard::finding::Mistake;
use capi_guard::text::{plain, quoted};
use capi_guard_manifests::has_variable;

use super::Mistakes;
use crate::check::items::{Items, may_share_namespace};
use crate::key::Key;
use crate::links::Link;

/// How many names on each side, in alphabetical order, are tried as the one that was meant.
const NEIGHBOURS: usize = 8;
const MAX_TYPOS: usize = 2;

/// What the input holds of one kind, in whatever group.
#[derive(Default)]
struct Holdings<'a> {
    by_name: BTreeMap<(&'a str, &'a str), &'a Key>,
    /// For each namespace, one that no ref leads to.
    unused: BTreeMap<&'a str, &'a Key>,
    has_variable_name: bool,
}

/// A dump must hold every target. Other input is often one part of a whole, so there a
/// ref counts only if something in the input looks like what it was meant to name.
pub fn unresolved<'a>(items: &'a Items<'a>, is_dump: bool) -> Mistakes<'a> {
    let links = || items.guarded().flat_map(|item| item.links.iter().map(move |link| (item, link)));
    let used: HashSet<&Key> = links().filter_map(|(_, link)| Some(&items.resolve(&link.target)?.key)).collect();
    let mut by_kind: HashMap<String, Holdings<'_>> = HashMap::new();
    for key in items.guarded().map(|item| &item.key) {
        let holdings = by_kind.entry(key.kind.to_lowercase()).or_default();
        holdings.by_name.insert((&key.name, &key.namespace), key);
        holdings.has_variable_name |= has_variable(&key.name);
        if !used.contains(key) {
            holdings.unused.entry(&key.namespace).or_insert(key);
        }
    }
    let has_workers = by_kind.contains_key("machinedeployment");

    let mut mistakes = Vec::new();
    for (item, Link { path, target, .. }) in links().filter(|(_, link)| items.resolve(&link.target).is_none()) {
        let holdings = by_kind.get(&target.kind.to_lowercase());
        let is_unknown = [&target.group, &target.kind, &target.name].iter().any(|part| has_variable(part))
            || holdings.is_some_and(|holdings| holdings.has_variable_name);
        // Beside a control plane alone, an unused machine template is for workers that are kept elsewhere.
        let trusts_unused = has_workers || !item.key.kind().is_control_plane();
        let unused =
            || holdings?.unused.values().copied().find(|key| trusts_unused && may_share_namespace(key, target));
        let fix = match holdings.and_then(|holdings| holdings.almost_named(target)).or_else(unused) {
            _ if is_unknown => continue,
            Some(meant) if meant.name == target.name => {
                format!("correct the ref: the input has {} in {}", plain(&meant.to_string()), plain(&meant.group))
            }
            Some(meant) => format!("add it, or correct the name: the input has {}", quoted(&meant.name)),
            None if is_dump => "add it to the dump".to_owned(),
            None => continue,
        };
        let problem = format!("{} {} is not in the input", plain(&target.kind), quoted(&target.name));
        mistakes
            .push((item, Mistake { path: path.clone(), problem, consequence: "this object would wait for it", fix }));
    }
    mistakes
}

impl Holdings<'_> {
    fn almost_named(&self, target: &Key) -> Option<&Key> {
        let from = (target.name.as_str(), "");
        let before = self.by_name.range(..from).rev().take(NEIGHBOURS);
        let neighbours = self.by_name.range(from..).take(NEIGHBOURS).chain(before).map(|(_, key)| *key);
        let is_typo = |key: &&Key| {
            // Kubernetes allows 253 characters, and the cost grows with the square.
            target.name.len().max(key.name.len()) <= 253 && strsim::osa_distance(&key.name, &target.name) <= MAX_TYPOS
        };
        neighbours.filter(|key| may_share_namespace(key, target)).find(is_typo)
    }
}
