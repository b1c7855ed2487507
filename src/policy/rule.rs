//! What a rule is: a declaration of the requests that it judges, and a function that judges one.

use super::finding::{Report, Severity};
use super::protection::{Cover, is_approved, is_protectable, is_protected};
use super::review::{Review, Verb};
use crate::contract::kinds::is_cluster_api_group;
use crate::kubernetes::{GroupKind, Keys, WrongType};
use crate::providers;

/// The policies, their `matchConditions` and the metadata are generated from these.
#[non_exhaustive]
pub struct Rule {
    pub id: &'static str,
    pub default: Severity,
    /// The mistake, in one sentence.
    pub(crate) summary: &'static str,
    pub(crate) on: &'static [On],
    /// The kinds that it judges. An UPDATE that changes none of the fields never reaches the
    /// policy.
    pub(crate) reads: &'static [Reads],
    /// Reports the mistakes. An error is reported as one more.
    pub(crate) check: fn(&Review<'_>, &mut Report) -> Result<(), WrongType>,
}

/// The operations that a rule judges.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum On {
    CreateAndUpdate,
    /// For a rule that judges a change, and not a state.
    Update,
    /// Deletes of objects on which this label is `"true"`, so that other deletes stay in the API
    /// server.
    DeleteOfLabelled(&'static str),
    DeleteOfProtected,
    /// Deletes of an object that has an owner, by a user outside `protect.controllers`.
    DeleteOfOwned,
    /// Every such UPDATE reaches the policy, so this adds no condition.
    UpdateByRestoreTool,
    /// Updates of an object that was protected, by a user outside `protect.controllers`, with no
    /// approval.
    UpdateOfProtected,
    /// Under `protect.all`, by a user outside `protect.controllers`.
    ScaleOfControlPlane,
    /// Deletes of what a lookup has shown to be protected, whatever its kind.
    DeleteOfCovered,
    /// Updates of such an object, with no approval.
    UpdateOfCovered,
    ScaleOfCovered,
    /// As `UpdateOfCovered`, by a person, and whatever the kind.
    UpdateOfCoveredByPerson,
}

/// The fields that are read on some kinds, besides the object's name and namespace.
pub struct Reads(pub Kinds, pub &'static [Keys]);

/// A set of kinds that a rule judges.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kinds {
    Only(GroupKind<'static>),
    Infrastructure,
    InfrastructureClusters,
    ControlPlanes,
    /// The control planes and bootstrap configs whose provider says where their flags are, and
    /// their templates. Those places are read, as well as the fields that are named.
    WithFlags,
    /// Every kind in the groups of Cluster API and its providers.
    ClusterApi,
    Holdable,
    Protectable,
}

impl Kinds {
    pub fn contains(self, kind: GroupKind<'_>) -> bool {
        match self {
            Kinds::Only(only) => kind.is(only.group, only.kind),
            Kinds::Infrastructure => kind.is_infrastructure(),
            Kinds::InfrastructureClusters => kind.is_infrastructure_cluster(),
            Kinds::ControlPlanes => kind.is_control_plane(),
            Kinds::WithFlags => !providers::flag_lists(kind).is_empty(),
            Kinds::ClusterApi => is_cluster_api_group(kind.group),
            Kinds::Holdable => kind.is_holdable(),
            Kinds::Protectable => is_protectable(kind),
        }
    }
}

impl On {
    fn needs_cover(self) -> bool {
        matches!(
            self,
            On::DeleteOfCovered
                | On::UpdateOfCovered
                | On::ScaleOfCovered
                | On::UpdateOfCoveredByPerson
        )
    }

    fn is_for_any_kind(self) -> bool {
        self == On::ScaleOfControlPlane || (self.needs_cover() && self != On::UpdateOfCovered)
    }

    fn matches(self, review: &Review<'_>) -> bool {
        let Review {
            verb,
            object,
            old,
            settings,
            cover,
            ..
        } = *review;
        let is_covered = *cover != Cover::None;
        let lacks_approval = || old.is_some_and(|old| !is_approved(object, old));
        match (self, verb) {
            (On::CreateAndUpdate, Verb::Write) => true,
            (On::Update, Verb::Write) => old.is_some(),
            (On::UpdateByRestoreTool, Verb::Write) => old.is_some() && review.is_by_restore_tool(),
            (On::UpdateOfProtected, Verb::Write) => old.is_some_and(|old| {
                is_protected(old, settings.protect.all)
                    && !review.is_by_controller()
                    && !is_approved(object, old)
            }),
            (On::ScaleOfControlPlane, Verb::Scale(scaled)) => {
                settings.protect.all && scaled.is_control_plane() && !review.is_by_controller()
            }
            (On::ScaleOfCovered, Verb::Scale(_)) => is_covered,
            (On::UpdateOfCovered, Verb::Write) => is_covered && lacks_approval(),
            (On::UpdateOfCoveredByPerson, Verb::Write) => {
                is_covered && lacks_approval() && settings.protect.is_person(review.user_name())
            }
            _ if !review.is_deletion() => false,
            (On::DeleteOfLabelled(label), _) => object.label(label).as_deref() == Some("true"),
            (On::DeleteOfProtected, _) => is_protected(object, settings.protect.all),
            (On::DeleteOfCovered, _) => is_covered,
            (On::DeleteOfOwned, _) => !review.is_by_controller(),
            _ => false,
        }
    }
}

impl Rule {
    pub(super) fn applies_to(&self, review: &Review<'_>) -> bool {
        self.on.iter().any(|on| {
            on.matches(review) && (on.is_for_any_kind() || self.judges(review.object.kind()))
        })
    }

    pub(super) fn depends_on_cover(&self) -> bool {
        self.on.iter().any(|on| on.needs_cover())
    }

    pub(crate) fn judges_every_write(&self) -> bool {
        self.on.contains(&On::CreateAndUpdate)
    }

    #[doc(hidden)]
    pub fn judges(&self, kind: GroupKind<'_>) -> bool {
        self.reads
            .iter()
            .any(|Reads(kinds, _)| kinds.contains(kind))
    }
}
