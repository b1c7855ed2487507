//! A Kubewarden policy that stops Cluster API's silent mistakes at admission.
//!
//! The policy is a pure function of request and settings: [`validate`] is what the wasm module
//! runs, but for the lookups that only a host can answer.
//! [`preview`] judges an [`Object`](object::Object) outside any request.
//!
//! ```
//! use capi_guard::{object::Object, preview, settings::Settings};
//!
//! let machine = br#"{"apiVersion": "infrastructure.cluster.x-k8s.io/v1beta2", "kind": "AWSMachine",
//!                    "spec": {"providerID": "aws://eu-west-1a/i-0a1b"}}"#;
//! let findings = preview(&Object::parse(machine)?, &Settings::parse(b"{}")?);
//! assert_eq!(findings[0].rule, "provider-id");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
// On wasm32 the workspace denies it instead, since `wapc` has to export a symbol.
#![cfg_attr(not(target_arch = "wasm32"), forbid(unsafe_code))]

mod before_after;
mod compatibility;
mod contract;
mod kubernetes;
mod names;
mod packaging;
mod policy;
mod providers;
#[doc(hidden)]
pub mod text;
#[cfg(target_arch = "wasm32")]
mod wapc;

#[doc(hidden)]
pub use compatibility::{class_slots, field, hold, json, kind, rules};
pub use policy::admission::{preview, validate, validate_settings};

/// What the rules report.
pub mod finding {
    #[doc(hidden)]
    pub use crate::compatibility::finding::*;
    pub use crate::kubernetes::FieldPath;
    pub use crate::policy::finding::{Finding, Mistake, Severity};
}

/// What the rules judge.
pub mod object {
    #[doc(hidden)]
    pub use crate::compatibility::object::*;
    pub use crate::kubernetes::{GroupKind, NotAnObject, Object};
}

/// The policy's settings, as `docs/settings.md` describes them.
pub mod settings {
    pub use crate::policy::settings::{
        DEFAULT_RESTORE_LABEL, InvalidSettings, ProtectSettings, ProviderIdSettings,
        RestoreSettings, Settings,
    };
    pub use crate::providers::hetzner::HetznerForm;
}

/// For the other crates of this workspace. Nothing that is reached only through here is
/// part of the library's interface, and any release may change it.
#[doc(hidden)]
pub mod internal {
    pub use crate::before_after::BeforeAfter;

    pub mod contract {
        pub use crate::contract::*;
    }
    pub mod kubernetes {
        pub use crate::kubernetes::*;
    }
    pub mod names {
        pub use crate::names::*;
    }
    pub mod packaging {
        pub use crate::packaging::*;
    }
    pub mod policy {
        pub use crate::policy::*;
    }
    pub mod providers {
        pub use crate::providers::*;
    }
}
