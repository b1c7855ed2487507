//! API groups and kinds, and what Cluster API makes of them.

pub const CORE_GROUP: &str = "cluster.x-k8s.io";
pub const INFRASTRUCTURE_GROUP: &str = "infrastructure.cluster.x-k8s.io";
pub const CONTROL_PLANE_GROUP: &str = "controlplane.cluster.x-k8s.io";
pub const BOOTSTRAP_GROUP: &str = "bootstrap.cluster.x-k8s.io";
pub const METAL3_GROUP: &str = "metal3.io";

/// The group of an `apiVersion`; Kubernetes' own `v1` has the empty group.
pub fn group_of(api_version: &str) -> &str {
    api_version.bytes().position(|byte| byte == b'/').map_or("", |slash| &api_version[..slash])
}

/// Whether a group is Cluster API's, one of its subgroups, or one of Rancher's.
pub fn is_cluster_api_group(group: &str) -> bool {
    is_within(group, CORE_GROUP) || is_rancher_group(group)
}

/// Whether a kind could be spelled so.
pub fn is_kind(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_uppercase()) && text.bytes().all(|byte| byte.is_ascii_alphanumeric())
}

fn is_rancher_group(group: &str) -> bool {
    matches!(group, "rke.cattle.io" | "rke-machine.cattle.io")
}

fn is_within(group: &str, parent: &str) -> bool {
    group.strip_suffix(parent).is_some_and(|prefix| prefix.is_empty() || prefix.ends_with('.'))
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct GroupKind<'a> {
    pub group: &'a str,
    pub kind: &'a str,
}

impl GroupKind<'_> {
    pub fn is(self, group: &str, kind: &str) -> bool {
        self.kind == kind && self.group == group
    }

    pub fn is_core(self, kind: &str) -> bool {
        self.is(CORE_GROUP, kind)
    }

    pub fn is_template(self) -> bool {
        self.kind.ends_with("Template")
    }

    pub fn is_bare_metal_host(self) -> bool {
        self.is(METAL3_GROUP, "BareMetalHost")
    }

    /// Whether any rule or hold can apply.
    pub fn is_guarded(self) -> bool {
        is_cluster_api_group(self.group) || self.is_bare_metal_host()
    }

    /// Templates and pooled machines are never held: their metadata is copied to other objects.
    pub fn is_holdable(self) -> bool {
        self.is_guarded() && !self.is_template() && self.kind != "PooledRemoteMachine"
    }

    /// An infrastructure provider's object, other than a template.
    pub fn is_infrastructure(self) -> bool {
        (is_within(self.group, INFRASTRUCTURE_GROUP) || is_rancher_group(self.group)) && !self.is_template()
    }

    pub fn is_infrastructure_cluster(self) -> bool {
        self.is_infrastructure() && self.kind.ends_with("Cluster")
    }

    /// By name, since some providers keep their control planes in the infrastructure group.
    pub fn is_control_plane(self) -> bool {
        self.is_guarded() && self.kind.ends_with("ControlPlane")
    }
}
