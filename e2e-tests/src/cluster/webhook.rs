//! Serves policies over TLS at policy-server's routes, and notes each request that arrives.

use std::collections::HashMap;
use std::net::Ipv4Addr;
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::Result;
use http_body_util::{BodyExt, Full, Limited};
use hyper::body::{Bytes, Incoming};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Request, Response, StatusCode};
use hyper_util::rt::TokioIo;
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::runtime::Runtime;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::ServerConfig;
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer};

use super::pki::{Pki, cryptography};
use crate::host::Policy;
use crate::request::text;

/// policy-server's limit.
const MAX_BODY_BYTES: usize = 2 << 20;

/// A request that reached a policy.
#[derive(Debug, Clone)]
pub struct Arrival {
    pub policy: String,
    pub operation: String,
    pub user: String,
    pub kind: String,
    pub namespace: String,
    pub name: String,
    pub is_denied: bool,
    /// It is the one update that gives a machine its ID.
    pub sets_provider_id: bool,
}

/// What the server's connections share.
struct State {
    policies: HashMap<String, Policy>,
    arrivals: Mutex<Vec<Arrival>>,
}

/// Dropping it closes every connection.
pub struct WebhookServer {
    pub port: u16,
    state: Arc<State>,
    _runtime: Runtime,
}

impl WebhookServer {
    pub fn start(pki: &Pki, policies: HashMap<String, Policy>) -> Result<Self> {
        let chain = vec![CertificateDer::from_pem_slice(pki.certificate.as_bytes())?];
        let tls = ServerConfig::builder_with_provider(cryptography())
            .with_safe_default_protocol_versions()?
            .with_no_client_auth()
            .with_single_cert(chain, PrivateKeyDer::from_pem_slice(pki.key.as_bytes())?)?;
        let runtime = Runtime::new()?;
        let listener = runtime.block_on(TcpListener::bind((Ipv4Addr::LOCALHOST, 0)))?;
        let port = listener.local_addr()?.port();
        let state = Arc::new(State {
            policies,
            arrivals: Mutex::default(),
        });
        runtime.spawn(serve(
            listener,
            TlsAcceptor::from(Arc::new(tls)),
            state.clone(),
        ));
        Ok(WebhookServer {
            port,
            state,
            _runtime: runtime,
        })
    }

    pub fn arrivals(&self) -> Vec<Arrival> {
        self.state
            .arrivals
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .clone()
    }
}

async fn serve(listener: TcpListener, tls: TlsAcceptor, state: Arc<State>) {
    while let Ok((socket, _)) = listener.accept().await {
        let tls = tls.clone();
        let state = state.clone();
        tokio::spawn(async move {
            socket.set_nodelay(true)?;
            let connection = TokioIo::new(tls.accept(socket).await?);
            http1::Builder::new()
                .serve_connection(connection, service_fn(|request| respond(request, &state)))
                .await?;
            anyhow::Ok(())
        });
    }
}

async fn respond(
    request: Request<Incoming>,
    state: &State,
) -> hyper::http::Result<Response<Full<Bytes>>> {
    match review(request, state).await {
        Ok(body) => Response::builder()
            .header("Content-Type", "application/json")
            .body(body.to_string().into()),
        Err(status) => Response::builder().status(status).body(Full::default()),
    }
}

async fn review(request: Request<Incoming>, state: &State) -> Result<Value, StatusCode> {
    let id = request.uri().path().strip_prefix("/validate/");
    let (id, policy) = id
        .and_then(|id| state.policies.get_key_value(id))
        .ok_or(StatusCode::NOT_FOUND)?;
    let body = Limited::new(request.into_body(), MAX_BODY_BYTES)
        .collect()
        .await;
    let body = body.map_err(|_| StatusCode::PAYLOAD_TOO_LARGE)?.to_bytes();
    let review: Value = serde_json::from_slice(&body).map_err(|_| StatusCode::BAD_REQUEST)?;
    let request = &review["request"];

    let [operation, user, kind, namespace, name] = [
        "/operation",
        "/userInfo/username",
        "/kind/kind",
        "/namespace",
        "/name",
    ]
    .map(|at| text(request, at).to_owned());
    let [old_id, new_id] =
        ["/oldObject/spec/providerID", "/object/spec/providerID"].map(|at| text(request, at));
    let verdict = policy.review(request);
    let sets_provider_id = old_id.is_empty() && !new_id.is_empty();
    let arrival = Arrival {
        policy: id.clone(),
        operation,
        user,
        kind,
        namespace,
        name,
        is_denied: !verdict.allowed,
        sets_provider_id,
    };
    state
        .arrivals
        .lock()
        .unwrap_or_else(PoisonError::into_inner)
        .push(arrival);

    let response = verdict.to_admission_response(&request["uid"]);
    Ok(json!({
        "apiVersion": "admission.k8s.io/v1",
        "kind": "AdmissionReview",
        "response": response,
    }))
}
