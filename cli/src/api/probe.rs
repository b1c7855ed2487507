//! Asks the policy, through dry runs that store nothing.

use anyhow::Result;
use capi_guard::internal::contract::kinds::MACHINE;
use capi_guard::internal::contract::refs::{ObjectId, spelled};
use k8s_openapi::api::authentication::v1::SelfSubjectReview;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Status;
use kube::api::{DeleteParams, Patch, PatchParams, PostParams};
use serde_json::{Value, json};

use super::client::path_segment;
use super::management::Management;
use super::messages;
use crate::checks::doctor::accidents::Destructive;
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
        let request = requests.create(&dry_run, machine.to_string().into_bytes())?;
        let (head, body) = self.client.exchange(request).await?;
        if let Some(refusal) = refusal(&head, &body) {
            return Ok(Answer::Refused(refusal));
        }
        let is_held = Resource::parse(String::from_utf8(body)?)?.is_held();
        let warned_by = messages::policys_warnings(&head.headers)
            .iter()
            .map(|warning| warning.rule)
            .collect();
        Ok(Answer::Accepted { is_held, warned_by })
    }

    /// Tries a destructive write on an object that exists. `None` if it would be carried out.
    pub async fn rehearse(&self, key: &Key, write: &Destructive) -> Result<Option<Refusal>> {
        let (_, requests) = self.requests_for(key)?;
        let name = path_segment(&key.name);
        let dry_run = PatchParams::default().dry_run();
        let request = match write {
            Destructive::Patch(patch) => requests.patch(&name, &dry_run, &Patch::Merge(patch))?,
            Destructive::Scale(patch) => {
                requests.patch_subresource("scale", &name, &dry_run, &Patch::Merge(patch))?
            }
            Destructive::Delete => {
                let mut request = requests.delete(&name, &DeleteParams::default().dry_run())?;
                // That option is in the body, which some proxies drop from a DELETE. With no body,
                // the API server reads the URL.
                *request.uri_mut() = format!("{}?dryRun=All", request.uri().path()).parse()?;
                request
            }
        };
        let (head, body) = self.client.exchange(request).await?;
        Ok(refusal(&head, &body))
    }

    /// The name under which the policy sees our requests. `None` if the API server does not say.
    pub async fn user_name(&self) -> Option<String> {
        let review = json!({"apiVersion": "authentication.k8s.io/v1", "kind": "SelfSubjectReview"});
        let request = kube::core::Request::new("/apis/authentication.k8s.io/v1/selfsubjectreviews")
            .create(&PostParams::default(), review.to_string().into_bytes());
        let answer = self.client.send(request.ok()?).await.ok()?;
        let review: SelfSubjectReview = serde_json::from_str(&answer).ok()?;
        review.status?.user_info?.username
    }
}

fn refusal(head: &http::response::Parts, body: &[u8]) -> Option<Refusal> {
    if head.status.is_success() {
        return None;
    }
    let status = serde_json::from_slice::<Status>(body).ok();
    let message = status.and_then(|status| status.message).unwrap_or_default();
    Some(Refusal {
        by: messages::objector(head.status.as_u16(), &message),
        message,
    })
}
