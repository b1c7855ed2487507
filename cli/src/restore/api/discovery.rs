//! Which kinds the API server has, so that any provider and either API version works.

use anyhow::{Result, ensure};
use capi_guard::kind::{CORE_GROUP, GroupKind, METAL3_GROUP, group_of, is_cluster_api_group};
use futures::future::try_join_all;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{APIGroupList, APIResourceList};
use serde::de::DeserializeOwned;

use super::{Management, path_segment, send};

pub struct Resource {
    pub api_version: String,
    pub is_namespaced: bool,
    plural: String,
}

impl Resource {
    /// In all namespaces if `namespace` is empty.
    pub fn path(&self, namespace: &str) -> String {
        match namespace {
            _ if namespace.is_empty() || !self.is_namespaced => format!("{}/{}", root(&self.api_version), self.plural),
            _ => format!("{}/namespaces/{}/{}", root(&self.api_version), path_segment(namespace), self.plural),
        }
    }
}

fn root(api_version: &str) -> String {
    format!("/{}/{api_version}", if api_version.contains('/') { "apis" } else { "api" })
}

impl Management {
    pub(super) async fn discover_cluster_api(&mut self) -> Result<()> {
        self.discover(|group| group.is_empty() || group == METAL3_GROUP || is_cluster_api_group(group)).await?;
        let clusters = self.resource(GroupKind { group: CORE_GROUP, kind: "Cluster" });
        ensure!(clusters.is_some(), "it does not serve Cluster API; is this the management cluster?");
        Ok(())
    }

    /// Each kind is used in the most preferred version that has it.
    pub(super) async fn discover(&mut self, is_wanted: impl Fn(&str) -> bool) -> Result<()> {
        let mut versions = Vec::from_iter(is_wanted("").then(|| "v1".to_owned()));
        for group in self
            .fetch::<APIGroupList>("/apis".to_owned())
            .await?
            .groups
            .into_iter()
            .filter(|group| is_wanted(&group.name))
        {
            versions.extend(group.versions.into_iter().map(|version| version.group_version));
        }
        for list in try_join_all(versions.iter().map(|version| self.fetch::<APIResourceList>(root(version)))).await? {
            for resource in
                list.resources.into_iter().filter(|resource| resource.verbs.iter().any(|verb| verb == "list"))
            {
                self.resources.entry((group_of(&list.group_version).to_owned(), resource.kind)).or_insert(Resource {
                    api_version: list.group_version.clone(),
                    is_namespaced: resource.namespaced,
                    plural: resource.name,
                });
            }
        }
        Ok(())
    }

    async fn fetch<T: DeserializeOwned>(&self, path: String) -> Result<T> {
        Ok(serde_json::from_str(&send(&self.client, http::Request::get(path).body(Vec::new())?).await?)?)
    }
}
