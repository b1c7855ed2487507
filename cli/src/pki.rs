//! Certificates and keys, in memory. No error quotes either.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use capi_guard::internal::providers::Content;
use k8s_openapi::jiff::Timestamp;
use rcgen::{CertificateParams, DnType, ExtendedKeyUsagePurpose, Issuer, SignatureAlgorithm};
use rustls::SignatureScheme;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, SubjectPublicKeyInfoDer};

use crate::secret_data::{SecretData, Unusable};

const CERTIFICATE: &str = "tls.crt";
const KEY: &str = "tls.key";

/// How long before and after now a certificate is valid, since the two clocks may differ.
const CLIENT_VALIDITY: Duration = Duration::from_secs(5 * 60);

/// The data of a certificate Secret, in PEM. With an external CA there is no key.
#[derive(Clone, Default)]
pub struct KeyPair {
    pub certificate: Vec<u8>,
    pub key: Option<Vec<u8>>,
}

/// Why a certificate Secret holds no key pair.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Flaw {
    NotFetched,
    /// With the key of the Secret.
    Unusable(&'static str, Unusable),
    /// The value of this key is cut short, or is something else.
    NotPem(&'static str),
}

/// The public key of each certificate in a bundle. The service account's `tls.crt` is a bare public
/// key.
pub fn public_keys(pem: &[u8]) -> Vec<Vec<u8>> {
    let certified = CertificateDer::pem_slice_iter(pem)
        .flatten()
        .filter_map(|certificate| public_key(&certificate));
    certified
        .chain(
            SubjectPublicKeyInfoDer::pem_slice_iter(pem)
                .flatten()
                .map(|key| key.to_vec()),
        )
        .collect()
}

/// The name under which an API server publishes a key for its tokens.
pub fn key_id(public_key: &[u8]) -> String {
    BASE64_URL_SAFE_NO_PAD.encode(ring::digest::digest(&ring::digest::SHA256, public_key))
}

fn public_key(certificate: &[u8]) -> Option<Vec<u8>> {
    Some(
        x509_parser::parse_x509_certificate(certificate)
            .ok()?
            .1
            .public_key()
            .raw
            .to_vec(),
    )
}

impl KeyPair {
    pub fn from_secret(data: &SecretData, content: Content) -> Result<Self, Flaw> {
        let certificate = data
            .get(CERTIFICATE)
            .map_err(|cause| Flaw::Unusable(CERTIFICATE, cause))?;
        let key = match data.get(KEY) {
            Ok(key) => Some(key),
            Err(Unusable::Absent) => None,
            Err(Unusable::Empty) if content == Content::Certificate => None,
            Err(cause) => return Err(Flaw::Unusable(KEY, cause)),
        };
        if public_keys(certificate).is_empty() {
            return Err(Flaw::NotPem(CERTIFICATE));
        }
        if key.is_some_and(|key| !is_a_whole_key(key)) {
            return Err(Flaw::NotPem(KEY));
        }
        Ok(KeyPair {
            certificate: certificate.to_vec(),
            key: key.map(<[u8]>::to_vec),
        })
    }

    /// When the last of its certificates expires.
    pub fn expiry(&self) -> Option<Timestamp> {
        let expiry = |der: CertificateDer<'_>| {
            let (_, certificate) = x509_parser::parse_x509_certificate(&der).ok()?;
            Timestamp::from_second(certificate.validity().not_after.timestamp()).ok()
        };
        CertificateDer::pem_slice_iter(&self.certificate)
            .flatten()
            .filter_map(expiry)
            .max()
    }

    /// Whether the key belongs to the certificate. `None` if either cannot be read.
    pub fn fits(&self) -> Option<bool> {
        let certified = Some(public_keys(&self.certificate)).filter(|keys| !keys.is_empty())?;
        match self.key {
            Some(_) => Some(certified.contains(&self.signing_key()?.public_key()?.to_vec())),
            None => Some(true),
        }
    }

    /// A client certificate with an administrator's rights, as the control plane's own kubeconfig
    /// has.
    pub fn issue_client(&self) -> Option<KeyPair> {
        let key = self.signing_key()?;
        let own_key = key.public_key()?.to_vec();
        let mut certificates = CertificateDer::pem_slice_iter(&self.certificate).flatten();
        let own =
            certificates.find(|certificate| public_key(certificate).as_ref() == Some(&own_key))?;
        let issuer = Issuer::from_ca_cert_der(&own, Authority::new(&*key, &own)?).ok()?;

        let mut request = CertificateParams::default();
        request
            .distinguished_name
            .push(DnType::CommonName, "capi-guard");
        request
            .distinguished_name
            .push(DnType::OrganizationName, "system:masters");
        request.extended_key_usages = vec![ExtendedKeyUsagePurpose::ClientAuth];
        request.not_before = (SystemTime::now() - CLIENT_VALIDITY).into();
        request.not_after = (SystemTime::now() + CLIENT_VALIDITY).into();
        let client = rcgen::KeyPair::generate().ok()?;
        // An intermediate CA has to be presented along with what it signed.
        let chain = [
            request.signed_by(&client, &issuer).ok()?.pem().as_bytes(),
            &self.certificate,
        ]
        .concat();
        Some(KeyPair {
            certificate: chain,
            key: Some(client.serialize_pem().into_bytes()),
        })
    }

    fn signing_key(&self) -> Option<Arc<dyn rustls::sign::SigningKey>> {
        let key = PrivateKeyDer::from_pem_slice(self.key.as_ref()?).ok()?;
        rustls::crypto::ring::sign::any_supported_type(&key).ok()
    }
}

/// Of any algorithm, also one that `signing_key` does not know.
fn is_a_whole_key(pem: &[u8]) -> bool {
    PrivateKeyDer::from_pem_slice(pem)
        .is_ok_and(|key| x509_parser::der_parser::parse_der(key.secret_der()).is_ok())
}

/// rcgen reads only PKCS #8 keys, while kubeadm writes PKCS #1 and RKE2 writes SEC 1. rustls reads
/// them all.
struct Authority {
    signer: Box<dyn rustls::sign::Signer>,
    algorithm: &'static SignatureAlgorithm,
    public_key: Vec<u8>,
}

impl Authority {
    fn new(key: &dyn rustls::sign::SigningKey, certificate: &[u8]) -> Option<Self> {
        let schemes = [
            (SignatureScheme::RSA_PKCS1_SHA256, &rcgen::PKCS_RSA_SHA256),
            (
                SignatureScheme::ECDSA_NISTP256_SHA256,
                &rcgen::PKCS_ECDSA_P256_SHA256,
            ),
            (
                SignatureScheme::ECDSA_NISTP384_SHA384,
                &rcgen::PKCS_ECDSA_P384_SHA384,
            ),
            (SignatureScheme::ED25519, &rcgen::PKCS_ED25519),
        ];
        let (signer, algorithm) = schemes
            .into_iter()
            .find_map(|(scheme, algorithm)| Some((key.choose_scheme(&[scheme])?, algorithm)))?;
        let public_key = x509_parser::parse_x509_certificate(certificate)
            .ok()?
            .1
            .public_key()
            .subject_public_key
            .data
            .to_vec();
        Some(Authority {
            signer,
            algorithm,
            public_key,
        })
    }
}

impl rcgen::PublicKeyData for Authority {
    fn der_bytes(&self) -> &[u8] {
        &self.public_key
    }

    fn algorithm(&self) -> &'static SignatureAlgorithm {
        self.algorithm
    }
}

impl rcgen::SigningKey for Authority {
    fn sign(&self, message: &[u8]) -> Result<Vec<u8>, rcgen::Error> {
        self.signer
            .sign(message)
            .map_err(|_| rcgen::Error::RemoteKeyError)
    }
}
