//! A plain client, for the set-up and bulk work that would be slow through kubectl.

use std::time::Duration;

use anyhow::{Result, ensure};
use serde_json::{Value, json};
use ureq::Agent;
use ureq::http::Request;
use ureq::tls::{Certificate, RootCerts, TlsConfig};

use super::pki::{Pki, cryptography};
use crate::request::{plural, text};

/// A client of one API server, as one user.
#[derive(Clone)]
pub struct Api {
    agent: Agent,
    server: String,
    token: String,
    impersonated: Option<String>,
    has_full_rights: bool,
}

/// The API server's answer.
pub struct Reply {
    pub status: u16,
    pub body: Value,
    pub warnings: Vec<String>,
}

impl Api {
    pub(super) fn new(server: String, pki: &Pki, token: String) -> Result<Self> {
        let tls = TlsConfig::builder()
            .root_certs(RootCerts::new_with_certs(&[Certificate::from_pem(
                pki.ca.as_bytes(),
            )?]))
            .unversioned_rustls_crypto_provider(cryptography());
        let config = Agent::config_builder()
            .tls_config(tls.build())
            .proxy(None)
            .http_status_as_error(false);
        // With fewer, busy callers would spend their time on handshakes.
        let config = config
            .max_idle_connections(32)
            .max_idle_connections_per_host(32);
        let agent = config
            .timeout_global(Some(Duration::from_secs(60)))
            .build()
            .into();
        Ok(Api {
            agent,
            server,
            token,
            impersonated: None,
            has_full_rights: true,
        })
    }

    /// With full rights, under another name.
    pub fn impersonating(&self, user: &str) -> Self {
        Api {
            impersonated: Some(user.to_owned()),
            ..self.clone()
        }
    }

    /// With no rights but those that this user is bound to.
    pub fn limited_to(&self, user: &str) -> Self {
        Api {
            has_full_rights: false,
            ..self.impersonating(user)
        }
    }

    pub fn send(&self, method: &str, path: &str, body: Option<&Value>) -> Result<Reply> {
        let content_type = if method == "PATCH" {
            "application/merge-patch+json"
        } else {
            "application/json"
        };
        let mut request = Request::builder()
            .method(method)
            .uri(format!("{}{path}", self.server))
            .header("Authorization", format!("Bearer {}", self.token))
            .header("Content-Type", content_type);
        if let Some(user) = &self.impersonated {
            request = request.header("Impersonate-User", user);
            if self.has_full_rights {
                request = request.header("Impersonate-Group", "system:masters");
            }
        }
        let mut response = self
            .agent
            .run(request.body(body.map(Value::to_string).unwrap_or_default())?)?;
        let warnings = response.headers().get_all("Warning").iter();
        let warnings = warnings
            .map(|warning| String::from_utf8_lossy(warning.as_bytes()).into_owned())
            .collect();
        let body = response
            .body_mut()
            .with_config()
            .limit(u64::MAX)
            .read_to_vec()?;
        Ok(Reply {
            status: response.status().as_u16(),
            body: serde_json::from_slice(&body).unwrap_or_default(),
            warnings,
        })
    }

    /// The body of a reply that has to be a success.
    pub fn call(&self, method: &str, path: &str, body: Option<&Value>) -> Result<Value> {
        let reply = self.send(method, path, body)?;
        ensure!(
            reply.status < 300,
            "{method} {path}: {} {}",
            reply.status,
            text(&reply.body, "/message")
        );
        Ok(reply.body)
    }

    pub fn create(&self, object: &Value) -> Result<Value> {
        self.call("POST", &collection_path(object), Some(object))
    }

    /// The stored object with this one's kind and name.
    pub fn get(&self, object: &Value) -> Result<Value> {
        self.call("GET", &object_path(object), None)
    }

    pub fn patch(&self, object: &Value, patch: &Value) -> Result<Value> {
        self.call("PATCH", &object_path(object), Some(patch))
    }

    /// In every namespace if `namespace` is empty.
    pub fn list(&self, api_version: &str, kind: &str, namespace: &str) -> Result<Vec<Value>> {
        let mut list = self.call(
            "GET",
            &collection_path(&named(api_version, kind, namespace, "")),
            None,
        )?;
        let mut items: Vec<Value> = serde_json::from_value(list["items"].take())?;
        for item in &mut items {
            item["apiVersion"] = json!(api_version);
            item["kind"] = json!(kind);
        }
        Ok(items)
    }
}

/// An object with nothing but its identity. An empty namespace means none.
pub use capi_guard_fixtures::named;

pub fn collection_path(object: &Value) -> String {
    let api_version = text(object, "/apiVersion");
    let root = if api_version.contains('/') {
        "apis"
    } else {
        "api"
    };
    let resource = plural(text(object, "/kind"));
    match text(object, "/metadata/namespace") {
        "" => format!("/{root}/{api_version}/{resource}"),
        namespace => format!("/{root}/{api_version}/namespaces/{namespace}/{resource}"),
    }
}

pub fn object_path(object: &Value) -> String {
    format!(
        "{}/{}",
        collection_path(object),
        text(object, "/metadata/name")
    )
}
