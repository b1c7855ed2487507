//! The objects through which a provider gets into its cloud.

use crate::kubernetes::{GroupKind, Reference, SECRET, View};
use crate::names::INFRASTRUCTURE_GROUP;

/// A Secret or an identity that one of a provider's objects names.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Credential {
    pub reference: Reference,
    pub place: Place,
    /// The key that a Secret has to have, where that is known.
    pub key: Option<String>,
}

/// Where a provider looks for a credential.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Place {
    /// In the namespace of the object that names it.
    Beside,
    Namespace(String),
    /// Its kind has no namespace.
    ClusterWide,
    /// In the namespace in which the provider runs, which is this one unless it was moved.
    WithTheController(&'static str),
}

impl Credential {
    /// A Secret beside the object that has its name in this field.
    pub fn secret(name: View<'_>) -> Option<Self> {
        Credential::new(SECRET, name)
    }

    /// A Secret from a ref that has a name, and may have a namespace.
    pub fn secret_from_ref(reference: View<'_>) -> Option<Self> {
        let secret = Credential::secret(reference.get("name"))?;
        Some(match reference.get("namespace").text() {
            Some(namespace) if !namespace.is_empty() => {
                secret.in_place(Place::Namespace(namespace.into_owned()))
            }
            _ => secret,
        })
    }

    pub fn cluster_wide_identity(kind: &str, name: View<'_>) -> Option<Self> {
        let group = INFRASTRUCTURE_GROUP;
        Some(Credential::new(GroupKind { group, kind }, name)?.in_place(Place::ClusterWide))
    }

    pub fn in_place(self, place: Place) -> Self {
        Credential { place, ..self }
    }

    pub fn with_key(self, key: &str) -> Self {
        let key = Some(key.to_owned());
        Credential { key, ..self }
    }

    fn new(kind: GroupKind<'_>, name: View<'_>) -> Option<Self> {
        let reference = Reference {
            group: kind.group.to_owned(),
            kind: kind.kind.to_owned(),
            name: name.text().filter(|name| !name.is_empty())?.into_owned(),
        };
        Some(Credential {
            reference,
            place: Place::Beside,
            key: None,
        })
    }
}

/// Where some of a provider's kinds name their credentials.
pub struct CredentialField {
    pub kinds: &'static [&'static str],
    /// Is given the object's spec. `None` if the object needs nothing that a restore could lose.
    pub read: fn(View<'_>) -> Option<Credential>,
}
