//! The net result for a group: what is outdated is replaced as far as it is still wanted.

use capi_guard::internal::BeforeAfter;
use capi_guard::internal::contract::kinds::MACHINE_POOL;
use capi_guard::internal::contract::size::REPLICAS;
use serde_json::Value;

use super::counts::MachineCounts;
use super::{GroupForecaster, Replacement};
use crate::forecast::account::Account;
use crate::forecast::effect::{Action, Cause, Effect, Forecast};
use crate::forecast::reason::Reason;
use crate::graph::Resource;
use crate::graph::difference::Difference;

const NONE_IS_OUTDATED: &str = ", since none that stays was made from another value";

impl GroupForecaster<'_> {
    pub(super) fn add_net_effects(
        &self,
        objects: BeforeAfter<&Resource>,
        counts: &MachineCounts,
        replacement: Option<Replacement>,
        forecast: &mut Forecast,
    ) {
        let BeforeAfter { before, after } = objects;
        let replicas = objects.map(|object| &object.group().replicas);
        let is_resized = replicas.differs() && !after.group().scaling.is_left_to_the_cloud;
        let keeps_its_size = !is_resized && (after.replicas().is_none() || after.is(MACHINE_POOL));
        let wanted = if keeps_its_size {
            counts.size
        } else {
            wanted_size(before.replicas(), after)
        };

        let (Some(size), Some(wanted)) = (counts.size, wanted) else {
            if is_resized {
                let cause = self.resizing(replicas.map(|replicas| replicas.to_value()));
                forecast.add_unknown(self.key, cause, Reason::SizesNotStated);
            }
            if let Some(Replacement { causes, .. }) = replacement {
                if counts.is_outdated {
                    forecast.add_all(
                        Action::Replace,
                        self.key,
                        None,
                        causes,
                        Reason::NumberNotStated,
                    );
                } else {
                    forecast.note_no_machine(self.key, &causes, NONE_IS_OUTDATED);
                }
            }
            return;
        };
        let size_is_a_guess = self.change.built_cluster().is_none()
            && before.replicas().is_none()
            && !before.kind().is_control_plane();
        if is_resized && size_is_a_guess {
            let cause = self.resizing(BeforeAfter::new(Value::Null, wanted.into()));
            forecast.add_unknown(self.key, cause, Reason::MayBeScaledByHand);
        }

        let resize = |action: Action| {
            let reason = if !is_resized {
                Reason::OtherCount
            } else if after.replicas().is_none() {
                Reason::DefaultSize
            } else {
                Reason::Resized
            };
            let cause = self.resizing(BeforeAfter::new(size.into(), wanted.into()));
            Effect::new(action, self.key, Some(size.abs_diff(wanted)), cause, reason)
        };
        if wanted > size {
            forecast.effects.push(resize(Action::Create));
        }
        let replaced = size.min(wanted).saturating_sub(counts.current);
        match replacement {
            Some(Replacement { causes, reason }) if replaced > 0 => {
                forecast.add_all(Action::Replace, self.key, Some(replaced), causes, reason);
            }
            Some(Replacement { causes, .. }) if !forecast.has_effect(Action::Unknown, self.key) => {
                forecast.note_no_machine(self.key, &causes, NONE_IS_OUTDATED);
            }
            None if replaced > 0 => {
                let causes = vec![(self.trace)(Difference::in_whole_object())];
                let reason = Reason::MachinesBeingDeleted;
                forecast.add_all(Action::Replace, self.key, Some(replaced), causes, reason);
            }
            _ => {}
        }
        if wanted < size {
            forecast.effects.push(resize(Action::Delete));
        }
    }

    fn resizing(&self, sizes: BeforeAfter<Value>) -> Cause {
        (self.trace)(Difference::with_values(REPLICAS, sizes))
    }
}

/// New bounds are harmless if they let in every size that the group may have.
pub(super) fn check_bounds(
    group: &GroupForecaster<'_>,
    objects: BeforeAfter<&Resource>,
    account: &mut Account<'_>,
) {
    let scaling = objects.map(|object| &object.group().scaling);
    if !scaling.after.is_autoscaled() || scaling.before.bounds() == scaling.after.bounds() {
        return;
    }
    let stated = objects.after.replicas().or(objects.before.replicas());
    let possible = stated.map(|size| size..=size).or(scaling.before.bounds());
    let is_within = scaling
        .after
        .bounds()
        .zip(possible)
        .is_some_and(|(new, sizes)| new.contains(sizes.start()) && new.contains(sizes.end()));
    if !is_within {
        let cause = (group.trace)(Difference::at(&["metadata", "annotations"]));
        account.add_unknown(cause, Reason::OutsideNewBounds);
    }
}

/// The size that a group would have. `None` if that is no number, as with an unfilled variable.
pub(super) fn wanted_size(old_size: Option<usize>, group: &Resource) -> Option<usize> {
    let spec = group.group();
    if spec.replicas.is_unset() {
        return Some(spec.scaling.default_size(old_size?));
    }
    spec.replicas.count()
}
