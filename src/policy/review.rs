//! One request, as a rule sees it.

use k8s_openapi::api::authentication::v1::UserInfo;

use super::protection::Cover;
use super::settings::Settings;
use crate::contract::served::Served;
use crate::contract::status::is_initialized;
use crate::kubernetes::Object;
use crate::providers::flags::{FlagList, FlagOwner};

/// A request, with the settings that it is judged under.
#[derive(Clone, Copy)]
pub struct Review<'a> {
    pub verb: Verb,
    /// The object as it would be stored, or the one that would be deleted.
    pub object: &'a Object<'a>,
    /// On an UPDATE, the object as it is stored now.
    pub old: Option<&'a Object<'a>>,
    /// Empty in a check of files and in an audit.
    pub user: &'a UserInfo,
    pub settings: &'a Settings,
    pub mutation: Mutation,
    pub cover: &'a Cover,
}

/// What a request does.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Verb {
    /// A CREATE or an UPDATE.
    Write,
    /// An UPDATE of the `scale` of a group of Machines. Both objects are Scales, which have no
    /// labels.
    Scale(Scaled),
    Delete,
    /// One object of a `deletecollection`.
    DeleteCollection,
}

/// What a Scale scales.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Scaled {
    Known(Served),
    /// Its kind cannot be told from the request, so it cannot be looked up.
    UnknownControlPlane,
}

impl Scaled {
    pub fn is_control_plane(self) -> bool {
        match self {
            Scaled::Known(served) => served.kind.is_control_plane(),
            Scaled::UnknownControlPlane => true,
        }
    }
}

/// What the policy did to the object before the rules saw it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mutation {
    None,
    Edited,
    Released,
}

impl<'a> Review<'a> {
    pub fn new(
        verb: Verb,
        object: &'a Object<'a>,
        user: &'a UserInfo,
        settings: &'a Settings,
    ) -> Self {
        Review {
            verb,
            object,
            old: None,
            user,
            settings,
            mutation: Mutation::None,
            cover: &Cover::None,
        }
    }

    pub fn is_deletion(&self) -> bool {
        matches!(self.verb, Verb::Delete | Verb::DeleteCollection)
    }

    /// Whether these flags of the object reach any program that is yet to start.
    pub(super) fn uses(&self, flags: &FlagList) -> bool {
        // An UPDATE may leave the status out, and cannot change it.
        let stored = self.old.unwrap_or(self.object);
        (flags.is_in_use)(FlagOwner {
            spec: self.object.peek(self.object.spec_keys()),
            is_initialized: is_initialized(stored),
        })
    }

    pub(super) fn user_name(&self) -> &str {
        self.user.username.as_deref().unwrap_or_default()
    }

    pub(super) fn is_by_restore_tool(&self) -> bool {
        self.settings
            .restore
            .users
            .iter()
            .any(|user| user == self.user_name())
    }

    pub(super) fn is_by_controller(&self) -> bool {
        self.settings.protect.is_controller(self.user_name())
    }
}
