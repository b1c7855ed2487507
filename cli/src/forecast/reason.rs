//! Why an effect happens, or why nobody can tell whether it does.

use std::fmt;

use capi_guard::text::{plain, quoted};

use crate::go_template::Failure;
use crate::graph::Key;

/// The reason that a plan gives for an effect.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Reason {
    New,
    Removed,
    ClusterDeleted,
    /// One of the three above, for a control plane that has no Machines.
    WithoutMachines(Box<Reason>),
    OtherSpec,
    Deadline,
    MachinesBeingDeleted,
    NumberNotStated,
    Resized,
    DefaultSize,
    OtherCount,
    MachinesStay,
    ReplacesNothingItself,
    RunsAsPods,
    ManagedByTheCloud,

    SizesNotStated,
    MayBeScaledByHand,
    UnknownControlPlane,
    PoolProviderDecides,
    ProviderDecides,
    ProviderMayDestroy,
    RolloutNoLongerWaits,
    FirstMachineDiffers,
    CertificatesExpire,
    ManagedByTopology,
    ChangedWhilePaused,
    UnusedInInput,
    SelectorMisses,
    BuiltAgain,
    DefinitionRemoved,
    KindUnlisted,
    OtherNamespacesUnlisted,
    NotUnderstood,
    ObjectNotUnderstood,
    DependsOnRelease,
    MayBeRefused,
    OtherEndpoint,
    MarksEveryMachine,
    OutsideNewBounds,
    MadeByAController,
    GroupsNotInInput,
    GroupsGetACluster,
    StillInUse,
    PoolsGoWithIt,
    SecretChanges,
    Forced,

    TopologyComesOrGoes,
    ClassMissing,
    ClassPartMissing,
    TemplateMissing(Key),
    OldTemplateMissing,
    ExternalPatch {
        patch: String,
    },
    PatchFails(PatchFailure),
    TooLargeToRender,
    OtherKindOfTemplate,
    TemplateInOtherVersion,
    PatchedInOtherVersion,
    ListHasMoreFields,
    UpgradeNoLongerDeferred,
    DefaultChanges,
}

/// A patch of a class that cannot be evaluated.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct PatchFailure {
    pub name: String,
    /// Its place among the class's patches.
    pub index: usize,
    pub error: PatchError,
    /// It fails in Cluster API too, and not for a lack of knowledge here.
    pub is_certain: bool,
}

/// Why a patch cannot be evaluated. None quotes a template or a value, since either may be
/// bootstrap data.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum PatchError {
    Template(Failure),
    VariableUnset(String),
    NoJsonPatch,
    /// With the first key on the way that the template lacks.
    PathMissing(String),
}

impl Reason {
    /// Whether the effect is unknown for want of an object, which the checks report by themselves.
    pub fn lacks_input(&self) -> bool {
        matches!(
            self,
            Reason::ClassMissing
                | Reason::ClassPartMissing
                | Reason::TemplateMissing(_)
                | Reason::OldTemplateMissing
        )
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = match self {
            Reason::New => "it is new",
            Reason::Removed => "it is removed",
            Reason::ClusterDeleted => "its Cluster is deleted",
            Reason::WithoutMachines(reason) => {
                &format!("{reason}, and its provider runs it without Machines")
            }
            Reason::OtherSpec => "its machines were made from another spec",
            Reason::Deadline => "when that time comes",
            Reason::MachinesBeingDeleted => "they are being deleted",
            Reason::NumberNotStated => {
                "all its machines, of which the manifests do not say the number"
            }
            Reason::Resized => "its size changes",
            Reason::DefaultSize => "replicas is left out, so it falls to its default",
            Reason::OtherCount => "it has another number of Machines than it wants",
            Reason::MachinesStay => "the machines stay",
            Reason::RunsAsPods => "it runs as Pods and has no Machines",
            Reason::ReplacesNothingItself => "this alone would replace no machine",
            Reason::ManagedByTheCloud => "the cloud runs it, and its pools have their own settings",
            Reason::SizesNotStated => "the manifests do not say both sizes",
            Reason::MayBeScaledByHand => {
                "it is taken to have 1 machine, but may have been scaled by hand"
            }
            Reason::UnknownControlPlane => {
                "it is not known what this kind of control plane does about a change"
            }
            Reason::PoolProviderDecides => {
                "a pool's provider decides whether this replaces its machines"
            }
            Reason::ProviderDecides => "its provider decides what this does to machines",
            Reason::ProviderMayDestroy => {
                "it is removed, and its provider may destroy what it stands for"
            }
            Reason::RolloutNoLongerWaits => {
                "it no longer waits, so any rollout that was held back starts"
            }
            Reason::FirstMachineDiffers => {
                "the first Machine has another config than those that joined it, and may or may \
                 not still be there"
            }
            Reason::CertificatesExpire => {
                "it replaces the Machines whose certificates expire that soon"
            }
            Reason::ManagedByTopology => {
                "its topology manages it, and may undo this after machines have been touched"
            }
            Reason::ChangedWhilePaused => {
                "what was changed while it was paused happens now; only a plan against the \
                 cluster can tell what"
            }
            Reason::UnusedInInput => "no cluster in the input uses it, so its reach cannot be told",
            Reason::SelectorMisses => {
                "Machines that the new selector misses are abandoned, and built again"
            }
            Reason::BuiltAgain => "the cluster would be built again beside the old one",
            Reason::DefinitionRemoved => {
                "it is removed, which deletes every object of its kind in every cluster"
            }
            Reason::KindUnlisted => "this kind could not be listed",
            Reason::OtherNamespacesUnlisted => {
                "clusters in other namespaces may use it, and you may not list them"
            }
            Reason::NotUnderstood => "it is not known what this does to machines",
            Reason::ObjectNotUnderstood => {
                "it is not known what happens to machines when an object of this kind comes or goes"
            }
            Reason::DependsOnRelease => {
                "up to Cluster API v1.10 this replaces machines, and from v1.11 it does not"
            }
            Reason::MayBeRefused => {
                "its provider refuses another value here, and the manifests do not say both"
            }
            Reason::OtherEndpoint => {
                "new machines and kubeconfigs would use an address that the cluster was not built \
                 for"
            }
            Reason::MarksEveryMachine => {
                "it reaches every Machine, and a health check then replaces each without end"
            }
            Reason::OutsideNewBounds => "its size may lie outside the autoscaler's new bounds",
            Reason::MadeByAController => {
                "a controller manages it, and may answer this by replacing machines"
            }
            Reason::GroupsNotInInput => {
                "it is deleted with all its machines, of which the input has none"
            }
            Reason::GroupsGetACluster => "it is new, so groups that waited for it start to build",
            Reason::StillInUse => {
                "it is removed while it is in use, so no machine can be built from it"
            }
            Reason::PoolsGoWithIt => {
                "it is removed, and its provider deletes the cluster's nodes with it"
            }
            Reason::SecretChanges => "the cluster needs this Secret, and it comes, goes or changes",
            Reason::Forced => "its edit is refused, so Flux's force deletes it and makes it again",
            Reason::TopologyComesOrGoes => "the cluster gains or loses its topology",
            Reason::ClassMissing => "its ClusterClass is not there",
            Reason::ClassPartMissing => "its entry in the class is not there",
            Reason::TemplateMissing(template) => {
                &format!("{} is not there", plain(&template.short()))
            }
            Reason::OldTemplateMissing => "its old template is not there",
            Reason::ExternalPatch { patch } => {
                &format!("the class's patch {} is external", quoted(patch))
            }
            Reason::PatchFails(PatchFailure { name, error, .. }) => &format!(
                "the class's patch {} cannot be evaluated: {error}",
                quoted(name)
            ),
            Reason::TooLargeToRender => "its variables or patches go past the limits of rendering",
            Reason::OtherKindOfTemplate => "its class gives it another kind of template",
            Reason::TemplateInOtherVersion => {
                "its template has another API version, and may or may not mean the same"
            }
            Reason::PatchedInOtherVersion => {
                "its class patches another API version of the template than the one that is \
                 served first"
            }
            Reason::ListHasMoreFields => {
                "a list has more fields than its class gives, which may be defaults or may be \
                 dropped"
            }
            Reason::UpgradeNoLongerDeferred => {
                "its upgrade is no longer deferred, so it is replaced if it was behind"
            }
            Reason::DefaultChanges => {
                "a variable's default changes; the Cluster keeps the old value unless its next \
                 apply replaces its list of variables"
            }
        };
        f.write_str(text)
    }
}

impl fmt::Display for PatchError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = match self {
            PatchError::Template(Failure::Certain) => "its Go template fails",
            PatchError::Template(Failure::Doubtful) => {
                "its Go template fails, or may give something else in Go"
            }
            PatchError::Template(Failure::UnsupportedFunction(name)) => {
                &format!("the function {} is not supported", plain(name))
            }
            PatchError::Template(Failure::OverBudget) => {
                "it goes past the limits of depth, size or steps"
            }
            PatchError::Template(Failure::NotYaml) => "it does not give YAML",
            PatchError::VariableUnset(name) => {
                &format!("the variable {} has no value", quoted(name))
            }
            PatchError::NoJsonPatch => "it is no JSON patch",
            PatchError::PathMissing(key) => {
                &format!("the template has no {} on the way to its path", quoted(key))
            }
        };
        f.write_str(text)
    }
}

impl From<Failure> for PatchError {
    fn from(failure: Failure) -> Self {
        PatchError::Template(failure)
    }
}
