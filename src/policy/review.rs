//! One request, as a rule sees it.

use k8s_openapi::api::authentication::v1::UserInfo;

use super::settings::Settings;
use crate::kubernetes::Object;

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
}

/// What a request does.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Verb {
    /// A CREATE or an UPDATE.
    Write,
    /// An UPDATE of a control plane's `scale`. Both objects are Scales, which have no labels.
    ScaleControlPlane,
    Delete,
    /// One object of a `deletecollection`.
    DeleteCollection,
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
        }
    }

    pub fn is_deletion(&self) -> bool {
        matches!(self.verb, Verb::Delete | Verb::DeleteCollection)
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
