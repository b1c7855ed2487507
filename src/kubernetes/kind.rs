//! API groups and kinds, and how Kubernetes lets names be spelled.

pub const CONFIG_MAP: GroupKind<'static> = GroupKind {
    group: "",
    kind: "ConfigMap",
};
pub const DEFINITION: GroupKind<'static> = GroupKind {
    group: "apiextensions.k8s.io",
    kind: "CustomResourceDefinition",
};
pub const NAMESPACE: GroupKind<'static> = GroupKind {
    group: "",
    kind: "Namespace",
};
pub const SECRET: GroupKind<'static> = GroupKind {
    group: "",
    kind: "Secret",
};

/// A kind of object, whatever its API version.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct GroupKind<'a> {
    pub group: &'a str,
    pub kind: &'a str,
}

impl GroupKind<'_> {
    pub fn is(self, group: &str, kind: &str) -> bool {
        self.kind == kind && self.group == group
    }

    pub fn is_template(self) -> bool {
        self.kind.ends_with("Template")
    }
}

/// The group of an `apiVersion`. Kubernetes' own `v1` has the empty group.
pub fn group_of(api_version: &str) -> &str {
    api_version.split_once('/').map_or("", |(group, _)| group)
}

/// Whether a group or a label's domain is this one, or one below it.
pub fn is_within(domain: &str, parent: &str) -> bool {
    domain
        .strip_suffix(parent)
        .is_some_and(|prefix| prefix.is_empty() || prefix.ends_with('.'))
}

/// Whether a kind could be spelled so.
pub fn is_kind(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_uppercase())
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric())
}

/// Whether a custom resource could have this name.
pub fn is_object_name(text: &str) -> bool {
    let is_allowed = |byte: u8| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-' | b'.');
    text.len() <= 253
        && text.starts_with(|first: char| first.is_ascii_alphanumeric())
        && text.bytes().all(is_allowed)
}

/// Whether the API server would accept this as a label's key.
pub fn is_label_key(key: &str) -> bool {
    let is_word = |word: &str, is_allowed: fn(u8) -> bool| {
        let is_edge = |edge: char| edge.is_ascii_alphanumeric();
        word.len() <= 63
            && word.starts_with(is_edge)
            && word.ends_with(is_edge)
            && word.bytes().all(is_allowed)
    };
    let is_name = |name| {
        is_word(name, |byte| {
            byte.is_ascii_alphanumeric() || b"-_.".contains(&byte)
        })
    };
    let is_dns_label = |part| {
        is_word(
            part,
            |byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'),
        )
    };
    match key.split_once('/') {
        Some((prefix, name)) => {
            prefix.len() <= 253 && prefix.split('.').all(is_dns_label) && is_name(name)
        }
        None => is_name(key),
    }
}
