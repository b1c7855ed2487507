//! What Cluster API makes of each kind.

use crate::kubernetes::{GroupKind, Keys, Object, is_within};
use crate::names::*;
use crate::providers::{self, Host, PROVIDERS};

pub const CLUSTER: GroupKind<'static> = core("Cluster");
pub const CLUSTER_CLASS: GroupKind<'static> = core("ClusterClass");
pub const MACHINE_DEPLOYMENT: GroupKind<'static> = core("MachineDeployment");
pub const MACHINE_SET: GroupKind<'static> = core("MachineSet");
pub const MACHINE: GroupKind<'static> = core("Machine");
pub const MACHINE_POOL: GroupKind<'static> = core("MachinePool");
pub const HEALTH_CHECK: GroupKind<'static> = core("MachineHealthCheck");
pub const EXTENSION_CONFIG: GroupKind<'static> = GroupKind {
    group: RUNTIME_GROUP,
    kind: "ExtensionConfig",
};
pub const RESOURCE_SET: GroupKind<'static> = GroupKind {
    group: ADD_ONS_GROUP,
    kind: "ClusterResourceSet",
};
pub const RESOURCE_SET_BINDING: GroupKind<'static> = GroupKind {
    group: ADD_ONS_GROUP,
    kind: "ClusterResourceSetBinding",
};
pub const HELM_CHART_PROXY: GroupKind<'static> = GroupKind {
    group: ADD_ONS_GROUP,
    kind: "HelmChartProxy",
};

/// The kinds of the core group that users and restores write, with their resource names.
pub const CORE_RESOURCES: [(GroupKind<'static>, &str); 7] = [
    (CLUSTER, "clusters"),
    (CLUSTER_CLASS, "clusterclasses"),
    (MACHINE_DEPLOYMENT, "machinedeployments"),
    (MACHINE_SET, "machinesets"),
    (MACHINE, "machines"),
    (MACHINE_POOL, "machinepools"),
    (HEALTH_CHECK, "machinehealthchecks"),
];

/// The groups in which providers keep their kinds.
pub const PROVIDER_GROUPS: [&str; 5] = [
    ADD_ONS_GROUP,
    BOOTSTRAP_GROUP,
    CONTROL_PLANE_GROUP,
    INFRASTRUCTURE_GROUP,
    IPAM_GROUP,
];

/// The objects of these groups describe the management cluster's own providers.
pub const INSTALLER_GROUPS: [&str; 2] =
    ["clusterctl.cluster.x-k8s.io", "operator.cluster.x-k8s.io"];

/// How the kinds of infrastructure machines and pools end.
pub const SERVER_ENDINGS: [&str; 2] = ["Machine", "MachinePool"];

pub const PAUSED: Keys = &["metadata", "annotations", PAUSED_ANNOTATION];
/// On a Cluster, this pauses all that belongs to it.
pub const SPEC_PAUSED: Keys = &["spec", "paused"];

const fn core(kind: &'static str) -> GroupKind<'static> {
    GroupKind {
        group: CORE_GROUP,
        kind,
    }
}

/// Whether a group is Cluster API's, one of its subgroups, or a provider's own.
pub fn is_cluster_api_group(group: &str) -> bool {
    is_within(group, CORE_GROUP) || providers::groups().any(|known| known == group)
}

pub fn host(kind: GroupKind<'_>) -> Option<&'static Host> {
    providers::hosts().find(|host| host.kind == kind)
}

/// The annotation that pauses an object of this kind.
pub fn pause_annotation(kind: GroupKind<'_>) -> Keys {
    host(kind).map_or(PAUSED, |host| host.pause)
}

/// `clusterctl move` marks what it has copied, so that deleting it destroys nothing.
pub fn is_being_moved(object: &Object<'_>) -> bool {
    object.annotation(DELETE_FOR_MOVE_ANNOTATION).is_some()
}

/// It selects the clusters into which it installs something.
pub fn is_add_on(kind: GroupKind<'_>) -> bool {
    kind == RESOURCE_SET || kind == HELM_CHART_PROXY
}

/// Credentials for a cloud.
pub fn is_identity(kind: GroupKind<'_>) -> bool {
    kind.kind.ends_with("Identity")
}

/// Several clusters may use it, so it belongs to none, whatever its labels say.
pub fn is_shared(kind: GroupKind<'_>) -> bool {
    kind == CLUSTER_CLASS || kind == EXTENSION_CONFIG || is_identity(kind)
}

impl GroupKind<'_> {
    pub fn is_core(self, kind: &str) -> bool {
        self.is(CORE_GROUP, kind)
    }

    /// Whether any rule or hold can apply.
    pub fn is_guarded(self) -> bool {
        is_cluster_api_group(self.group) || host(self).is_some()
    }

    /// Templates are never held, because their metadata is copied to other objects.
    pub fn is_holdable(self) -> bool {
        self.is_guarded()
            && !self.is_template()
            && PROVIDERS
                .iter()
                .all(|provider| !provider.never_held.contains(&self.kind))
    }

    /// An infrastructure provider's object, other than a template.
    pub fn is_infrastructure(self) -> bool {
        let is_own_group =
            || !is_within(self.group, CORE_GROUP) && is_cluster_api_group(self.group);
        !self.is_template() && (is_within(self.group, INFRASTRUCTURE_GROUP) || is_own_group())
    }

    pub fn is_infrastructure_cluster(self) -> bool {
        self.kind.ends_with("Cluster") && self.is_infrastructure()
    }

    /// An infrastructure object whose deletion destroys a server, or all those of a pool.
    pub fn stands_for_servers(self) -> bool {
        let is_named_so = SERVER_ENDINGS.iter().any(|end| self.kind.ends_with(end))
            || providers::other_servers().any(|kind| kind == self.kind);
        is_named_so && self.is_infrastructure()
    }

    /// By name, since some providers keep their control planes in the infrastructure group.
    pub fn is_control_plane(self) -> bool {
        self.kind.ends_with("ControlPlane") && self.is_guarded()
    }
}
