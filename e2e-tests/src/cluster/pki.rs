//! A throwaway certificate authority, and one certificate for everything on loopback.

use std::fs;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, anyhow};
use base64::Engine;
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD};
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use serde_json::{Value, json};
use tokio_rustls::rustls::crypto::{CryptoProvider, ring};

use crate::project::{output_of, program};

/// All in PEM.
pub struct Pki {
    pub ca: String,
    pub ca_key: String,
    pub certificate: String,
    pub key: String,
}

/// The kind of key that a cluster's certificates have.
#[derive(Clone, Copy)]
pub enum Keys {
    /// Quick to make.
    Ecdsa,
    /// Of 2,048 bits, as kubeadm and Cluster API make them. This needs openssl.
    Rsa,
}

impl Keys {
    fn generate(self) -> Result<KeyPair> {
        Ok(match self {
            Keys::Ecdsa => KeyPair::generate()?,
            Keys::Rsa => {
                let arguments = [
                    "genpkey",
                    "-algorithm",
                    "RSA",
                    "-pkeyopt",
                    "rsa_keygen_bits:2048",
                ];
                KeyPair::from_pem(&output_of(program("openssl")?.args(arguments))?)?
            }
        })
    }
}

impl Pki {
    pub fn create(folder: &Path, keys: Keys) -> Result<Self> {
        let mut authority = CertificateParams::default();
        authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        authority
            .distinguished_name
            .push(DnType::CommonName, "capi-guard tests");
        let authority = CertifiedIssuer::self_signed(authority, keys.generate()?)?;
        let key = keys.generate()?;
        let mut certificate =
            CertificateParams::new(["127.0.0.1", "localhost"].map(str::to_owned))?;
        // The control plane controller looks for this name when it reads the expiry date.
        certificate
            .distinguished_name
            .push(DnType::CommonName, "kube-apiserver");
        let certificate = certificate.signed_by(&key, &authority)?;
        fs::write(folder.join("tls.pub"), key.public_key_pem())?;
        let pki = Pki {
            ca: authority.pem(),
            ca_key: authority.key().serialize_pem(),
            certificate: certificate.pem(),
            key: key.serialize_pem(),
        };
        for (name, pem) in [
            ("ca.crt", &pki.ca),
            ("tls.crt", &pki.certificate),
            ("tls.key", &pki.key),
        ] {
            fs::write(folder.join(name), pem)?;
        }
        Ok(pki)
    }

    /// The CA as the data of a certificate Secret.
    pub fn secret_data(&self) -> Value {
        json!({
            "tls.crt": BASE64_STANDARD.encode(&self.ca),
            "tls.key": BASE64_STANDARD.encode(&self.ca_key),
        })
    }
}

#[allow(
    deprecated,
    reason = "the alternative adds minutes of C to each build, for keys that live on loopback"
)]
pub fn cryptography() -> Arc<CryptoProvider> {
    Arc::new(ring::default_provider())
}

pub fn random_token() -> Result<String> {
    let mut bytes = [0; 18];
    cryptography()
        .secure_random
        .fill(&mut bytes)
        .map_err(|_| anyhow!("no source of randomness"))?;
    Ok(BASE64_URL_SAFE_NO_PAD.encode(bytes))
}
