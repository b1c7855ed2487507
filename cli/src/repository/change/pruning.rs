//! The objects that leave a repository and stay in the cluster.

use std::collections::{HashMap, HashSet};

use super::sides::{Placed, Side, Sides, placed};
use crate::graph::{Key, Resource};
use crate::repository::job::Pruning;

pub fn kept<'a>(all: &Sides<'a>, selected: &Sides<'a>) -> Vec<Placed<'a>> {
    let remaining = selected.units.after.iter().flat_map(|unit| unit.items());
    let remaining: HashSet<&Key> = remaining.map(|item| &item.resource.key).collect();
    let mut later: HashMap<&Key, Vec<Pruning>> = HashMap::new();
    for (key, job) in &all.surveys.after.jobs {
        later.entry(key).or_default().push(job.pruning);
    }

    let is_kept = |found: &Placed<'_>| {
        let owner = &found.unit.owner;
        let Some(declared) = &owner.declared else {
            return false;
        };
        let is_pruned = match later.get(&declared.key) {
            Some(settings) => settings.iter().any(|pruning| pruning.when_they_leave),
            None => owner.job.pruning.with_the_job,
        };
        !remaining.contains(&found.item.resource.key)
            && (!is_pruned || is_exempt(&found.item.resource, owner.job.pruning))
    };
    let changed = selected.units.before.iter().copied();
    let changed = changed.filter(|unit| selected.is_changed(Side::Before, unit));
    changed.flat_map(placed).filter(is_kept).collect()
}

fn is_exempt(resource: &Resource, pruning: Pruning) -> bool {
    let Some((key, wanted)) = pruning.exemption else {
        return false;
    };
    let annotation = resource.object().annotation(key).unwrap_or_default();
    let mut options = annotation.split(',');
    options.any(|option| option.trim() == wanted)
        || (pruning.is_exempted_by_label && resource.label(key) == Some(wanted))
}
