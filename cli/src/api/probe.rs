//! Asks the policy, through dry runs that store nothing.

use anyhow::Result;
use capi_guard::internal::contract::kinds::MACHINE;
use capi_guard::internal::contract::refs::{ObjectId, spelled};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Status;
use kube::api::PostParams;
use serde_json::{Value, json};

use super::management::Management;
use super::messages;
use crate::graph::installation::{Answer, Refusal};
use crate::graph::{Key, Resource};

const NAME: &str = "capi-guard-doctor";

impl Management {
    /// Tries to create a Machine. That kind is used because no feature gate turns that kind off and
    /// no other object has to exist for it.
    pub async fn probe(&self, labels: Value, provider_id: Option<&str>) -> Result<Answer> {
        self.probe_in(&self.namespace, labels, provider_id).await
    }

    pub async fn probe_in(
        &self,
        namespace: &str,
        labels: Value,
        provider_id: Option<&str>,
    ) -> Result<Answer> {
        let (served, requests) = self.requests_for(&Key::new(MACHINE, namespace, ""))?;
        let version = &served.resource.api_version;
        let infrastructure = ObjectId {
            api_version: "infrastructure.cluster.x-k8s.io/v1beta1",
            kind: "DoctorMachine",
            namespace,
            name: NAME,
        };
        let machine = json!({
            "apiVersion": version,
            "kind": MACHINE.kind,
            "metadata": {"name": NAME, "namespace": namespace, "labels": labels},
            "spec": {
                "clusterName": NAME,
                "bootstrap": {"dataSecretName": NAME},
                "infrastructureRef": spelled(version, infrastructure),
                "providerID": provider_id,
            },
        });
        let dry_run = PostParams {
            dry_run: true,
            ..PostParams::default()
        };
        let (head, body) = self
            .client
            .exchange(requests.create(&dry_run, machine.to_string().into_bytes())?)
            .await?;
        if !head.status.is_success() {
            let message = serde_json::from_slice::<Status>(&body)
                .ok()
                .and_then(|status| status.message);
            let message = message.unwrap_or_default();
            return Ok(Answer::Refused(Refusal {
                by: messages::objector(head.status.as_u16(), &message),
                message,
            }));
        }
        let is_held = Resource::parse(String::from_utf8(body)?)?.is_held();
        let warned_by = messages::policys_warnings(&head.headers)
            .iter()
            .map(|warning| warning.rule)
            .collect();
        Ok(Answer::Accepted { is_held, warned_by })
    }
}
