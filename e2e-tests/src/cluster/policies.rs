//! Turns the manifests in `policies/` into webhooks, as Kubewarden's controller does.

use std::collections::HashMap;

use anyhow::Result;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};

use super::Cluster;
use super::api::{Api, collection_path, named, object_path};
use super::lookups::{self, POLICY_SERVER};
use super::webhook::WebhookServer;
use crate::daemon::wait_until;
use crate::host::Policy;
use crate::module::Module;
use crate::project::{self, output_of, program};
use crate::request::text;

const MAIN: &str = "capi-guard";
pub const LOOKUPS: &str = "capi-guard-lookups";

/// What `kubectl apply -k` would send for a folder of the project.
pub fn build(folder: &str) -> Result<Vec<Value>> {
    let yaml = output_of(
        program("kubectl")?
            .arg("kustomize")
            .arg(project::path(folder)),
    )?;
    capi_guard_manifests::read_values(yaml.as_bytes()).map_err(anyhow::Error::msg)
}

/// Policies that are being served, and that the API server calls.
pub struct Installation {
    pub server: WebhookServer,
    pub registration: Registration,
}

/// The webhook configurations of an installation.
pub struct Registration {
    api: Api,
    configurations: Vec<Value>,
}

/// Serves and registers each ClusterAdmissionPolicy among the manifests, and waits until they
/// apply. The cluster must serve Cluster API's `Cluster` at v1beta2.
pub fn install(cluster: &Cluster, manifests: &[Value]) -> Result<Installation> {
    let mut policies = HashMap::new();
    let mut webhooks = Vec::new();
    for manifest in manifests {
        if manifest["kind"] == "ClusterAdmissionPolicy" {
            policies.insert(id(manifest), load(cluster, &manifest["spec"])?);
            webhooks.push(manifest);
        } else if manifest["metadata"]["name"] == LOOKUPS {
            grant(&cluster.api, manifest)?;
        }
    }
    let server = WebhookServer::start(&cluster.pki, policies)?;
    // The API server learns in order of the mutating ones, and of the validating ones. The last
    // of each is probed.
    webhooks.sort_by_key(|manifest| {
        let name = text(manifest, "/metadata/name");
        (name == MAIN, name == LOOKUPS)
    });
    let configurations: Vec<Value> = webhooks
        .iter()
        .map(|manifest| configuration(manifest, server.port, &cluster.pki.ca))
        .collect();
    for configuration in &configurations {
        cluster.api.create(configuration)?;
    }
    wait_until("the webhooks to apply", || {
        probe(&cluster.api).map(|_| !server.arrivals().is_empty())
    })?;
    if webhooks
        .iter()
        .any(|manifest| manifest["metadata"]["name"] == LOOKUPS)
    {
        wait_for_lookups(&cluster.api, &server)?;
    }
    Ok(Installation {
        server,
        registration: Registration {
            api: cluster.api.clone(),
            configurations,
        },
    })
}

fn load(cluster: &Cluster, spec: &Value) -> Result<Policy> {
    let settings = spec["settings"].clone();
    let mut policy = Policy::new(Module::annotated()?, settings, spec["mutating"] == true)?;
    let allowed = spec["contextAwareResources"].as_array().cloned();
    policy.get_resource = Some(lookups::answer_from(
        &cluster.api,
        allowed.unwrap_or_default(),
    ));
    policy.timeout = spec["timeoutEvalSeconds"]
        .as_u64()
        .unwrap_or(policy.timeout);
    Ok(policy)
}

/// Stores policy-server's role or its binding, which an earlier installation may have left.
fn grant(api: &Api, manifest: &Value) -> Result<()> {
    if api.get(manifest).is_err() {
        api.create(manifest)?;
    }
    let is_bound = manifest["subjects"][0]["namespace"] == "kubewarden";
    let cluster = object_path(&named(
        "cluster.x-k8s.io/v1beta2",
        "Cluster",
        "default",
        "probe",
    ));
    wait_until("policy-server's role", || {
        Ok(!is_bound
            || api
                .limited_to(POLICY_SERVER)
                .send("GET", &cluster, None)?
                .status
                != 403)
    })
}

fn wait_for_lookups(api: &Api, server: &WebhookServer) -> Result<()> {
    let mut secret = named("v1", "Secret", "default", "probe-ca");
    secret["metadata"]["labels"] = json!({"cluster.x-k8s.io/cluster-name": "probe"});
    api.create(&secret)?;
    wait_until("the policy for lookups to apply", || {
        api.send(
            "DELETE",
            &format!("{}?dryRun=All", object_path(&secret)),
            None,
        )?;
        Ok(server
            .arrivals()
            .iter()
            .any(|arrival| arrival.kind == "Secret"))
    })?;
    api.patch(&secret, &json!({"metadata": {"labels": null}}))?;
    api.call("DELETE", &object_path(&secret), None).map(drop)
}

impl Registration {
    /// Removes the webhooks, and waits until the API server has noticed.
    pub fn remove(self) -> Result<()> {
        for configuration in &self.configurations {
            self.api.call("DELETE", &object_path(configuration), None)?;
        }
        wait_until("the webhooks to go", || probe(&self.api))
    }
}

/// Tries a create that every main policy speaks up about, and says whether it passed in silence.
fn probe(api: &Api) -> Result<bool> {
    let mut cluster = named("cluster.x-k8s.io/v1beta2", "Cluster", "default", "probe");
    cluster["metadata"]["annotations"] = json!({"cluster.x-k8s.io/paused": "false"});
    cluster["spec"] =
        json!({"infrastructureRef": {"apiGroup": "example.com", "kind": "Probe", "name": "probe"}});
    let reply = api.send(
        "POST",
        &format!("{}?dryRun=All", collection_path(&cluster)),
        Some(&cluster),
    )?;
    Ok(reply.status < 300 && reply.warnings.is_empty())
}

fn id(manifest: &Value) -> String {
    format!("clusterwide-{}", text(manifest, "/metadata/name"))
}

fn configuration(manifest: &Value, port: u16, ca: &str) -> Value {
    let id = id(manifest);
    let spec = &manifest["spec"];
    // Kubewarden leaves out its own namespace, and keeps only the selector's expressions.
    let mut namespaces = vec![json!({
        "key": "kubernetes.io/metadata.name",
        "operator": "NotIn",
        "values": ["kubewarden"],
    })];
    namespaces.extend(
        spec["namespaceSelector"]["matchExpressions"]
            .as_array()
            .into_iter()
            .flatten()
            .cloned(),
    );
    let mut webhook = json!({
        "name": format!("{id}.kubewarden.admission"),
        "clientConfig": {
            "url": format!("https://127.0.0.1:{port}/validate/{id}"),
            "caBundle": BASE64_STANDARD.encode(ca),
        },
        "namespaceSelector": {"matchExpressions": namespaces},
        "sideEffects": "None",
        "admissionReviewVersions": ["v1"],
    });
    for key in [
        "rules",
        "failurePolicy",
        "matchPolicy",
        "matchConditions",
        "objectSelector",
        "timeoutSeconds",
    ] {
        webhook[key] = spec[key].clone();
    }
    let kind = if spec["mutating"] == true {
        "MutatingWebhookConfiguration"
    } else {
        "ValidatingWebhookConfiguration"
    };
    let mut configuration = named("admissionregistration.k8s.io/v1", kind, "", &id);
    configuration["webhooks"] = json!([webhook]);
    configuration
}
