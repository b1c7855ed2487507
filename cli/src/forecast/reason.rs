//! Why an effect happens, or why nobody can tell whether it does.

use std::fmt;

use capi_guard::text::{plain, quoted};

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
    RunsAsPods,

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

    TopologyComesOrGoes,
    ClassMissing,
    ClassPartMissing,
    TemplateMissing(Key),
    OldTemplateMissing,
    ExternalPatch {
        patch: String,
    },
    PatchFails {
        patch: String,
        error: PatchError,
    },
    TemplateInOtherVersion,
    PatchedInOtherVersion,
    ListHasMoreFields,
    UpgradeNoLongerDeferred,
    DefaultChanges,
}

/// Why a class's patch cannot be evaluated. None quotes a template or a value, since either may be
/// bootstrap data.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum PatchError {
    UnsupportedFunction(String),
    TemplateFails,
    NotYaml,
    VariableUnset,
    NoJsonPatch,
    PathMissing,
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
            Reason::PatchFails { patch, error } => &format!(
                "the class's patch {} cannot be evaluated: {error}",
                quoted(patch)
            ),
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
        match self {
            PatchError::UnsupportedFunction(name) => {
                write!(f, "the function {} is not supported", plain(name))
            }
            PatchError::TemplateFails => f.write_str("its Go template fails"),
            PatchError::NotYaml => f.write_str("it does not give YAML"),
            PatchError::VariableUnset => f.write_str("a variable that it names has no value"),
            PatchError::NoJsonPatch => f.write_str("it is no JSON patch"),
            PatchError::PathMissing => f.write_str("its path is not in the template"),
        }
    }
}
