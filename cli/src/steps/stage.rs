//! The stages of a plan.

use capi_guard::internal::contract::kinds::*;
use capi_guard::internal::names::ADD_ONS_GROUP;
use capi_guard::object::GroupKind;

/// In the order in which they are carried out.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    HoldClusters,
    HoldTheRest,
    /// First, or the garbage collector would delete what is released.
    StaleOwners,
    Owners,
    Status,
    Labels,
    Extensions,
    Classes,
    OldReports,
    /// From here on, what can do the least harm goes first. An infrastructure cluster starts only
    /// with its Cluster.
    Infrastructure,
    Clusters,
    /// Children go before their parents, which would count wrongly without them.
    Machines,
    /// Their provider would build or destroy a server.
    UnsettledMachines,
    Sets,
    Deployments,
    AddOns,
    HealthChecks,
    KeepSecrets,
    DiscardParts,
    DiscardOwners,
    DiscardClusters,
    ImportNamespaces,
    ImportShared,
    ImportClusters,
    ImportParts,
    ImportOwners,
    ImportStatus,
    ImportProtection,
    MarkArrival,
    MarkDeparture,
    BeginAdoption,
    InfrastructureCluster,
    TopologyInputs,
    HoldNewObjects,
    LetNewObjectsRun,
    Secrets,
    Endpoint,
    Network,
    NewSets,
    /// Before the Machines, so that a Machine that is there is complete.
    MachineParts,
    NewMachines,
    Replicas,
    Bindings,
    EndAdoption,
    ProtectClusters,
    ProtectShared,
    ProtectDefinitions,
    UnprotectDefinitions,
    UnprotectShared,
    /// Last, so that a run that was cut short leaves the Cluster protected.
    UnprotectClusters,
}

impl Stage {
    pub fn title(self) -> &'static str {
        match self {
            Stage::HoldClusters => "hold Clusters",
            Stage::HoldTheRest => "hold what belongs to them",
            Stage::StaleOwners => "take off stale ownerReferences",
            Stage::Owners => "give control planes their Machines and kubeconfig",
            Stage::Status => "write back lost status",
            Stage::Labels => "take the restore-mode label off namespaces and templates",
            Stage::Extensions => "release ExtensionConfigs",
            Stage::Classes => "release ClusterClasses",
            Stage::OldReports => "take off what the provider reported before the hold",
            Stage::Infrastructure => "release infrastructure clusters and what they use",
            Stage::Machines => "release Machines and providers' objects",
            Stage::UnsettledMachines => {
                "release machines that are being built or deleted, or are pools"
            }
            Stage::Sets => "release MachineSets",
            Stage::Deployments => "release deployments, pools and control planes",
            Stage::Clusters => "release Clusters",
            Stage::AddOns => "release add-ons",
            Stage::HealthChecks => "release MachineHealthChecks",
            Stage::KeepSecrets => "take the owners off Secrets and whatever else is kept",
            Stage::DiscardParts => "discard providers' objects, health checks and bindings",
            Stage::DiscardOwners => "discard Machines and their groups",
            Stage::DiscardClusters => "discard Clusters",
            Stage::ImportNamespaces => "create Namespaces",
            Stage::ImportShared => "create Secrets, templates and what clusters share",
            Stage::ImportClusters => "create Clusters",
            Stage::ImportParts => "create what belongs to them",
            Stage::ImportOwners => "give back owners and field managers",
            Stage::ImportStatus => "give back the status that providers need",
            Stage::ImportProtection => "protect what was here already",
            Stage::MarkArrival => "mark the copies as checked",
            Stage::MarkDeparture => "mark the originals as moved",
            Stage::BeginAdoption => "mark the Cluster as being adopted",
            Stage::InfrastructureCluster => "make the infrastructure cluster, under its old name",
            Stage::TopologyInputs => "give the topology its refs and running versions",
            Stage::HoldNewObjects => "label the Namespace, so that new objects are held",
            Stage::LetNewObjectsRun => "take that label off the Namespace",
            Stage::Secrets => "make Secrets",
            Stage::Endpoint => "set the endpoint",
            Stage::Network => "set the network's ID",
            Stage::NewSets => "make MachineSets",
            Stage::MachineParts => "make infrastructure machines and configs",
            Stage::NewMachines => "make Machines",
            Stage::Replicas => "set replicas to the number of Nodes",
            Stage::Bindings => "mark add-ons as applied",
            Stage::EndAdoption => "take the mark off the Cluster",
            Stage::ProtectClusters => "protect Clusters and their parts",
            Stage::ProtectShared => "protect their classes and Namespaces",
            Stage::ProtectDefinitions => "protect CRDs",
            Stage::UnprotectDefinitions => "unprotect CRDs",
            Stage::UnprotectShared => {
                "unprotect classes and Namespaces that no protected cluster needs"
            }
            Stage::UnprotectClusters => "unprotect Clusters and their parts",
        }
    }

    pub fn that_releases(kind: GroupKind<'_>) -> Self {
        match kind {
            _ if !kind.is_holdable() => Stage::Labels,
            _ if kind.group == ADD_ONS_GROUP => Stage::AddOns,
            _ if kind.is_control_plane() => Stage::Deployments,
            _ if kind.is_infrastructure_cluster() => Stage::Infrastructure,
            EXTENSION_CONFIG => Stage::Extensions,
            CLUSTER_CLASS => Stage::Classes,
            MACHINE_SET => Stage::Sets,
            MACHINE_DEPLOYMENT | MACHINE_POOL => Stage::Deployments,
            CLUSTER => Stage::Clusters,
            HEALTH_CHECK => Stage::HealthChecks,
            _ => Stage::Machines,
        }
    }
}
