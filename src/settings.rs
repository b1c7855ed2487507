//! The policy's settings. `docs/settings.md` describes them for users.

mod read;

use crate::finding::Severity;
use crate::rules::RULES;

pub use read::InvalidSettings;

pub const DEFAULT_RESTORE_LABEL: &str = "capi-guard/restore-mode";

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Settings {
    /// In the order of [`RULES`]; `None` is `ignore`.
    pub(crate) severities: [Option<Severity>; RULES.len()],
    pub strict_duplicate_refs: bool,
    pub provider_id: ProviderIdSettings,
    pub restore: RestoreSettings,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct ProviderIdSettings {
    /// If not empty, the only schemes allowed.
    pub schemes: Vec<String>,
    pub exempt_kinds: Vec<String>,
    /// The form that the cloud controller writes; `None` is `keep`.
    pub hetzner_bare_metal: Option<HetznerForm>,
}

impl ProviderIdSettings {
    pub fn is_exempt(&self, kind: &str) -> bool {
        self.exempt_kinds.iter().any(|exempt| exempt == kind)
    }
}

/// The two spellings of a Hetzner bare-metal server's ID.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum HetznerForm {
    Hrobot,
    HcloudBm,
}

impl HetznerForm {
    pub fn prefix(self) -> &'static str {
        match self {
            HetznerForm::Hrobot => "hrobot://",
            HetznerForm::HcloudBm => "hcloud://bm-",
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct RestoreSettings {
    pub enabled: bool,
    pub label: String,
    pub users: Vec<String>,
    pub hold_all: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Settings {
            severities: std::array::from_fn(|index| Some(RULES[index].default)),
            strict_duplicate_refs: false,
            provider_id: ProviderIdSettings::default(),
            restore: RestoreSettings {
                enabled: true,
                label: DEFAULT_RESTORE_LABEL.to_owned(),
                users: Vec::new(),
                hold_all: false,
            },
        }
    }
}

impl Settings {
    /// What a rule's findings count as; `None` if it is ignored.
    pub fn severity(&self, rule: &str) -> Option<Severity> {
        RULES.iter().zip(self.severities).find(|(known, _)| known.id == rule)?.1
    }
}
