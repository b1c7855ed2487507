//! Asks the policy, through dry runs that store nothing.

use anyhow::Result;
use capi_guard::internal::contract::kinds::MACHINE;
use capi_guard::internal::contract::refs::spelled;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Status;
use kube::api::PostParams;
use serde_json::{Value, json};

use super::management::Management;
use crate::graph::installation::Answer;
use crate::graph::{Key, Resource};

const NAME: &str = "capi-guard-doctor";

impl Management {
    /// A Machine, because no feature gate turns that kind off and no other object has to exist for it.
    pub async fn probe(&self, labels: Value, provider_id: Option<&str>) -> Result<Answer> {
        self.probe_in(&self.namespace, labels, provider_id).await
    }

    pub async fn probe_in(&self, namespace: &str, labels: Value, provider_id: Option<&str>) -> Result<Answer> {
        let (served, requests) = self.requests_for(&Key::new(MACHINE, namespace, ""))?;
        let version = &served.resource.api_version;
        let infrastructure = ["infrastructure.cluster.x-k8s.io/v1beta1", "DoctorMachine", namespace, NAME];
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
        let dry_run = PostParams { dry_run: true, ..PostParams::default() };
        let (head, body) = self.client.exchange(requests.create(&dry_run, machine.to_string().into_bytes())?).await?;
        if !head.status.is_success() {
            let message = serde_json::from_slice::<Status>(&body).ok().and_then(|status| status.message);
            return Ok(Answer::Refused { code: head.status.as_u16(), message: message.unwrap_or_default() });
        }
        let warnings = head.headers.get_all("warning").iter().filter_map(|warning| warning.to_str().ok());
        let is_held = Resource::parse(String::from_utf8(body)?)?.is_held();
        Ok(Answer::Accepted { is_held, warnings: warnings.map(str::to_owned).collect() })
    }
}
