//! `adopt --all`: one held cluster after another, each through its own kubeconfig.

use anyhow::{Context, Result};

use super::{adopt, is_being_rendered};
use crate::arguments::Adopt;
use crate::checks::coverage;
use crate::commands::writing::{Ending, Session};
use crate::graph::Key;
use crate::graph::cluster::Clusters;
use crate::graph::selection::{Selection, Wanted};
use crate::words::{counted, listed};

/// A cluster in the queue.
struct Waiting {
    key: Key,
    /// An earlier run was killed while it had this Cluster released.
    is_released: bool,
}

pub async fn adopt_all(session: &Session, options: &Adopt, restore_label: &str) -> Result<Ending> {
    let mut queue = Vec::new();
    {
        let graph = session.management.load().await?;
        let unlisted = coverage::general(&graph);
        if let Some(refusal) = Ending::if_blocked_without_force(&unlisted) {
            session.report.problems(&unlisted);
            return Ok(refusal);
        }
        let all = Clusters::find(&graph);
        for cluster in Selection::select(&graph, &all, &Wanted::Everything)?.clusters {
            let is_released = !cluster.root.is_held() && is_being_rendered(&graph, cluster);
            if cluster.root.is_held() || is_released {
                let key = cluster.key().clone();
                queue.push(Waiting { key, is_released });
            }
        }
    }
    // Only its Namespace's label holds what such a Cluster makes, and another adoption may take
    // that label off. So it goes first, and nothing follows if it fails.
    queue.sort_by_key(|waiting| !waiting.is_released);

    let mut refused = Vec::new();
    for Waiting { key, is_released } in &queue {
        session.report.say(&format!("{key}:"));
        let wanted = Wanted::Exactly([key.clone()].into());
        let ending = adopt(session, options, &wanted, restore_label).await;
        let ending = ending.with_context(|| key.to_string())?;
        session
            .report
            .end_cluster(key, ending.is_fine, &ending.summary);
        if !ending.is_fine && *is_released {
            return Ok(Ending::refused(format!("Finish {key} before the others.")));
        }
        if !ending.is_fine {
            refused.push(format!("{}/{}", key.namespace, key.name));
        }
    }
    let adopted = counted(queue.len() - refused.len(), "cluster");
    Ok(if queue.is_empty() {
        Ending::fine("No cluster is held.")
    } else if refused.is_empty() {
        let scope = session.management.scope.as_ref();
        let scope = scope.map_or("-A".to_owned(), |namespace| format!("-n {namespace}"));
        Ending::fine(format!(
            "Adopted {adopted}. All is held; next: kubectl capi-guard resume --all {scope} --strict"
        ))
    } else {
        Ending::refused(format!(
            "Adopted {adopted}, and not {}. All is held.",
            listed(&refused)
        ))
    })
}
