//! When and how a group replaces its Machines.

use k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;
use serde_json::{Value, json};

use super::fields::{Fields, Written};
use crate::kubernetes::Keys;

/// The `rollout` of a group, of a topology's entry or of a class's part.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct RolloutSettings {
    /// A time. Once it has come, whatever was made before it is replaced.
    pub after: Option<Written<String>>,
    /// A control plane replaces a Machine this many days before its certificates expire.
    pub days_before_expiry: Option<Written<u32>>,
    pub strategy: Strategy,
}

/// How Machines are replaced.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Strategy {
    /// `RollingUpdate` or `OnDelete`.
    name: Option<String>,
    max_surge: Option<IntOrString>,
    max_unavailable: Option<IntOrString>,
}

/// The spellings of the rollout's fields, each list with that of v1beta2 first.
pub(super) struct Spellings {
    pub after: &'static [Keys],
    pub days_before_expiry: &'static [Keys],
    pub strategy: &'static [Keys],
}

pub(super) const IN_A_GROUP: Spellings = Spellings {
    after: &[
        &["spec", "rollout", "after"],
        &["spec", "rolloutAfter"],
        &["spec", "upgradeAfter"],
    ],
    days_before_expiry: &[
        &["spec", "rollout", "before", "certificatesExpiryDays"],
        &["spec", "rolloutBefore", "certificatesExpiryDays"],
    ],
    strategy: &[
        &["spec", "rollout", "strategy"],
        &["spec", "strategy"],
        &["spec", "rolloutStrategy"],
    ],
};

pub(super) const IN_AN_ENTRY: Spellings = Spellings {
    after: &[&["rollout", "after"]],
    days_before_expiry: &[],
    strategy: &[&["rollout", "strategy"], &["strategy"]],
};

impl RolloutSettings {
    pub(super) fn take(fields: &mut Fields, spellings: &Spellings) -> Self {
        let mut strategies = spellings
            .strategy
            .iter()
            .map(|keys| Strategy::take(fields, keys));
        let strategy = strategies
            .find(|strategy| *strategy != Strategy::default())
            .unwrap_or_default();
        RolloutSettings {
            after: fields.take_any(spellings.after),
            days_before_expiry: fields.take_any(spellings.days_before_expiry),
            strategy,
        }
    }

    /// The `after` time, if `old` does not have it. The policy has no clock, so any such time
    /// counts as one that will come.
    pub fn deadline_since(&self, old: &RolloutSettings) -> Option<&Written<String>> {
        let old_time = old.after.as_ref().map(|after| &after.value);
        self.after
            .as_ref()
            .filter(|after| Some(&after.value) != old_time)
    }
}

impl Strategy {
    fn take(fields: &mut Fields, keys: Keys) -> Self {
        Strategy {
            name: fields.take_text(&[keys, &["type"]].concat()),
            max_surge: fields.take(&[keys, &["rollingUpdate", "maxSurge"]].concat()),
            max_unavailable: fields.take(&[keys, &["rollingUpdate", "maxUnavailable"]].concat()),
        }
    }

    /// Whether an outdated Machine stays until someone deletes it.
    pub fn is_on_delete(&self) -> bool {
        self.name.as_deref() == Some("OnDelete")
    }

    /// How many Machines a group may have above its replicas. A percentage rounds up.
    pub fn max_surge(&self, replicas: usize) -> usize {
        let limit = self
            .max_surge
            .as_ref()
            .and_then(|limit| in_hundredths(limit, replicas));
        limit.map_or(1, |hundredths| hundredths.div_ceil(100))
    }

    /// How many Machines a deployment may lack. A percentage rounds down.
    pub fn max_unavailable(&self, replicas: usize) -> usize {
        let limit = self
            .max_unavailable
            .as_ref()
            .and_then(|limit| in_hundredths(limit, replicas));
        limit.map_or(0, |hundredths| hundredths / 100)
    }

    /// The strategy as a deployment has it, with Cluster API's default type.
    pub fn to_value(&self) -> Value {
        json!({
            "type": self.name.as_deref().unwrap_or("RollingUpdate"),
            "rollingUpdate": {"maxSurge": self.max_surge, "maxUnavailable": self.max_unavailable},
        })
    }
}

/// A count or a percentage of the replicas, in hundredths of a Machine.
fn in_hundredths(limit: &IntOrString, replicas: usize) -> Option<usize> {
    match limit {
        IntOrString::Int(count) => usize::try_from(*count).ok()?.checked_mul(100),
        IntOrString::String(percentage) => {
            replicas.checked_mul(percentage.strip_suffix('%')?.parse().ok()?)
        }
    }
}
