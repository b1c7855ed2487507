//! Reads what is installed around Cluster API's objects.

use std::collections::HashMap;

use anyhow::{Context, Result};
use capi_guard::internal::contract::status::paused_since;
use capi_guard::internal::kubernetes::{DEFINITION, GroupKind, Json};
use capi_guard::internal::policy::markers::HELD_LABEL;
use capi_guard::settings::Settings;
use futures::future::join;
use futures::{StreamExt, stream};
use k8s_openapi::api::admissionregistration::v1::ValidatingWebhook;
use k8s_openapi::api::apps::v1::Deployment;
use k8s_openapi::jiff::Timestamp;
use kube::api::GetParams;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::CONCURRENCY;
use super::client::path_segment;
use super::management::Management;
use crate::graph::installation::{
    InstalledPolicy, POLICY_NAME, PolicySpec, Seen, is_providers_definition, policy_named,
};
use crate::graph::{Key, Resource};

impl Management {
    pub async fn installed_policy(&self) -> InstalledPolicy {
        let (settings, webhooks) = join(self.policy_spec(POLICY_NAME), self.webhooks()).await;
        InstalledPolicy {
            settings: settings.map(|spec| spec.settings),
            webhooks: seen(webhooks),
        }
    }

    pub async fn policy_spec(&self, name: &str) -> Seen<PolicySpec> {
        let read = async || {
            let text = self.whole(&policy_named(name)).await?;
            let policy = Json::parse(text.as_bytes())?;
            let spec = policy.view().get("spec");
            Ok(PolicySpec {
                settings: Settings::read(spec.get("settings"))?,
                is_enforced: spec.get("mode").text().is_none_or(|mode| mode == "protect"),
            })
        };
        seen(read().await)
    }

    async fn webhooks(&self) -> Result<Vec<ValidatingWebhook>> {
        #[derive(Deserialize)]
        struct Configuration {
            webhooks: Option<Vec<ValidatingWebhook>>,
        }
        let of_kind = |kind| {
            self.everywhere::<Configuration>(GroupKind {
                group: "admissionregistration.k8s.io",
                kind,
            })
        };
        let (mutating, validating) = join(
            of_kind("MutatingWebhookConfiguration"),
            of_kind("ValidatingWebhookConfiguration"),
        )
        .await;
        let all = mutating?
            .into_iter()
            .chain(validating?)
            .flat_map(|found| found.webhooks)
            .flatten();
        Ok(all
            .filter(|webhook| webhook.name.contains(POLICY_NAME))
            .collect())
    }

    pub async fn deployments(&self) -> Seen<Vec<Deployment>> {
        seen(
            self.everywhere(GroupKind {
                group: "apps",
                kind: "Deployment",
            })
            .await,
        )
    }

    /// The CRDs of Cluster API and its providers, without their schemas.
    pub async fn definitions(&self) -> Result<Vec<Resource>> {
        Ok(self
            .list(&Key::new(DEFINITION, "", ""))
            .await?
            .into_iter()
            .filter(is_providers_definition)
            .collect())
    }

    /// The markers have no time, so this goes by the controller's condition, or by the last write
    /// of whoever set the label. A restored object brings older times along, and was held when it
    /// was made.
    pub async fn held_since(&self, held: &[&Resource]) -> HashMap<Key, Timestamp> {
        let since = async |resource: &&Resource| {
            let created = resource.metadata().creation_timestamp.clone();
            let noted = match paused_since(resource.object()) {
                None => self.time_of_held_label(&resource.key).await,
                Some(time) => Some(time.0),
            };
            Some((resource.key.clone(), created.map(|time| time.0).max(noted)?))
        };
        stream::iter(held)
            .map(since)
            .buffer_unordered(CONCURRENCY)
            .filter_map(async |found| found)
            .collect()
            .await
    }

    async fn time_of_held_label(&self, key: &Key) -> Option<Timestamp> {
        let managers = Resource::parse(self.whole(key).await.ok()?)
            .ok()?
            .metadata()
            .managed_fields
            .clone()?;
        let times = managers.into_iter().filter_map(|manager| {
            manager.fields_v1?.0["f:metadata"]["f:labels"].get(format!("f:{HELD_LABEL}"))?;
            Some(manager.time?.0)
        });
        times.min()
    }

    /// An object's JSON, with its managed fields.
    async fn whole(&self, key: &Key) -> Result<String> {
        self.client
            .send(
                self.requests_for(key)?
                    .1
                    .get(&path_segment(&key.name), &GetParams::default())?,
            )
            .await
    }

    async fn everywhere<T: DeserializeOwned>(&self, kind: GroupKind<'_>) -> Result<Vec<T>> {
        let (_, requests) = self.requests_for(&Key::new(kind, "", ""))?;
        // serde's own error could quote a Deployment's environment.
        let read = |item: &str| {
            serde_json::from_str(item)
                .ok()
                .with_context(|| format!("an item is no {}", kind.kind))
        };
        self.client
            .list(|parameters| requests.list(&parameters), read)
            .await
    }
}

fn seen<T>(read: Result<T>) -> Seen<T> {
    read.map_err(|error| error.to_string())
}
