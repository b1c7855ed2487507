//! The policy's settings. `docs/settings.md` describes them for users.

pub(crate) mod shape;
mod validation;

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer};
use serde_json::Value;

use super::finding::Severity;
use crate::kubernetes::View;
use crate::providers;
use crate::providers::hetzner::HetznerForm;
pub use validation::InvalidSettings;

pub const DEFAULT_RESTORE_LABEL: &str = "capi-guard/restore-mode";

/// The policy's settings. Start from [`Settings::default`] or [`Settings::parse`].
#[derive(Debug, Clone, Default, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Settings {
    /// The rules that are not at their default.
    pub(super) rules: BTreeMap<String, Action>,
    #[serde(rename = "duplicateRefs", deserialize_with = "duplicate_refs")]
    pub strict_duplicate_refs: bool,
    #[serde(rename = "providerID")]
    pub provider_id: ProviderIdSettings,
    pub restore: RestoreSettings,
    #[serde(rename = "maxSeverity")]
    pub(super) max_severity: Action,
    pub protect: ProtectSettings,
}

/// What the settings say to do with a rule's findings.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Action {
    #[default]
    Deny,
    Warn,
    Ignore,
}

/// The `providerID` section of the settings.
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

/// The `restore` section of the settings, which says what is held.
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
        RestoreSettings {
            enabled: true,
            label: DEFAULT_RESTORE_LABEL.to_owned(),
            users: Vec::new(),
            hold_all: false,
        }
    }
}

/// The `protect` section of the settings.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
#[non_exhaustive]
pub struct ProtectSettings {
    pub all: bool,
    /// The percentage of a group's replicas that one write may remove.
    pub max_scale_down: u8,
    /// User names. In that of a service account, `*` stands for any namespace.
    pub controllers: Cow<'static, [Cow<'static, str>]>,
    /// A Cluster's protection covers what belongs to it, so the policy asks for the Cluster.
    pub lookups: bool,
}

const CORE_CONTROLLER: &str = "system:serviceaccount:*:capi-manager";
pub const NAMESPACE_CONTROLLER: &str = "system:serviceaccount:kube-system:namespace-controller";
/// The user of all Kubernetes' own controllers, where they have no service accounts.
pub const CONTROLLER_MANAGER: &str = "system:kube-controller-manager";
pub const IN_ANY_NAMESPACE: &str = "system:serviceaccount:*:";

/// How the names start of service accounts and of Kubernetes' own components. `system:admin` is a
/// person.
pub const PROGRAMS: [&str; 4] = [
    "system:serviceaccount:",
    "system:apiserver",
    "system:kube-",
    "system:node:",
];
/// How the account ends through which Argo CD carries out what people click.
pub const ARGO_CD_SERVER: &str = "argocd-server";

impl Default for ProtectSettings {
    fn default() -> Self {
        const OF_KUBERNETES: [&str; 3] = [
            "system:serviceaccount:kube-system:generic-garbage-collector",
            NAMESPACE_CONTROLLER,
            CONTROLLER_MANAGER,
        ];
        let of_control_planes =
            providers::control_planes().filter_map(|known| known.controller_user);
        let controllers = [CORE_CONTROLLER]
            .into_iter()
            .chain(of_control_planes)
            .chain(OF_KUBERNETES);
        ProtectSettings {
            all: false,
            max_scale_down: 50,
            controllers: controllers.map(Cow::Borrowed).collect(),
            lookups: false,
        }
    }
}

impl ProtectSettings {
    /// Each provider and the autoscaler has an account of its own, so their names cannot be listed.
    pub fn is_person(&self, user: &str) -> bool {
        let is_program = PROGRAMS.iter().any(|start| user.starts_with(start));
        (!is_program || user.ends_with(ARGO_CD_SERVER)) && !self.is_controller(user)
    }

    pub fn is_controller(&self, user: &str) -> bool {
        let account = user
            .strip_prefix("system:serviceaccount:")
            .and_then(|account| account.split_once(':'));
        self.controllers.iter().any(
            |controller| match controller.strip_prefix(IN_ANY_NAMESPACE) {
                Some(wanted) => account.is_some_and(|(_, name)| name == wanted),
                None => controller == user,
            },
        )
    }
}

impl Settings {
    /// An absent or `null` value keeps its default.
    pub(super) fn read_with_rules(
        json: View<'_>,
        rule_ids: &[&str],
    ) -> Result<Self, InvalidSettings> {
        if json.is_null() {
            return Ok(Settings::default());
        }
        let invalid = |problem: String| InvalidSettings(vec![problem]);
        let mut written: Value = json.typed().ok_or_else(|| {
            invalid("the settings are nested too deeply, or have too large a number".to_owned())
        })?;
        validation::validate(&written, rule_ids)?;
        remove_nulls(&mut written);
        serde_json::from_value(written).map_err(|error| invalid(error.to_string()))
    }
}

fn remove_nulls(section: &mut Value) {
    if let Value::Object(members) = section {
        members.retain(|_, value| !value.is_null());
        for member in members.values_mut() {
            remove_nulls(member);
        }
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

/// The released field is a plain flag, while users write it as `duplicateRefs.strict`.
fn duplicate_refs<'de, D: Deserializer<'de>>(deserializer: D) -> Result<bool, D::Error> {
    #[derive(Default, Deserialize)]
    #[serde(default, deny_unknown_fields)]
    struct DuplicateRefs {
        strict: bool,
    }
    Ok(DuplicateRefs::deserialize(deserializer)?.strict)
}

/// The released field has `None` where users write `keep`.
fn hetzner_form<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<HetznerForm>, D::Error> {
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
