//! The policy's settings. `docs/settings.md` describes them for users.

mod strict;

use std::borrow::Cow;
use std::fmt;

use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::finding::Severity;
use super::markers::{HELD_LABEL, PAUSED_SPEC_LABEL};
use crate::kubernetes::{View, is_kind, is_label_key};
use crate::providers::hetzner::HetznerForm;
use crate::providers::id_form::is_scheme;
pub use strict::InvalidSettings;
use strict::TextRule;

pub const DEFAULT_RESTORE_LABEL: &str = "capi-guard/restore-mode";

/// Start from [`Settings::default`] or [`Settings::parse`].
#[derive(Debug, Clone, Default, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Settings {
    /// The rules that are not at their default.
    #[serde(deserialize_with = "rules")]
    pub(super) rules: Vec<(String, Action)>,
    #[serde(rename = "duplicateRefs", deserialize_with = "duplicate_refs")]
    pub strict_duplicate_refs: bool,
    #[serde(rename = "providerID")]
    pub provider_id: ProviderIdSettings,
    pub restore: RestoreSettings,
    #[serde(rename = "maxSeverity")]
    pub(super) max_severity: Action,
    pub protect: ProtectSettings,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Action {
    #[default]
    Deny,
    Warn,
    Ignore,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct ProviderIdSettings {
    /// If not empty, the only schemes allowed.
    pub schemes: Vec<String>,
    pub exempt_kinds: Vec<String>,
    /// The form that the cloud controller writes. `None` is `keep`.
    #[serde(deserialize_with = "hetzner_form")]
    pub hetzner_bare_metal: Option<HetznerForm>,
}

#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct RestoreSettings {
    pub enabled: bool,
    pub label: String,
    pub users: Vec<String>,
    pub hold_all: bool,
}

impl Default for RestoreSettings {
    fn default() -> Self {
        RestoreSettings { enabled: true, label: DEFAULT_RESTORE_LABEL.to_owned(), users: Vec::new(), hold_all: false }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
#[non_exhaustive]
pub struct ProtectSettings {
    pub all: bool,
    /// The percentage of a group's replicas that one write may remove.
    pub max_scale_down: u8,
    /// User names. In that of a service account, `*` stands for any namespace.
    pub controllers: Cow<'static, [Cow<'static, str>]>,
}

pub const NAMESPACE_CONTROLLER: &str = "system:serviceaccount:kube-system:namespace-controller";
/// The user of all Kubernetes' own controllers, where they have no service accounts.
pub const CONTROLLER_MANAGER: &str = "system:kube-controller-manager";
pub const IN_ANY_NAMESPACE: &str = "system:serviceaccount:*:";

impl Default for ProtectSettings {
    fn default() -> Self {
        const CONTROLLERS: &[Cow<'static, str>] = &[
            Cow::Borrowed("system:serviceaccount:*:capi-manager"),
            Cow::Borrowed("system:serviceaccount:*:capi-kubeadm-control-plane-manager"),
            Cow::Borrowed("system:serviceaccount:kube-system:generic-garbage-collector"),
            Cow::Borrowed(NAMESPACE_CONTROLLER),
            Cow::Borrowed(CONTROLLER_MANAGER),
        ];
        ProtectSettings { all: false, max_scale_down: 50, controllers: Cow::Borrowed(CONTROLLERS) }
    }
}

impl ProtectSettings {
    pub fn is_controller(&self, user: &str) -> bool {
        let account = user.strip_prefix("system:serviceaccount:").and_then(|account| account.split_once(':'));
        self.controllers.iter().any(|controller| match controller.strip_prefix(IN_ANY_NAMESPACE) {
            Some(wanted) => account.is_some_and(|(_, name)| name == wanted),
            None => controller == user,
        })
    }
}

fn is_user(name: &str) -> bool {
    !name.is_empty() && name.trim().len() == name.len() && !name.as_bytes().contains(&b'*')
}

/// What each setting that is text, or a list of texts, has to be.
const TEXTS: &[TextRule] = &[
    TextRule { setting: ["providerID", "schemes"], expected: "a scheme without ://, such as aws", is_valid: is_scheme },
    TextRule { setting: ["providerID", "exemptKinds"], expected: "a kind, such as AWSMachine", is_valid: is_kind },
    TextRule {
        setting: ["restore", "users"],
        expected: "an exact user name, without wildcards",
        // A wildcard would match nobody, and the restore would run unprotected.
        is_valid: is_user,
    },
    TextRule {
        setting: ["protect", "controllers"],
        expected: "an exact user name, or system:serviceaccount:*:NAME for an account in any namespace",
        is_valid: |user| is_user(user.strip_prefix(IN_ANY_NAMESPACE).unwrap_or(user)),
    },
    TextRule {
        setting: ["restore", "label"],
        expected: "a label key other than the hold markers, such as capi-guard/restore-mode",
        is_valid: |key| is_label_key(key) && key != HELD_LABEL && key != PAUSED_SPEC_LABEL,
    },
];

impl Settings {
    /// An absent or `null` value keeps its default.
    pub(super) fn read_with_rules(json: View<'_>, rule_ids: &[&'static str]) -> Result<Self, InvalidSettings> {
        strict::read(json, rule_ids, TEXTS)
    }
}

impl Action {
    pub(super) fn severity(self) -> Option<Severity> {
        match self {
            Action::Deny => Some(Severity::Deny),
            Action::Warn => Some(Severity::Warn),
            Action::Ignore => None,
        }
    }
}

impl ProviderIdSettings {
    pub fn is_exempt(&self, kind: &str) -> bool {
        self.exempt_kinds.iter().any(|exempt| exempt == kind)
    }
}

/// A map would cost more to build and to search than these few entries.
fn rules<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<(String, Action)>, D::Error> {
    struct Entries;

    impl<'de> Visitor<'de> for Entries {
        type Value = Vec<(String, Action)>;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("a mapping")
        }

        fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
            std::iter::from_fn(|| map.next_entry().transpose()).collect()
        }
    }
    deserializer.deserialize_map(Entries)
}

fn duplicate_refs<'de, D: Deserializer<'de>>(deserializer: D) -> Result<bool, D::Error> {
    #[derive(Default, Deserialize)]
    #[serde(default, deny_unknown_fields)]
    struct DuplicateRefs {
        strict: bool,
    }
    Ok(DuplicateRefs::deserialize(deserializer)?.strict)
}

fn hetzner_form<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<HetznerForm>, D::Error> {
    #[derive(Deserialize)]
    #[serde(rename_all = "kebab-case")]
    enum Choice {
        Keep,
        Hrobot,
        HcloudBm,
    }
    Ok(match Choice::deserialize(deserializer)? {
        Choice::Keep => None,
        Choice::Hrobot => Some(HetznerForm::Hrobot),
        Choice::HcloudBm => Some(HetznerForm::HcloudBm),
    })
}
