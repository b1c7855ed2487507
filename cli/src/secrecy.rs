//! Decides which of users' values are secret. Whatever prints a value of an object asks here.

use capi_guard::internal::kubernetes::{GroupKind, SECRET};
use capi_guard::internal::names::BOOTSTRAP_GROUP;
use capi_guard::internal::providers::without_template;
use serde_json::Value;

/// A key that has one of these words in it holds a credential, or text in which people keep one.
const WORDS_FOR_SECRETS: &[&str] = &[
    "auth",
    "cloudconfig",
    "cloudinit",
    "command",
    "content",
    "credential",
    "ignition",
    "key",
    "pass",
    "pwd",
    "script",
    "secret",
    "token",
    "value",
];

/// Every provider names its fields in its own way, so no list of secrets is complete. A plan often
/// ends up in a public comment, and shows only the strings whose key ends in one of these words.
const WORDS_FOR_PUBLIC_TEXT: &[&str] = &[
    "after",
    "ami",
    "class",
    "datacenter",
    "datastore",
    "domain",
    "domains",
    "flavor",
    "host",
    "id",
    "image",
    "kind",
    "location",
    "name",
    "offer",
    "os",
    "region",
    "size",
    "sku",
    "template",
    "type",
    "url",
    "version",
    "zone",
    "zones",
];

/// The fields of a control plane's spec that the contract defines. All others may become bootstrap
/// data.
const CONTRACT_FIELDS: &[&str] = &[
    "infrastructureRef",
    "infrastructureTemplate",
    "machineTemplate",
    "replicas",
    "rollout",
    "rolloutAfter",
    "rolloutBefore",
    "rolloutStrategy",
    "version",
];

/// What Kubernetes shows to everyone who can see a Node.
const PUBLIC_SECTIONS: &[&str] = &["labels", "matchLabels", "taints"];

const LONGEST_PUBLIC_TEXT: usize = 100;

/// One field of an object.
#[derive(Clone, Copy)]
pub struct Field<'a> {
    pub kind: GroupKind<'a>,
    /// Keys, and the indexes of lists as digits.
    pub path: &'a [String],
}

impl Field<'_> {
    /// Whether the field must not be printed when it has this text.
    pub fn is_secret(self, text: &str) -> bool {
        self.holds_secrets() || has_credentials_in_a_url(text)
    }

    /// Whether a value is known to be fit for anyone to read.
    pub fn may_publish(self, value: &Value) -> bool {
        match value {
            Value::Null | Value::Bool(_) | Value::Number(_) => !self.holds_secrets(),
            Value::String(text) => {
                let is_short_word =
                    text.len() <= LONGEST_PUBLIC_TEXT && !text.contains(char::is_whitespace);
                is_short_word && self.holds_public_text() && !self.is_secret(text)
            }
            Value::Array(_) | Value::Object(_) => false,
        }
    }

    fn holds_secrets(self) -> bool {
        if self.is_in_a_secret() || self.is_bootstrap_data() {
            return true;
        }
        let only_names_an_object = self.own_key_ends_with(&["name", "kind"]);
        !only_names_an_object
            && !self.is_in_a_public_section()
            && self.path.iter().any(|key| is_named_as_a_secret(key))
    }

    fn holds_public_text(self) -> bool {
        self.is_in_a_public_section() || self.own_key_ends_with(WORDS_FOR_PUBLIC_TEXT)
    }

    /// kubectl keeps a copy of a Secret's data in an annotation.
    fn is_in_a_secret(self) -> bool {
        self.kind == SECRET
            && matches!(
                self.keys()[..],
                ["data" | "stringData", ..] | ["metadata", "annotations", ..]
            )
    }

    fn is_bootstrap_data(self) -> bool {
        let keys = self.keys();
        let within_spec = match keys[..] {
            ["spec", "template", "spec", ref rest @ ..] if self.kind.is_template() => rest,
            ["spec", ref rest @ ..] => rest,
            _ => return false,
        };
        let is_control_plane = without_template(self.kind.kind).ends_with("ControlPlane");
        let is_of_the_contract = within_spec
            .first()
            .is_some_and(|key| CONTRACT_FIELDS.contains(key));
        self.kind.group == BOOTSTRAP_GROUP || (is_control_plane && !is_of_the_contract)
    }

    fn is_in_a_public_section(self) -> bool {
        self.path
            .iter()
            .any(|key| PUBLIC_SECTIONS.contains(&key.as_str()))
    }

    /// For an item of a list, the list's key counts.
    fn own_key_ends_with(self, words: &[&str]) -> bool {
        let own_key = self
            .path
            .iter()
            .rfind(|step| step.parse::<usize>().is_err());
        own_key.is_some_and(|key| words.iter().any(|word| key.to_lowercase().ends_with(word)))
    }

    fn keys(&self) -> Vec<&str> {
        self.path.iter().map(String::as_str).collect()
    }
}

fn is_named_as_a_secret(key: &str) -> bool {
    let key = key.to_lowercase();
    let is_user_data = key.ends_with("data") && key != "metadata";
    is_user_data || WORDS_FOR_SECRETS.iter().any(|word| key.contains(word))
}

/// A password comes before an `@`, and a signature or a token after a `?` or a `#`.
fn has_credentials_in_a_url(text: &str) -> bool {
    text.split_whitespace()
        .any(|word| match word.split_once("://") {
            Some((_, address)) => address.contains(['@', '?', '#']),
            // An image that is named by its digest has a colon and an `@` too.
            None => word
                .split_once('@')
                .is_some_and(|(user, host)| user.contains(':') && !host.starts_with("sha256:")),
        })
}
