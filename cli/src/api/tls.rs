//! A CA that is its own serving certificate. kubectl accepts that, and rustls does not.

use std::sync::Arc;

use anyhow::Result;
use hyper_rustls::{FixedServerNameResolver, HttpsConnectorBuilder};
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::rt::TokioExecutor;
use kube::Config;
use kube::client::ConfigExt;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{WebPkiServerVerifier, verify_server_name};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{CertificateError, DigitallySignedStruct, Error, RootCertStore, SignatureScheme};
use tower::{BoxError, ServiceBuilder};

/// kube's own client, unless one of the CAs names a host. kube has no way to change only the
/// verifier.
pub fn client(config: Config) -> Result<kube::Client> {
    let roots: Vec<CertificateDer<'static>> = config
        .root_cert
        .iter()
        .flatten()
        .cloned()
        .map(CertificateDer::from)
        .collect();
    if config.accept_invalid_certs || config.proxy_url.is_some() || !roots.iter().any(can_serve) {
        return Ok(config.try_into()?);
    }
    let mut store = RootCertStore::empty();
    store.add_parsable_certificates(roots.iter().cloned());
    let mut tls = config.rustls_client_config()?;
    let usual =
        WebPkiServerVerifier::builder_with_provider(store.into(), tls.crypto_provider().clone())
            .build()?;
    tls.dangerous()
        .set_certificate_verifier(Arc::new(RootsMayServe { roots, usual }));

    let mut https = HttpsConnectorBuilder::new()
        .with_tls_config(tls)
        .https_or_http();
    if let Some(name) = config.tls_server_name.clone() {
        https = https.with_server_name_resolver(FixedServerNameResolver::new(name.try_into()?));
    }
    let mut tcp = HttpConnector::new();
    tcp.enforce_http(false);
    tcp.set_connect_timeout(config.connect_timeout);
    let http = hyper_util::client::legacy::Client::builder(TokioExecutor::new())
        .build(https.enable_http1().wrap_connector(tcp));
    let layers = ServiceBuilder::new()
        .layer(config.base_uri_layer())
        .option_layer(config.auth_layer()?)
        .layer(config.extra_headers_layer()?);
    Ok(kube::Client::new(
        layers.map_err(BoxError::from).service(http),
        config.default_namespace,
    ))
}

fn can_serve(certificate: &CertificateDer<'_>) -> bool {
    let parsed = x509_parser::parse_x509_certificate(certificate);
    parsed.is_ok_and(|(_, parsed)| {
        parsed.validity().is_valid() && matches!(parsed.subject_alternative_name(), Ok(Some(_)))
    })
}

/// Whether a request failed because no trusted CA signed the server's certificate.
pub fn is_unknown_authority(error: &anyhow::Error) -> bool {
    matches!(
        cause(error),
        Some(Error::InvalidCertificate(
            CertificateError::UnknownIssuer | CertificateError::BadSignature
        ))
    )
}

/// An `io::Error` does not list what it wraps among its sources.
pub fn cause(error: &anyhow::Error) -> Option<&Error> {
    error.chain().find_map(|mut cause| {
        while let Some(inner) = cause
            .downcast_ref::<std::io::Error>()
            .and_then(std::io::Error::get_ref)
        {
            cause = inner;
        }
        cause.downcast_ref()
    })
}

/// A verifier that also accepts a server whose certificate is itself a trusted CA.
#[derive(Debug)]
struct RootsMayServe {
    roots: Vec<CertificateDer<'static>>,
    usual: Arc<WebPkiServerVerifier>,
}

impl ServerCertVerifier for RootsMayServe {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        if !self
            .roots
            .iter()
            .any(|root| root == certificate && can_serve(root))
        {
            return self
                .usual
                .verify_server_cert(certificate, intermediates, name, ocsp, now);
        }
        verify_server_name(&ParsedCertificate::try_from(certificate)?, name)
            .map(|()| ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.usual
            .verify_tls12_signature(message, certificate, signature)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.usual
            .verify_tls13_signature(message, certificate, signature)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.usual.supported_verify_schemes()
    }
}
