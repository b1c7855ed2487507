//! What each setting has to be. The policy's validation and the chart's schema both read this.

use super::IN_ANY_NAMESPACE;
use crate::kubernetes::{is_kind, is_label_key};
use crate::policy::markers::{HELD_LABEL, PAUSED_SPEC_LABEL};
use crate::providers::id_form::is_scheme;

/// What a setting has to be.
#[derive(Clone, Copy)]
pub enum Expected {
    Section(&'static [(&'static str, Expected)]),
    /// A mapping from the IDs of rules to actions.
    Rules,
    Boolean,
    Percentage,
    OneOf(&'static [&'static str]),
    Text(TextRule),
    ListOf(TextRule),
}

/// What a string has to be, as a message says it and as a test.
#[derive(Clone, Copy)]
pub struct TextRule {
    pub description: &'static str,
    pub is_valid: fn(&str) -> bool,
    pub kind: TextKind,
}

/// Tells a schema, which cannot call a test, which pattern to use.
#[derive(Clone, Copy)]
pub enum TextKind {
    Scheme,
    Kind,
    User,
    Controller,
    RestoreLabel,
}

pub const ACTION: Expected = Expected::OneOf(&["deny", "warn", "ignore"]);

pub const SETTINGS: Expected = Expected::Section(&[
    ("rules", Expected::Rules),
    (
        "duplicateRefs",
        Expected::Section(&[("strict", Expected::Boolean)]),
    ),
    ("providerID", PROVIDER_ID),
    ("restore", RESTORE),
    ("maxSeverity", ACTION),
    ("protect", PROTECT),
]);

const PROVIDER_ID: Expected = Expected::Section(&[
    ("schemes", Expected::ListOf(SCHEME)),
    ("exemptKinds", Expected::ListOf(KIND)),
    (
        "hetznerBareMetal",
        Expected::OneOf(&["keep", "hrobot", "hcloud-bm"]),
    ),
]);

const RESTORE: Expected = Expected::Section(&[
    ("enabled", Expected::Boolean),
    ("label", Expected::Text(RESTORE_LABEL)),
    ("users", Expected::ListOf(USER)),
    ("holdAll", Expected::Boolean),
]);

const PROTECT: Expected = Expected::Section(&[
    ("all", Expected::Boolean),
    ("maxScaleDown", Expected::Percentage),
    ("controllers", Expected::ListOf(CONTROLLER)),
    ("lookups", Expected::Boolean),
]);

const SCHEME: TextRule = TextRule {
    description: "a scheme without ://, such as aws",
    is_valid: is_scheme,
    kind: TextKind::Scheme,
};
const KIND: TextRule = TextRule {
    description: "a kind, such as AWSMachine",
    is_valid: is_kind,
    kind: TextKind::Kind,
};
const USER: TextRule = TextRule {
    description: "an exact user name, without wildcards",
    is_valid: is_user,
    kind: TextKind::User,
};
const CONTROLLER: TextRule = TextRule {
    description: "an exact user name, or system:serviceaccount:*:NAME for an account in any namespace",
    is_valid: |user| is_user(user.strip_prefix(IN_ANY_NAMESPACE).unwrap_or(user)),
    kind: TextKind::Controller,
};
const RESTORE_LABEL: TextRule = TextRule {
    description: "a label key other than the hold markers, such as capi-guard/restore-mode",
    is_valid: |key| is_label_key(key) && key != HELD_LABEL && key != PAUSED_SPEC_LABEL,
    kind: TextKind::RestoreLabel,
};

/// A wildcard would match nobody, and a restore would then run with no hold.
fn is_user(name: &str) -> bool {
    !name.is_empty() && name.trim() == name && !name.contains('*')
}
