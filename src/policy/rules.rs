//! The list of rules, and the settings that depend on it. To add a rule, add its file and its name in the list.

use super::finding::Severity;
use super::rule::Rule;
use super::settings::{InvalidSettings, Settings};
use crate::kubernetes::{Json, View};

macro_rules! rules {
    ($($name:ident,)*) => {
        $(pub mod $name;)*
        pub static RULES: &[Rule] = &[$($name::RULE),*];
        const IDS: &[&str] = &[$($name::RULE.id),*];
    };
}

// Findings are reported in this order.
rules! {
    duplicate_refs,
    provider_id,
    held_deletion,
    externally_managed,
    cloud_provider,
    machine_selector,
    ineffective_pause,
    protected_deletion,
    scale_down,
    rollout,
    deletion_order,
    runaway,
    template_ref,
    removed_flag,
    node_join,
    cluster_network,
}

impl Settings {
    /// Reads settings from JSON. An absent or `null` value keeps its default.
    pub fn parse(text: &[u8]) -> Result<Self, InvalidSettings> {
        let json = Json::parse(text).map_err(|cause| InvalidSettings(vec![format!("the settings are {cause}")]))?;
        Settings::read(json.view())
    }

    #[doc(hidden)]
    pub fn read(json: View<'_>) -> Result<Self, InvalidSettings> {
        let mut settings = Settings::read_with_rules(json, IDS)?;
        // Spelling out a default gives the same settings as leaving it out.
        settings
            .rules
            .retain(|(id, action)| RULES.iter().any(|rule| rule.id == id && action.severity() != Some(rule.default)));
        Ok(settings)
    }

    /// What a rule's findings count as. `None` if it is ignored, or if there is no such rule.
    pub fn severity(&self, rule: &str) -> Option<Severity> {
        self.severity_of(RULES.iter().find(|known| known.id == rule)?)
    }

    pub(crate) fn severity_of(&self, rule: &Rule) -> Option<Severity> {
        let set = self.rules.iter().find(|(id, _)| id == rule.id);
        self.capped(set.map_or(Some(rule.default), |(_, action)| action.severity())?)
    }

    /// What is left of a severity under `maxSeverity`.
    #[doc(hidden)]
    pub fn capped(&self, severity: Severity) -> Option<Severity> {
        self.max_severity.severity().map(|cap| if cap == Severity::Warn { cap } else { severity })
    }
}
