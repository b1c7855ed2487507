//! The API groups, labels and annotations that Cluster API defines.

/// The newest first.
pub const CONTRACT_VERSIONS: [&str; 2] = ["v1beta2", "v1beta1"];

pub const CORE_GROUP: &str = "cluster.x-k8s.io";
pub const ADD_ONS_GROUP: &str = "addons.cluster.x-k8s.io";
pub const BOOTSTRAP_GROUP: &str = "bootstrap.cluster.x-k8s.io";
pub const CONTROL_PLANE_GROUP: &str = "controlplane.cluster.x-k8s.io";
pub const INFRASTRUCTURE_GROUP: &str = "infrastructure.cluster.x-k8s.io";
pub const IPAM_GROUP: &str = "ipam.cluster.x-k8s.io";
pub const RUNTIME_GROUP: &str = "runtime.cluster.x-k8s.io";

pub const CLUSTER_NAME_LABEL: &str = "cluster.x-k8s.io/cluster-name";
pub const CONTROL_PLANE_LABEL: &str = "cluster.x-k8s.io/control-plane";
pub const CONTROL_PLANE_NAME_LABEL: &str = "cluster.x-k8s.io/control-plane-name";
pub const DEPLOYMENT_NAME_LABEL: &str = "cluster.x-k8s.io/deployment-name";
pub const POOL_NAME_LABEL: &str = "cluster.x-k8s.io/pool-name";
pub const SET_NAME_LABEL: &str = "cluster.x-k8s.io/set-name";
pub const TOPOLOGY_OWNED_LABEL: &str = "topology.cluster.x-k8s.io/owned";

pub const DELETE_FOR_MOVE_ANNOTATION: &str = "clusterctl.cluster.x-k8s.io/delete-for-move";
/// On a Node, the name of its Machine.
pub const MACHINE_ANNOTATION: &str = "cluster.x-k8s.io/machine";
/// On a Node, the kind of its Machine's owner, or of its pool.
pub const OWNER_KIND_ANNOTATION: &str = "cluster.x-k8s.io/owner-kind";
pub const OWNER_NAME_ANNOTATION: &str = "cluster.x-k8s.io/owner-name";
/// On a Node, the namespace of its Cluster.
pub const CLUSTER_NAMESPACE_ANNOTATION: &str = "cluster.x-k8s.io/cluster-namespace";
pub const CLUSTER_NAME_ANNOTATION: &str = "cluster.x-k8s.io/cluster-name";
/// On a Node, a list of the labels that it has from its Machine.
pub const LABELS_FROM_MACHINE_ANNOTATION: &str = "cluster.x-k8s.io/labels-from-machine";
pub const ANNOTATIONS_FROM_MACHINE_ANNOTATION: &str = "cluster.x-k8s.io/annotations-from-machine";
pub const TAINTS_FROM_MACHINE_ANNOTATION: &str = "cluster.x-k8s.io/taints-from-machine";
/// The name of the template from which an object was made.
pub const CLONED_FROM_NAME_ANNOTATION: &str = "cluster.x-k8s.io/cloned-from-name";
/// The `Kind.group` of that template.
pub const CLONED_FROM_KIND_ANNOTATION: &str = "cluster.x-k8s.io/cloned-from-groupkind";
pub const MANAGED_BY_ANNOTATION: &str = "cluster.x-k8s.io/managed-by";
pub const PAUSED_ANNOTATION: &str = "cluster.x-k8s.io/paused";
/// On a Machine, this makes any health check that selects it find it unhealthy.
pub const REMEDIATE_ANNOTATION: &str = "cluster.x-k8s.io/remediate-machine";
pub const SKIP_REMEDIATION_ANNOTATION: &str = "cluster.x-k8s.io/skip-remediation";
