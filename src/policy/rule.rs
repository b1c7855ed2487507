//! What a rule is: a declaration of the requests that it judges, and a function that judges one.

use k8s_openapi::api::authentication::v1::UserInfo;

use super::finding::{Report, Severity};
use super::settings::Settings;
use crate::contract::kinds::is_cluster_api_group;
use crate::kubernetes::{GroupKind, Keys, Object, WrongType};

/// The policies, their `matchConditions` and the metadata are generated from these.
#[non_exhaustive]
pub struct Rule {
    pub id: &'static str,
    pub default: Severity,
    /// The mistake, in one sentence.
    pub(crate) summary: &'static str,
    pub(crate) on: &'static [On],
    /// The kinds that it judges. An UPDATE that changes none of the fields never reaches the policy.
    pub(crate) reads: &'static [Reads],
    /// Reports the mistakes. An error is reported as one more.
    pub(crate) check: fn(&Review<'_>, &mut Report) -> Result<(), WrongType>,
}

/// The operations that a rule judges.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum On {
    CreateAndUpdate,
    /// Only of objects on which this label is `"true"`, so that other deletes stay in the API server.
    DeleteOfLabelled(&'static str),
    /// Every such UPDATE reaches the policy, so this adds no condition.
    UpdateByRestoreTool,
}

/// The fields that are read on some kinds, besides the object's name and namespace.
pub struct Reads(pub Kinds, pub &'static [Keys]);

#[derive(Debug, Clone, Copy)]
pub enum Kinds {
    Only(GroupKind<'static>),
    Infrastructure,
    InfrastructureClusters,
    /// Every kind in the groups of Cluster API and its providers.
    ClusterApi,
    Holdable,
}

impl Kinds {
    pub fn contains(self, kind: GroupKind<'_>) -> bool {
        match self {
            Kinds::Only(only) => kind.is(only.group, only.kind),
            Kinds::Infrastructure => kind.is_infrastructure(),
            Kinds::InfrastructureClusters => kind.is_infrastructure_cluster(),
            Kinds::ClusterApi => is_cluster_api_group(kind.group),
            Kinds::Holdable => kind.is_holdable(),
        }
    }
}

/// One request, as a rule sees it.
#[derive(Clone, Copy)]
pub struct Review<'a> {
    pub is_deletion: bool,
    /// The policy has changed `object`, so it is not as it was sent.
    pub is_mutated: bool,
    /// The object as it would be stored, or the one that would be deleted.
    pub object: &'a Object<'a>,
    /// On an UPDATE, the object as it is stored now.
    pub old: Option<&'a Object<'a>>,
    /// Empty in a check of files and in an audit.
    pub user: &'a UserInfo,
    pub settings: &'a Settings,
}

impl Review<'_> {
    pub(super) fn is_by_restore_tool(&self) -> bool {
        self.user.username.as_ref().is_some_and(|name| self.settings.restore.users.contains(name))
    }
}

impl Rule {
    pub(super) fn applies_to(&self, review: &Review<'_>) -> bool {
        let is_judged = self.on.iter().any(|on| match on {
            On::CreateAndUpdate => !review.is_deletion,
            On::DeleteOfLabelled(label) => review.is_deletion && review.object.label(label).as_deref() == Some("true"),
            On::UpdateByRestoreTool => review.old.is_some() && review.is_by_restore_tool(),
        });
        is_judged && self.judges(review.object.kind())
    }

    pub(crate) fn judges_every_write(&self) -> bool {
        self.on.contains(&On::CreateAndUpdate)
    }

    #[doc(hidden)]
    pub fn judges(&self, kind: GroupKind<'_>) -> bool {
        self.reads.iter().any(|Reads(kinds, _)| kinds.contains(kind))
    }
}
