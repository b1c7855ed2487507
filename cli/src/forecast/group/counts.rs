//! The machines that a group has, and how many of them suit its new spec.

use capi_guard::internal::BeforeAfter;
use capi_guard::internal::contract::kinds::MACHINE_POOL;
use capi_guard::internal::contract::rollout;
use capi_guard::internal::kubernetes::View;
use capi_guard::internal::providers::{self, MachineConfigs};
use k8s_openapi::jiff::Timestamp;
use serde_json::Value;

use crate::forecast::reason::Reason;
use crate::forecast::sides::ClusterChange;
use crate::graph::Resource;
use crate::graph::difference::Difference;
use crate::graph::group::Group;
use crate::graph::outdating::{self, Outdating};
use crate::graph::rollout::Rollout;

/// A group's machines, counted where they are known and otherwise assumed from its old spec.
#[derive(Default)]
pub struct MachineCounts {
    /// `None` where manifests leave the size to others.
    pub size: Option<usize>,
    /// How many could stay.
    pub current: usize,
    /// How many are being deleted.
    pub leaving: usize,
    /// How many Machines were found to be outdated. `None` where they are only assumed.
    pub outdated: Option<usize>,
    /// Whether any could not stay.
    pub is_outdated: bool,
    /// Why the others could not stay.
    pub cause: Option<Outdating>,
    pub doubts: Vec<Doubt>,
}

/// Something that may replace machines, where only the Machines could tell.
pub struct Doubt {
    pub difference: Difference,
    pub reason: Reason,
}

impl MachineCounts {
    pub fn new(change: &ClusterChange<'_>, objects: BeforeAfter<&Resource>) -> Self {
        let built = change
            .built_cluster()
            .and_then(|cluster| cluster.group(&objects.before.key));
        match built {
            Some(group) if !group.is_pool() => MachineCounts::counted(change, group, objects),
            _ if objects.after.is(MACHINE_POOL) => MachineCounts {
                outdated: built.map(|_| 0),
                ..MachineCounts::assumed(objects.before, None)
            },
            _ if objects.after.kind().is_control_plane() => {
                MachineCounts::assumed_for_control_plane(objects)
            }
            _ => MachineCounts::assumed_for_workers(objects),
        }
    }

    /// Counts every machine as outdated, as a new template makes it.
    pub fn outdate_all(&mut self) {
        self.current = 0;
        self.is_outdated = true;
        self.outdated = self.outdated.and(self.size);
    }

    /// Counts no machine as outdated, for a group that will not replace any.
    pub fn keep_all(&mut self) {
        self.current = self.size.unwrap_or(0).saturating_sub(self.leaving);
    }

    fn counted(
        change: &ClusterChange<'_>,
        group: &Group<'_>,
        objects: BeforeAfter<&Resource>,
    ) -> Self {
        let now = time_of_rollout(change.now, objects);
        let rollout = Rollout::towards(change.sides.before.graph, group, objects.after, now);
        MachineCounts {
            size: Some(group.machines.len()),
            current: rollout.current,
            leaving: group
                .machines
                .iter()
                .filter(|machine| machine.is_being_deleted())
                .count(),
            outdated: Some(rollout.outdated),
            is_outdated: rollout.cause.is_some(),
            cause: rollout.cause,
            doubts: Vec::new(),
        }
    }

    /// All the machines that the old spec asks for. They are all outdated, or all current.
    fn assumed(group: &Resource, cause: Option<Outdating>) -> Self {
        let spec = group.group();
        let has_default_size = spec.replicas.is_unset() && !spec.scaling.is_left_to_others();
        let size = if has_default_size {
            Some(1)
        } else {
            spec.replicas.count()
        };
        let current = if cause.is_some() {
            0
        } else {
            size.unwrap_or(0)
        };
        MachineCounts {
            size,
            current,
            is_outdated: cause.is_some(),
            cause,
            ..MachineCounts::default()
        }
    }

    fn assumed_for_workers(objects: BeforeAfter<&Resource>) -> Self {
        let cause = outdating::between_templates(objects).or_else(|| new_deadline(objects));
        let mut counts = MachineCounts::assumed(objects.before, cause);
        counts.doubt_a_backlog(objects);
        counts
    }

    fn doubt_a_backlog(&mut self, objects: BeforeAfter<&Resource>) {
        let waits = objects.map(|object| object.group().defers_rollouts());
        if self.cause.is_none() && waits.before && !waits.after {
            self.add_doubt(Difference::at(&["spec"]), Reason::RolloutNoLongerWaits);
        }
    }

    fn assumed_for_control_plane(objects: BeforeAfter<&Resource>) -> Self {
        let groups = objects.map(Resource::group);
        let outside_config =
            Outdating::by_first(in_version_and_template(objects)).or_else(|| new_deadline(objects));
        if outside_config.is_some() {
            return MachineCounts::assumed(objects.before, outside_config);
        }

        let MachineConfigs { first, later } = config_differences(objects);
        let mut counts =
            MachineCounts::assumed(objects.before, later.clone().map(Outdating::by_spec));
        match (first, later) {
            (Some(_), Some(_)) => return counts,
            (None, None) => {}
            (Some(difference), None) | (None, Some(difference)) => {
                // The first Machine is taken to stay, and the doubt says that it may not.
                counts.current = counts.current.max(1).min(counts.size.unwrap_or(0));
                counts.add_doubt(difference, Reason::FirstMachineDiffers);
            }
        }

        counts.doubt_a_backlog(objects);
        let days = groups.map(|group| group.rollout.days_before_expiry.as_ref());
        if let Some(new) = days.after
            && days.before.is_none_or(|old| old.value < new.value)
        {
            counts.add_doubt(Difference::at(new.keys), Reason::CertificatesExpire);
        }
        counts
    }

    fn add_doubt(&mut self, difference: Difference, reason: Reason) {
        self.doubts.push(Doubt { difference, reason });
    }
}

/// Every edit of a group's own spec that outdates the Machines from before it.
pub fn outdating_edits(objects: BeforeAfter<&Resource>) -> Vec<Difference> {
    if objects.before.has_the_content_of(objects.after) {
        return Vec::new();
    }
    let mut edits = if objects.after.kind().is_control_plane() {
        in_version_and_template(objects)
    } else {
        outdating::in_templates(objects)
    };
    if let Some(known) = providers::control_plane(&objects.after.key.kind) {
        let specs = objects.map(|object| object.value(&["spec"]));
        edits.extend(outdating::in_config(known, specs.as_ref()));
    }
    edits.extend(new_deadline(objects).map(|outdating| outdating.difference));
    edits
}

fn in_version_and_template(control_planes: BeforeAfter<&Resource>) -> Vec<Difference> {
    let groups = control_planes.map(Resource::group);
    let fields = rollout::version_and_template_differences(control_planes.after.object(), groups);
    let within = |keys| outdating::in_field(keys, control_planes);
    fields.into_iter().flat_map(within).collect()
}

fn new_deadline(objects: BeforeAfter<&Resource>) -> Option<Outdating> {
    let keys = rollout::new_deadline(objects.map(Resource::group))?;
    outdating::in_field(keys, objects)
        .pop()
        .map(Outdating::by_deadline)
}

/// A time that the change itself sets counts as one that has come.
fn time_of_rollout(now: Timestamp, objects: BeforeAfter<&Resource>) -> Timestamp {
    match outdating::rollout_time(objects.after) {
        Some(time) if new_deadline(objects).is_some() => time.max(now),
        _ => now,
    }
}

/// What outdates the first Machine that the old spec made, and what outdates the later ones.
fn config_differences(objects: BeforeAfter<&Resource>) -> MachineConfigs<Option<Difference>> {
    let for_all = |difference: Option<Difference>| MachineConfigs {
        first: difference.clone(),
        later: difference,
    };
    let Some(known) = providers::control_plane(&objects.after.key.kind) else {
        return for_all(None);
    };
    let specs = objects.map(|object| object.value(&["spec"]));
    let Some(difference) = outdating::in_config(known, specs.as_ref())
        .into_iter()
        .next()
    else {
        return for_all(None);
    };
    let Some(configs) = (known.first_and_later_config)(&specs.before) else {
        return for_all(Some(difference));
    };
    let difference_for = |config: &Value| {
        let built_from =
            (known.built_from)(known, &specs.after, View::NULL, View::from_value(config))?;
        outdating::in_config(known, BeforeAfter::new(&built_from, &specs.after))
            .into_iter()
            .next()
    };
    MachineConfigs {
        first: difference_for(&configs.first),
        later: difference_for(&configs.later),
    }
}
