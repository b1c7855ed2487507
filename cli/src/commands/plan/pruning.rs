//! What a plan says where Flux or Argo CD deletes more, or less, than has left the repository.

use std::collections::HashSet;

use capi_guard::internal::BeforeAfter;
use capi_guard::internal::contract::kinds::CLUSTER;
use capi_guard::internal::kubernetes::NAMESPACE;

use crate::forecast::effect::{CHANGES_HANDS, Cause, Forecast, NOT_PRUNED, Note, REFUSED};
use crate::forecast::reason::Reason;
use crate::graph::{Graph, Key};
use crate::repository::change::pruning::{Dropped, Fates};
use crate::repository::holder::Holder;

pub fn notes(fates: &Fates<'_>, graphs: BeforeAfter<&Graph>) -> Vec<Note> {
    let kept = fates.kept.iter();
    let kept = kept.filter_map(|found| graphs.after.get(&found.item.resource.key));
    let mut notes: Vec<Note> = kept
        .filter(|resource| resource.kind().is_guarded())
        .map(|resource| Note {
            check: NOT_PRUNED,
            object: resource.key.clone(),
            text: "leaves the repository, and stays in the cluster since it is not pruned".into(),
        })
        .collect();

    // A Cluster's note stands for those of its parts.
    let is_a_cluster = |dropped: &&Dropped<'_>| dropped.versions.before.item.resource.is(CLUSTER);
    let with_a_cluster = fates.dropped.iter().filter(is_a_cluster);
    let with_a_cluster: HashSet<&Holder> = with_a_cluster.map(|it| it.by).collect();
    for dropped in &fates.dropped {
        if is_a_cluster(&dropped) || !with_a_cluster.contains(dropped.by) {
            notes.extend(on_a_dropped_object(dropped, graphs));
        }
    }
    notes
}

fn on_a_dropped_object(dropped: &Dropped<'_>, graphs: BeforeAfter<&Graph>) -> Option<Note> {
    let resource = graphs
        .before
        .get(&dropped.versions.before.item.resource.key)?;
    let key = &resource.key;
    let has_clusters =
        resource.is(NAMESPACE) && graphs.before.beside(CLUSTER, &key.name).count() > 0;
    if graphs.after.get(key).is_some() || !(resource.kind().is_guarded() || has_clusters) {
        return None;
    }
    // What is only parked in another folder is meant to go.
    dropped.versions.after.unit.holder()?;
    let holder = &dropped.by.key;
    let how = if dropped.goes_with_its_holder {
        format!("{holder} may be deleted on the way, and take it along")
    } else {
        format!("{holder} may delete it as it lets go of it")
    };
    Some(Note {
        check: CHANGES_HANDS,
        object: key.clone(),
        text: format!("stays in the repository, but {how}; turn off pruning in an earlier commit"),
    })
}

pub fn add_forced_edits(forecasts: &mut [Forecast], forced: &[&Key]) {
    for forecast in forecasts {
        let refusals = forecast.notes.iter().filter(|note| note.check == REFUSED);
        let mut keys: Vec<Key> = refusals.map(|note| note.object.clone()).collect();
        keys.retain(|key| forced.iter().any(|other| other.may_be(key)));
        keys.dedup();
        for key in keys {
            forecast.add_unknown(&key, Cause::whole_object(&key), Reason::Forced);
        }
    }
}
