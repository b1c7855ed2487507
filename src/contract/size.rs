//! How many Machines a group asks for, and who decides that.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use serde_json::Value;

use super::fields::Fields;
use crate::kubernetes::Keys;

pub const REPLICAS: Keys = &["spec", "replicas"];
pub const AUTOSCALER_MIN: &str = "cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size";
pub const AUTOSCALER_MAX: &str = "cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size";
pub const MANAGED_BY_THE_CLOUD: &str = "cluster.x-k8s.io/replicas-managed-by";

/// The fields that decide the size of a deployment or a pool.
pub const WORKER_SIZE: &[Keys] = &[
    REPLICAS,
    &["metadata", "annotations", AUTOSCALER_MIN],
    &["metadata", "annotations", AUTOSCALER_MAX],
    &["metadata", "annotations", MANAGED_BY_THE_CLOUD],
];

/// The `replicas` of a group or of a topology's entry.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum Replicas {
    #[default]
    Unset,
    Count(usize),
    /// Something that is no count, such as a variable that is yet to be filled in.
    Unreadable(Value),
}

/// What the annotations of a deployment or a pool say about who scales it.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Scaling {
    autoscaler_min: Option<String>,
    autoscaler_max: Option<String>,
    /// Its `replicas` follows the cloud, and not the other way round. Only a pool can be.
    pub is_left_to_the_cloud: bool,
}

impl Replicas {
    pub(super) fn take(fields: &mut Fields, keys: Keys) -> Self {
        if let Some(count) = fields.take(keys) {
            return Replicas::Count(count);
        }
        fields
            .take(keys)
            .map_or(Replicas::Unset, Replicas::Unreadable)
    }

    pub fn count(&self) -> Option<usize> {
        match self {
            Replicas::Count(count) => Some(*count),
            Replicas::Unset | Replicas::Unreadable(_) => None,
        }
    }

    pub fn is_unset(&self) -> bool {
        *self == Replicas::Unset
    }

    /// The field as it is written.
    pub fn to_value(&self) -> Value {
        match self {
            Replicas::Unset => Value::Null,
            Replicas::Count(count) => (*count).into(),
            Replicas::Unreadable(value) => value.clone(),
        }
    }
}

impl Scaling {
    pub fn from_annotations(annotations: &BTreeMap<String, String>, is_pool: bool) -> Self {
        let manager = annotations.get(MANAGED_BY_THE_CLOUD);
        Scaling {
            autoscaler_min: annotations.get(AUTOSCALER_MIN).cloned(),
            autoscaler_max: annotations.get(AUTOSCALER_MAX).cloned(),
            is_left_to_the_cloud: is_pool && manager.is_some_and(|manager| manager != "false"),
        }
    }

    pub fn is_autoscaled(&self) -> bool {
        self.autoscaler_min.is_some() && self.autoscaler_max.is_some()
    }

    /// The size below which the autoscaler does not take it.
    pub fn least_size(&self) -> Option<usize> {
        self.autoscaler_max.as_ref()?;
        self.autoscaler_min.as_ref()?.parse().ok()
    }

    /// The sizes that the autoscaler may give it, if both bounds are numbers.
    pub fn bounds(&self) -> Option<RangeInclusive<usize>> {
        Some(self.least_size()?..=self.autoscaler_max.as_ref()?.parse().ok()?)
    }

    /// The most Machines that a group with these replicas can come to have, if that is known.
    pub fn greatest_size(&self, replicas: &Replicas) -> Option<usize> {
        if self.is_autoscaled() {
            return self.autoscaler_max.as_ref()?.parse().ok();
        }
        replicas.count().filter(|_| !self.is_left_to_others())
    }

    /// Whether the autoscaler or the cloud may decide the size.
    pub fn is_left_to_others(&self) -> bool {
        *self != Scaling::default()
    }

    /// The size that Cluster API gives a group that is written with no `replicas`. A new group had
    /// 0.
    pub fn default_size(&self, old_size: usize) -> usize {
        let number = |bound: &Option<String>| bound.as_ref()?.parse::<usize>().ok();
        match (number(&self.autoscaler_min), number(&self.autoscaler_max)) {
            (Some(min), Some(_)) if old_size < min => min,
            (Some(_), Some(max)) => old_size.min(max),
            _ => 1,
        }
    }
}
