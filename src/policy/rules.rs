//! The list of rules, and the settings that depend on it. To add a rule, add its file, its `mod`
//! line and its entry in `RULES`.

pub mod cloud_provider;
pub mod cluster_network;
pub mod deletion_order;
pub mod duplicate_refs;
pub mod externally_managed;
pub mod fixed_field;
pub mod held_deletion;
pub mod ignored_annotation;
pub mod ineffective_pause;
pub mod machine_selector;
pub mod node_join;
pub mod protected_deletion;
pub mod provider_id;
pub mod removed_flag;
pub mod rollout;
pub mod runaway;
pub mod scale_down;
pub mod template_ref;
pub mod version_fit;

use super::finding::Severity;
use super::rule::Rule;
use super::settings::{InvalidSettings, Settings};
use crate::kubernetes::{Json, View};

/// Every rule, in the order in which findings are reported.
pub static RULES: &[Rule] = &[
    duplicate_refs::RULE,
    provider_id::RULE,
    held_deletion::RULE,
    externally_managed::RULE,
    cloud_provider::RULE,
    machine_selector::RULE,
    ineffective_pause::RULE,
    protected_deletion::RULE,
    scale_down::RULE,
    rollout::RULE,
    deletion_order::RULE,
    runaway::RULE,
    template_ref::RULE,
    removed_flag::RULE,
    node_join::RULE,
    cluster_network::RULE,
    fixed_field::RULE,
    version_fit::RULE,
    ignored_annotation::RULE,
];

impl Settings {
    /// Reads settings from JSON. An absent or `null` value keeps its default.
    pub fn parse(text: &[u8]) -> Result<Self, InvalidSettings> {
        let json = Json::parse(text)
            .map_err(|cause| InvalidSettings(vec![format!("the settings are {cause}")]))?;
        Settings::read(json.view())
    }

    #[doc(hidden)]
    pub fn read(json: View<'_>) -> Result<Self, InvalidSettings> {
        let ids: Vec<&str> = RULES.iter().map(|rule| rule.id).collect();
        let mut settings = Settings::read_with_rules(json, &ids)?;
        // Spelling out a default gives the same settings as leaving it out.
        settings.rules.retain(|id, action| {
            RULES
                .iter()
                .any(|rule| rule.id == id && action.severity() != Some(rule.default))
        });
        Ok(settings)
    }

    /// What a rule's findings count as. `None` if it is ignored, or if there is no such rule.
    pub fn severity(&self, rule: &str) -> Option<Severity> {
        self.severity_of(RULES.iter().find(|known| known.id == rule)?)
    }

    pub(crate) fn severity_of(&self, rule: &Rule) -> Option<Severity> {
        match self.rules.get(rule.id) {
            Some(action) => self.capped(action.severity()?),
            None => self.capped(rule.default),
        }
    }

    /// What is left of a severity under `maxSeverity`.
    #[doc(hidden)]
    pub fn capped(&self, severity: Severity) -> Option<Severity> {
        match self.max_severity.severity()? {
            Severity::Warn => Some(Severity::Warn),
            Severity::Deny => Some(severity),
        }
    }
}
