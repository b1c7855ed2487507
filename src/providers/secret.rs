//! The Secrets that a provider keeps for a cluster.

/// A Secret that a restore has to bring back.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Secret {
    pub name: String,
    pub content: Content,
    /// Completes "missing, so …".
    pub if_missing: &'static str,
}

/// What a cluster's Secret holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Content {
    /// `tls.crt` and `tls.key`.
    KeyPair,
    /// As `KeyPair`, and the key may be empty, since its owner keeps it.
    Certificate,
    Other,
    /// As `Other`, and a name over 63 characters is cut and ends in a hash.
    OtherWithShortenedName,
}

impl Content {
    pub fn has_a_certificate(self) -> bool {
        matches!(self, Content::KeyPair | Content::Certificate)
    }
}

impl Secret {
    /// Key pairs, `<cluster>-<purpose>`, that a control plane generates if they are missing.
    pub fn generated(cluster: &str, purposes: &[&str]) -> Vec<Secret> {
        let if_missing = "the control plane would generate a new one that no running server trusts";
        purposes
            .iter()
            .map(|purpose| Secret {
                name: format!("{cluster}-{purpose}"),
                content: Content::KeyPair,
                if_missing,
            })
            .collect()
    }

    pub fn other(name: String, if_missing: &'static str) -> Self {
        Secret {
            name,
            content: Content::Other,
            if_missing,
        }
    }
}
