//! Gives each difference its place in a forecast: an effect, a change in place, a note, or
//! `unknown`. Only what is listed as harmless gets none.

use capi_guard::internal::BeforeAfter;
use capi_guard::internal::contract::kinds::{self, CLUSTER, MACHINE_POOL};
use capi_guard::internal::contract::{edits, steering};
use capi_guard::internal::kubernetes::GroupKind;
use capi_guard::internal::names::{
    CLUSTER_NAME_LABEL, CORE_GROUP, DEPLOYMENT_NAME_LABEL, PAUSED_ANNOTATION, REMEDIATE_ANNOTATION,
};
use capi_guard::internal::providers::edits::{Listed, Meaning, find};
use serde_json::Value;

use super::effect::{Action, Cause, Forecast, HEALTH_CHECK_CHANGE, REFUSED, fields};
use super::reason::Reason;
use super::sides::ClusterChange;
use crate::graph::Key;
use crate::graph::difference::Difference;

/// The differences that concern one object.
pub struct Account<'a> {
    change: &'a ClusterChange<'a>,
    object: &'a Key,
    /// What is said of a field that is not listed.
    otherwise: Reason,
    /// Whether a dry run shows if the write is refused, so that no list has to.
    is_tried: bool,
    in_place: Vec<Cause>,
    new_machines_only: Vec<Cause>,
    health_checks: Vec<Cause>,
    refused: Vec<Cause>,
    replacing: Vec<Cause>,
    unknown: Vec<(Cause, Reason)>,
}

impl<'a> Account<'a> {
    pub fn new(change: &'a ClusterChange<'a>, object: &'a Key) -> Self {
        let otherwise = if object.group == CORE_GROUP {
            Reason::NotUnderstood
        } else {
            Reason::ProviderDecides
        };
        Account {
            change,
            object,
            otherwise,
            is_tried: !change.is_from_files(),
            in_place: Vec::new(),
            new_machines_only: Vec::new(),
            health_checks: Vec::new(),
            refused: Vec::new(),
            replacing: Vec::new(),
            unknown: Vec::new(),
        }
    }

    pub fn or_else(self, otherwise: Reason) -> Self {
        Account { otherwise, ..self }
    }

    /// For an object that the topology controller writes, where no dry run reaches.
    pub fn untried(self) -> Self {
        Account {
            is_tried: false,
            ..self
        }
    }

    pub fn add(&mut self, meaning: Meaning, cause: Cause) {
        match meaning {
            Meaning::Harmless => {}
            Meaning::HarmlessToSet if is_set_afterwards(&cause.difference) => {}
            Meaning::HarmlessWithoutPools if !self.may_have_pools() => {}
            Meaning::HarmlessWithoutPools => self.add_unknown(cause, Reason::PoolProviderDecides),
            Meaning::NewMachinesOnly => self.new_machines_only.push(cause),
            Meaning::InPlace => self.in_place.push(cause),
            Meaning::HealthCheck => self.health_checks.push(cause),
            Meaning::Replaces => self.replacing.push(cause),
            Meaning::Refused if self.is_tried => self.add_unknown(cause, self.otherwise.clone()),
            Meaning::Refused if cause.difference.has_both_values() => self.refused.push(cause),
            Meaning::Refused => self.add_unknown(cause, Reason::MayBeRefused),
            Meaning::DependsOnRelease => self.add_unknown(cause, Reason::DependsOnRelease),
            Meaning::HarmlessToSet | Meaning::Unknown => {
                self.add_unknown(cause, self.otherwise.clone());
            }
        }
    }

    pub fn add_unknown(&mut self, cause: Cause, reason: Reason) {
        self.unknown.push((cause, reason));
    }

    /// A difference whose path starts with `spec`, in an object of this kind.
    pub fn add_in_spec(&mut self, kind: GroupKind<'_>, cause: Cause) {
        let meaning = meaning_in_spec(kind, &cause.difference);
        if cause
            .difference
            .is_within(&["spec", "controlPlaneEndpoint"])
        {
            if meaning == Meaning::Refused && !self.is_tried && cause.difference.has_both_values() {
                self.refused.push(cause.clone());
            }
            return self.add_unknown(cause, Reason::OtherEndpoint);
        }
        self.add(meaning, cause);
    }

    /// A difference that `listed` may have, by its path without the first `skipped` keys.
    pub fn add_by_list(&mut self, listed: &[Listed], skipped: usize, cause: Cause) {
        let entry = find(
            listed,
            cause.difference.path.get(skipped..).unwrap_or_default(),
        );
        self.add(entry.map_or(Meaning::Unknown, |entry| entry.meaning), cause);
    }

    /// A difference in a label or an annotation. `if_harmless` is what one means that steers
    /// nothing.
    pub fn add_in_metadata(&mut self, cause: Cause, if_harmless: Meaning) {
        let key = cause.difference.path.last().cloned().unwrap_or_default();
        let is_set = is_set_afterwards(&cause.difference);
        match steering::meaning_of(&key) {
            Meaning::Harmless => self.add(if_harmless, cause),
            Meaning::HarmlessToSet if is_set => self.add(if_harmless, cause),
            _ if self.is_filled_in_alike(&key, &cause.difference) => {}
            _ if key == PAUSED_ANNOTATION => self.add_lifted_pause(cause),
            _ if key == REMEDIATE_ANNOTATION && !is_set => self.add(if_harmless, cause),
            _ if key == REMEDIATE_ANNOTATION && if_harmless == Meaning::InPlace => {
                self.add_unknown(cause, Reason::MarksEveryMachine);
            }
            _ => self.add_unknown(cause, Reason::NotUnderstood),
        }
    }

    pub fn add_lifted_pause(&mut self, cause: Cause) {
        let Some(cluster) = self.change.built_cluster() else {
            return self.add_unknown(cause, Reason::ChangedWhilePaused);
        };
        // These are compared with their Machines, which shows what has waited.
        let is_counted = self.object.kind() == CLUSTER
            || cluster
                .group(self.object)
                .is_some_and(|group| !group.is_pool());
        if !is_counted {
            self.add(Meaning::Unknown, cause);
        }
    }

    /// Whether it is a label that Cluster API sets itself, and that is not given another value.
    fn is_filled_in_alike(&self, key: &str, difference: &Difference) -> bool {
        let own_value = match key {
            CLUSTER_NAME_LABEL => &self.change.cluster.name,
            DEPLOYMENT_NAME_LABEL => &self.object.name,
            _ => return false,
        };
        let kind = self.object.kind();
        if kind.is_template() || kinds::is_shared(kind) || kinds::is_add_on(kind) {
            return true;
        }
        // An object that has only come to this cluster through the label is another matter.
        let before = &self.change.sides.before;
        let is_newcomer = before.graph.first_with_key(self.object).is_some()
            && !before
                .members
                .iter()
                .any(|member| member.key == *self.object);
        let is_own = |value: &Value| value.is_null() || value == own_value.as_str();
        !is_newcomer
            && difference
                .values
                .iter()
                .flat_map(BeforeAfter::both)
                .all(is_own)
    }

    fn may_have_pools(&self) -> bool {
        let after = &self.change.sides.after;
        let Some(root) = after.root() else {
            return true;
        };
        let entries = root.topology().into_iter().flat_map(|found| &found.workers);
        let mut lists = entries.filter_map(|entry| entry.kind.worker_list());
        lists.any(|list| list.kind == MACHINE_POOL)
            || after.members.iter().any(|member| member.is(MACHINE_POOL))
    }

    /// Takes out the differences that replace a pool's instances.
    pub fn take_replacing(&mut self) -> Vec<Cause> {
        std::mem::take(&mut self.replacing)
    }

    /// `machines` is how many a change in place reaches.
    pub fn close(self, machines: Option<usize>, forecast: &mut Forecast) {
        let object = self.object;
        for (cause, reason) in self.unknown {
            forecast.add_unknown(object, cause, reason);
        }
        let unnumbered = Reason::NumberNotStated;
        forecast.add_all(Action::Replace, object, None, self.replacing, unnumbered);

        let reason = if forecast.has_effect(Action::Replace, object) {
            Reason::ReplacesNothingItself
        } else if self.otherwise == Reason::UnknownControlPlane {
            Reason::ManagedByTheCloud
        } else {
            Reason::MachinesStay
        };
        forecast.add_all(Action::InPlace, object, machines, self.in_place, reason);
        let ending = ", since only new ones get it";
        forecast.note_no_machine(object, &self.new_machines_only, ending);
        if !self.health_checks.is_empty() {
            let verb = if self.health_checks.len() == 1 {
                "changes"
            } else {
                "change"
            };
            let text = format!(
                "{} {verb}; a Machine that then counts as unhealthy is replaced",
                fields(&self.health_checks)
            );
            forecast.note(HEALTH_CHECK_CHANGE, object, text);
        }
        if !self.refused.is_empty() {
            let text = format!("its webhook refuses another {}", fields(&self.refused));
            forecast.note(REFUSED, object, text);
        }
    }
}

pub fn meaning_in_spec(kind: GroupKind<'_>, difference: &Difference) -> Meaning {
    let entry = edits::in_spec(kind, difference.path.get(1..).unwrap_or_default());
    entry.map_or(Meaning::Unknown, |entry| entry.meaning)
}

/// The differences between two values. Go takes an empty list for none.
pub fn differences(keys: &[&str], values: BeforeAfter<&Value>) -> Vec<Difference> {
    let is_nothing = |value: &Value| value.is_null() || value.as_array().is_some_and(Vec::is_empty);
    let mut all = Difference::between(keys, values);
    all.retain(|difference| {
        let mut values = difference.values.iter().flat_map(BeforeAfter::both);
        // With no path of its own, it is between an empty mapping and none.
        let is_whole = difference.path.len() == keys.len();
        !values.all(|value| is_nothing(value) || (is_whole && value.is_object()))
    });
    all
}

/// Whether the path leads to a label or an annotation.
pub fn is_in_metadata(difference: &Difference) -> bool {
    matches!(
        &difference.path[..],
        [.., parent, section, _] if parent == "metadata" && (section == "labels" || section == "annotations"),
    )
}

fn is_set_afterwards(difference: &Difference) -> bool {
    let values = difference.values.as_ref();
    values.is_some_and(|values| !values.after.is_null() && values.after != "false")
}
