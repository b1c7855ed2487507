//! What is installed in a management cluster around Cluster API's objects, as far as it could be
//! read.

use std::collections::HashMap;

use capi_guard::internal::contract::kinds::{INSTALLER_GROUPS, is_cluster_api_group};
use capi_guard::internal::names::CORE_GROUP;
use capi_guard::internal::providers::{self, PROVIDERS};
use capi_guard::object::GroupKind;
use capi_guard::settings::Settings;
use k8s_openapi::api::admissionregistration::v1::{RuleWithOperations, ValidatingWebhook};
use k8s_openapi::api::apps::v1::Deployment;
use k8s_openapi::jiff::Timestamp;

use super::{Key, Resource};

pub const POLICY_NAME: &str = "capi-guard";
pub const LOOKUPS_POLICY: &str = "capi-guard-lookups";
/// The policy for Namespaces and CRDs.
pub const CONTAINERS_POLICY: &str = "capi-guard-protect";

/// The main policy.
pub fn policy() -> Key {
    policy_named(POLICY_NAME)
}

pub fn policy_named(name: &str) -> Key {
    Key::new(
        GroupKind {
            group: "policies.kubewarden.io",
            kind: "ClusterAdmissionPolicy",
        },
        "",
        name,
    )
}

/// A part, or why it could not be read.
pub type Seen<T> = Result<T, String>;

/// The policy, the tools and the CRDs of a management cluster.
pub struct Installation {
    pub policy: InstalledPolicy,
    pub lookups_policy: Seen<PolicySpec>,
    pub containers_policy: Seen<PolicySpec>,
    pub deployments: Seen<Vec<Deployment>>,
    /// The CRDs of Cluster API and its providers.
    pub definitions: Seen<Vec<Resource>>,
    /// What became of a dry run that has a mistake, and of one that asks to be held.
    pub mistake: Answer,
    pub restore: Answer,
    pub held_since: HashMap<Key, Timestamp>,
}

/// What a ClusterAdmissionPolicy says beside its webhook.
#[derive(Clone)]
pub struct PolicySpec {
    pub settings: Settings,
    /// In monitor mode, its denials are only logged.
    pub is_enforced: bool,
}

/// The policy's settings and webhooks, as the cluster has them.
pub struct InstalledPolicy {
    pub settings: Seen<Settings>,
    /// The webhooks with capi-guard in their name. Mutating ones are read as validating ones, since
    /// the fields that matter here are the same.
    pub webhooks: Seen<Vec<ValidatingWebhook>>,
}

/// The API server's answer to a dry run.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Answer {
    Accepted {
        is_held: bool,
        /// The rules of the policy that warned.
        warned_by: Vec<&'static str>,
    },
    Refused(Refusal),
}

/// A request that the API server did not carry out.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Refusal {
    pub by: Objector,
    pub message: String,
}

/// What stopped a request.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Objector {
    /// The policy, for this rule.
    Rule(&'static str),
    /// The policy, with a message that ends in no rule's ID.
    Policy,
    /// The API server could not call the policy.
    UnreachablePolicy,
    /// The user may not make the request.
    Authorization,
    Other,
}

impl InstalledPolicy {
    /// The one that judges Cluster API's objects.
    pub fn main_webhook(&self) -> Option<&ValidatingWebhook> {
        self.webhooks
            .iter()
            .flatten()
            .filter(|webhook| !webhook.name.contains(LOOKUPS_POLICY))
            .find(|webhook| matches(webhook, CORE_GROUP, "DELETE"))
    }

    pub fn lookups_webhook(&self) -> Option<&ValidatingWebhook> {
        let mut webhooks = self.webhooks.iter().flatten();
        webhooks.find(|webhook| webhook.name.contains(LOOKUPS_POLICY))
    }

    /// Whether any policy sees the DELETE of a Namespace, or of a CRD.
    pub fn sees_deletion_of(&self, container: GroupKind<'_>) -> bool {
        // The policy for lookups has the group of Namespaces too, for Secrets.
        self.webhooks
            .iter()
            .flatten()
            .filter(|webhook| !webhook.name.contains(LOOKUPS_POLICY))
            .any(|webhook| matches(webhook, container.group, "DELETE"))
    }

    /// If the settings cannot be read, a webhook rule for the `scale` subresource shows that
    /// `protect.all` is on.
    pub fn protects_all(&self) -> bool {
        let is_scale = |rule: &RuleWithOperations| {
            rule.resources
                .iter()
                .flatten()
                .any(|name| name.ends_with("/scale"))
        };
        let has_scale_rule = || {
            self.main_webhook()
                .is_some_and(|webhook| webhook.rules.iter().flatten().any(is_scale))
        };
        self.settings
            .as_ref()
            .map_or_else(|_| has_scale_rule(), |settings| settings.protect.all)
    }
}

/// Whether the API server calls a webhook for this operation on some kind of this group.
pub fn matches(webhook: &ValidatingWebhook, group: &str, operation: &str) -> bool {
    let has = |list: &Option<Vec<String>>, wanted| {
        list.iter()
            .flatten()
            .any(|entry| entry == wanted || entry == "*")
    };
    webhook
        .rules
        .iter()
        .flatten()
        .any(|rule| has(&rule.api_groups, group) && has(&rule.operations, operation))
}

/// A CRD is named `resource.group`.
pub fn group_of_definition(definition: &Resource) -> &str {
    definition
        .key
        .name
        .split_once('.')
        .map_or("", |(_, group)| group)
}

/// By its group or, for a provider in a group of its own, by the label that names a version of the
/// contract.
pub fn is_providers_definition(definition: &Resource) -> bool {
    let group = group_of_definition(definition);
    let mut labels = definition.metadata().labels.iter().flatten();
    let is_host = providers::hosts()
        .any(|host| definition.key.name == format!("{}.{}", host.resource, host.kind.group));
    let is_ours = is_cluster_api_group(group)
        || is_host
        || labels.any(|(key, _)| key.starts_with("cluster.x-k8s.io/v1"));
    is_ours && !INSTALLER_GROUPS.contains(&group)
}

/// Whether a group's objects are never named by a Cluster, so that the policy need not see them.
pub fn is_companion(group: &str) -> bool {
    PROVIDERS
        .iter()
        .any(|provider| provider.companion_groups.contains(&group))
}
