//! Picks the clusters that were asked for, and examines them, workload clusters included.

use anyhow::{Result, bail};
use futures::{StreamExt, stream};

use super::api::Management;
use super::checks::{self, Subject, pairing};
use super::family::{Families, Family, named_cluster};
use super::inventory::{Inventory, secret_of};
use super::problem::Problem;
use super::record::Record;
use crate::terminal::listed;

/// Unreachable clusters time out together.
const WORKLOAD_CLUSTERS_AT_ONCE: usize = 128;

pub struct Selection<'a> {
    pub families: Vec<&'a Family<'a>>,
    /// Held objects that belong to no Cluster: all of them, or those that name one that was asked for.
    pub strays: Vec<&'a Record>,
}

/// No names select everything.
pub fn select<'a>(inventory: &Inventory, families: &'a Families<'a>, names: &[String]) -> Result<Selection<'a>> {
    let is_asked_for = |name: &str| names.is_empty() || names.iter().any(|asked| asked == name);
    let is_stray = |record: &&Record| {
        record.is_held()
            && (names.is_empty() || named_cluster(record).is_some_and(|cluster| is_asked_for(&cluster.name)))
    };
    let selection = Selection {
        families: families.all.iter().filter(|family| is_asked_for(&family.cluster.key.name)).collect(),
        strays: families.unattached.iter().copied().filter(is_stray).collect(),
    };
    let may_be_hidden = inventory.forbidden.iter().any(|listing| listing.kind().is_core("Cluster"));
    for name in names.iter().filter(|_| !may_be_hidden) {
        let has_strays = selection.strays.iter().any(|stray| stray.cluster_name.as_ref() == Some(name));
        if !has_strays && selection.families.iter().all(|family| family.cluster.key.name != *name) {
            let place =
                inventory.scope.as_ref().map_or("any namespace".to_owned(), |scope| format!("namespace {scope}"));
            bail!("there is no Cluster {name} in {place}");
        }
    }
    Ok(selection)
}

impl Selection<'_> {
    /// With `-A`, one name may stand for several clusters, and a change must not guess.
    pub fn ensure_unambiguous(&self, names: &[String]) -> Result<()> {
        for name in names {
            let namesakes = self.families.iter().map(|family| &family.cluster.key).filter(|key| key.name == *name);
            let namespaces: Vec<&str> = namesakes.map(|key| key.namespace.as_str()).collect();
            if namespaces.len() > 1 {
                bail!("there is a Cluster {name} in each of {}; choose one with -n", listed(&namespaces));
            }
        }
        Ok(())
    }

    /// The problems that are no one cluster's.
    pub fn general_problems(&self, inventory: &Inventory) -> Vec<Problem> {
        let mut problems = checks::of_listings(inventory);
        problems.extend(self.strays.iter().flat_map(|stray| checks::of_unattached(inventory, stray)));
        tidied(problems)
    }
}

/// Each family's problems, in the order of the families.
pub async fn examine(
    management: &Management,
    inventory: &Inventory,
    families: &[&Family<'_>],
    restore_label: &str,
) -> Vec<Vec<Problem>> {
    let examine_one = async |family: &&Family<'_>| {
        let mut problems = checks::of_cluster(&Subject { inventory, family, restore_label });
        if let Some(secret) = inventory.get(&secret_of(&family.cluster.key, "kubeconfig")) {
            match management.nodes(&secret.key).await {
                Ok(nodes) => problems.extend(pairing::compare(family, &nodes)),
                Err(cause) => problems.push(Problem::warning(
                    "unreachable",
                    &family.cluster.key,
                    format!("Nodes were not compared: {cause}"),
                )),
            }
        }
        tidied(problems)
    };
    stream::iter(families).map(examine_one).buffered(WORKLOAD_CLUSTERS_AT_ONCE).collect().await
}

/// The worst first, and each once.
pub fn tidied(mut problems: Vec<Problem>) -> Vec<Problem> {
    problems.sort();
    problems.dedup();
    problems
}
