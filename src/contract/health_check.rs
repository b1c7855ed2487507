//! A topology's health checks, and when a health check stops repairing.

use serde_json::Value;

use crate::kubernetes::{FieldPath, Keys, Step, View};
use crate::names::CONTRACT_VERSIONS;
use crate::providers::drop_empty_parts;

/// The spellings of a limit, and of the range that takes its place if it is set.
const LIMITS: [(Keys, Keys); 2] = [
    (
        &["remediation", "triggerIf", "unhealthyLessThanOrEqualTo"],
        &["remediation", "triggerIf", "unhealthyInRange"],
    ),
    (&["maxUnhealthy"], &["unhealthyRange"]),
];

/// The spellings of the key under which an entry or a part of a class has its health check, in
/// the order of `CONTRACT_VERSIONS`.
const IN_A_TOPOLOGY: [&str; 2] = ["healthCheck", "machineHealthCheck"];

/// A health check repairs nothing while more than this share of its Machines is unhealthy.
pub struct PercentLimit {
    pub percent: usize,
    pub field: FieldPath,
}

impl PercentLimit {
    /// `path` is that of the health check's `spec`.
    pub fn from_spec(spec: View<'_>, path: &FieldPath) -> Option<Self> {
        let (keys, range) = LIMITS.iter().find(|(keys, _)| !spec.at(keys).is_null())?;
        if spec.at(range).text().is_some_and(|range| !range.is_empty()) {
            return None;
        }
        Some(PercentLimit {
            percent: spec.at(keys).text()?.strip_suffix('%')?.parse().ok()?,
            field: keys
                .iter()
                .fold(path.clone(), |path, key| path.join(Step::Key(key))),
        })
    }

    /// The limit that a topology's entry or a class's part sets, given its path.
    pub fn from_entry(entry: View<'_>, path: &FieldPath) -> Option<Self> {
        let key = IN_A_TOPOLOGY.iter().find(|key| !entry.get(key).is_null())?;
        let check = entry.get(key);
        let [enabled, enable] = check.get_all(["enabled", "enable"]);
        if enabled.boolean().or(enable.boolean()) == Some(false) {
            return None;
        }
        PercentLimit::from_spec(check, &path.join(Step::Key(key)))
    }

    /// Cluster API rounds down. A limit of 0% is meant to allow none.
    pub fn rounds_to_none(&self, machines: usize) -> bool {
        self.percent > 0 && machines > 0 && machines.saturating_mul(self.percent) < 100
    }
}

/// Whether an entry says anything of its health check, so that its class's may not count.
pub fn has_its_own(entry: View<'_>) -> bool {
    IN_A_TOPOLOGY.iter().any(|key| {
        let members = entry.get(key).members().unwrap_or_default();
        members.iter().any(|(name, value)| {
            !["enabled", "enable"].contains(&name.as_ref()) || value.boolean() == Some(false)
        })
    })
}

/// The API version and the spec of the health check that an entry gets, if it gets one. Its own
/// takes the place of its class's as a whole.
pub fn spec_for(entry: &Value, part: &Value) -> Option<(&'static str, Value)> {
    let is_off = |key: &&str| entry[key]["enabled"] == false || entry[key]["enable"] == false;
    if IN_A_TOPOLOGY.iter().any(is_off) {
        return None;
    }
    for holder in [entry, part] {
        for (key, version) in IN_A_TOPOLOGY.iter().zip(CONTRACT_VERSIONS) {
            let mut spec = holder[key].clone();
            for pointer in ["/enabled", "/enable", "/remediation/maxInFlight"] {
                if let Some(field) = spec.pointer_mut(pointer) {
                    field.take();
                }
            }
            drop_empty_parts(&mut spec);
            if spec.is_object() {
                return Some((version, spec));
            }
        }
    }
    None
}
