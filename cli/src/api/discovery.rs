//! Which kinds the API server has, so that any provider and either API version works.

use std::collections::HashMap;

use capi_guard::object::GroupKind;
use kube::discovery::{ApiResource, Discovery, Scope, verbs};

use super::client::path_segment;

/// A kind that the API server serves, in one version.
pub struct Served {
    pub resource: ApiResource,
    pub is_namespaced: bool,
}

/// Each kind that can be listed, in the most stable version that has it.
pub struct ServedKinds(HashMap<(String, String), Served>);

impl ServedKinds {
    pub fn from_discovery(discovery: &Discovery) -> Self {
        let resources = discovery
            .groups()
            .flat_map(|group| group.resources_by_stability());
        let listable =
            resources.filter(|(_, capabilities)| capabilities.supports_operation(verbs::LIST));
        let entry = |(resource, capabilities): (ApiResource, kube::discovery::ApiCapabilities)| {
            let kind = (resource.group.clone(), resource.kind.clone());
            (
                kind,
                Served {
                    resource,
                    is_namespaced: capabilities.scope == Scope::Namespaced,
                },
            )
        };
        ServedKinds(listable.map(entry).collect())
    }

    pub fn get(&self, kind: GroupKind<'_>) -> Option<&Served> {
        self.0.get(&(kind.group.to_owned(), kind.kind.to_owned()))
    }

    pub fn kinds(&self) -> impl Iterator<Item = GroupKind<'_>> {
        self.0.keys().map(|(group, kind)| GroupKind { group, kind })
    }
}

impl Served {
    pub fn in_version(&self, api_version: &str) -> Served {
        let version = path_segment(api_version.rsplit('/').next().unwrap_or_default());
        let mut resource = self.resource.clone();
        resource.api_version = format!("{}/{version}", resource.group)
            .trim_start_matches('/')
            .to_owned();
        resource.version = version;
        Served {
            resource,
            is_namespaced: self.is_namespaced,
        }
    }

    /// Builds requests for one namespace, or for all if that is empty.
    pub fn requests(&self, namespace: &str) -> kube::core::Request {
        let namespace =
            (self.is_namespaced && !namespace.is_empty()).then(|| path_segment(namespace));
        kube::core::Request::new(<kube::api::DynamicObject as kube::Resource>::url_path(
            &self.resource,
            namespace.as_deref(),
        ))
    }
}
