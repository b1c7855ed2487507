//! What makes a request hold its object.

use crate::kubernetes::Object;
use crate::policy::markers::{HELD_LABEL, is_held};
use crate::policy::review::Review;
use crate::policy::settings::RestoreSettings;

/// What the restore-mode label asks for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum RestoreMode {
    Off,
    /// Safe to keep in Git: later syncs do not hold again.
    OnCreate,
    Always,
}

impl RestoreMode {
    pub fn from_value(value: Option<&str>) -> Self {
        match value {
            None => RestoreMode::Off,
            Some("on-create") => RestoreMode::OnCreate,
            Some(value) if value.eq_ignore_ascii_case("false") => RestoreMode::Off,
            Some(_) => RestoreMode::Always,
        }
    }

    pub(super) fn read(object: &Object<'_>, label: &str) -> Self {
        RestoreMode::from_value(object.label(label).as_deref())
    }
}

/// The reason why an object is held.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Trigger {
    Label,
    RestoreTool,
    HoldAll,
    HeldLabel,
}

impl Trigger {
    pub(super) fn find(review: &Review<'_>) -> Option<Self> {
        let object = review.object;
        let is_create = review.old.is_none();
        let settings = &review.settings.restore;
        match RestoreMode::read(object, &settings.label) {
            RestoreMode::Always => Some(Trigger::Label),
            RestoreMode::OnCreate if is_create => Some(Trigger::Label),
            _ if review.is_by_restore_tool() => Some(Trigger::RestoreTool),
            _ if is_create && settings.hold_all => Some(Trigger::HoldAll),
            _ => is_held(object).then_some(Trigger::HeldLabel),
        }
    }

    pub(super) fn reason(self, settings: &RestoreSettings) -> String {
        match self {
            Trigger::Label => format!("label {}", settings.label),
            Trigger::RestoreTool => "written by one of restore.users".to_owned(),
            Trigger::HoldAll => "restore.holdAll applies here".to_owned(),
            Trigger::HeldLabel => format!("label {HELD_LABEL}"),
        }
    }

    /// Why a release did not go through. Only the label and the user apply to an UPDATE.
    pub(super) fn obstacle(self, settings: &RestoreSettings) -> String {
        match self {
            Trigger::Label => format!(
                "the label {} holds it again; take that off in the same update",
                settings.label
            ),
            _ => "every write by one of restore.users holds; release it as another user".to_owned(),
        }
    }
}
