//! The values in a Secret. Nothing here can be printed.

use std::collections::BTreeMap;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use capi_guard::internal::kubernetes::View;
use capi_guard_manifests::ENCRYPTED;
use k8s_openapi::api::core::v1::Secret;
use ring::digest;

/// A Secret's values by their keys. One that is not base64, which only a file can have, is `None`.
#[derive(Clone, Default)]
pub struct SecretData(BTreeMap<String, Option<Vec<u8>>>);

/// Why a key of a Secret has no value that a controller could use.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Unusable {
    Absent,
    Empty,
    NotBase64,
    Encrypted,
}

impl SecretData {
    pub fn from_secret(secret: Secret) -> Self {
        let data = secret.data.unwrap_or_default().into_iter();
        SecretData(data.map(|(key, value)| (key, Some(value.0))).collect())
    }

    /// As the API server would store it, where `stringData` wins.
    pub fn from_manifest(secret: View<'_>) -> Self {
        let mut values = BTreeMap::new();
        for (key, value) in secret.get("data").members().unwrap_or_default() {
            let text = value.text().unwrap_or_default();
            let bytes = if text.starts_with(ENCRYPTED) {
                Some(text.as_bytes().to_vec())
            } else {
                BASE64_STANDARD.decode(text.replace(['\r', '\n'], "")).ok()
            };
            values.insert(key.into_owned(), bytes);
        }
        for (key, value) in secret.get("stringData").members().unwrap_or_default() {
            let text = value.text().unwrap_or_default();
            values.insert(key.into_owned(), Some(text.as_bytes().to_vec()));
        }
        SecretData(values)
    }

    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    pub fn get(&self, key: &str) -> Result<&[u8], Unusable> {
        let value = self.0.get(key).ok_or(Unusable::Absent)?;
        let bytes = value.as_deref().ok_or(Unusable::NotBase64)?;
        if bytes.trim_ascii().is_empty() {
            Err(Unusable::Empty)
        } else if bytes.starts_with(ENCRYPTED.as_bytes()) {
            Err(Unusable::Encrypted)
        } else {
            Ok(bytes)
        }
    }

    /// The same for Secrets that have the same keys and values.
    pub fn digest(&self) -> Vec<u8> {
        let mut context = digest::Context::new(&digest::SHA256);
        for (key, value) in &self.0 {
            for part in [key.as_bytes(), value.as_deref().unwrap_or_default()] {
                context.update(&part.len().to_be_bytes());
                context.update(part);
            }
        }
        context.finish().as_ref().to_vec()
    }
}

impl Unusable {
    /// Completes "its tls.key …".
    pub fn describe(self) -> &'static str {
        match self {
            Unusable::Absent => "is not there",
            Unusable::Empty => "is empty",
            Unusable::NotBase64 => "is not base64",
            Unusable::Encrypted => "is encrypted by SOPS",
        }
    }
}
