//! The objects from which a controller makes a Secret.

use capi_guard::internal::kubernetes::SECRET;
use capi_guard_manifests::ENCRYPTED;
use serde_json::json;

use super::{Key, Resource};

/// A kind that makes a Secret, which has the object's name unless a field gives another.
struct Maker {
    group: &'static str,
    kind: &'static str,
    name_at: &'static [&'static str],
}

const MAKERS: [Maker; 5] = [
    Maker {
        group: "bitnami.com",
        kind: "SealedSecret",
        name_at: &["metadata", "name"],
    },
    Maker {
        group: "cert-manager.io",
        kind: "Certificate",
        name_at: &["spec", "secretName"],
    },
    Maker {
        group: "external-secrets.io",
        kind: "ExternalSecret",
        name_at: &["spec", "target", "name"],
    },
    Maker {
        group: "onepassword.com",
        kind: "OnePasswordItem",
        name_at: &["metadata", "name"],
    },
    Maker {
        group: "secrets.hashicorp.com",
        kind: "VaultStaticSecret",
        name_at: &["spec", "destination", "name"],
    },
];

pub fn key_of_its_secret(resource: &Resource) -> Option<Key> {
    let mut makers = MAKERS.iter();
    let maker = makers.find(|maker| resource.kind().is(maker.group, maker.kind))?;
    let name = resource.value(maker.name_at);
    let name = name.as_str().unwrap_or(&resource.key.name);
    Some(resource.key.beside(SECRET, name))
}

/// A Secret whose content is not known, and changes whenever that of the real one may.
pub fn stand_in(resource: &Resource) -> Option<Resource> {
    let key = key_of_its_secret(resource)?;
    let mut spec = resource.value(&["spec"]);
    spec.as_object_mut()?.remove("refreshInterval");
    let secret = json!({
        "apiVersion": "v1",
        "kind": "Secret",
        "metadata": {"name": key.name, "namespace": key.namespace},
        "stringData": {&resource.key.kind: format!("{ENCRYPTED}{spec}]")},
    });
    Resource::from_value(secret).ok()
}
